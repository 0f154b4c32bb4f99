from urllib.parse import urlencode

import pytest
from sqlalchemy import select, update

from tests.service.lti.fake_platform import CLAIM, DEPLOYMENT_ID, REGISTRATION_TOKEN, TOOL
from tests.service.lti.visits import Visit, words_of
from worker.lti.services import CourseServices
from worker.store.columns import now
from worker.store.lti import Invitation, LtiCourse


@pytest.fixture
def register(client, tenant, bare_platform):
    invitation = tenant.call("POST", "/v1/lti/invitations", 201).json["registration_url"]
    bare_platform.configuration.fetch_public_key = lambda url: client.get(url).json

    def open_as_platform(url=invitation, token=REGISTRATION_TOKEN):
        query = {
            "openid_configuration": f"{bare_platform.url}/openid-configuration",
            "registration_token": token,
        }
        return client.get(f"{url}&{urlencode(query)}")

    return open_as_platform


@pytest.mark.parametrize("canvas", [False, True])
def test_a_platform_registers_itself_and_launches_from_one_deployment(app, register, bare_platform, tenant):
    assert register().status_code == 200
    assert bare_platform.registered[TOOL]["domain"] == "localhost"
    person = Visit(app, bare_platform).launch()
    assert tenant.get("/v1/lti/platforms")["platforms"][0]["deployment_ids"] == [DEPLOYMENT_ID]
    assert person.finish(person.begin(**{f"{CLAIM}/deployment_id": "second"})).status_code == 401

    [platform] = tenant.get("/v1/lti/platforms")["platforms"]
    tenant.call("PATCH", f"/v1/lti/platforms/{platform['id']}", 200, json={"deployment_ids": ["second"]})
    person.launch(**{f"{CLAIM}/deployment_id": "second"})


def test_token_requests_name_the_authorization_server_if_there_is_one(app, register, bare_platform, store):
    bare_platform.audience = "https://api.brightspace.example/auth/token"
    bare_platform.enrol("user-1")
    register()
    Visit(app, bare_platform).launch()
    with store.reading() as session:
        course = session.scalar(select(LtiCourse))
    assert [learner.user_id for learner in CourseServices(store, course).learners()] == ["user-1"]


def test_without_a_live_invitation_nothing_is_fetched(register, bare_platform, tenant, other_tenant, store):
    theirs = other_tenant.call("POST", "/v1/lti/invitations", 201).json["registration_url"]
    assert register(theirs.replace(other_tenant.name, tenant.name)).status_code == 403
    assert register(f"/lti/{tenant.name}/register?invitation=").status_code == 403
    with store.writing() as session:
        session.execute(update(Invitation).values(expires_at=now()))
    assert register().status_code == 403
    assert bare_platform.seen == []


def test_an_invitation_survives_a_failure_and_works_once(register):
    assert "HTTP 401" in words_of(register(token="wrong").text)
    assert [register().status_code, register().status_code] == [200, 403]


@pytest.mark.parametrize("setting_overrides", [{}])
def test_a_private_address_needs_the_operators_leave(register, bare_platform):
    assert "PEERLENS_ALLOWED_HOSTS" in register().text
    assert bare_platform.seen == []


def test_a_platform_is_registered_by_hand_once_and_only_with_secure_addresses(platform, tenant):
    [known] = tenant.get("/v1/lti/platforms")["platforms"]
    given = {name: value for name, value in known.items() if name not in ("id", "created_at")}
    assert tenant.call("POST", "/v1/lti/platforms", 409, json=given).json["code"] == "platform_exists"
    insecure = given | {"client_id": "2", "keys_url": "http://lms.example.edu/keys"}
    assert tenant.call("POST", "/v1/lti/platforms", 422, json=insecure).json["code"] == "insecure_url"


def test_each_tenant_publishes_a_lasting_public_key_of_its_own(client, tenant, other_tenant):
    first, again, other = (
        client.get(f"/lti/{each.name}/keys").json for each in (tenant, tenant, other_tenant)
    )
    assert first == again != other
    assert set(first["keys"][0]) == {"kty", "n", "e", "kid", "alg", "use"}
    assert client.get("/lti/nobody/keys").status_code == 404

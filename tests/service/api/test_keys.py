import pytest

from tests.service.tenants import bearer, class_csv, signed


def works(client, token):
    return client.get("/v1/analyses", headers=bearer(token)).status_code == 200


def test_a_key_is_shown_once_and_stored_only_as_a_hash(tenant, store):
    issued = tenant.issue_key(label="dashboard", read_only=True)
    token = issued.pop("api_key")
    assert tenant.get("/v1/keys")["keys"][-1] == issued
    stored = b"".join(path.read_bytes() for path in store.settings.data_dir.iterdir())
    assert b"dashboard" in stored
    assert not [secret for secret in (token, tenant.webhook_secret) if secret.encode() in stored]


@pytest.mark.parametrize(("grace_seconds", "old_works"), [(0, False), (3600, True)])
def test_a_rotated_key_keeps_its_rights(client, tenant, grace_seconds, old_works):
    old = tenant.issue_key(read_only=True, course="bio")
    new = tenant.call("POST", f"/v1/keys/{old['id']}/rotate", 201, json={"grace_seconds": grace_seconds}).json
    assert (new["read_only"], new["course"]) == (True, "bio")
    assert (works(client, new["api_key"]), works(client, old["api_key"])) == (True, old_works)
    tenant.call("DELETE", f"/v1/keys/{new['id']}", 204)
    assert not works(client, new["api_key"])


@pytest.mark.parametrize(
    "rights", [{"course": ""}, {"course": None}, {"readonly": True}, {"read_only": None}]
)
def test_a_slip_in_limiting_a_key_never_yields_a_full_one(tenant, rights):
    tenant.call("POST", "/v1/keys", 422, json=rights)


def test_limits_are_read_from_a_body_that_curl_labels_as_a_form(tenant):
    sent = {"data": '{"read_only": true}', "content_type": "application/x-www-form-urlencoded"}
    assert tenant.call("POST", "/v1/keys", 201, **sent).json["read_only"]


@pytest.mark.parametrize(("grace_seconds", "old_status"), [(0, 401), (3600, 202)])
def test_a_rotated_secret_signs_webhooks(client, tenant, grace_seconds, old_status):
    rotated = tenant.call(
        "POST", "/v1/webhook-secret/rotate", 201, json={"grace_seconds": grace_seconds}
    ).json
    headers = signed(rotated["webhook_secret"], class_csv())
    assert client.post("/v1/webhooks/school", data=class_csv(), headers=headers).status_code == 202
    assert tenant.webhook(class_csv()).status_code == old_status

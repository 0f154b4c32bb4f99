from contextlib import closing
from dataclasses import replace
from datetime import timedelta

import pytest

from schemas.errors import InputError
from tests.worker.school import School
from tests.worker.store.contents import everything_stored
from worker.process.connections import open_store
from worker.settings import SettingsError
from worker.store import credentials, links, sealed, tenants
from worker.store.errors import ConflictError, NotFoundError

HOUR = timedelta(hours=1)


def test_no_key_secret_link_or_callback_address_is_stored_readably(school):
    _, key = school.write(credentials.issue_key, school.id)
    _, link = school.write(links.issue_link, school.analysed(), HOUR)
    stored = everything_stored(school.store)
    assert b"biology" in stored
    for secret in (key, link, school.secret.removeprefix("whsec_"), "never-called"):
        assert secret.encode() not in stored


def test_a_rotated_key_keeps_its_limits_and_the_old_one_lasts_for_the_grace(school):
    old, old_token = school.write(credentials.issue_key, school.id, read_only=True, course="biology")
    _, token = school.write(credentials.rotate_key, school.id, old.id, HOUR)
    new = school.read(credentials.authenticate, token)
    assert (new.tenant_id, new.read_only, new.course) == (school.id, True, "biology")
    assert school.read(credentials.authenticate, old_token).id == old.id
    school.write(credentials.revoke_key, school.id, old.id)
    assert school.read(credentials.authenticate, old_token) is None
    assert [key.id for key in school.read(credentials.list_keys, school.id)] == [new.id]


def test_a_tenant_cannot_revoke_the_key_of_another(school, other):
    key, _ = school.write(credentials.issue_key, school.id)
    with pytest.raises(NotFoundError):
        other.write(credentials.revoke_key, other.id, key.id)


def test_rotating_a_secret_without_grace_ends_all_earlier_ones(school):
    second = school.write(credentials.rotate_webhook_secret, school.id, HOUR)
    assert school.read(credentials.webhook_secrets, school.id) == [second, school.secret]
    third = school.write(credentials.rotate_webhook_secret, school.id)
    assert school.read(credentials.webhook_secrets, school.id) == [third]


def test_a_link_ends_when_it_expires_or_is_revoked(school):
    analysis = school.analysed()
    (expiring, first), (revoked, second) = (
        school.write(links.issue_link, analysis, HOUR, "s001") for _ in "12"
    )
    assert school.read(links.resolve_link, first).student_id == "s001"
    school.backdate(expiring, "expires_at", seconds=1)
    school.write(links.revoke_link, analysis, revoked.id)
    for token in (first, second):
        with pytest.raises(NotFoundError):
            school.read(links.resolve_link, token)


def test_a_tenants_id_suits_a_url_and_is_never_taken_twice(school):
    assert school.write(tenants.create_tenant, "State U / Biology").id == "State-U-Biology"
    assert school.write(tenants.create_tenant, "北京大学").id.isascii()
    with pytest.raises(ConflictError):
        school.write(tenants.create_tenant, "school")
    with pytest.raises(InputError, match="not a web address"):
        school.write(tenants.create_tenant, "new", "lms.example.edu/hook")


def test_the_encryption_key_can_be_changed_and_a_wrong_one_stops_the_start(blank_settings):
    new_key = ("n" * 32,)
    with closing(open_store(blank_settings)) as store:
        school = School(store)
    with pytest.raises(SettingsError, match="another key"):
        open_store(replace(blank_settings, secret_key=new_key))

    both = replace(blank_settings, secret_key=new_key + blank_settings.secret_key)
    with closing(open_store(both)) as store, store.writing() as session:
        sealed.reseal(session)
    with (
        closing(open_store(replace(blank_settings, secret_key=new_key))) as store,
        store.reading() as session,
    ):
        assert credentials.webhook_secrets(session, school.id) == [school.secret]

import json

import pytest
from click.testing import CliRunner

from service.cli import main
from tests.service.tenants import bearer, class_csv, signed


@pytest.fixture
def run(store):
    def run(*arguments, status=0, typed=None):
        environment = {"PEERLENS_DATA_DIR": str(store.settings.data_dir)}
        result = CliRunner().invoke(main, ["tenant", *arguments], typed, environment, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result.stderr if status else json.loads(result.stdout.splitlines()[-1])

    return run


def test_a_new_tenants_key_and_secret_work(run, client):
    created = run("create", "Hill School", "--callback-url", "https://lms.example/hook")
    assert created.keys() == {"tenant", "api_key", "webhook_secret"}
    headers = signed(created["webhook_secret"], class_csv())
    assert (
        client.post(f"/v1/webhooks/{created['tenant']}", data=class_csv(), headers=headers).status_code == 202
    )
    assert run("list") == [client.get("/v1/tenant", headers=bearer(created["api_key"])).json]


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["create", "school"], "exists already"),
        (["create", "new", "--callback-url", "lms.example"], "web address"),
        (["keys", "nobody"], "no such tenant"),
        (["add-key", "school", "--course", ""], "blank"),
        (["set-retention", "school", "0"], "days"),
        (["set-retention", "school", "soon"], "integer"),
        (["rotate-secret", "school", "--grace-seconds", "-1"], "grace_seconds"),
        (["erase-assignment", "school", "bio", "hw9", "--yes"], "no such assignment"),
    ],
)
def test_bad_input_ends_with_its_cause_and_changes_nothing(run, tenant, arguments, said):
    before = run("list"), run("keys", "school")
    assert said in run(*arguments, status=2)
    assert (run("list"), run("keys", "school")) == before


def test_keys_are_added_rotated_and_revoked(run, client, tenant):
    first = run("add-key", "school", "--read-only", "--course", "bio")
    second = run("rotate-key", "school", first["id"], "--grace-seconds", "60")
    assert [(key["read_only"], key["course"]) for key in run("keys", "school")[1:]] == [(True, "bio")] * 2
    run("revoke-key", "school", first["id"])
    answers = [
        client.get("/v1/analyses", headers=bearer(key["api_key"])).status_code for key in (first, second)
    ]
    assert answers == [401, 200]


def test_a_rotated_secret_replaces_the_old(run, tenant):
    secret = run("rotate-secret", "school")["webhook_secret"]
    assert tenant.webhook(class_csv()).status_code == 401
    tenant.webhook_secret = secret
    assert tenant.webhook(class_csv()).status_code == 202


def test_settings_are_set_and_cleared(run, tenant):
    assert run("set-retention", "school", "400")["retention_days"] == 400
    assert run("set-retention", "school", "none")["retention_days"] is None
    assert not run("set-callback", "school", "none")["has_callback_url"]
    run("set-defaults", "school", "-", typed='{"course": "bio"}')
    assert tenant.upload()["course"] == "bio"


def test_the_operator_links_to_a_students_page(run, client, tenant, finish):
    analysis = tenant.upload()
    finish()
    link = run("link", "school", analysis["id"], "--student", "pupil-s01")
    assert (
        client.get(link["url"]).text == tenant.call("GET", f"{analysis['url']}/students/pupil-s01/page").text
    )


def test_erasure_asks_first_and_goes_from_a_student_to_the_tenant(run, tenant):
    analyses = [tenant.upload(course=course, assignment="hw1") for course in ("bio", "chem")]
    run("erase", "school", typed="n\n", status=1)
    erased = run("erase-student", "school", "pupil-s01", "--course", "bio", "--yes")
    assert erased["analyses"] == [{"id": analyses[0]["id"]}]
    run("erase-assignment", "school", "bio", "hw1", "--yes")
    run("erase-course", "school", "chem", "--yes")
    assert tenant.get("/v1/analyses")["analyses"] == []
    run("erase", "school", typed="y\n")
    assert run("list") == []


def test_an_invitation_signs_in_to_its_course_until_it_is_revoked(run, client, tenant):
    invitation = run("invite", "school", "--course", "bio", "--label", "Dr A")
    course = client.get(invitation["url"], follow_redirects=True)
    assert "<h1>bio</h1>" in course.text
    [listed] = run("invitations", "school")
    assert (listed["label"], listed["browsers"], "url" in listed) == ("Dr A", 1, False)
    run("revoke-invitation", "school", invitation["id"])
    assert [client.get(url).status_code for url in (course.request.path, invitation["url"])] == [401, 404]
    for wrong in (("nobody",), ("school", "--course", " ")):
        run("invite", *wrong, status=2)

import io
import json
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest

from tests.service.tenants import bearer, class_csv, signed
from tests.simulation.ratings import simulate_class, to_csv
from worker.store.analyses import get_analysis, load_input

ROWS = simulate_class(12, criteria=2).rows


def stored_input(store, analysis):
    with store.reading() as session:
        return load_input(session, get_analysis(session, "school", analysis["id"]))


def json_body(**options):
    return json.dumps({"file": b64encode(class_csv()).decode(), **options}).encode()


def count(tenant):
    return len(tenant.get("/v1/analyses")["analyses"])


def test_a_signed_webhook_is_queued(tenant):
    response = tenant.webhook(json_body(course="bio", assignment="hw1"))
    [analysis] = response.json["analyses"]
    assert response.status_code == 202
    assert [analysis[key] for key in ("course", "assignment", "status", "source")] == [
        "bio",
        "hw1",
        "queued",
        "webhook",
    ]
    assert tenant.get(response.location)["id"] == analysis["id"]


def test_a_webhook_takes_no_option_from_its_query_string(tenant):
    response = tenant.webhook(class_csv(), query="?course=forged&replace=true&utm=1")
    assert response.json["analyses"][0]["course"] is None
    assert response.json["ignored_options"] == ["course", "replace"]


@pytest.mark.parametrize(
    "spoil",
    [
        lambda secret, body: {},
        lambda secret, body: signed(secret, body + b"\n"),
        lambda secret, body: signed("whsec_" + "A" * 32, body),
        lambda secret, body: signed(secret, body, at=datetime.now(UTC) - timedelta(minutes=6)),
        lambda secret, body: signed(secret, body, at=datetime.now(UTC) + timedelta(minutes=6)),
        lambda secret, body: signed(secret, body, "with.stop"),
        lambda secret, body: signed(secret, body, "x" * 256),
        lambda secret, body: signed(secret, body) | {"webhook-id": "another"},
        lambda secret, body: signed(secret, body) | {"webhook-timestamp": "nan"},
        lambda secret, body: signed(secret, body) | {"webhook-signature": "no-comma-\xe9"},
    ],
)
def test_a_webhook_that_is_not_properly_signed_is_refused(client, tenant, spoil):
    headers = spoil(tenant.webhook_secret, class_csv())
    response = client.post("/v1/webhooks/school", data=class_csv(), headers=headers)
    assert (response.status_code, count(tenant)) == (401, 0)


def test_one_good_signature_among_several_is_enough(client, tenant):
    headers = signed(tenant.webhook_secret, class_csv())
    headers["webhook-signature"] = f"v1a,unknown v1,AAAA {headers['webhook-signature']}"
    assert client.post("/v1/webhooks/school", data=class_csv(), headers=headers).status_code == 202


def test_an_unknown_tenant_looks_like_a_wrong_signature(client, tenant):
    headers = signed("whsec_" + "A" * 32, b"x") | {"X-Request-Id": "the-same-id"}
    known, unknown = (
        client.post(f"/v1/webhooks/{name}", data=b"x", headers=headers) for name in ("school", "none")
    )
    assert known.json == unknown.json


def test_a_repeated_webhook_gets_its_first_answer_even_after_the_fit(tenant, finish):
    first = tenant.webhook(class_csv(), "msg_1")
    finish()
    again = tenant.webhook(class_csv(), "msg_1")
    assert (again.status_code, again.json, count(tenant)) == (202, first.json, 1)
    assert tenant.webhook(class_csv(seed=1), "msg_1").status_code == 409


def test_a_repeat_gets_its_first_answer_even_if_the_saved_defaults_would_now_refuse_it(tenant):
    first = tenant.webhook(class_csv(), "msg_1")
    tenant.call("PUT", "/v1/tenant/defaults", 200, json={"columns": {"author": "Writer"}})
    assert tenant.webhook(class_csv(), "msg_2").status_code == 422
    assert tenant.webhook(class_csv(), "msg_1").json == first.json
    assert tenant.webhook(b"", "msg_1").status_code == 409


def test_simultaneous_repeats_make_one_analysis(tenant):
    with ThreadPoolExecutor(6) as pool:
        answers = list(pool.map(lambda _: tenant.webhook(class_csv(), "msg_1").json, range(6)))
    assert answers == [answers[0]] * 6
    assert count(tenant) == 1


def test_an_idempotency_key_covers_the_options_and_is_not_spent_by_a_refusal(tenant):
    def send(content, seed):
        return tenant.call(
            "POST", f"/v1/analyses?seed={seed}", data=content, headers={"Idempotency-Key": "k"}
        )

    assert send(b"", 1).status_code == 422
    first = send(class_csv(), 1)
    assert (first.status_code, send(class_csv(), 1).json) == (202, first.json)
    assert send(class_csv(), 2).json["code"] == "idempotency_conflict"


def test_a_repeated_upload_is_recognised_under_a_new_multipart_boundary(tenant):
    for _ in range(2):
        form = {"file": (io.BytesIO(class_csv()), "a.csv")}
        tenant.call("POST", "/v1/analyses", 202, data=form, headers={"Idempotency-Key": "k"})
    assert count(tenant) == 1


def test_a_course_key_cannot_replay_the_answer_that_a_full_key_got(tenant):
    same = {"data": class_csv(), "headers": {"Idempotency-Key": "k"}}
    first = tenant.call("POST", "/v1/analyses", 202, **same)
    same["headers"] |= bearer(tenant.issue_key(course="bio")["api_key"])
    [second] = tenant.call("POST", "/v1/analyses", 202, **same).json["analyses"]
    assert second["id"] != first.json["analyses"][0]["id"]
    assert second["course"] == "bio"


@pytest.mark.parametrize("label", [None, "text/csv", "application/x-www-form-urlencoded", "application/json"])
def test_a_raw_body_is_the_export_whatever_its_label(tenant, label):
    response = tenant.call("POST", "/v1/analyses?assignment=hw1", 202, data=class_csv(), content_type=label)
    assert response.json["analyses"][0]["student_count"] == 12


def test_a_form_carries_options_as_fields_and_as_files(tenant, store):
    form = {
        "file": (io.BytesIO(class_csv()), "class.csv"),
        "roster": (io.BytesIO("id,name\npupil-s01,Zoë\n".encode()), "roster.csv"),
        "rubric": (io.BytesIO(b""), ""),
        "scale": "0:10",
    }
    [analysis] = tenant.call("POST", "/v1/analyses?seed=7", 202, data=form).json["analyses"]
    review_set = stored_input(store, analysis)
    assert (review_set.seed, review_set.rubric[0].high, review_set.roster[0].name) == (7, 10, "Zoë")


def test_the_query_wins_over_the_body_and_the_body_over_saved_defaults(tenant, store):
    tenant.call("PUT", "/v1/tenant/defaults", 200, json={"course": "saved", "assignment": "saved", "seed": 3})
    analysis = tenant.upload(json_body(course="body", assignment="body"), course="query")
    assert (analysis["course"], analysis["assignment"], stored_input(store, analysis).seed) == (
        "query",
        "body",
        3,
    )


def test_a_saved_column_mapping_lets_a_webhook_send_its_own_headers(tenant):
    renamed = class_csv().replace(b"author,reviewer,role,criterion,score", b"zz1,zz2,role,criterion,zz3")
    assert tenant.webhook(renamed).status_code == 422
    columns = {"author": "zz1", "reviewer": "zz2", "score": "zz3"}
    tenant.call("PUT", "/v1/tenant/defaults", 200, json={"columns": columns})
    assert tenant.webhook(renamed).json["analyses"][0]["student_count"] == 12


def test_each_assignment_gets_an_analysis_or_a_reason(tenant):
    rows = [row | {"assignment": name} for name in ("hw1", "hw2") for row in ROWS] + [
        ROWS[0] | {"assignment": "hw3"}
    ]
    answer = tenant.call("POST", "/v1/analyses", 202, json={"reviews": rows}).json
    assert [analysis["assignment"] for analysis in answer["analyses"]] == ["hw1", "hw2"]
    assert [(refusal["assignment"], bool(refusal["fix"])) for refusal in answer["refused"]] == [("hw3", True)]


def test_bad_scores_are_refused_with_the_first_row_column_and_fix(tenant):
    response = tenant.call(
        "POST",
        "/v1/analyses",
        422,
        data=to_csv([*ROWS[:3], *(row | {"score": "good"} for row in ROWS[3:30]), *ROWS[30:]]),
    )
    assert response.mimetype == "application/problem+json"
    assert (response.json["row"], response.json["column"], response.json["status"]) == (5, "score", 422)
    assert response.json["fix"]
    assert count(tenant) == 0


@pytest.mark.parametrize(
    ("query", "named"), [("sacle=1:7", "sacle"), ("scale=7:1", "scale"), ("seed=1&seed=2", "seed")]
)
def test_a_bad_option_is_named(tenant, query, named):
    assert named in tenant.call("POST", f"/v1/analyses?{query}", 422, data=class_csv()).json["detail"]


def test_a_form_without_its_file_says_so(tenant):
    form = {"export": (io.BytesIO(class_csv()), "class.csv")}
    assert "`file`" in tenant.call("POST", "/v1/analyses", 422, data=form).json["detail"]


def test_a_dry_run_gives_the_account_and_stores_nothing(tenant):
    [understood] = tenant.call("POST", "/v1/checks?scale=1:6", 200, data=class_csv()).json["assignments"]
    assert understood["input"]["counts"]["authors"] == 12
    assert sum(entry["count"] for entry in understood["input"]["set_aside"]) == class_csv().count(b",7\n") > 0
    assert count(tenant) == 0


def test_a_question_comes_as_data_and_its_choice_settles_it(tenant):
    header, *rows = class_csv().decode().splitlines()
    dated = [f"{day},{row}" for day in ("03/04/2027", "04/03/2027") for row in rows]
    export = "\n".join([f"round,{header}", *dated])
    question = tenant.call("POST", "/v1/checks", 200, data=export).json["question"]
    assert tenant.call("POST", "/v1/analyses", 422, data=export).json["question"] == question
    options = question["choices"][0]["options"]
    assert tenant.upload(export, **options)["round"] == options["round"]

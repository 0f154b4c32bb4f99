import json
import random
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from itertools import groupby

import pytest
from sqlalchemy import select

from schemas.review_set_codec import dump_review_set
from tests.service.tenants import bearer, class_csv
from tests.simulation.rankings import simulate_rankings
from tests.simulation.ratings import simulate_class
from tests.worker.store.contents import everything_stored
from worker.store import event_reports, events, leases
from worker.store.analyses import get_analysis, load_input
from worker.store.columns import now
from worker.store.event_reports import make_due_reports
from worker.store.tables import Collection
from worker.tasks.upkeep import apply_retention

PLACE = {"course": "bio", "assignment": "hw1"}
COLLECTION = "/v1/courses/bio/assignments/hw1/collection"
ROWS = [
    row | {key: f"pupil-{row[key]}" for key in ("author", "reviewer")}
    for row in simulate_class(12, criteria=2, missing=0, half_filled=0).rows
]


def pair(row):
    return row["author"], row["reviewer"]


REVIEWS = [list(rows) for _, rows in groupby(sorted(ROWS, key=pair), pair)]


def event(kind, minute=None, **data):
    when = {} if minute is None else {"timestamp": f"2026-03-01T10:{minute:02d}:00Z"}
    return {"type": kind, **when, "data": PLACE | data}


def submitted(rows, minute=None, **data):
    return event("review.submitted", minute, reviews=rows, **data)


def withdrawn(rows, minute=None):
    return event("review.withdrawn", minute, author=rows[0]["author"], reviewer=rows[0]["reviewer"])


CLOSED = event("assignment.closed")


def send(tenant, body, expect=202, **options):
    return tenant.call("POST", "/v1/events", expect, json=body, **options).json


def analyses(tenant):
    return tenant.get("/v1/analyses")["analyses"]


def stored_input(store, analysis):
    with store.reading() as session:
        return load_input(session, get_analysis(session, "school", analysis["id"]))


def as_one_export(tenant, store, rows, **options):
    body = json.dumps({"reviews": rows, **PLACE, **options, "replace": True})
    return stored_input(store, tenant.upload(body))


@pytest.fixture
def wait(store, monkeypatch):
    """Lets time pass, and the worker do what is then due."""
    ahead = timedelta()
    for module in (events, event_reports, leases):
        monkeypatch.setattr(module, "now", lambda: now() + ahead)

    def passing(**length):
        nonlocal ahead
        ahead += timedelta(**length)
        make_due_reports(store)

    return passing


def test_nothing_is_fitted_until_the_assignment_closes(tenant, wait):
    for review in REVIEWS:
        assert send(tenant, submitted(review)) == {
            "analyses": [],
            "refused": [],
            "collection_url": COLLECTION,
        }
    wait(days=30)
    shown = tenant.get(COLLECTION, reviews="true")
    assert (shown["review_count"], shown["author_count"], shown["closed"]) == (len(REVIEWS), 12, False)
    assert sorted(map(repr, shown["reviews"])) == sorted(map(repr, ROWS))
    assert analyses(tenant) == []

    [analysis] = send(tenant, CLOSED)["analyses"]
    assert (analysis["source"], analysis["student_count"]) == ("events", 12)
    assert send(tenant, CLOSED)["analyses"][0]["id"] == analysis["id"]
    wait(days=1)
    assert [each["id"] for each in analyses(tenant)] == [tenant.get(COLLECTION)["analysis"]["id"]]
    assert tenant.get("/v1/courses/bio/collections")["collections"][0]["closed"]


@pytest.mark.parametrize("seed", range(3))
def test_events_in_any_order_twice_and_at_once_equal_one_export(app, tenant, store, wait, seed):
    edited, gone, back, *rest = REVIEWS
    history = [
        event("assignment.updated", 0, scale="0:10", seed=5),
        *(submitted(review, 1) for review in (gone, back, *rest)),
        submitted([row | {"score": 1} for row in edited], 1),
        submitted(edited, 2),
        withdrawn(gone, 3),
        withdrawn(back, 3),
        submitted(back, 4),
        event("assignment.updated", 5, scale="1:7"),
        event("assignment.closed", 6),
    ]
    arriving = random.Random(seed).sample(history * 2, 2 * len(history))

    def post(body):
        return app.test_client().post("/v1/events", json=body, headers=tenant.headers).status_code

    with ThreadPoolExecutor(4) as senders:
        assert set(senders.map(post, arriving)) == {202}
    wait(minutes=5)
    last = analyses(tenant)[0]
    rows = [row for review in (edited, back, *rest) for row in review]
    assert last["held"] is None
    assert dump_review_set(stored_input(store, last)) == dump_review_set(
        as_one_export(tenant, store, rows, scale="1:7", seed=5)
    )


def test_a_ranking_sent_again_replaces_all_its_places(tenant, store):
    rows = simulate_rankings(10, ranked=4).rows()
    first = [row for row in rows if row["reviewer"] == rows[0]["reviewer"]]
    stranger = next(row["author"] for row in rows if all(row["author"] != own["author"] for own in first))
    send(tenant, submitted(rows, 2))
    send(tenant, submitted([*first, first[0] | {"author": stranger, "rank": 9}], 1))
    [analysis] = send(tenant, CLOSED)["analyses"]
    assert dump_review_set(stored_input(store, analysis)) == dump_review_set(
        as_one_export(tenant, store, rows)
    )


def test_a_repeat_without_a_timestamp_cannot_undo_a_later_event(tenant):
    first = json.dumps(submitted(REVIEWS[0])).encode()
    assert tenant.webhook(first, "msg-1").status_code == 202
    tenant.webhook(json.dumps(withdrawn(REVIEWS[0])).encode(), "msg-2")
    assert tenant.webhook(first, "msg-1").status_code == 202
    assert tenant.get(COLLECTION)["review_count"] == 0
    assert tenant.webhook(json.dumps(CLOSED).encode(), "msg-1").status_code == 409


def test_anonymous_reviews_are_told_apart_by_their_ids(tenant):
    for id_ in ("r1", "r2", "r2", "r3"):
        send(tenant, submitted([{"author": "ana", "review": id_, "score": 3}]))
    send(tenant, event("review.withdrawn", review="r3"))
    assert [row["review"] for row in tenant.get(COLLECTION, reviews="true")["reviews"]] == ["r1", "r2"]


def test_the_report_is_made_at_due_at_which_can_be_moved(tenant, wait):
    send(tenant, submitted(ROWS))
    for hours in (1, 3):
        send(tenant, event("assignment.updated", due_at=(now() + timedelta(hours=hours)).isoformat()))
    wait(hours=2)
    assert analyses(tenant) == []
    wait(hours=1, seconds=1)
    assert (len(analyses(tenant)), tenant.get(COLLECTION)["closed"]) == (1, True)


def test_late_events_bring_one_refit_once_they_pause(tenant, wait):
    send(tenant, submitted([row for review in REVIEWS[3:] for row in review]))
    send(tenant, CLOSED)
    for review in REVIEWS[:3]:
        send(tenant, submitted(review))
        wait(seconds=50)
    assert len(analyses(tenant)) == 1
    wait(seconds=11)
    refit, first = analyses(tenant)
    assert refit["review_count"] > first["review_count"]
    send(tenant, submitted(REVIEWS[0]))  # which changes nothing
    wait(days=1)
    assert len(analyses(tenant)) == 2


def test_late_events_that_never_pause_still_get_a_refit(tenant, wait):
    send(tenant, submitted([row for review in REVIEWS[13:] for row in review]))
    send(tenant, CLOSED)
    for review in REVIEWS[:13]:
        send(tenant, submitted(review))
        wait(seconds=50)
    assert len(analyses(tenant)) == 2


def test_a_report_on_request_leaves_the_assignment_open(tenant, wait):
    send(tenant, submitted(ROWS))
    assert len(tenant.call("POST", f"{COLLECTION}/report", 202).json["analyses"]) == 1
    send(tenant, withdrawn(REVIEWS[0]))
    wait(days=1)
    assert (len(analyses(tenant)), tenant.get(COLLECTION)["closed"]) == (1, False)


def test_withdrawals_hold_no_report_back_but_a_few_events_do_not_replace_an_export(tenant):
    send(tenant, submitted(ROWS))
    send(tenant, CLOSED)
    for review in REVIEWS[len(REVIEWS) * 6 // 10 :]:
        send(tenant, withdrawn(review))
    assert send(tenant, CLOSED)["analyses"][0]["held"] is None
    tenant.upload(class_csv("other"), replace=True, **PLACE)
    send(tenant, withdrawn(REVIEWS[0]))
    assert send(tenant, CLOSED)["analyses"][0]["held"] == "smaller_class"


def test_reviews_that_cannot_be_analysed_at_due_at_bring_a_failure_and_are_kept(tenant, wait):
    send(tenant, submitted(REVIEWS[0], due_at=(now() + timedelta(hours=1)).isoformat()))
    wait(hours=2)
    assert [each["event"] for each in tenant.get("/v1/callbacks")["callbacks"]] == ["report.failed"]
    assert tenant.get(COLLECTION)["refusal"]["code"] == analyses(tenant)[0]["error"]["code"]
    send(tenant, submitted(ROWS))
    wait(minutes=2)
    assert (analyses(tenant)[0]["status"], tenant.get(COLLECTION)["refusal"]) == ("queued", None)


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (event("review.created"), "type"),
        ({"type": "assignment.closed"}, "data"),
        (event("assignment.closed", assignment=None), "assignment"),
        (event("assignment.closed", reviews=ROWS), "review.submitted"),
        (CLOSED | {"timestamp": "yesterday"}, "timestamp"),
        (event("assignment.updated", due_date="2027-01-01T00:00:00Z"), "due_at"),
        (event("assignment.updated", scale="wide"), "scale"),
        (event("review.withdrawn", author="ana"), "reviewer"),
        (submitted([]), "rows"),
        (submitted([{"reviewer": "ben", "score": 3}]), "no author"),
        (submitted([{"author": "ana", "score": 3}]), "count twice"),
        (submitted([{"author": "ana", "reviewer": "ben", "score": "splendid"}]), "splendid"),
        (submitted([{"author": "ana", "reviewer": "ben", "score": [3]}]), "list"),
        (submitted([{"author": "ana", "reviewer": "ben", "scor": 3}]), "score"),
        (submitted([{"author": "ana", "reviewer": "ben", "rank": 0}]), "rank"),
        (submitted([REVIEWS[0][0] | {"role": "boss"}]), "boss"),
        (submitted([REVIEWS[0][0] | {"assignment": "hw2"}]), "another assignment"),
        (submitted([{"author": "ana", "reviewer": "ben", "points": 3, "rating": 4}]), "could be the score"),
        (submitted([{"author": "ana", "reviewer": "ben", "facet": n, "score": n} for n in (1, 2)]), "facet"),
        (event("assignment.updated", columns="criterion=facet"), "columns"),
    ],
)
def test_a_bad_event_is_refused_with_its_cause_and_stores_nothing(tenant, body, cause):
    assert cause in send(tenant, body, 422)["detail"]
    tenant.call("GET", COLLECTION, 404)


@pytest.mark.parametrize("score", [None, "", "4/5", "Good 4", "yes", "n/a"])
def test_a_score_that_an_export_may_hold_is_taken(tenant, score):
    send(tenant, submitted([{"author": "ana", "reviewer": "ben", "score": score}]))


def test_more_than_an_export_may_hold_is_refused_before_it_is_loaded(tenant, monkeypatch):
    monkeypatch.setattr(event_reports, "MOST_COLLECTED_BYTES", 1000)
    send(tenant, submitted(ROWS))
    assert "bytes" in send(tenant, CLOSED)["refused"][0]["problem"]
    tenant.call("GET", COLLECTION, 413)


def test_worded_scores_are_taken_once_they_have_a_value(tenant):
    send(tenant, event("assignment.updated", score_words="Splendid=4"))
    send(tenant, submitted([{"author": "ana", "reviewer": "ben", "score": "splendid"}]))


def test_a_webhook_that_closes_an_assignment_with_its_whole_export_is_an_export(tenant):
    answer = tenant.webhook(json.dumps(event("assignment.closed", reviews=ROWS)).encode())
    assert answer.json["analyses"][0]["source"] == "webhook"


@pytest.mark.parametrize("setting_overrides", [{"requests_per_minute": 30}])
def test_events_have_the_larger_allowance_of_reads(tenant):
    for review in REVIEWS[:10]:
        send(tenant, submitted(review))
        assert tenant.webhook(json.dumps(submitted(review)).encode()).status_code == 202


def test_a_course_key_never_brings_the_tenants_roster_into_its_report(tenant, store):
    tenant.call("PUT", "/v1/tenant/defaults", 200, json={"roster": [{"id": "pupil-s01", "name": "Ada"}]})
    limited = bearer(tenant.issue_key(course="bio")["api_key"])
    send(tenant, submitted(ROWS), headers=limited)
    assert stored_input(store, send(tenant, CLOSED)["analyses"][0]).roster == ()


def test_an_erased_student_leaves_the_collection_and_no_later_report_has_them(tenant, store):
    send(tenant, event("assignment.updated", roster=[{"id": "pupil-s03", "name": "Ada Quill"}]))
    send(tenant, submitted(ROWS))
    send(tenant, event("review.withdrawn", author="pupil-s03", reviewer="pupil-s11"))
    tenant.call("DELETE", "/v1/students/pupil-s03", 200)
    [analysis] = send(tenant, CLOSED)["analyses"]
    assert analysis["student_count"] == 11
    assert [text for text in (b"pupil-s03", b"Quill") if text in everything_stored(store)] == []


@pytest.mark.parametrize("path", ["/v1/courses/bio/assignments/hw1", "/v1/courses/bio", None])
def test_erasure_and_retention_take_what_was_collected(tenant, store, path):
    send(tenant, submitted(ROWS), headers={"Idempotency-Key": "one"})
    if path:
        tenant.call("DELETE", path, 204)
    else:
        tenant.call("PUT", "/v1/tenant/retention", 200, json={"days": 30})
        apply_retention(store)
        with store.writing() as session:
            session.scalars(select(Collection)).one().last_event_at -= timedelta(days=31)
        apply_retention(store)
    assert b"pupil-" not in everything_stored(store)
    tenant.call("GET", COLLECTION, 404)


def test_a_course_left_out_is_the_keys_or_the_saved_one(tenant):
    body = submitted(REVIEWS[0], course=None)
    send(tenant, body, 422)
    tenant.call("PUT", "/v1/tenant/defaults", 200, json={"course": "101"})
    assert "/courses/101/" in send(tenant, body)["collection_url"]
    limited = bearer(tenant.issue_key(course="bio")["api_key"])
    assert send(tenant, body, headers=limited)["collection_url"] == COLLECTION


def test_comments_and_essays_are_never_stored(tenant, store):
    prose = dict.fromkeys(("comment", "essay", "reviewer_comment", "feedback", "author_name"), "my illness")
    send(tenant, submitted([row | prose for row in ROWS], **prose))
    assert b"illness" not in everything_stored(store)
    assert sorted(map(repr, tenant.get(COLLECTION, reviews="true")["reviews"])) == sorted(map(repr, ROWS))


def test_fields_under_other_usual_names_are_kept_as_the_tables_columns(tenant):
    row = {"Author": "ana", "grader_id": "ben", "question": "flow", "draft": 2, "points": 3}
    for points in (3, 4):
        send(tenant, submitted([row | {"points": points}]))
    assert tenant.get(COLLECTION, reviews="true")["reviews"] == [
        {"author": "ana", "reviewer": "ben", "criterion": "flow", "round": 2, "score": 4}
    ]


def test_columns_saved_for_exports_do_not_apply_to_events(tenant):
    tenant.call("PUT", "/v1/tenant/defaults", 200, json={"columns": {"author": "Writer"}})
    send(tenant, submitted(ROWS))
    assert send(tenant, CLOSED)["analyses"][0]["student_count"] == 12


@pytest.mark.parametrize("due_at", [4102444800, "4102444800", 4102444800000, "2100-01-01T01:00:00+01:00"])
def test_a_time_may_be_unix_seconds_or_milliseconds(tenant, due_at):
    send(tenant, event("assignment.updated", due_at=due_at))
    assert tenant.get(COLLECTION)["due_at"] == "2100-01-01T00:00:00+00:00"


@pytest.mark.parametrize("is_saved", [False, True])
def test_an_erased_students_reviews_are_found_under_their_other_ids_but_a_namesakes_stay(tenant, is_saved):
    roster = [{"id": id_, "name": "Ann Lee", "email": f"{id_}@school.example"} for id_ in ("s1", "s2")]
    if is_saved:
        tenant.call("PUT", "/v1/tenant/defaults", 200, json={"roster": roster})
    else:
        send(tenant, event("assignment.updated", roster=roster))
    pairs = [("s1", "s2@school.example"), ("s2", "S1@school.example"), ("Ann Lee", "s2@school.example")]
    send(tenant, submitted([{"author": author, "reviewer": by, "score": 3} for author, by in pairs]))
    assert tenant.call("DELETE", "/v1/students/s1", 200).json["collected"] == 2
    assert list(map(pair, tenant.get(COLLECTION, reviews="true")["reviews"])) == pairs[2:]

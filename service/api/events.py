"""Taking reviews in as they happen, and showing what has been collected."""

from typing import Any

from flask import Response, url_for

from schemas.api.analyses import AcceptedSchema
from schemas.api.events import CollectionListSchema, CollectionQuerySchema, CollectionSchema, EventSchema
from schemas.errors import InputError
from schemas.events import REVIEW, Event, option_entry, read_event
from schemas.reading.cells import as_text, clean, declines, folded, parse_answer, parse_yes_no, quoted
from service.api.accepting import IDEMPOTENCY_KEY, accepted, idempotency_key
from service.api.courses import ASSIGNMENT, COURSE
from service.api.examples import EVENT_EXAMPLES
from service.web.access import caller, forbidden, requires_key
from service.web.analysis_status import status_of
from service.web.blueprint import Blueprint, refuse_query
from service.web.bodies import read_body
from service.web.context import store
from service.web.upload_slots import upload_slot
from worker.store.event_reports import load_collected, make_report
from worker.store.events import (
    collected_option,
    find_collection,
    get_collection,
    is_closed,
    list_collections,
    record_event,
)
from worker.store.receipts import RequestKey
from worker.store.tables import Analysis, Collection
from worker.store.tenants import saved_default

blueprint = Blueprint("events", __name__, description="Send reviews one by one, as they are given.")

COLLECTION = f"{ASSIGNMENT}/collection"

_ACCEPTED = AcceptedSchema()
_BODY = {
    "required": True,
    "content": {"application/json": {"schema": EventSchema, "examples": EVENT_EXAMPLES}},
}
_SCORE_WORDS = option_entry("score_words").key
_BYTES_PER_EVENT = 400  # roughly, as an export


@blueprint.post("/v1/events")
@requires_key(checks_course=True)
@blueprint.doc(parameters=[IDEMPOTENCY_KEY], requestBody=_BODY)
@blueprint.response(202, AcceptedSchema)
def receive_event() -> Response:
    """Collect one event.

    Events may come twice, out of order or at once. The answer to `assignment.closed` holds the analysis.
    """
    refuse_query()
    content = read_body()
    return accepted(take_event(content, idempotency_key(content, {})))


def take_event(content: bytes, request_key: RequestKey | None) -> dict[str, Any]:
    """The body of the 202 answer."""
    sender = caller()
    event = read_event(content, request_key.key if request_key else None, _default_course)
    if not sender.may_see(event.course):
        raise forbidden("This key is limited to another course than the event's.")
    _refuse_unknown_words(event)
    recorded = record_event(
        store(), sender.tenant.id, event, request_key, from_course_key=sender.course is not None
    )
    if recorded.closes:
        return _report_now(recorded.collection)
    return {"analyses": [], "refused": [], "collection_url": _url(recorded.collection)}


def _default_course() -> str | None:
    with store().reading() as session:
        return caller().course or saved_default(session, caller().tenant.id, "course")


def _refuse_unknown_words(event: Event) -> None:
    """Now, while the sender can tell which review is at fault."""
    reviews = [row for entry in event.entries if entry.kind == REVIEW for row in entry.content]
    scores = {clean(as_text(row.get("score"))) for row in reviews}
    words = sorted(text for text in scores if not _is_readable(text))
    if not words:
        return
    tenant = caller().tenant
    with store().reading() as session:
        collection = find_collection(session, tenant.id, event.course, event.assignment)
        collected = collection and collected_option(session, collection, "score_words")
        saved = saved_default(session, tenant.id, "score_words")
    own = next(
        (entry.content.get("score_words") for entry in event.entries if entry.key == _SCORE_WORDS), None
    )
    known = own or collected or saved or {}
    for text in words:
        if folded(text) not in known:
            raise InputError(
                f"The score {quoted(text)} is not a number.",
                fix="Correct it, or first say what it is worth with the score_words option.",
                code="not_a_number",
                column="score",
            )


def _is_readable(score: str) -> bool:
    return parse_answer(score) is not None or parse_yes_no(score) is not None or declines(score)


@blueprint.get(f"{COURSE}/collections")
@requires_key()
@blueprint.response(200, CollectionListSchema)
def show_collections(course: str) -> dict[str, Any]:
    """List a course's assignments that have had events."""
    with store().reading() as session:
        return {
            "collections": [_summary(each) for each in list_collections(session, caller().tenant.id, course)]
        }


@blueprint.get(COLLECTION)
@requires_key()
@blueprint.arguments(CollectionQuerySchema, location="query")
@blueprint.response(200, CollectionSchema)
def show_collection(query: dict[str, bool], course: str, assignment: str) -> dict[str, Any]:
    """Show what an assignment's events have brought so far."""
    with store().reading() as session:
        collection = get_collection(session, caller().tenant.id, course, assignment)
        collected = load_collected(session, collection)
        analysis = session.get(Analysis, collection.analysis_id) if collection.analysis_id else None
    subjects = [review.subject for review in collected.reviews]
    shown = _summary(collection) | {
        "review_count": len(subjects),
        "author_count": len({subject.author for subject in subjects} - {""}),
        "reviewer_count": len({subject.reviewer for subject in subjects} - {""}),
        "rounds": sorted({subject.round for subject in subjects} - {""}),
        "options": collected.options,
        "analysis": analysis and status_of(analysis),
        "refusal": collection.refusal,
    }
    if query["reviews"]:
        shown["reviews"] = [row for review in collected.reviews for row in review.rows]
    return shown


@blueprint.post(f"{COLLECTION}/report")
@requires_key()
@blueprint.response(202, AcceptedSchema)
def report_on_collection(course: str, assignment: str) -> Response:
    """Analyse what has been collected, without closing the assignment."""
    refuse_query()
    with store().reading() as session:
        collection = get_collection(session, caller().tenant.id, course, assignment)
    return accepted(_report_now(collection))


def _report_now(collection: Collection) -> dict[str, Any]:
    with upload_slot(collection.version * _BYTES_PER_EVENT):
        analysis = make_report(store(), collection)
    answer: dict[str, Any] = _ACCEPTED.dump(
        {
            "analyses": [status_of(analysis)] if analysis else [],
            "refused": [] if analysis else [collection.refusal],
            "collection_url": _url(collection),
        }
    )
    return answer


def _summary(collection: Collection) -> dict[str, Any]:
    copied = {name: getattr(collection, name) for name in ("course", "assignment", "due_at", "last_event_at")}
    return copied | {
        "closed": is_closed(collection),
        "next_report_at": collection.report_at,
        "url": _url(collection),
    }


def _url(collection: Collection) -> str:
    return url_for("events.show_collection", course=collection.course, assignment=collection.assignment)

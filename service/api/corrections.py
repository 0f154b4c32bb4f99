"""An instructor's grades, excluded reviews and joined names, by assignment or by any analysis of it."""

import json
from collections.abc import Callable, Collection
from dataclasses import replace
from hashlib import sha256
from typing import Any

from flask import request
from marshmallow import ValidationError

from schemas.api.corrections import RefitSchema, UndoSchema
from schemas.corrections import Corrections, CorrectionsSchema, ExcludedReview
from schemas.review_set import ReviewSet
from service.api.analyses import ANALYSIS, own_analysis
from service.api.courses import ASSIGNMENT
from service.api.examples import CORRECTIONS_EXAMPLE
from service.web.access import caller, requires_key
from service.web.analysis_status import status_of
from service.web.blueprint import Blueprint
from service.web.context import store
from service.web.problems import Problem
from worker.store.assignments import STANDING, Round, get_assignment
from worker.store.corrections import change_corrections, load_corrections
from worker.store.database import Session
from worker.store.errors import ConflictError, NotFoundError
from worker.store.tables import Assignment

blueprint = Blueprint(
    "corrections",
    __name__,
    description="They belong to one round of an assignment, and apply to its later exports too. "
    "An analysis's path names its round, and an assignment's the latest.",
)

_IF_MATCH = {
    "in": "header",
    "name": "If-Match",
    "schema": {"type": "string"},
    "description": "The `ETag` that came with the corrections. The answer is 412 if they have changed since.",
}


@blueprint.get(f"{ANALYSIS}/corrections")
@blueprint.get(f"{ASSIGNMENT}/corrections", endpoint="show_assignment_corrections")
@requires_key(checks_course=True)
@blueprint.response(200, CorrectionsSchema)
def show_corrections(**ids: str) -> tuple[Corrections, dict[str, str]]:
    """Get the round's corrections."""
    with store().reading() as session:
        assignment, round = _round_named(session, ids)
        corrections = load_corrections(session, assignment.id, round)
    return corrections, {"ETag": f'"{_tag(corrections)}"'}


@blueprint.post(f"{ANALYSIS}/corrections")
@blueprint.post(f"{ASSIGNMENT}/corrections", endpoint="add_assignment_corrections")
@requires_key(checks_course=True)
@blueprint.doc(parameters=[_IF_MATCH])
@blueprint.arguments(CorrectionsSchema, example=CORRECTIONS_EXAMPLE)
@blueprint.response(202, RefitSchema)
def add_corrections(added: Corrections, **ids: str) -> tuple[dict[str, Any], dict[str, str]]:
    """Add grades, exclude reviews or join names, and refit the round."""
    if added == Corrections():
        raise ValidationError(f"Give one of {', '.join(CorrectionsSchema().fields)}.")
    return _change(ids, lambda stored: stored.merged(added))


@blueprint.post(f"{ANALYSIS}/corrections/undo")
@blueprint.post(f"{ASSIGNMENT}/corrections/undo", endpoint="undo_assignment_corrections")
@requires_key(checks_course=True)
@blueprint.doc(parameters=[_IF_MATCH])
@blueprint.arguments(UndoSchema)
@blueprint.response(202, RefitSchema)
def undo_corrections(undone: dict[str, Any], **ids: str) -> tuple[dict[str, Any], dict[str, str]]:
    """Drop added grades, count reviews again or part joined names, and refit the round."""
    if not any(undone.values()):
        raise ValidationError(f"Name what to undo: {', '.join(UndoSchema().fields)}.")
    return _change(ids, lambda stored: _without(stored, **undone))


def _without(
    stored: Corrections,
    instructor_grades: Collection[str] = (),
    instructor_scale: bool = False,
    excluded_reviews: Collection[ExcludedReview] = (),
    overrides: Collection[str] = (),
    joined_names: Collection[str] = (),
) -> Corrections:
    authors, reviews, names = set(instructor_grades), set(excluded_reviews), set(joined_names)
    if not (
        authors.issubset(stored.instructor_grades)
        and reviews.issubset(stored.excluded_reviews)
        and set(overrides).issubset(stored.overrides)
        and names.issubset(stored.joined_names)
    ):
        raise NotFoundError("correction")
    return replace(
        stored,
        instructor_grades={id_: mark for id_, mark in stored.instructor_grades.items() if id_ not in authors},
        instructor_scale=None if instructor_scale else stored.instructor_scale,
        excluded_reviews=tuple(review for review in stored.excluded_reviews if review not in reviews),
        overrides=tuple(sorted(set(stored.overrides).difference(authors, overrides))),
        joined_names={typed: meant for typed, meant in stored.joined_names.items() if typed not in names},
    )


def _change(
    ids: dict[str, str], change: Callable[[Corrections], Corrections]
) -> tuple[dict[str, Any], dict[str, str]]:
    def if_unchanged(stored: Corrections, _: ReviewSet) -> Corrections:
        # A proxy that compresses an answer makes its tag weak.
        if "If-Match" in request.headers and not request.if_match.contains_weak(_tag(stored)):
            detail = "Someone else has changed the corrections meanwhile."
            raise Problem(412, "corrections_changed", detail, fix="Get them again, with their new ETag.")
        return change(stored)

    with store().reading() as session:
        assignment, round = _round_named(session, ids)
    refit = change_corrections(store(), assignment, if_unchanged, round)
    answer = {"analyses": [status_of(refit.analysis)], "corrections": refit.corrections}
    return answer, {"ETag": f'"{_tag(refit.corrections)}"'}


def _tag(corrections: Corrections) -> str:
    return sha256(json.dumps(CorrectionsSchema().dump(corrections), sort_keys=True).encode()).hexdigest()[:32]


def _round_named(session: Session, ids: dict[str, str]) -> tuple[Assignment, Round]:
    if "analysis_id" not in ids:
        return get_assignment(session, caller().tenant.id, ids["course"], ids["assignment"]), STANDING
    analysis = own_analysis(session, ids["analysis_id"])
    if analysis.assignment is None:
        raise ConflictError(
            "Corrections belong to an assignment, and this export named none.",
            fix="Send it again with the `assignment` option.",
            code="no_assignment",
        )
    return get_assignment(session, analysis.tenant_id, analysis.course, analysis.assignment), analysis.round

"""An instructor's grades and excluded reviews, by assignment or by any analysis of it."""

from typing import Any

from marshmallow import ValidationError

from schemas.api.corrections import RefitSchema, UndoSchema
from schemas.corrections import Corrections, CorrectionsSchema
from service.api.analyses import ANALYSIS, own_analysis
from service.api.courses import ASSIGNMENT
from service.web.access import caller, requires_key
from service.web.analysis_status import status_of
from service.web.blueprint import Blueprint
from service.web.context import store
from service.web.corrections import add_corrections, undo_corrections
from worker.store.assignments import get_assignment
from worker.store.corrections import load_corrections
from worker.store.database import Session
from worker.store.errors import ConflictError
from worker.store.tables import Analysis, Assignment

blueprint = Blueprint(
    "corrections",
    __name__,
    description="They belong to the assignment, so they apply to its later exports too.",
)


@blueprint.get(f"{ANALYSIS}/corrections")
@blueprint.get(f"{ASSIGNMENT}/corrections")
@requires_key(checks_course=True)
@blueprint.response(200, CorrectionsSchema)
def show_corrections(**ids: str) -> Corrections:
    """Get the assignment's corrections."""
    with store().reading() as session:
        return load_corrections(session, _assignment(session, ids).id)


@blueprint.post(f"{ANALYSIS}/corrections")
@blueprint.post(f"{ASSIGNMENT}/corrections")
@requires_key(checks_course=True)
@blueprint.arguments(CorrectionsSchema)
@blueprint.response(202, RefitSchema)
def correct(added: Corrections, **ids: str) -> dict[str, Any]:
    """Add grades or exclude reviews, and refit the assignment."""
    if added == Corrections():
        raise ValidationError("Give instructor_grades, an instructor_scale or excluded_reviews.")
    with store().writing() as session:
        return _answer(session, add_corrections(session, _assignment(session, ids), added))


@blueprint.post(f"{ANALYSIS}/corrections/undo")
@blueprint.post(f"{ASSIGNMENT}/corrections/undo")
@requires_key(checks_course=True)
@blueprint.arguments(UndoSchema)
@blueprint.response(202, RefitSchema)
def undo(undone: dict[str, Any], **ids: str) -> dict[str, Any]:
    """Drop added grades or count reviews again, and refit the assignment."""
    if not any(undone.values()):
        raise ValidationError("Name the instructor_grades, instructor_scale or excluded_reviews to undo.")
    with store().writing() as session:
        return _answer(session, undo_corrections(session, _assignment(session, ids), **undone))


def _assignment(session: Session, ids: dict[str, str]) -> Assignment:
    if "analysis_id" not in ids:
        return get_assignment(session, caller().tenant.id, ids["course"], ids["assignment"])
    analysis = own_analysis(session, ids["analysis_id"])
    if analysis.assignment is None:
        raise ConflictError(
            "Corrections belong to an assignment, and this export named none.",
            fix="Send it again with the `assignment` option.",
            code="no_assignment",
        )
    return get_assignment(session, analysis.tenant_id, analysis.course, analysis.assignment)


def _answer(session: Session, refit: Analysis) -> dict[str, Any]:
    return {"analyses": [status_of(refit)], "corrections": load_corrections(session, refit.assignment_id)}

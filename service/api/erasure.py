"""Erasing an assignment, a course, a student or the whole tenant."""

from typing import Any

from marshmallow import Schema, ValidationError

from schemas.api.courses import ErasureSchema
from schemas.api.tenant import TenantErasureSchema
from service.api.courses import ASSIGNMENT, COURSE
from service.web.access import caller, requires_key
from service.web.analysis_status import status_of
from service.web.blueprint import Blueprint
from service.web.context import store
from worker.store.erasure import erase
from worker.store.student_erasure import erase_student

blueprint = Blueprint("erasure", __name__, description="None of these can be undone.")

# Overlooking `?course=` or `?assignment=` would erase more than was asked.
refuses_query = blueprint.arguments(Schema.from_dict({}, name="NoQuery"), location="query", as_kwargs=True)


@blueprint.delete(ASSIGNMENT)
@requires_key()
@refuses_query
@blueprint.response(204)
def delete_assignment(course: str, assignment: str) -> None:
    """Erase an assignment, with its corrections, its events and every analysis of it."""
    erase(store(), caller().tenant.id, course, assignment)


@blueprint.delete(COURSE)
@requires_key()
@refuses_query
@blueprint.response(204)
def delete_course(course: str) -> None:
    """Erase a course."""
    erase(store(), caller().tenant.id, course)


@blueprint.delete(f"{COURSE}/students/<opaque:student>", endpoint="delete_student_from_course")
@blueprint.delete("/v1/students/<opaque:student>")
@requires_key()
@refuses_query
@blueprint.response(200, ErasureSchema)
def delete_student(student: str, course: str | None = None) -> dict[str, Any]:
    """Erase a student, and refit the assignments that held them."""
    erased = erase_student(store(), caller().tenant.id, student, course)
    analyses = [status_of(analysis) for analysis in erased.refitted]
    return {"deleted": erased.deleted, "analyses": analyses, "collected": erased.collected}


@blueprint.delete("/v1/tenant")
@requires_key(admin=True)
@blueprint.arguments(TenantErasureSchema, location="query")
@blueprint.response(204)
def delete_tenant(query: dict[str, str]) -> None:
    """Erase the tenant, with all its data, keys and connections."""
    if query["confirm"] != caller().tenant.id:
        raise ValidationError({"confirm": "Must be the id of this key's tenant."})
    erase(store(), caller().tenant.id)

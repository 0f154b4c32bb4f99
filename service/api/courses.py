"""Courses, their assignments and their current reports."""

from typing import Any

from flask import Response, url_for

from schemas.api.courses import (
    AssignmentDetailSchema,
    AssignmentListSchema,
    CoursePageSchema,
    CourseQuerySchema,
    RenamingSchema,
)
from service.api.analyses import stored_report
from service.api.paging import page_of
from service.api.reports import overview_as_asked, serves_overview, serves_report
from service.web.access import caller, requires_key
from service.web.analysis_status import status_of
from service.web.blueprint import Blueprint
from service.web.context import store
from service.web.responses import collector_paused
from worker.store.analyses import load_report
from worker.store.assignments import (
    AssignmentState,
    current_analysis,
    get_assignment,
    history,
    list_assignments,
    list_courses,
    pending_refit,
    rename_assignment,
    round_reports,
    waiting_upload,
)
from worker.store.database import Session
from worker.store.errors import ConflictError, NotFoundError
from worker.store.tables import Analysis, Assignment

blueprint = Blueprint("courses", __name__, description="The current report of each assignment.")

COURSE = "/v1/courses/<opaque:course>"
ASSIGNMENT = f"{COURSE}/assignments/<opaque:assignment>"


@blueprint.get("/v1/courses")
@requires_key(checks_course=True)
@blueprint.arguments(CourseQuerySchema, location="query")
@blueprint.response(200, CoursePageSchema)
def show_courses(query: dict[str, Any]) -> dict[str, Any]:
    """List courses."""
    tenant_id, only = caller().tenant.id, caller().course
    with store().reading() as session:
        if only is None:
            found = list_courses(session, tenant_id, after=query.get("cursor"), limit=query["limit"] + 1)
        else:
            found = [only] if list_assignments(session, tenant_id, only) else []
    page, following = page_of(found, query["limit"], str)
    courses = [
        {"course": course, "assignments_url": url_for(".show_assignments", course=course)} for course in page
    ]
    return {"courses": courses, "next": following}


@blueprint.get("/v1/courses/<opaque_path:course>/assignments")
@requires_key()
@blueprint.response(200, AssignmentListSchema)
def show_assignments(course: str) -> dict[str, Any]:
    """List a course's assignments, each with its current and its latest analysis."""
    with store().reading() as session:
        return {"assignments": [_entry(state) for state in _assignments(session, course)]}


@blueprint.get(ASSIGNMENT)
@requires_key()
@blueprint.response(200, AssignmentDetailSchema)
def show_assignment(course: str, assignment: str) -> dict[str, Any]:
    """Get an assignment, with each round's report and any analysis that is pending or held back."""
    with store().reading() as session:
        return _detail(session, get_assignment(session, caller().tenant.id, course, assignment))


@blueprint.patch(ASSIGNMENT)
@requires_key()
@blueprint.arguments(RenamingSchema)
@blueprint.response(200, AssignmentDetailSchema)
def set_assignment_title(renaming: dict[str, str | None], course: str, assignment: str) -> dict[str, Any]:
    """Rename an assignment."""
    with store().writing() as session:
        found = get_assignment(session, caller().tenant.id, course, assignment)
        rename_assignment(session, found, renaming["title"])
        return _detail(session, found)


@blueprint.get("/v1/courses/<opaque_path:course>/assignments/<opaque_path:assignment>/report")
@requires_key()
@serves_report(blueprint)
def show_current_report(query: dict[str, str], course: str, assignment: str) -> Response:
    """Get an assignment's current report.

    The answer is 409 until one of its analyses has succeeded.
    """
    return stored_report(lambda session: current_report(session, course, assignment), query)


def current_report(session: Session, course: str, assignment: str) -> Analysis:
    current = current_analysis(session, get_assignment(session, caller().tenant.id, course, assignment).id)
    if current is None:
        raise ConflictError(
            "The assignment has no current report.",
            fix="Its `latest` analysis, in the course's assignments, says whether to wait.",
            code="report_not_ready",
        )
    return current


@blueprint.get(f"{COURSE}/overview")
@requires_key()
@serves_overview(blueprint)
def show_overview(query: dict[str, Any], course: str) -> Response:
    """Follow each student and reviewer across the report of every round of the course's assignments."""
    return course_overview(course, query)


def course_overview(course: str, query: dict[str, Any]) -> Response:
    with collector_paused():
        with store().reading() as session:
            _assignments(session, course)
            reports = [
                load_report(session, each) for each in round_reports(session, caller().tenant.id, course)
            ]
        if not reports:
            raise ConflictError(
                "The course has no report yet.", fix="Ask again once one is ready.", code="report_not_ready"
            )
        return overview_as_asked(reports, query)


def _assignments(session: Session, course: str) -> list[AssignmentState]:
    states = list_assignments(session, caller().tenant.id, course)
    if not states:
        raise NotFoundError("course")
    return states


def _entry(state: AssignmentState) -> dict[str, Any]:
    ids: dict[str, Any] = {"course": state.assignment.course, "assignment": state.assignment.assignment}
    return ids | {
        "title": state.assignment.title,
        "report_url": url_for(".show_current_report", **ids),
        "current": state.current and status_of(state.current),
        "latest": status_of(state.latest),
    }


def _detail(session: Session, assignment: Assignment) -> dict[str, Any]:
    [latest] = history(session, assignment.id, limit=1)
    pending, held = pending_refit(session, assignment.id), waiting_upload(session, assignment.id)
    rounds = round_reports(session, assignment.tenant_id, assignment.course)
    return _entry(AssignmentState(assignment, current_analysis(session, assignment.id), latest)) | {
        "pending": pending and status_of(pending),
        "held": held and status_of(held),
        "rounds": [status_of(analysis) for analysis in rounds if analysis.assignment_id == assignment.id],
    }

"""Analyses: their status, their reports, and stopping or erasing them."""

from collections.abc import Callable
from typing import Any

from flask import Response

from schemas.api.analyses import AnalysisPageSchema, AnalysisQuerySchema, AnalysisSchema
from service.api.paging import page_of
from service.api.reports import TEXT, report_as_asked, serves_report
from service.web.access import caller, requires_key
from service.web.analysis_status import status_of
from service.web.blueprint import Blueprint
from service.web.context import store
from service.web.page_links import dating
from service.web.responses import student_page
from worker.store.analyses import get_analysis, list_analyses, load_report, report_json
from worker.store.assignments import dismiss
from worker.store.corrections import accept
from worker.store.database import Session
from worker.store.erasure import erase_analyses
from worker.store.errors import NotFoundError
from worker.store.jobs import cancel_job
from worker.store.tables import Analysis

blueprint = Blueprint("analyses", __name__, description="Each export of an assignment makes one analysis.")

ANALYSIS = "/v1/analyses/<opaque:analysis_id>"


def own_analysis(session: Session, analysis_id: str) -> Analysis:
    """Another tenant's or another course's is answered like one that does not exist."""
    analysis = get_analysis(session, caller().tenant.id, analysis_id)
    if not caller().may_see(analysis.course):
        raise NotFoundError("analysis")
    return analysis


def stored_report(find: Callable[[Session], Analysis], query: dict[str, Any]) -> Response:
    with store().reading() as session:
        analysis = find(session)
        report_bytes, dated = report_json(session, analysis), dating(session, analysis)
    return report_as_asked(report_bytes, query, **dated)


@blueprint.get("/v1/analyses")
@requires_key(checks_course=True)
@blueprint.arguments(AnalysisQuerySchema, location="query")
@blueprint.response(200, AnalysisPageSchema)
def show_analyses(query: dict[str, Any]) -> dict[str, Any]:
    """List analyses, newest first."""
    course = query.get("course") or caller().course
    if not caller().may_see(course):
        raise NotFoundError("course")
    with store().reading() as session:
        found = list_analyses(
            session,
            caller().tenant.id,
            course=course,
            assignment=query.get("assignment"),
            status=query.get("status"),
            before=query.get("cursor"),
            limit=query["limit"] + 1,
        )
    page, following = page_of(found, query["limit"], lambda analysis: analysis.number)
    return {"analyses": [status_of(analysis) for analysis in page], "next": following}


@blueprint.get(ANALYSIS)
@requires_key(checks_course=True)
@blueprint.response(200, AnalysisSchema)
def show_analysis(analysis_id: str) -> dict[str, Any]:
    """Get an analysis's status, with its progress or the cause of its failure."""
    with store().reading() as session:
        return status_of(own_analysis(session, analysis_id))


@blueprint.get(f"{ANALYSIS}/report")
@requires_key(checks_course=True)
@serves_report(blueprint)
def show_report(query: dict[str, str], analysis_id: str) -> Response:
    """Get an analysis's report.

    The answer is 409 until the analysis has succeeded.
    """
    return stored_report(lambda session: own_analysis(session, analysis_id), query)


@blueprint.get(f"{ANALYSIS}/students/<opaque:student>/page")
@requires_key(checks_course=True)
@blueprint.response(200, TEXT, content_type="text/html")
def show_student_page(analysis_id: str, student: str) -> Response:
    """Get one student's own page, which identifies no reviewer or classmate."""
    with store().reading() as session:
        analysis = own_analysis(session, analysis_id)
        report, dated = load_report(session, analysis), dating(session, analysis)
    return student_page(report, student, **dated)


@blueprint.post(f"{ANALYSIS}/cancel")
@requires_key(checks_course=True)
@blueprint.response(200, AnalysisSchema)
def cancel_analysis(analysis_id: str) -> dict[str, Any]:
    """Cancel a queued or running analysis.

    It ends as `failed`, with the code `cancelled`.
    """
    with store().writing() as session:
        analysis = own_analysis(session, analysis_id)
        cancel_job(session, analysis)
    return status_of(analysis)


@blueprint.post(f"{ANALYSIS}/make-current")
@requires_key(checks_course=True)
@blueprint.response(200, AnalysisSchema)
def accept_analysis(analysis_id: str) -> dict[str, Any]:
    """Make this report the assignment's current one.

    This accepts a report that was held back, or returns to an earlier one.
    """
    with store().writing() as session:
        analysis = own_analysis(session, analysis_id)
        accept(session, analysis)
    return status_of(analysis)


@blueprint.post(f"{ANALYSIS}/dismiss")
@requires_key(checks_course=True)
@blueprint.response(200, AnalysisSchema)
def dismiss_analysis(analysis_id: str) -> dict[str, Any]:
    """Turn down an analysis that was held back. It can still be made current later."""
    with store().writing() as session:
        analysis = own_analysis(session, analysis_id)
        dismiss(session, analysis)
    return status_of(analysis)


@blueprint.delete(ANALYSIS)
@requires_key(checks_course=True)
@blueprint.response(204)
def delete_analysis(analysis_id: str) -> None:
    """Erase an analysis, with its input, report, links and callbacks."""
    with store().reading() as session:
        analysis = own_analysis(session, analysis_id)
    erase_analyses(store(), analysis.tenant_id, Analysis.id == analysis.id)

"""Gradebooks and pages at paths of their own. A generated client can handle only one type for each call."""

from typing import Any

from flask import Response

from schemas.api.downloads import DownloadQuerySchema
from service.api.analyses import ANALYSIS, own_analysis, stored_report
from service.api.courses import ASSIGNMENT, COURSE, course_overview, current_report
from service.api.reports import TEXT
from service.web.access import requires_key
from service.web.blueprint import Blueprint

blueprint = Blueprint(
    "downloads",
    __name__,
    description="What a report's `format` gives too. They answer 409 until it is ready.",
)


@blueprint.get(f"{ANALYSIS}/gradebook")
@requires_key(checks_course=True)
@blueprint.arguments(DownloadQuerySchema, location="query")
@blueprint.response(200, TEXT, content_type="text/csv")
def download_gradebook(query: dict[str, Any], analysis_id: str) -> Response:
    """Get an analysis's grades as a CSV file."""
    return stored_report(lambda session: own_analysis(session, analysis_id), query)


@blueprint.get(f"{ASSIGNMENT}/gradebook")
@requires_key()
@blueprint.arguments(DownloadQuerySchema, location="query")
@blueprint.response(200, TEXT, content_type="text/csv")
def download_current_gradebook(query: dict[str, Any], course: str, assignment: str) -> Response:
    """Get the grades of an assignment's current report as a CSV file."""
    return stored_report(lambda session: current_report(session, course, assignment), query)


@blueprint.get(f"{COURSE}/gradebook")
@requires_key()
@blueprint.arguments(DownloadQuerySchema, location="query")
@blueprint.response(200, TEXT, content_type="text/csv")
def download_term_gradebook(query: dict[str, Any], course: str) -> Response:
    """Get a course's grades, with a column for each assignment, as a CSV file."""
    return course_overview(course, query | {"format": "csv"} if query["format"] == "gradebook" else query)


@blueprint.get(f"{ANALYSIS}/page")
@requires_key(checks_course=True)
@blueprint.response(200, TEXT, content_type="text/html")
def download_page(analysis_id: str) -> Response:
    """Get the instructor's page, as one file."""
    return stored_report(lambda session: own_analysis(session, analysis_id), {"format": "html"})

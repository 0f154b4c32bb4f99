"""Serving a stored report in the format asked for, wherever a route finds it."""

from collections.abc import Callable, Sequence
from datetime import datetime
from typing import Any

from flask import Response, request
from marshmallow import Schema

from schemas.api.reports import REPORT_FORMATS, OverviewQuerySchema, ReportQuerySchema
from schemas.report.course import CourseViewSchema
from schemas.report.document import Report, ReportSchema
from service.web.blueprint import Blueprint
from service.web.responses import course_response, report_response

View = Callable[..., Response]

TEXT = {"type": "string"}


def _serves(blueprint: Blueprint, document: type[Schema], query: type[Schema]) -> Callable[[View], View]:
    def decorate(view: View) -> View:
        for media_type in ("text/csv", "text/html"):
            view = blueprint.alt_response(200, schema=TEXT, content_type=media_type, success=True)(view)
        view = blueprint.response(200, document)(view)
        return blueprint.arguments(query, location="query")(view)

    return decorate


def serves_report(blueprint: Blueprint) -> Callable[[View], View]:
    """Passes the view its query, and describes the formats."""
    return _serves(blueprint, ReportSchema, ReportQuerySchema)


def report_as_asked(
    report_bytes: bytes, query: dict[str, Any], made_at: datetime | None = None, newer_exists: bool = False
) -> Response:
    return report_response(
        report_bytes, _format_of(query), query.get("out_of"), query.get("weights"), made_at, newer_exists
    )


def serves_overview(blueprint: Blueprint) -> Callable[[View], View]:
    return _serves(blueprint, CourseViewSchema, OverviewQuerySchema)


def overview_as_asked(reports: Sequence[Report], query: dict[str, Any]) -> Response:
    return course_response(reports, _format_of(query), query.get("out_of"), query.get("weights"))


def _format_of(query: dict[str, Any]) -> str:
    """`Accept` counts only where it names one type: many clients list HTML first out of habit."""
    accepted = (
        name for name, media_type in REPORT_FORMATS.items() if media_type == request.headers.get("Accept")
    )
    return query.get("format") or next(accepted, "json")

"""Serving a stored report in the format asked for, wherever a route finds it."""

from collections.abc import Callable

from flask import Response, request

from schemas.api.analyses import REPORT_FORMATS, ReportQuerySchema
from schemas.report.document import ReportSchema
from service.web.blueprint import Blueprint
from service.web.responses import report_response

ReportView = Callable[..., Response]

TEXT = {"type": "string"}


def serves_report(blueprint: Blueprint) -> Callable[[ReportView], ReportView]:
    """Passes the view its query, and describes the formats."""

    def decorate(view: ReportView) -> ReportView:
        for media_type in ("text/csv", "text/html"):
            view = blueprint.alt_response(200, schema=TEXT, content_type=media_type, success=True)(view)
        view = blueprint.response(200, ReportSchema)(view)
        return blueprint.arguments(ReportQuerySchema, location="query")(view)

    return decorate


def report_as_asked(report_bytes: bytes, query: dict[str, str]) -> Response:
    """`Accept` counts only where it names one type: many clients list HTML first out of habit."""
    accepted = (
        name for name, media_type in REPORT_FORMATS.items() if media_type == request.headers.get("Accept")
    )
    return report_response(report_bytes, query.get("format") or next(accepted, "json"))

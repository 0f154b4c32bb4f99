"""Reports and pages as HTTP answers, and the headers that every answer carries."""

import json

from flask import Response, request

from schemas.report.document import Report
from service.pages.instructor import render_instructor_page
from service.pages.layout import content_security_policy
from service.pages.student import find_student, render_student_page
from service.pages.tables import gradebook_csv, report_csv
from worker.store.errors import NotFoundError

DEFAULT_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",  # a link's token is in its URL
    "X-Content-Type-Options": "nosniff",
    "X-Robots-Tag": "noindex",
}


def add_default_headers(response: Response) -> Response:
    for name, value in DEFAULT_HEADERS.items():
        response.headers.setdefault(name, value)
    if request.is_secure:
        response.headers.setdefault("Strict-Transport-Security", "max-age=31536000")
    return response


def html_page(html: str, status: int = 200) -> Response:
    return Response(html, status, {"Content-Security-Policy": content_security_policy()}, "text/html")


def report_response(report_bytes: bytes, report_format: str) -> Response:
    """`report_format` is json, html, csv or gradebook. JSON goes out as it was stored, unparsed."""
    if report_format == "json":
        return Response(report_bytes, mimetype="application/json")
    report = json.loads(report_bytes)
    if report_format == "html":
        return html_page(render_instructor_page(report))
    table, name = (report_csv, "report") if report_format == "csv" else (gradebook_csv, "gradebook")
    return Response(
        table(report), 200, {"Content-Disposition": f'attachment; filename="{name}.csv"'}, "text/csv"
    )


def student_page(report: Report, student_id: str) -> Response:
    if find_student(report, student_id) is None:
        raise NotFoundError("student in this report")
    return html_page(render_student_page(report, student_id))

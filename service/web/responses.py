"""Reports and pages as HTTP answers, and the headers that every answer carries."""

import gc
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime

import orjson
from flask import Response, jsonify, request

from schemas.report.document import Report
from schemas.review_set import GradeWeights
from service.pages.course import render_course_page
from service.pages.gradebook import NoGradebookError, gradebook_csv
from service.pages.instructor import render_instructor_page
from service.pages.layout import content_security_policy
from service.pages.student import find_student, render_student_page
from service.pages.tables import report_csv
from service.pages.term_gradebook import term_gradebook_csv
from worker.analysis.course import course_view
from worker.analysis.final_grades import with_final_grades
from worker.store.errors import ConflictError, NotFoundError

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


@contextmanager
def collector_paused() -> Iterator[None]:
    """A large report is a million objects with no cycle, and walking them would double an answer's time."""
    was_running = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_running:
            gc.enable()


@collector_paused()
def report_response(
    report_bytes: bytes,
    report_format: str,
    out_of: float | None = None,
    weights: GradeWeights | Mapping[str, float] | None = None,
    made_at: datetime | None = None,
    newer_exists: bool = False,
) -> Response:
    """`report_format` is one of REPORT_FORMATS. Plain JSON goes out as it was stored, unparsed."""
    if report_format == "json" and not (out_of or weights):
        return Response(report_bytes, mimetype="application/json")
    report = orjson.loads(report_bytes)
    if out_of or weights:
        report = with_final_grades(report, weights, out_of)
    if report_format == "json":
        return jsonify(report)
    if report_format == "html":
        return html_page(render_instructor_page(report, made_at=made_at, newer_exists=newer_exists))
    if report_format == "csv":
        return csv_file(report_csv(report), "report")
    with gradebook_refusals():
        if report_format == "gradebook":
            return csv_file(gradebook_csv(report), "gradebook")
        return csv_file(gradebook_csv(report, report_format), f"gradebook-{report_format}")


@collector_paused()
def course_response(
    reports: Sequence[Report],
    course_format: str,
    out_of: float | None = None,
    weights: GradeWeights | Mapping[str, float] | None = None,
) -> Response:
    """`reports` are as for `course_view`, and `course_format` is one of COURSE_FORMATS."""
    if out_of or weights:
        reports = [with_final_grades(report, weights, out_of) for report in reports]
    if course_format == "json":
        return jsonify(course_view(reports))
    if course_format == "html":
        return html_page(render_course_page(course_view(reports), made_at=datetime.now(UTC)))
    with gradebook_refusals():
        if course_format == "csv":
            return csv_file(term_gradebook_csv(reports), "term-gradebook")
        return csv_file(term_gradebook_csv(reports, course_format), f"term-gradebook-{course_format}")


def csv_file(content: bytes, name: str) -> Response:
    return Response(content, 200, {"Content-Disposition": f'attachment; filename="{name}.csv"'}, "text/csv")


@contextmanager
def gradebook_refusals() -> Iterator[None]:
    """They are a 409: the request is sound, and will succeed once the report has changed."""
    try:
        yield
    except NoGradebookError as error:
        raise ConflictError(error.problem, fix=error.fix, code=error.code, question=error.question) from error


def student_page(
    report: Report,
    student_id: str,
    made_at: datetime | None = None,
    newer_exists: bool = False,
    show_grade: bool = False,
) -> Response:
    if find_student(report, student_id) is None:
        raise NotFoundError("student in this report")
    return html_page(
        render_student_page(
            report, student_id, made_at=made_at, newer_exists=newer_exists, show_grade=show_grade
        )
    )

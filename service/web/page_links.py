"""Issuing an expiring link, over HTTP or from the command line, and dating the page that it opens."""

from datetime import timedelta
from typing import Any

from service.pages.student import find_student
from worker.store.analyses import get_analysis, load_report
from worker.store.assignments import has_newer_report
from worker.store.database import Session, Store
from worker.store.errors import NotFoundError
from worker.store.links import issue_link
from worker.store.tables import Analysis


def link_to_page(
    store: Store, analysis: Analysis, base_url: str, expires_in_seconds: int, student: str | None = None
) -> dict[str, Any]:
    """For `LinkSchema` to dump. Without a student, it opens the instructor's page."""
    with store.reading() as session:
        report = load_report(session, analysis)
    if student is not None and find_student(report, student) is None:
        raise NotFoundError("student in this report")
    with store.writing() as session:
        still_stored = get_analysis(session, analysis.tenant_id, analysis.id)
        link, token = issue_link(session, still_stored, timedelta(seconds=expires_in_seconds), student)
    return {
        "id": link.id,
        "url": f"{base_url}/pages/{token}",
        "student": student,
        "expires_at": link.expires_at,
    }


def dating(session: Session, analysis: Analysis) -> dict[str, Any]:
    """The arguments by which a page says when it was made, and that a newer report of its round is in use."""
    return {"made_at": analysis.finished_at, "newer_exists": has_newer_report(session, analysis)}

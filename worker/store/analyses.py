"""Looking up analyses, their inputs and their reports."""

import gzip
from collections.abc import Sequence

import orjson
from sqlalchemy import select

from schemas.report.document import Report
from schemas.review_set import ReviewSet
from schemas.review_set_codec import load_review_set
from worker.store.columns import matching
from worker.store.database import Session
from worker.store.errors import ConflictError, NotFoundError
from worker.store.tables import FAILED, Analysis, StoredInput, StoredReport
from worker.store.tenants import lock_tenant


def get_analysis(session: Session, tenant_id: str, analysis_id: str) -> Analysis:
    analysis = session.get(Analysis, analysis_id)
    if analysis is None or analysis.tenant_id != tenant_id:
        raise NotFoundError("analysis")
    return analysis


def lock_analysis(session: Session, analysis: Analysis) -> Analysis:
    """Its row as it is now, for changing: whatever was read before the lock may be out of date."""
    lock_tenant(session, analysis.tenant_id)
    session.flush()
    locked = session.get(Analysis, analysis.id, with_for_update={"key_share": True}, populate_existing=True)
    if locked is None:
        raise NotFoundError("analysis")
    return locked


def list_analyses(
    session: Session,
    tenant_id: str,
    *,
    course: str | None = None,
    assignment: str | None = None,
    status: str | None = None,
    before: int | None = None,
    limit: int = 50,
) -> Sequence[Analysis]:
    """Newest first. For the next page, `before` is the last one's `number`."""
    filters = matching(
        (Analysis.course, course), (Analysis.assignment, assignment), (Analysis.status, status)
    )
    query = select(Analysis).where(Analysis.tenant_id == tenant_id, *filters)
    if before is not None:
        query = query.where(Analysis.number < min(max(before, 0), 2**31 - 1))
    return session.scalars(query.order_by(Analysis.number.desc()).limit(limit)).all()


def report_json(session: Session, analysis: Analysis) -> bytes:
    content = session.scalar(select(StoredReport.content).filter_by(analysis_id=analysis.id))
    if content is not None:
        return gzip.decompress(content)
    if analysis.status == FAILED:
        raise ConflictError("The analysis failed.", fix=analysis.error or "", code="analysis_failed")
    raise ConflictError("The report is not ready.", fix="Ask again shortly.", code="report_not_ready")


def load_report(session: Session, analysis: Analysis) -> Report:
    report: Report = orjson.loads(report_json(session, analysis))
    return report


def load_input(session: Session, analysis: Analysis) -> ReviewSet:
    """As it was submitted, without corrections."""
    content = session.scalar(select(StoredInput.content).filter_by(analysis_id=analysis.id))
    if content is None:
        raise NotFoundError("analysis")
    return load_review_set(content)

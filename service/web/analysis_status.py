"""A stored analysis as the API shows it."""

from typing import Any

from flask import url_for

from worker.store.columns import now
from worker.store.tables import FAILED, QUEUED, UNFINISHED, Analysis

_COPIED = (
    *("id", "course", "assignment", "round", "status", "model", "source", "student_count", "review_count"),
    *("converged", "held", "attempts", "created_at", "started_at", "finished_at"),
)


def status_of(analysis: Analysis) -> dict[str, Any]:
    """For `AnalysisSchema` to dump."""
    url = url_for("analyses.show_analysis", analysis_id=analysis.id)
    return {name: getattr(analysis, name) for name in _COPIED} | {
        "progress": _progress(analysis) if analysis.status in UNFINISHED else None,
        "error": {"code": analysis.error_code, "message": analysis.error}
        if analysis.status == FAILED
        else None,
        "current": analysis.is_current,
        "url": url,
        "report_url": f"{url}/report",
    }


def _progress(analysis: Analysis) -> dict[str, Any]:
    stage = "Waiting for a worker" if analysis.status == QUEUED else analysis.stage or "Starting"
    since = analysis.started_at or analysis.created_at
    return {"stage": stage, "seconds": round(max((now() - since).total_seconds(), 0), 1)}

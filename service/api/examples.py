"""Examples for the API's description. A test holds each one to the running service."""

from typing import Any

_PLACE = {"course": "bio-101", "assignment": "lab-1"}
_SCORES = {
    "ana": {"ben": 6, "cy": 7},
    "ben": {"cy": 5, "dee": 3},
    "cy": {"dee": 4, "ana": 5},
    "dee": {"ana": 2, "ben": 3},
}
_ROWS = [
    {"author": author, "reviewer": reviewer, "criterion": "clarity", "score": score}
    for author, received in _SCORES.items()
    for reviewer, score in received.items()
]


def _event(kind: str, **data: Any) -> dict[str, Any]:
    return {"value": {"type": kind, "timestamp": "2027-03-01T09:30:00Z", "data": _PLACE | data}}


EXPORT_EXAMPLES = {"export": {"value": _PLACE | {"scale": "1:7", "reviews": _ROWS}}}
EVENT_EXAMPLES = {
    "review.submitted": _event("review.submitted", reviews=_ROWS[:1]),
    "review.withdrawn": _event("review.withdrawn", author="ana", reviewer="ben"),
    "assignment.updated": _event("assignment.updated", scale="1:7", due_at="2027-03-08T17:00:00Z"),
    "assignment.closed": _event("assignment.closed"),
}
CORRECTIONS_EXAMPLE = {
    "instructor_grades": {"ana": 88, "dee": 0},
    "instructor_scale": "0:100",
    "overrides": ["dee"],
    "excluded_reviews": [{"author": "ben", "reviewer": "dee"}],
}

_URL = "https://peerlens.example/v1/analyses/an_de238a7c4bd8292d86e8c076"
_ENDED = {"id": _URL.rpartition("/")[2], "tenant": "hill-school", **_PLACE, "round": None, "url": _URL}
_READY = {
    "status": "succeeded",
    "report_url": f"{_URL}/report",
    "converged": True,
    "current": True,
    "held": None,
}
_FAILED = {"status": "failed", "error": {"code": "cancelled", "message": "It was cancelled."}}
CALLBACK_EXAMPLES = {
    event: {"type": event, "timestamp": "2027-03-08T17:00:02Z", "data": _ENDED | outcome}
    for event, outcome in (("report.ready", _READY), ("report.failed", _FAILED))
}

"""What reading noticed and set aside. Messages hold no student's id, so that erasing one is complete."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from schemas.findings import Finding, Severity, count_of
from schemas.reading.building.entries import MOST_LISTED, Entries
from schemas.review_set import Indexes


def listed_rows(rows: Indexes) -> tuple[int, ...]:
    return tuple(np.unique(rows[rows > 0])[:MOST_LISTED].tolist())


@dataclass
class ReadingLog:
    findings: list[Finding] = field(default_factory=list)
    set_aside: list[dict[str, Any]] = field(default_factory=list)

    def note(self, code: str, severity: Severity, message: str, action: str, **about: Any) -> None:
        self.findings.append(Finding(code, severity, message, action, **about))

    def discard(
        self, entries: Entries, code: str, reason: str, action: str, severity: Severity = "action"
    ) -> None:
        """Records that `entries` are left out. `reason` completes 'set aside: ...'."""
        if not len(entries):
            return
        self.record(entries, code, reason)
        message = f"Set aside {count_of(len(entries), 'score')} {reason}."
        self.note(code, severity, message, action, rows=listed_rows(entries.row), **entries.concerned())

    def record(self, entries: Entries, code: str, reason: str) -> None:
        """As `discard`, where the finding is made elsewhere."""
        if len(entries):
            rows = list(listed_rows(entries.row))
            self.set_aside.append({"code": code, "reason": reason, "count": len(entries), "rows": rows})

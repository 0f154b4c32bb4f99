"""What each step of the analysis hands to the report."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from schemas.findings import Finding

Columns = dict[str, Sequence[Any]]


@dataclass(frozen=True)
class ReportPart:
    """Report fields as columns of JSON values, in the order of the review set's ids."""

    students: Columns = field(default_factory=dict)
    criteria: Columns = field(default_factory=dict)
    reviewers: Columns = field(default_factory=dict)
    sections: dict[str, Any] = field(default_factory=dict)  # top-level fields
    findings: Sequence[Finding] = ()

"""Something the instructor should know, in plain words."""

from dataclasses import dataclass
from typing import Literal

# "action": look at this before using the results. "warning": it limits them. "info": good to know.
Severity = Literal["action", "warning", "info"]
SEVERITIES: tuple[Severity, ...] = ("action", "warning", "info")


@dataclass(frozen=True)
class Finding:
    """One sentence and what to do. With no students, reviewers or criteria, it concerns the class."""

    code: str
    severity: Severity
    message: str
    action: str
    students: tuple[str, ...] = ()
    reviewers: tuple[str, ...] = ()
    criteria: tuple[str, ...] = ()
    rows: tuple[int, ...] = ()


def count_of(number: int, noun: str, plural: str | None = None) -> str:
    """'1 review', '1,200 reviews'."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"

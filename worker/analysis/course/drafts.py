"""An assignment's rounds: which one counts, and how much the work gained from one to the next.

Gains are in the peers' totals, as each round's grades may be calibrated to other marks.
"""

from collections.abc import Sequence
from itertools import pairwise
from math import sqrt
from statistics import fmean, stdev
from typing import Any, Literal

from scipy.special import stdtrit

from schemas.report.document import Report
from schemas.report.estimate import INTERVAL_LEVEL, Estimate
from worker.analysis.final_grades import rounded_estimate, weighted_sum

Entry = dict[str, Any]

_FEWEST_PAIRS = 3


def counted_rounds(reports: Sequence[Report]) -> list[list[Report]]:
    """By assignment, its rounds that are well under way. The last one gives the assignment's results."""
    assignments: dict[str | None, list[Report]] = {}
    for report in reports:
        rounds = assignments.setdefault(report["assignment"], [])
        if not rounds or all(
            2 * now >= then for now, then in zip(_size(report), _size(rounds[-1]), strict=True)
        ):
            rounds.append(report)
    return list(assignments.values())


def _size(report: Report) -> tuple[int, int]:
    return (
        sum(student["review_count"] > 0 for student in report["students"]),
        sum(reviewer["reviews_done"] > 0 for reviewer in report["reviewers"]),
    )


def _comparable(earlier: Report, later: Report) -> bool:
    """Ranks say nothing of a class's level, and totals on another scale answer another question."""
    return later["total_scale"] is not None and earlier["total_scale"] == later["total_scale"]


def _pairs(
    earlier: Report, later: Report, field: Literal["peer_mean", "proficiency"]
) -> dict[str, tuple[Any, Any]]:
    if not _comparable(earlier, later):
        return {}
    before = {student["id"]: student[field] for student in earlier["students"]}
    return {
        student["id"]: (before[student["id"]], student[field])
        for student in later["students"]
        if student[field] is not None and before.get(student["id"]) is not None
    }


def class_gains(rounds: Sequence[Report]) -> list[Entry]:
    """The mean change in the peer mean of those reviewed both times, with its paired t interval."""
    gains = []
    for earlier, later in pairwise(rounds):
        changes = [after - before for before, after in _pairs(earlier, later, "peer_mean").values()]
        gain = None
        if len(changes) >= _FEWEST_PAIRS:
            mean, quantile = fmean(changes), float(stdtrit(len(changes) - 1, (1 + INTERVAL_LEVEL) / 2))
            half = quantile * stdev(changes) / sqrt(len(changes))
            gain = rounded_estimate(mean, mean - half, mean + half)
        gains.append(
            {
                "from_round": earlier["round"],
                "to_round": later["round"],
                "submissions": len(changes),
                "improved": sum(change > 0 for change in changes),
                "gain": gain,
                "total_scale": later["total_scale"],
            }
        )
    return gains


def own_gains(rounds: Sequence[Report]) -> dict[str, Estimate]:
    """By author, from the first round to the last."""
    first, last = rounds[0], rounds[-1]
    if first is last or not (first["fit"]["converged"] and last["fit"]["converged"]):
        return {}
    gains = {}
    for author, (before, after) in _pairs(first, last, "proficiency").items():
        negated: Estimate = {"mean": -before["mean"], "low": -before["high"], "high": -before["low"]}
        gains[author] = rounded_estimate(**weighted_sum([(1, after), (1, negated)]))
    return gains

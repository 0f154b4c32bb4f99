"""How a Moodle Workshop turns scores into a percentage."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from schemas.option_fields import RubricEntry

Scores = Mapping[str, float | None]  # by dimension id

_PERCENT_ROUNDING = 0.01


@dataclass(frozen=True)
class Grading:
    rubric: tuple[RubricEntry, ...]  # with weights that make a total
    curve: tuple[tuple[float, float], ...]  # as Context.grade_curve

    def percent(self, scores: Scores) -> float | None:
        """None if a score or a range is unknown."""
        earned = possible = 0.0
        for each in self.rubric:
            if each.weight:
                score = scores.get(each.id)
                if score is None or each.low is None or each.high is None:
                    return None
                earned += each.weight * (score - each.low)
                possible += each.weight * (each.high - each.low)
        if not possible:
            return None
        totals, grades = zip(*self.curve, strict=True)
        return 100 * float(np.interp(earned / possible, totals, grades))

    def disagrees(self, scores: Scores, percent: float | None) -> bool:
        """Moodle keeps an assessment's percentage when the form is edited afterwards."""
        ours = self.percent(scores)
        return ours is not None and percent is not None and abs(ours - percent) > _PERCENT_ROUNDING


def grading_of(strategy: str, dimensions: Sequence[RubricEntry], error_map: Mapping[float, float]) -> Grading:
    """Under every strategy but the number of errors, the lowest total is 0% and the highest 100%."""
    rubric = tuple(d if d.low != d.high else replace(d, high=None, weight=0.0) for d in dimensions)
    most_errors = sum(d.weight or 0 for d in rubric)
    if strategy == "numerrors" and most_errors > 0:
        return Grading(rubric, _error_curve(error_map, most_errors))
    return Grading(_by_share(rubric) if strategy == "accumulative" else rubric, ((0.0, 0.0), (1.0, 1.0)))


def _by_share(rubric: tuple[RubricEntry, ...]) -> tuple[RubricEntry, ...]:
    """Accumulative grading weighs each score's share of its range; these weights do so for its points."""
    spans = {d.id: d.high - d.low for d in rubric if d.weight and d.low is not None and d.high is not None}
    if len(spans) < sum(bool(d.weight) for d in rubric):
        return rubric
    points_per_weight = sum(spans.values()) / (sum(d.weight or 0 for d in rubric) or 1)
    return tuple(
        replace(d, weight=d.weight * points_per_weight / spans[d.id]) if d.weight else d for d in rubric
    )


def _error_curve(error_map: Mapping[float, float], most_errors: float) -> tuple[tuple[float, float], ...]:
    """A percentage holds from its number of errors up to the next one listed. More errors never pay."""
    listed = {errors: percent for errors, percent in error_map.items() if 1 <= errors <= most_errors}
    knots, percent = [], 100.0
    for errors in sorted({0, most_errors, *listed, *(each - 1 for each in listed)}):
        percent = max(min(percent, listed.get(errors, percent)), 0)
        knots.append((1 - errors / most_errors, percent / 100))
    return tuple(reversed(knots))

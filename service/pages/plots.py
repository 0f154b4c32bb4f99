"""Where the plots' marks go. Positions are percentages, so a plot fits any width without distortion."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

from service.pages import wording
from service.pages.people import Entry

_MOST_STEPS = 5


class Interval(NamedTuple):
    low: float
    mean: float
    high: float
    mark: float | None


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    step: float

    @classmethod
    def around(cls, values: Iterable[float], least_step: float = 0.0) -> Self:
        """The shortest axis that holds `values`, with ticks at round numbers."""
        values = list(values)
        low, high = min(values, default=0.0), max(values, default=1.0)
        if low == high:
            low, high = low - 1, high + 1
        rough = max((high - low) / _MOST_STEPS, least_step)
        power = 10.0 ** math.floor(math.log10(rough))
        return cls(low, high, next(power * size for size in (1, 2, 5, 10) if power * size >= rough))

    def at(self, value: float) -> float:
        return round(100 * (value - self.low) / (self.high - self.low), 1)

    def interval(self, estimate: Entry | None, mark: float | None) -> Interval | None:
        if estimate is None:
            return None
        low, mean, high = (self.at(estimate[part]) for part in ("low", "mean", "high"))
        return Interval(low, mean, high, None if mark is None else self.at(mark))

    @property
    def ticks(self) -> list[tuple[float, str]]:
        """Each tick's position and label."""
        least, most = sorted((self.low, self.high))
        steps = range(math.ceil(least / self.step), math.floor(most / self.step) + 1)
        return [(self.at(count * self.step), wording.plain(count * self.step)) for count in steps]


@dataclass(frozen=True)
class IntervalPlot:
    axis: Axis
    intervals: list[Interval | None]


def interval_plot(
    estimates: Sequence[Entry | None], marks: Sequence[float | None], least_step: float = 0.0
) -> IntervalPlot:
    """Estimates on one axis, each beside a value to compare it with."""
    ends = [estimate[end] for estimate in estimates if estimate for end in ("low", "high")]
    axis = Axis.around([*ends, *(mark for mark in marks if mark is not None)], least_step)
    return IntervalPlot(axis, [axis.interval(*pair) for pair in zip(estimates, marks, strict=True)])


class Bar(NamedTuple):
    left: float
    width: float
    height: float


def histogram(counts: Sequence[int]) -> list[Bar]:
    tallest = max(counts, default=0) or 1
    width = 100 / max(len(counts), 1)
    return [
        # A sliver at least, so that a rare score differs from an unused one.
        Bar(
            round((bar + 0.08) * width, 1),
            round(0.84 * width, 1),
            count and max(round(100 * count / tallest), 4),
        )
        for bar, count in enumerate(counts)
    ]


@dataclass(frozen=True)
class Scatter:
    axis: Axis  # the same both ways, so that the diagonal is agreement
    dots: list[tuple[float, float]]


def scatter(points: Sequence[tuple[float, float]], lowest_is_best: bool) -> Scatter:
    axis = Axis.around(value for point in points for value in point)
    if lowest_is_best:
        axis = Axis(axis.high, axis.low, axis.step)
    dots = Counter((round(axis.at(x)), round(100 - axis.at(y))) for x, y in points)
    # Dots are translucent; more than four on one spot would add only weight to the page.
    return Scatter(axis, [dot for dot, count in dots.items() for _ in range(min(count, 4))])

"""Where the plots' marks go. Positions are percentages, so a plot fits any width without distortion."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple, Self

from service.pages import wording
from service.pages.people import Entry

_MOST_STEPS = 7
_BINS = 20
_THINNEST_BAR = 4.0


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


class Bar(NamedTuple):
    left: float
    width: float
    height: float


def histogram(counts: Mapping[float, int]) -> list[Bar]:
    """One bar per score, each at its place between the lowest and the highest."""
    if not counts:
        return []
    gap = min((after - before for before, after in pairwise(sorted(counts))), default=1.0)
    low, span = min(counts), max(counts) - min(counts)
    width = max(100 * gap / (span + gap), _THINNEST_BAR)
    tallest = max(counts.values()) or 1
    return [
        Bar(
            round((score - low) / (span or 1) * (100 - width) + 0.08 * width, 1),
            round(0.84 * width, 1),
            # A sliver at least, so that a rare score differs from an unused one.
            count and max(round(100 * count / tallest), 4),
        )
        for score, count in counts.items()
    ]


@dataclass(frozen=True)
class IntervalPlot:
    axis: Axis
    estimates: Sequence[Entry | None]
    marks: Sequence[float | None]

    def at(self, row: int) -> Interval | None:
        return self.axis.interval(self.estimates[row], self.marks[row])

    @property
    def spread(self) -> list[Bar]:
        """Where the means lie along the axis: the whole class, of which a page shows only a part."""
        low, width = self.axis.low, (self.axis.high - self.axis.low) / _BINS
        bins = Counter(min(int((each["mean"] - low) / width), _BINS - 1) for each in self.estimates if each)
        return histogram({number: bins[number] for number in range(_BINS)})


def interval_plot(
    estimates: Sequence[Entry | None], marks: Sequence[float | None], least_step: float = 0.0
) -> IntervalPlot:
    """Estimates on one axis, each beside a value to compare it with."""
    ends = [estimate[end] for estimate in estimates if estimate for end in ("low", "high")]
    axis = Axis.around([*ends, *(mark for mark in marks if mark is not None)], least_step)
    return IntervalPlot(axis, estimates, marks)


@dataclass(frozen=True)
class Scatter:
    axis: Axis  # the same both ways, so that the diagonal is agreement
    dots: list[tuple[float, float]]


def scatter(points: Sequence[tuple[float, float]], lowest_is_best: bool) -> Scatter:
    axis = Axis.around(value for point in points for value in point)
    if lowest_is_best:
        axis = Axis(axis.high, axis.low, axis.step)
    dots: Counter[tuple[float, float]] = Counter()
    for (x, y), count in Counter(points).items():
        dots[round(axis.at(x)), round(100 - axis.at(y))] += count
    # Dots are translucent; more than four on one spot would add only weight to the page.
    return Scatter(axis, [dot for dot, count in dots.items() for _ in range(min(count, 4))])


class Share(NamedTuple):
    label: str
    middle: float
    bar: Bar
    expected: Interval | None  # from the top down


def share_bars(shares: Sequence[Entry]) -> list[Share]:
    """A bar for each share seen in the class, with the range that the model expects of it."""
    tallest = max(max(each["observed"], (each["expected"] or {}).get("high", 0)) for each in shares) or 1
    axis, width = Axis(tallest, 0, tallest), 100 / len(shares)
    return [
        Share(
            each["label"],
            round((index + 0.5) * width, 1),
            Bar(round((index + 0.1) * width, 1), round(0.8 * width, 1), 100 - axis.at(each["observed"])),
            axis.interval(each["expected"], None),
        )
        for index, each in enumerate(shares)
    ]


def line_points(percents: Sequence[float | None]) -> str:
    """For an SVG polyline in a box of 100 by 100, evenly spaced and skipping what is unknown."""
    step = 100 / max(len(percents) - 1, 1)
    return " ".join(
        f"{index * step:.0f},{100 - value:.0f}" for index, value in enumerate(percents) if value is not None
    )

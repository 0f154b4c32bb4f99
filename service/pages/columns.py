"""A table's columns, described once for the page and the terminal."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from service.pages import wording
from service.pages.people import Entry
from service.pages.plots import IntervalPlot


class Cell(NamedTuple):
    value: float | None  # what it sorts by
    text: str
    note: str = ""  # the interval, in smaller type


@dataclass(frozen=True)
class Column:
    title: str
    meaning: str
    cells: Sequence[Cell]
    minor: bool = False  # left out on a narrow screen
    plot: IntervalPlot | None = None

    @cached_property
    def has_notes(self) -> bool:
        return any(cell.note for cell in self.cells)


def values_of(entries: Sequence[Entry], field: str) -> list[Any]:
    return [entry.get(field) for entry in entries]


def number_cells(values: Sequence[float | None], write: Callable[[float | None], str]) -> list[Cell]:
    return [Cell(value, write(value)) for value in values]


def estimate_cells(estimates: Sequence[Entry | None], decimals: int = 2, signed: bool = False) -> list[Cell]:
    return [
        Cell(
            estimate["mean"],
            wording.number(estimate["mean"], decimals, signed),
            wording.interval(estimate, decimals, signed) if estimate["low"] < estimate["high"] else "",
        )
        if estimate
        else Cell(None, wording.UNKNOWN)
        for estimate in estimates
    ]


def interval_cells(estimates: Sequence[Entry | None]) -> list[Cell]:
    """Whole-number ranges, for ranks and counts, whose means would only mislead."""
    return [
        Cell(estimate["mean"] if estimate else None, wording.interval(estimate, 0)) for estimate in estimates
    ]


def filled(*columns: Column) -> list[Column]:
    """The columns that have something to say."""
    return [column for column in columns if any(cell.value is not None for cell in column.cells)]

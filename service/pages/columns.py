"""A table's columns, described once for the page and the terminal.

Values stay numbers until they are shown: page.js writes those of a large class, by the same rules.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from service.pages import wording
from service.pages.people import Entry
from service.pages.plots import IntervalPlot


class Cell(NamedTuple):
    value: float | str | None  # what it sorts by
    text: str
    note: str = ""  # the interval, in smaller type


@dataclass(frozen=True)
class Column:
    title: str
    values: Sequence[Any]  # each a number, an estimate, a text, a Cell or None
    meaning: str = ""
    decimals: int = 2
    signed: bool = False
    as_given: bool = False  # numbers keep their own decimals
    ends_only: bool = False  # for ranks, whose means would only mislead
    minor: bool = False  # left out on a narrow screen
    plot: IntervalPlot | None = None
    lines: Sequence[str] | None = None  # for each row, a small line plot's points

    def cell(self, row: int) -> Cell:
        value = self.values[row]
        if isinstance(value, Cell):
            return value
        if isinstance(value, str):
            return Cell(value, value)
        if not isinstance(value, dict):
            write = wording.plain if self.as_given else self._number
            return Cell(value, write(value))
        mean, spread = self._number(value["mean"]), wording.interval(value, self.decimals, self.signed)
        if self.ends_only:
            return Cell(value["mean"], spread)
        return Cell(value["mean"], mean, "" if spread == mean else spread)

    def _number(self, value: float | None) -> str:
        return wording.number(value, self.decimals, self.signed)

    @cached_property
    def has_notes(self) -> bool:
        return not self.ends_only and any(
            isinstance(value, dict) or (isinstance(value, Cell) and value.note) for value in self.values
        )


def values_of(entries: Sequence[Entry], field: str) -> list[Any]:
    return [entry.get(field) for entry in entries]


def written(values: Sequence[float | None], write: Callable[[float], str]) -> list[Cell | None]:
    return [None if value is None else Cell(value, write(value)) for value in values]


def filled(*columns: Column) -> list[Column]:
    """The columns that have something to say."""
    return [column for column in columns if _has_values(column.values)]


def _has_values(values: Sequence[Any]) -> bool:
    return any(values) or 0 in values

"""A table's header, and the rows of data under it."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from schemas.errors import InputError
from schemas.reading.cells import words
from schemas.reading.formats.remarks import without_footnotes, without_summaries
from schemas.reading.grid import Grid
from schemas.review_set import Indexes


@dataclass(frozen=True)
class Header:
    row: int  # as a spreadsheet shows it, and so the index of the first row of data
    cells: list[str]
    places: dict[str, int]  # a column's name -> its cell


def header_with(grid: Grid, *names: str) -> Header | None:
    """The header that has all these `words`, with every cell's place by its words."""
    for row, cells in grid.top:
        places = {words(cell[:300]): place for place, cell in enumerate(cells) if cell}
        if places.keys() >= set(names):
            return Header(row, cells, places)
    return None


def records(grid: Grid, header: Header) -> Iterator[tuple[int, defaultdict[str, str]]]:
    """Each row of data with its number, by the header's names; blank for a name that it lacks."""
    rows = data_rows(grid, header)
    columns = [
        map(grid.texts.__getitem__, grid.column(place, rows).tolist()) for place in header.places.values()
    ]
    for row, *cells in zip(rows.tolist(), *columns, strict=True):
        yield row + grid.first_row, defaultdict(str, zip(header.places, cells, strict=True))


def data_rows(grid: Grid, header: Header) -> Indexes:
    """The indexes of the rows of data: no blank rows, repeated headers, summaries or footnotes."""
    rows = without_footnotes(grid, header.row + np.flatnonzero(grid.filled[header.row :]))
    width = len(header.cells)
    for row in rows[grid.widths[rows] > width]:
        if any(grid.row(row)[width:]):
            raise InputError(
                f"This row has more cells than the header's {width}.",
                fix="Put quotation marks around text or decimals that contain the separator.",
                code="ragged_row",
                row=int(row) + 1,
            )
    if not len(rows):
        return rows
    last = grid.row(rows[-1])
    if (
        grid.ends_mid_line
        and rows[-1] == len(grid) - 1
        and len(last) < grid.widths[rows[-3:-1]].min(initial=width)
    ):
        raise InputError(
            "The file ends in the middle of this row, so it seems cut short.",
            fix="Export it again, or complete the row.",
            code="truncated",
            row=int(rows[-1]) + 1,
            column=header.cells[len(last)],
        )
    parties = [place for name, place in header.places.items() if name in ("author", "reviewer")]
    rows = without_summaries(grid, rows, parties)
    first = [place for place, cell in enumerate(header.cells) if cell][:8]
    again = np.full(len(rows), len(first) > 1 and header.row > 0)
    for place in first:
        again &= grid.column(place, rows) == grid.column(place, np.array([header.row - 1]))
    return rows.compress(~again)

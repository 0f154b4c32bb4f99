"""The long table: one row per score or rank."""

import numpy as np

from schemas.errors import InputError
from schemas.findings import Finding
from schemas.options import Options
from schemas.reading.building.entries import INSTRUCTOR
from schemas.reading.building.entry_parsing import read_roles
from schemas.reading.cells import listing, quoted, words
from schemas.reading.formats.headers import Header
from schemas.reading.grid import Grid
from schemas.reading.table import Table
from schemas.review_set import Indexes

_TOTALS = ("total", "total score", "total points", "grand total", "sum")


def read(grid: Grid, header: Header, rows: Indexes) -> Table:
    columns = {name: grid.column(place, rows) for name, place in header.places.items()}
    read_as = {words(header.cells[place]): name for name, place in header.places.items()}
    for place in header.others():
        name = read_as.get(words(header.cells[place]))
        if name and (grid.column(place, rows) != columns[name]).any():
            raise InputError(
                f"Two columns are called {quoted(header.cells[place])}.",
                fix="Rename or delete one of them.",
                code="repeated_column",
                row=header.row,
                column=header.cells[place],
            )
    ignored = tuple(header.cells[place][:80] for place in header.others())
    return Table(grid.texts, columns, rows + grid.first_row, header.named(), ignored)


def without_totals(table: Table, options: Options) -> Table:
    """Beside its criteria, a row for a review's total would count them twice."""
    names, index = table.distinct(table["criterion"])
    listed = {words(entry.id) for entry in options.rubric}
    totals = [
        place for place, name in enumerate(names) if words(name) in _TOTALS and words(name) not in listed
    ]
    if not totals:
        return table
    by_student, is_total = read_roles(table) != INSTRUCTOR, np.isin(index, totals)
    if len(np.unique(index[by_student & ~is_total])) < 2 or not (by_student & is_total).any():
        return table
    message = f"Students' rows for {listing([names[place] for place in totals])} were left out as totals."
    finding = Finding(
        "totals_ignored", "info", message, "If it is a criterion, list it in the rubric option."
    )
    return table.take(~(by_student & is_total)).with_context(findings=(*table.context.findings, finding))

"""The design's table: one row per score or rank."""

from schemas.cells import quoted, words
from schemas.errors import InputError
from schemas.exports.headers import Header
from schemas.grid import Grid
from schemas.review_set import Indexes
from schemas.table import Table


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

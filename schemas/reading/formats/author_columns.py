"""Columns that repeat a fact about the author on each review: their grade, self-rating or surname."""

import re
from dataclasses import replace

import numpy as np

from schemas.options import Options
from schemas.reading.building.entries import STAFF_WORDS, group
from schemas.reading.cells import words
from schemas.reading.formats.criterion_columns import SELF_RATING, Column
from schemas.reading.formats.headers import Header, without_brackets
from schemas.reading.grid import Grid
from schemas.reading.table import Table
from schemas.review_set import Indexes

_GRADE = re.compile(rf"({'|'.join(STAFF_WORDS)})( s)? (grade|score|mark|rating|total)")
_ROLES = {"instructor_grade": "instructor", "self_rating": "self"}
_WORK = ("course", "assignment", "round")


def with_full_names(grid: Grid, header: Header) -> Grid:
    """'Author First Name' also takes the text of 'Author Last Name', as first names are often shared."""
    places = {words(cell[:300]).replace("surname", "last name"): at for at, cell in enumerate(header.cells)}
    for party in ("author", "reviewer"):
        name = words(header.cells[header.places[party]]) if party in header.places else ""
        if not name.endswith("first name") or (twin := name.replace("first", "last")) not in places:
            continue
        rows = header.row - 1 + np.flatnonzero(grid.widths[header.row - 1 :] > places[name])
        parts = [grid.column(places[part], rows) for part in (name, twin)]
        number, first = group(*parts)
        full = [" ".join(grid.texts[part[row]] for part in parts).strip() for row in first]
        codes = grid.codes.copy()
        codes[grid.starts[rows] + places[name]] = np.where(parts[0] | parts[1], len(grid.texts) + number, 0)
        grid = replace(grid, texts=[*grid.texts, *full], codes=codes)
    return grid


def with_marks_found(grid: Grid, header: Header, rows: Indexes, options: Options) -> Header:
    """A self-rating counts only beside a single score, as it names no criterion."""
    spoken_for = {words(text) for texts in options.columns.values() for text in texts}
    places = dict(header.places)
    for place in header.others():
        cell = header.cells[place][:300]
        name = "" if words(cell) in spoken_for else words(without_brackets(cell))
        is_own = "score" in places and "criterion" not in places and SELF_RATING.fullmatch(name)
        if (is_own or _GRADE.fullmatch(name)) and Column.of(grid, cell, grid.column(place, rows)).is_numeric:
            places.setdefault("self_rating" if is_own else "instructor_grade", place)
    return replace(header, places=places)


def with_marks_as_rows(table: Table) -> Table:
    for name in (name for name in _ROLES if name in table.columns):
        marked = table.take(table[name] != 0)
        work = [marked[key] for key in _WORK]
        # CPR-style sheets put a self-rating beside either the work or the reviews of the one who gave it.
        by_author = len(group(*work, marked["author"], marked[name])[1]) == len(
            group(*work, marked["author"])[1]
        )
        party = (
            "reviewer" if name == "self_rating" and not by_author and marked["reviewer"].all() else "author"
        )
        marked = marked.take(group(*work, marked[party], marked[name])[1])
        added = {key: marked[key] for key in _WORK} | {
            "author": marked[party],
            "reviewer": marked[party] * (name == "self_rating"),
            "score": marked[name],
            "role": np.full(len(marked), len(table.texts)),
            "header": np.full(len(marked), len(table.texts) + 1),
        }
        blank = np.zeros(len(marked), np.intp)
        table = replace(
            table,
            texts=[*table.texts, _ROLES[name], *table.headers[name]],
            columns={key: np.append(table[key], added.get(key, blank)) for key in {*table.columns, *added}},
            rows=np.append(table.rows, marked.rows),
        )
    return table

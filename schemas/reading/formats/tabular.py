"""Tables that are known only by their headers: the long table, and those with a column per criterion."""

import re
from dataclasses import replace

import numpy as np

from schemas.errors import InputError
from schemas.findings import Finding
from schemas.options import Options
from schemas.reading.building.entries import group
from schemas.reading.cells import listing, words
from schemas.reading.formats import author_columns, forms, long, wide
from schemas.reading.formats.criterion_columns import Column, Parties, choose
from schemas.reading.formats.headers import Header, check_mapping, data_rows, find_header, named_people
from schemas.reading.grid import Grid
from schemas.reading.table import Table
from schemas.review_set import Indexes

NOT_REVIEWS = ("empty", "missing_column", "summary_only")  # the codes that mean 'this is no such table'
_A_STUDENT = re.compile(r"((student|user|last|first|full) )?(id|name|email)|student|username|last|surname")
_MAPPING = "or say which they are with the columns option, such as author=Writer,score=Points."


def is_native(grid: Grid) -> bool:
    """Whether the first row is the long table's own header, so that no other reader need look."""
    first = grid.top[0][1]
    return "author" in first and ("score" in first or "rank" in first)


def read(grid: Grid, options: Options) -> tuple[str, Table]:
    """The format's name, and the table."""
    header = find_header(grid, options)
    grid = author_columns.with_full_names(grid, header)
    if stack := forms.restack(grid, header, options):
        table = _read(stack.grid, stack.header, options)[1]
        table = table.with_context(findings=(*stack.findings, *table.context.findings))
        name, table = "forms", replace(table, rows=stack.rows[table.rows])
    else:
        check_mapping(header, options)
        name, table = _read(grid, header, options)
    table = author_columns.with_marks_as_rows(table)
    if name == "forms" or options.format == "forms" or (name == "wide" and header.is_form):
        name = "forms"
    if name == "forms" or (not is_native(grid) and forms.has_two_kinds_of_id(table)):
        table = forms.with_roster_ids(table, options.roster or table.context.roster)
    return name, table


def _read(grid: Grid, header: Header, options: Options) -> tuple[str, Table]:
    if "author" not in header.places:
        raise _summary(header) if _lists_students(grid, header) else _missing("author", header, grid)
    rows = data_rows(grid, header)
    if not len(rows):
        return "table", Table.of((), ())
    if not is_native(grid):
        header = author_columns.with_marks_found(grid, header, rows, options)
    places = header.places
    is_long = header.has_score and (
        "criterion" in places or options.format == "table" or bool({"score", "rank"} & options.columns.keys())
    )
    layout = None
    if "criteria" in options.columns or not (is_long or "criterion" in places):
        layout = wide.find(grid, header, rows, options)
    is_our_own = header.has_score and not layout and words(header.cells[places["author"]]) == "author"
    if len(rows) > 1 and not is_our_own and _has_one_row_each(grid, header, rows):
        raise _summary(header)
    if layout:
        return "wide", wide.read(grid, layout).with_context(roster=named_people(grid, header, rows))
    if not header.has_score:
        raise _missing("score", header, grid)
    table = long.read(grid, header, rows).with_context(roster=named_people(grid, header, rows))
    others = [
        Column.of(grid, header.cells[place], grid.column(place, rows))
        for place in header.others()
        if not is_long
    ]
    if unread := sorted(column.header for column in choose(others, Parties.of(grid, header, rows))):
        message = f"Only one column was read as scores, though {listing(unread)} could be too."
        action = "If they are criteria, list the criteria in the columns option."
        table = table.with_context(findings=(Finding("columns_ignored", "warning", message, action),))
    return "table", long.without_totals(table, options)


def _lists_students(grid: Grid, header: Header) -> bool:
    """Whether it names students and no reviewers, and most of them only once."""
    rows = header.row + np.flatnonzero(grid.filled[header.row :])
    places = [place for place, cell in enumerate(header.cells) if _A_STUDENT.fullmatch(words(cell))]
    blocks = [place for place, cell in enumerate(header.cells) if words(cell) in ("block name", "assignment")]
    keys = [grid.column(place, rows) for place in places + blocks]
    return bool(places) and "reviewer" not in header.places and 2 * len(group(*keys)[1]) > len(rows)


def _has_one_row_each(grid: Grid, header: Header, rows: Indexes) -> bool:
    if {"reviewer", "review", "criterion"} & header.places.keys():
        return False
    keys = [
        grid.column(place, rows)
        for name, place in header.places.items()
        if name in ("author", "assignment", "course", "round")
    ]
    return len(np.unique(np.column_stack(keys), axis=0)) == len(rows)


def _summary(header: Header) -> InputError:
    names = list(map(words, header.cells))
    if any(name.endswith(" rating") for name in names) and {"student id", "student name"} <= set(names):
        problem, fix = (
            "Canvas's rubric download names no assessor",
            "Use peerlens pull, which gets the peers' scores.",
        )
    else:
        problem = "This looks like a summary with one row per student"
        fix = f"Export one row per review, with the reviewer and the author, {_MAPPING}"
    return InputError(f"{problem}: it has no reviewer-author pairs to analyse.", fix=fix, code="summary_only")


def _missing(name: str, header: Header, grid: Grid) -> InputError:
    what = "author column" if name == "author" else "score or rank column, and no columns of numeric ratings"
    return InputError(
        f"The table has no {what}; its columns are {listing(list(filter(None, header.cells)), 20)}.",
        fix=f"Name the columns author, reviewer, criterion and score, {_MAPPING}",
        code="missing_column",
        row=header.row if grid.first_row else None,
        column=name,
    )

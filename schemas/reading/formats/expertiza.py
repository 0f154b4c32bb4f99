"""Expertiza's assignment details: one row per answer, under dividers that give the round and the kind."""

import re
from dataclasses import replace

from schemas.errors import InputError
from schemas.findings import Finding
from schemas.option_fields import RubricEntry
from schemas.reading.cells import folded, listing
from schemas.reading.formats.headers import Header, header_with, records
from schemas.reading.formats.replies import label_of, text_of
from schemas.reading.grid import Grid
from schemas.reading.table import Context, Table

_AUTHORS = ("reviewee team student name", "team id author id")
_DIVIDER = re.compile(r"(?i)round (\w{1,9}) ?[-\u2013] ?(\w{1,60})")
_ROLES = {"reviewresponsemap": "", "selfreviewresponsemap": "self"}


def separator(text: str) -> str | None:
    """Expertiza also offers a space, which nothing could tell from the spaces in any other file."""
    return " " if re.match(r'"Assignment Name:[^\n]{0,300}" "Assignment Instructor:', text) else None


def _header(grid: Grid) -> Header | None:
    return next(filter(None, (header_with(grid, name) for name in _AUTHORS)), None)


def recognises(grid: Grid) -> bool:
    return _header(grid) is not None


def read(grid: Grid) -> Table:
    header = _header(grid)
    assert header
    if "score" not in header.places or not {"question id", "question criterion"} & header.places.keys():
        raise InputError(
            "This Expertiza export lacks the Score or the Question column.",
            fix="Export it again with every column ticked.",
            code="missing_column",
            row=header.row,
        )
    entries, rubric, skipped = [], {}, set()
    round_name, kind = "", "ReviewResponseMap"
    for row, record in records(grid, header):
        if "---" in record.values() and (divider := _DIVIDER.search(" ".join(record.values()))):
            round_name, kind = "" if folded(divider[1]) == "nil" else divider[1], divider[2]
        elif folded(kind) not in _ROLES:
            skipped.add(kind)
        else:
            label = label_of(record["question criterion"])
            criterion = text_of(record["question id"] or label)
            rubric[criterion] = RubricEntry(criterion, label)
            author = record[_AUTHORS[0]] or record[_AUTHORS[1]]
            role = _ROLES[folded(kind)]
            entries.append((row, (author, record["reviewer"], role, round_name, criterion, record["score"])))
    message = f"Left out {listing(sorted(skipped))}, which do not rate the submitted work."
    findings = (Finding("questions_skipped", "info", message, "Nothing."),) if skipped else ()
    titles = [cell for row, cells in grid.top if row < header.row for cell in cells]
    name = next(
        (cell.partition(":")[2] for cell in titles if folded(cell).startswith("assignment name:")), ""
    )
    table = Table.of(("author", "reviewer", "role", "round", "criterion", "score"), entries)
    return replace(
        table.filled(assignment=text_of(name)), context=Context(tuple(rubric.values()), findings=findings)
    )

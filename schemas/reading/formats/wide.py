"""One row per review and a column per criterion: SWoRD and CPR style tables, forms, scripts' exports."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from schemas import limits
from schemas.findings import Finding, count_of
from schemas.options import Options
from schemas.reading.building.reading_log import listed_rows
from schemas.reading.cells import listing, spelling_key, words
from schemas.reading.formats.criterion_columns import (
    Column,
    Parties,
    agreement,
    choose,
    rated_in_words,
    sums_up,
)
from schemas.reading.formats.headers import Header
from schemas.reading.grid import Grid
from schemas.reading.table import Context, Table
from schemas.review_set import Indexes


@dataclass(frozen=True)
class Layout:
    header: Header
    rows: Indexes
    criteria: list[Column]
    others: list[Column]
    in_words: list[Column]  # among the others


def find(grid: Grid, header: Header, rows: Indexes, options: Options) -> Layout | None:
    """None if the table has no criterion columns, or its one score column is not made from them."""
    scores = [header.places[name] for name in ("score", "rank") if name in header.places]
    columns = [
        Column.of(grid, header.cells[place], grid.column(place, rows)) for place in scores + header.others()
    ]
    listed = {spelling_key(name) for entry in options.rubric for name in (entry.id, entry.label) if name}
    ignored = set(map(words, options.columns.get("ignore", ())))
    candidates = [column for column in columns[len(scores) :] if words(column.header) not in ignored]
    in_words = []
    if wanted := set(map(words, options.columns.get("criteria", ()))):
        criteria = [column for column in columns if words(column.header) in wanted]
    else:
        parties = Parties.of(grid, header, rows)
        criteria, in_words = choose(candidates, parties), list(rated_in_words(candidates, parties))
        criteria += [
            c for c in candidates if spelling_key(c.criterion().id) in listed and not _among(c, criteria)
        ]
        is_asked_for = options.format == "wide" or bool(
            listed & {spelling_key(c.criterion().id) for c in criteria}
        )
        # A form in quiz mode adds a score of '0 / 0' to every response.
        has_score = scores and (not header.is_form or len(np.unique(columns[0].codes)) > 1)
        if has_score and criteria and not is_asked_for and not sums_up(columns[0], criteria):
            return None
        if not (scores or criteria):
            criteria = [column for column in candidates if column.is_total][:1]
    limits.enforce(len(criteria), limits.MAX_CRITERIA, "criteria", "Name them with the columns option.")
    others = [column for column in columns if not _among(column, criteria)]
    return Layout(header, rows, criteria, others, in_words) if criteria else None


def _among(column: Column, columns: list[Column]) -> bool:
    return any(column is other for other in columns)


def read(grid: Grid, layout: Layout) -> Table:
    header, rows, criteria = layout.header, layout.rows, layout.criteria
    limits.enforce(len(rows) * len(criteria), limits.MAX_RATINGS, "ratings")
    rubric = [column.criterion() for column in criteria]
    # A form's grid repeats its question before each row's name.
    grid_rows = [entry.id.rpartition("[")[2].removesuffix("]").strip() or entry.id for entry in rubric]
    if max(Counter(map(spelling_key, grid_rows)).values()) == 1:
        rubric = [replace(entry, id=name) for entry, name in zip(rubric, grid_rows, strict=True)]
    times = Counter(spelling_key(entry.id) for entry in rubric)
    rubric = [
        entry if times[spelling_key(entry.id)] == 1 else replace(entry, id=f"{entry.id} ({place})")
        for place, entry in enumerate(rubric, 1)
    ]
    shared = {
        name: place for name, place in header.places.items() if name not in ("score", "rank", "criterion")
    }
    columns = {name: np.repeat(grid.column(place, rows), len(criteria)) for name, place in shared.items()}
    columns["score"] = np.column_stack([column.codes for column in criteria]).ravel()
    columns["criterion"] = len(grid.texts) + np.tile(np.arange(len(criteria)), len(rows))
    columns["header"] = columns["criterion"] + len(criteria)
    headers = tuple(column.header[: limits.MAX_ID_LENGTH] for column in criteria)
    return Table(
        [*grid.texts, *(entry.id for entry in rubric), *headers],
        columns,
        np.repeat(rows + grid.first_row, len(criteria)),
        replace(header, places=shared).named() | {"criteria": tuple(sorted(headers))},
        tuple(column.header[:80] for column in layout.others),
        Context(tuple(rubric), findings=_findings(layout, grid.first_row), rows_are_reviews=True),
    )


def _findings(layout: Layout, first_row: int) -> tuple[Finding, ...]:
    findings = []
    if numeric := sorted(c.header for c in layout.others if c.is_numeric and not c.is_total):
        message = f"These columns hold numbers but were not read as criteria: {listing(numeric)}."
        action = "If any is a criterion, list the criteria in the columns option."
        findings.append(Finding("columns_ignored", "info", message, action))
    if worded := sorted(column.header for column in layout.in_words if _among(column, layout.others)):
        message = (
            f"These columns look like ratings but hold no numbers, and were not read: {listing(worded)}."
        )
        action = "If they are criteria, put a number before each answer, as in '4 - Agree'."
        findings.append(Finding("ratings_in_words", "warning", message, action))
    for total in [column for column in layout.others if column.is_total][:1]:
        checkable, agrees = agreement(total, layout.criteria)
        # A total that never agrees is weighted or rescaled, and cannot be checked.
        if agrees.any() and (differs := checkable & ~agrees).any():
            findings.append(
                Finding(
                    "totals_disagree",
                    "action",
                    f"The criteria do not add up to the total in {count_of(int(differs.sum()), 'row')}.",
                    "The criteria were used. Check the export, or give weights with the rubric option.",
                    rows=listed_rows(layout.rows[differs] + first_row),
                )
            )
    return tuple(findings)

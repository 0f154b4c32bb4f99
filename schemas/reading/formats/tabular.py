"""Tables, forms and matrices: anything that is known only by its columns."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np

from schemas import limits
from schemas.errors import InputError
from schemas.findings import Finding, count_of
from schemas.option_fields import TABLE_COLUMNS, RubricEntry
from schemas.options import Options
from schemas.reading.building.entries import INSTRUCTOR, group
from schemas.reading.building.entry_parsing import read_roles
from schemas.reading.building.reading_log import listed_rows
from schemas.reading.cells import listing, spelling_key, words
from schemas.reading.columns import blocks, pairs, people_in_headers, ranking_cells, totals
from schemas.reading.columns.column import Column, kinds
from schemas.reading.columns.marks import criterion_of, is_repeated
from schemas.reading.columns.parties import named_people, summary_error, tell_parties
from schemas.reading.columns.roles import tell_by_header, tell_repeats, tell_staff_by_name
from schemas.reading.columns.scores import tell_scores
from schemas.reading.columns.sheet import Sheet
from schemas.reading.columns.vocabulary import STAFF
from schemas.reading.grid import Grid
from schemas.reading.table import Context, Table
from schemas.review_set import Indexes

NOT_REVIEWS = ("empty", "missing_column", "summary_only")  # the codes that mean 'this is no such table'
_TOTALS = ("total", "total score", "total points", "grand total", "sum")
_NAMES = ("authors", "reviewers")  # such headers hold students' names, which an account must not keep
_WORK = ("course", "assignment", "round")


def is_native(grid: Grid) -> bool:
    """Whether the first row is the long table's own header, so that no other reader need look."""
    first = grid.top[0][1]
    return "author" in first and ("score" in first or "rank" in first)


def read(grid: Grid, options: Options) -> tuple[str, Table]:
    """The format's name, and the table."""
    sheet = Sheet.of(grid, options)
    if not len(sheet.rows) and any(column.hint.party == "author" for column in sheet.columns):
        return "table", Table.of((), ())
    try:
        _tell_columns(sheet)
    except InputError as error:
        error.columns = sheet.roles()
        raise
    if sheet.format == "table" and sheet.one("criteria"):
        return "forms" if sheet.is_form else "wide", _table(sheet)
    return "forms" if options.format == "forms" else sheet.format, _table(sheet)


def _tell_columns(sheet: Sheet) -> None:
    is_long = sheet.is_native and not sheet.told("author", "reviewer", "authors", "reviewers", "winner")
    is_unfolded = not is_long and (
        pairs.unfold(sheet)
        or ranking_cells.unfold(sheet)
        or blocks.unfold(sheet)
        or people_in_headers.unfold(sheet)
    )
    if sheet.options.format == "matrix" and not is_unfolded:
        problem = "The file is not laid out as a matrix is."
        raise InputError(
            problem, fix="Leave the format option out, or export the file again.", code="wrong_format"
        )
    tell_by_header(sheet)
    tell_parties(sheet)
    tell_staff_by_name(sheet)
    tell_repeats(sheet)
    author = sheet.told("author")[0]
    keys = sheet.keys("author", *_WORK)
    is_ours = author.hint.text == "author" and any(
        c.role or c.hint.role in ("score", "rank") for c in sheet.columns if c is not author
    )
    if kinds(keys) == len(keys) > 1 and not (is_ours or sheet.told("reviewer", "review", "criterion")):
        raise summary_error(sheet, author)
    tell_scores(sheet)


def _table(sheet: Sheet) -> Table:
    criteria = sheet.told("criteria")
    told = {role: column.codes for role in TABLE_COLUMNS if (column := sheet.one(role))}
    _fill_in_self_ratings(sheet, told)
    if "role" in told:  # 'Expert' or 'Profesor'
        staff = [
            code for code in np.unique(told["role"]).tolist() if re.match(STAFF, sheet.texts[code].lower())
        ]
        told["role"] = np.where(np.isin(told["role"], staff), sheet.coded(["instructor"]), told["role"])
    rubric = _rubric(criteria)
    rows, columns = sheet.rows, told
    if criteria:
        limits.enforce(len(rows) * len(criteria), limits.MAX_RATINGS, "ratings")
        each = np.tile(np.arange(len(criteria)), len(rows))
        rows = np.repeat(rows, len(criteria))
        columns = {
            role: np.repeat(codes, len(criteria))
            for role, codes in told.items()
            if role not in ("score", "rank")
        }
        columns["score"] = np.column_stack([column.codes for column in criteria]).ravel()
        columns["criterion"] = sheet.coded([entry.id for entry in rubric])[each]
        if "criterion" in told:  # as where each of several tasks is scored on the same criteria
            pairs = zip(np.repeat(told["criterion"], len(criteria)).tolist(), each.tolist(), strict=True)
            columns["criterion"] = sheet.coded(
                [f"{sheet.texts[task]}: {rubric[at].id}" for task, at in pairs]
            )
        columns["header"] = sheet.coded([column.header[: limits.MAX_ID_LENGTH] for column in criteria])[each]
    if sheet.format == "matrix" and len(sheet.told("criteria", "score", "rank")) == 1:
        party = "author" if any(column.role == "authors" for column in sheet.in_file) else "reviewer"
        columns["header"] = columns[party]
    if sheet.holds_ranks is not None and len(columns.keys() & {"score", "rank"}) == 1:
        numbers = columns.pop("score" if "score" in columns else "rank")
        columns["rank" if sheet.holds_ranks else "score"] = numbers
    headers: dict[str, list[str]] = {}
    for column in sheet.in_file:
        headers.setdefault(column.role or "ignore", []).append(column.header[: limits.MAX_ID_LENGTH])
    ignored = tuple(header[:80] for header in headers.pop("ignore", ()) if header)
    table = Table(
        sheet.texts,
        columns,
        rows,
        {role: tuple(sorted(names)) for role, names in headers.items() if role not in _NAMES},
        ignored,
        Context(
            tuple(rubric),
            named_people(sheet),
            (*sheet.findings, *_unmatched_ids(sheet)),
            rows_are_reviews=bool(criteria),
            questions=tuple(sheet.questions),
        ),
        column_roles=sheet.roles(),
    )
    table = _with_marks(table, sheet, told)
    return _checked_against_total(table, sheet) if criteria else _without_totals(table, sheet.options)


def _fill_in_self_ratings(sheet: Sheet, told: dict[str, Indexes]) -> None:
    if sheet.is_own is not None and "reviewer" in told:
        person = np.where(told["author"], told["author"], told["reviewer"])
        author, reviewer = sheet.told("author")[0], sheet.told("reviewer")[0]
        if not (told["author"][sheet.is_own].any() or author.overlap(reviewer) or sheet.options.roster):
            sheet.note_left_out(
                sheet.is_own, "self_ratings_unmatched", "self-ratings by people who match no author"
            )
            person = person * 0
        for party in ("author", "reviewer"):
            told[party] = np.where(sheet.is_own, person, told[party])


def _rubric(criteria: list[Column]) -> list[RubricEntry]:
    rubric = [column.criterion() for column in criteria]
    # A form's grid repeats its question before each row's name.
    grid_rows = [entry.id.rpartition("[")[2].removesuffix("]").strip() or entry.id for entry in rubric]
    if len(set(map(spelling_key, grid_rows))) == len(rubric):
        rubric = [replace(entry, id=name) for entry, name in zip(rubric, grid_rows, strict=True)]
    times = Counter(spelling_key(entry.id) for entry in rubric)
    return [
        entry if times[spelling_key(entry.id)] == 1 else replace(entry, id=f"{entry.id} ({place})")
        for place, entry in enumerate(rubric, 1)
    ]


def _unmatched_ids(sheet: Sheet) -> list[Finding]:
    """A form may know its respondent by email and the author by name; only a roster makes them one."""
    author, reviewer = sheet.told("author")[0], sheet.one("reviewer")
    if not reviewer or sheet.options.roster or sheet.one("role") or author.party in ("team", "work"):
        return []
    if {"@" in id_ for id_ in reviewer.sample} != {True} or any("@" in id_ for id_ in author.sample):
        return []
    message = (
        "Reviewers are known by email address and authors are not, so a self-rating would pass for a peer's."
    )
    return [
        Finding(
            "two_kinds_of_id", "warning", message, "Give a roster with each student's name and email address."
        )
    ]


def _with_marks(table: Table, sheet: Sheet, told: dict[str, Indexes]) -> Table:
    """Adds rows for the columns that repeat an author's mark or self-rating, and for marks under 'Total'."""
    author, reviewer = told["author"], told.get("reviewer", sheet.codes("reviewer"))
    marks = [(column, column.codes != 0) for column in sheet.told("instructor_grade", "self_rating")]
    if criteria := sheet.told("criteria"):
        by_staff = np.zeros(len(author), bool)
        for column in sheet.told("role", "reviewer"):
            names = [
                c
                for c in np.unique(column.codes).tolist()
                if re.fullmatch(rf"{STAFF}[ _-]?\d*", sheet.texts[c].lower())
            ]
            by_staff |= np.isin(column.codes, names)
        by_staff &= ~np.any([column.filled for column in criteria], axis=0) if by_staff.any() else False
        overall = [c for c in sheet.free if c.is_total or c.hint.role == "score"]
        marks += [(column, by_staff & column.filled) for column in overall[:1]]
    by_teacher = [c for c in sheet.told("instructor_grade") if criterion_of(c, criteria) is None]
    for column, marked in marks:
        rows, is_own = np.flatnonzero(marked), column.role == "self_rating"
        if not len(rows):
            continue
        # Beside a column of criteria, a mark that changes with it is for each of them.
        is_by_criterion = column.variety_within(sheet.work) > 0.1 and is_repeated(sheet, column)
        kept = (*_WORK, "criterion") if is_by_criterion else _WORK
        work = [sheet.codes(role) for role in kept]
        # CPR-style sheets put a self-rating beside either the work or the reviews of the one who gave it.
        by_author = kinds(*(k[rows] for k in (*work, author, column.codes))) == kinds(
            *(k[rows] for k in (*work, author))
        )
        party = reviewer if is_own and not by_author and reviewer[rows].all() else author
        rows = rows[group(*(key[rows] for key in (*work, party, column.codes)))[1]]
        role, header = sheet.coded(
            ["self" if is_own else "instructor", column.header[: limits.MAX_ID_LENGTH]]
        )
        added = {name: codes[rows] for name, codes in told.items() if name in (*kept, "override")} | {
            "author": party[rows],
            "reviewer": party[rows] * is_own,
            "score": column.codes[rows],
            "role": np.full(len(rows), role),
            "header": np.full(len(rows), header),
        }
        if (place := criterion_of(column, criteria)) is not None and column.role:
            added["criterion"] = np.repeat(sheet.coded([_rubric(criteria)[place].id]), len(rows))
        elif column in by_teacher and len(by_teacher) > 1:
            added["reviewer"] = added["header"]
        blank = np.zeros(len(rows), np.intp)
        columns = {name: np.append(table[name], added.get(name, blank)) for name in {*table.columns, *added}}
        table = replace(table, columns=columns, rows=np.append(table.rows, sheet.rows[rows]))
    return table


def _checked_against_total(table: Table, sheet: Sheet) -> Table:
    total = next((column for column in sheet.free if column.is_total and column not in sheet.said_once), None)
    if not total:
        return table
    checkable, agrees = totals.agreement(total, sheet.told("criteria"))
    # A total that never agrees is weighted or rescaled, and cannot be checked.
    differs = checkable & ~agrees & agrees.any()
    assignment, contexts = sheet.codes("assignment"), {}
    for code in np.unique(assignment[differs]).tolist():
        rows = sheet.rows[differs & (assignment == code)]
        message = f"The criteria do not add up to the total in {count_of(len(rows), 'row')}."
        action = "The criteria were used. Check the export, or give the criteria weights."
        finding = Finding("totals_disagree", "action", message, action, rows=listed_rows(rows))
        contexts[sheet.texts[code]] = table.noting(finding).context
    return replace(table, contexts=contexts, context=contexts.get("", table.context))


def _without_totals(table: Table, options: Options) -> Table:
    """Beside its criteria, a row for a review's total would count them twice."""
    names, index = table.distinct(table["criterion"])
    listed = {words(entry.id) for entry in options.rubric}
    found = [
        place for place, name in enumerate(names) if words(name) in _TOTALS and words(name) not in listed
    ]
    if not found:
        return table
    by_student, is_total = read_roles(table) != INSTRUCTOR, np.isin(index, found)
    if len(np.unique(index[by_student & ~is_total])) < 2 or not (by_student & is_total).any():
        return table
    message = f"Students' rows for {listing([names[place] for place in found])} were left out as totals."
    finding = Finding("totals_ignored", "info", message, "If it is a criterion, list it in the rubric.")
    return table.take(~(by_student & is_total)).noting(finding)

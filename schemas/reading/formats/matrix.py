"""A matrix of ranks or scores. As on the BayeSRank poster, rows are authors by default."""

import re
from dataclasses import dataclass, replace

import numpy as np

from schemas import limits
from schemas.findings import Finding
from schemas.reading.cells import parse_number, spelling_key, words
from schemas.reading.formats.headers import AUTHOR_WORDS, REVIEWER_WORDS, Header, data_rows
from schemas.reading.formats.remarks import is_summary
from schemas.reading.grid import Grid
from schemas.reading.table import Context, Table
from schemas.review_set import Floats, Indexes

_NUMBERED = re.compile(r"(\D{0,20}?) ?(\d{1,6})")
_CROSSED_OUT = ("x", "\u00d7", "*", "self")  # as people mark the diagonal
_PERSON_WORDS = {"", "v", "x", "student", "person", *AUTHOR_WORDS, *REVIEWER_WORDS}


@dataclass(frozen=True)
class Matrix:
    corner: str
    row_labels: list[str]
    column_labels: list[str]
    rows: Indexes  # of the grid
    codes: Indexes  # [row, column]
    numbers: Floats  # the same; NaN for blanks and for text
    header: Header | None = None


def find(grid: Grid, *, is_asked_for: bool) -> Matrix | None:
    if len(grid) > limits.MAX_COLUMNS:
        return None
    widest = max(grid.filled[row - 1] for row, _ in grid.top)
    row, cells = next((row, cells) for row, cells in grid.top if 2 * grid.filled[row - 1] > widest)
    matrix = _bare(grid, row, cells) or _labelled(grid, row, cells)
    return matrix if matrix and (is_asked_for or _is_evident(matrix)) else None


def _cut(
    grid: Grid, corner: str, labels: tuple[list[str], list[str]], rows: Indexes, columns: list[int]
) -> Matrix | None:
    if min(len(rows), len(columns)) < 3:
        return None
    codes = np.column_stack([grid.column(place, rows) for place in columns])
    used, inverse = np.unique(codes, return_inverse=True)
    numbers = np.array([parse_number(grid.texts[code]) for code in used], float)[inverse].reshape(codes.shape)
    for place, code in enumerate(codes.diagonal().tolist()):
        codes[place, place] *= grid.texts[code].lower() not in _CROSSED_OUT
    is_numeric = 2 * np.count_nonzero(~np.isnan(numbers)) > np.count_nonzero(codes)
    return Matrix(corner, *labels, rows, codes, numbers) if is_numeric else None


def _bare(grid: Grid, row: int, cells: list[str]) -> Matrix | None:
    """Numbers alone, as many rows as columns: the students are 1, 2, 3..."""
    rows = row - 1 + np.flatnonzero(grid.filled[row - 1 :])
    if (
        len(rows) != len(cells)
        or None in map(parse_number, cells)
        or not (cells[0] or _has_blank_diagonal(grid, rows))
    ):
        return None
    labels = [str(number) for number in range(1, len(rows) + 1)]
    return _cut(grid, "", (labels, labels), rows, list(range(len(rows))))


def _has_blank_diagonal(grid: Grid, rows: Indexes) -> bool:
    return not any(grid.column(place, rows[place : place + 1])[0] for place in range(len(rows)))


def _labelled(grid: Grid, row: int, cells: list[str]) -> Matrix | None:
    rows = row + np.flatnonzero(grid.filled[row:])
    if not len(rows):
        return None
    if cells[0] and (grid.widths[rows] == len(cells) + 1).all() and grid.column(len(cells), rows).any():
        cells = ["", *cells]  # R writes no corner cell
    answered = [(place, grid.column(place, rows)) for place in range(len(cells))]
    answered = [(place, codes[codes > 0]) for place, codes in answered if codes.any()]
    # A column of text is the labels or, beside them, remarks.
    is_text = {
        place: all(parse_number(grid.texts[c]) is None for c in codes[:3]) for place, codes in answered
    }
    ends = [*is_text][:1] + [*is_text][-1:] or [0]
    margin = ends[-1] if is_text.get(ends[-1]) and not is_text[ends[0]] and not cells[ends[-1]] else ends[0]
    labels = [grid.texts[code] for code in grid.column(margin, rows)]
    kept = [bool(label) and not is_summary(label) for label in labels]
    labels = [label for label, keep in zip(labels, kept, strict=True) if keep]
    columns = [
        place
        for place, cell in enumerate(cells)
        if place != margin and cell and not is_text.get(place) and not is_summary(cell)
    ]
    names = [cells[place] for place in columns]
    matrix = _cut(grid, cells[margin], (labels, names), rows[kept], columns)
    return matrix and replace(matrix, header=Header(row, cells, {}))


def _numbering(labels: list[str]) -> tuple[str, list[int]] | None:
    """('ranker', [1, 2]) for 'Ranker 1', 'Ranker 2'."""
    matches = [_NUMBERED.fullmatch(words(label)) for label in labels]
    nouns = {match and match[1] for match in matches}
    if len(nouns) != 1 or (noun := nouns.pop()) is None:
        return None
    return noun, [int(match[2]) for match in matches if match]


def _renumbered(matrix: Matrix) -> list[str] | None:
    """The columns' labels as the rows spell them, where both number the same people."""
    rows, columns = _numbering(matrix.row_labels), _numbering(matrix.column_labels)
    if not (rows and columns and sorted(rows[1]) == sorted(columns[1])):
        return None
    if columns[0] not in _PERSON_WORDS or rows[0] in ("team", "group"):
        return None
    label_of = dict(zip(rows[1], matrix.row_labels, strict=True))
    return [label_of[number] for number in columns[1]]


def _is_evident(matrix: Matrix) -> bool:
    rows, columns = ({*map(spelling_key, labels)} for labels in (matrix.row_labels, matrix.column_labels))
    if 2 * len(rows & columns) > len(columns) or _renumbered(matrix):
        return True
    names_both = len({word in AUTHOR_WORDS for word in _party_words(matrix.corner)}) == 2
    names_rankers = (_numbering(matrix.column_labels) or ("",))[0] in REVIEWER_WORDS
    return names_both or (names_rankers and _are_rankings(matrix.numbers.T))


def _party_words(text: str) -> list[str]:
    singular = (word.removesuffix("s") for word in words(text).split())
    return [word for word in singular if word in (*AUTHOR_WORDS, *REVIEWER_WORDS)]


def _are_rankings(lines: Floats) -> bool:
    """Whether most lines are 1, 2, 3..., with tied places sharing their lowest or their mean rank."""
    verdicts = []
    for line in lines:
        given = np.sort(line[~np.isnan(line)])
        if len(given) > 1:
            lowest, highest = np.searchsorted(given, given) + 1, np.searchsorted(given, given, "right")
            is_ranking = (given == lowest).all() or (given == (lowest + highest) / 2).all()
            verdicts.append(is_ranking and given[0] < given[-1])
    return 3 * sum(verdicts) >= 2 * len(verdicts) > 0


def read(grid: Grid, matrix: Matrix, values: str | None) -> Table:
    if matrix.header:
        data_rows(grid, matrix.header)  # refuses ragged rows and a file cut short
    by_row, by_column = _are_rankings(matrix.numbers), _are_rankings(matrix.numbers.T)
    said = [word in REVIEWER_WORDS for word in _party_words(f"{matrix.corner} {matrix.row_labels[0]}")]
    said += [word in AUTHOR_WORDS for word in _party_words(matrix.column_labels[0])]
    reviewers_in_rows = said[0] if said else by_row and not by_column and values != "scores"
    is_ranks = (
        values == "ranks" if values in ("scores", "ranks") else by_row if reviewers_in_rows else by_column
    )

    row_labels, column_labels = matrix.row_labels, _renumbered(matrix) or matrix.column_labels
    if reviewers_in_rows and column_labels != matrix.column_labels:
        spelled = dict(zip(column_labels, matrix.column_labels, strict=True))
        row_labels, column_labels = [spelled[label] for label in row_labels], matrix.column_labels
    row, column = np.nonzero(matrix.codes)
    limits.enforce(len(row), limits.MAX_RATINGS, "ratings")
    texts = [*grid.texts, *row_labels, *column_labels, *matrix.column_labels]
    in_row, in_column = len(grid.texts) + row, len(grid.texts) + len(row_labels) + column
    columns = {
        "author": in_column if reviewers_in_rows else in_row,
        "reviewer": in_row if reviewers_in_rows else in_column,
        "rank" if is_ranks else "score": matrix.codes[row, column],
        "header": in_column + len(column_labels),
    }
    is_settled = bool(said) or (is_ranks and by_row != by_column)
    finding = Finding(
        "matrix_layout",
        "info" if is_settled else "action",
        f"The matrix was read as {'ranks' if is_ranks else 'scores'}, with each "
        f"{'row' if reviewers_in_rows else 'column'} given by one reviewer.",
        "If not, write 'reviewer' or 'author' in the top left cell to say what the rows are, "
        "and set the values option to scores or ranks.",
    )
    return Table(texts, columns, matrix.rows[row] + grid.first_row, context=Context(findings=(finding,)))

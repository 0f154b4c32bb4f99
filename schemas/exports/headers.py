"""Finding a table's header, and which of our columns each of its cells names."""

import re
from dataclasses import dataclass

import numpy as np

from schemas.cells import folded, listing, quoted, words
from schemas.errors import InputError
from schemas.grid import Grid
from schemas.options import Options
from schemas.review_set import Indexes


def _people(*nouns: str) -> list[str]:
    """Ids come before names, which two students can share."""
    suffixes = (" id", " user id", " s", " email", " username", "", " name")
    return [noun + suffix for noun in nouns for suffix in suffixes]


# Each column's usual headers, as `words`, the most telling first.
_AUTHORS = ("author", "reviewee", "assessee", "evaluatee", "ratee", "recipient", "writer", "presenter")
_REVIEWERS = ("reviewer", "assessor", "evaluator", "rater", "ranker", "grader", "marker", "giver", "judge")
HEADERS = {
    "author": ["author", *_people(*_AUTHORS, "submitter", "text author", "document author", "paper author")],
    "reviewer": ["reviewer", *_people(*_REVIEWERS), "your name", "your email", "your id", "your student id"],
    "role": ["role", "review type", "rating type", "assessment type", "reviewer role", "reviewer type"],
    "criterion": [
        "criterion",
        "criterion id",
        "criterion name",
        "criteria",
        "dimension",
        "dimension name",
        "question",
    ],
    "score": ["score", "rating", "text rating", "points", "mark", "grade", "value"],
    "rank": ["rank", "ranking", "place"],
    "review": ["review", "review id", "assessment id", "comparison id"],
    "round": ["round", "draft", "draft number", "round number", "draft no"],
    "reference": ["reference", "reference score", "reference rating", "answer key", "key rating"],
    "helpfulness": [
        "helpfulness",
        "helpfulness rating",
        "helpfulness score",
        "back review",
        "backreview",
        "back review rating",
        "back review score",
        "back review helpfulness",
        "back evaluation",
        "back evaluation rating",
        "back evaluation score",
    ],
    "course": ["course", "course id", "course name"],
    "assignment": ["assignment", "assignment id", "assignment name", "event"],
}
# These could be either party, so they are the author only beside a reviewer, and the reverse.
_SOMEONE = [*_people("student", "team", "group", "submission", "paper", "document"), "user id"]
_RESPONDENT = ["email address", "email", "username", "name"]
_WHOM = re.compile(
    r"\b(whom?|whose|which (student|team|group|peer|classmate))\b.*\b(review|evaluat|rat|assess|grad)"
    r"|\b(being|you are) (review|evaluat|rat|assess|grad)(ed|ing)\b"
)
_ROLE_WORDS = re.compile(r"\b(peer|self|calibration)\b")
_SUMMARY_ROW = {"total", "totals", "sum", "average", "mean", "grand total"}


@dataclass(frozen=True)
class Header:
    row: int  # as a spreadsheet shows it, and so the index of the first row of data
    cells: list[str]
    places: dict[str, int]  # our column -> its cell

    def named(self) -> dict[str, tuple[str, ...]]:
        return {name: (self.cells[place],) for name, place in self.places.items()}

    def others(self) -> list[int]:
        taken = set(self.places.values())
        return [place for place, cell in enumerate(self.cells) if cell and place not in taken]


def find_header(grid: Grid, options: Options) -> Header | None:
    """The first row, below any titles, that names the most of our columns."""
    found = [Header(row, cells, _places(cells, options)) for row, cells in grid.top()]
    header = max(found, key=lambda header: len(header.places), default=None)
    if header is None or not header.places:
        return None
    present = set(map(words, header.cells))
    for name, wanted in options.columns.items():
        for missing in (text for text in wanted if words(text) not in present and name != "ignore"):
            raise InputError(
                f"The columns option reads {name} from {quoted(missing)}, which the file does not have.",
                fix=f"Choose from {listing(list(filter(None, header.cells)), 20)}.",
                code="missing_column",
                row=header.row,
                column=missing,
            )
    if "role" not in header.places:
        _find_role(grid, header)
    return header


def _places(cells: list[str], options: Options) -> dict[str, int]:
    spoken_for = {words(text) for texts in options.columns.values() for text in texts}
    first = {words(cell[:300]): place for place, cell in reversed(list(enumerate(cells))) if cell}
    free = {name: place for name, place in first.items() if name not in spoken_for}
    places = {}
    for name, usual in HEADERS.items():
        among, wanted = (
            (first, map(words, options.columns[name])) if name in options.columns else (free, usual)
        )
        if (place := next((among[text] for text in wanted if text in among), None)) is not None:
            places[name] = place
    questions = [name for name in free if _WHOM.search(name)]
    for name, wanted, condition in (
        ("author", questions, True),
        ("author", _SOMEONE, "reviewer" in places or "criterion" in places),
        ("reviewer", _RESPONDENT, "timestamp" in free or "completion time" in free),
    ):
        if condition and name not in places:
            places |= {name: free[text] for text in reversed(wanted) if text in free}
    return places


def _find_role(grid: Grid, header: Header) -> None:
    """'Type' or 'Stage' is the role only if it holds roles."""
    for place in header.others():
        if words(header.cells[place]) in ("type", "kind", "stage", "phase"):
            codes = np.unique(grid.column(place, np.arange(header.row, len(grid))))
            if any(_ROLE_WORDS.search(words(grid.texts[code])) for code in codes[:20]):
                header.places["role"] = place


def data_rows(grid: Grid, header: Header) -> Indexes:
    """The indexes of the rows of data: no blank rows, repeated headers or closing total."""
    rows = header.row + np.flatnonzero(grid.filled()[header.row :])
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
        and len(last) < min(width, *grid.widths[rows[-3:-1]], width)
    ):
        raise InputError(
            "The file ends in the middle of this row, so it seems cut short.",
            fix="Export it again, or complete the row.",
            code="truncated",
            row=int(rows[-1]) + 1,
            column=header.cells[len(last)],
        )
    texts = [folded(cell).rstrip(":") for cell in last if cell]
    if texts[0] in _SUMMARY_ROW and not any(cell[0].isalpha() for cell in texts[1:] if cell):
        rows = rows[:-1]
    again = np.ones(len(rows), bool)
    for place in header.places.values():
        again &= grid.column(place, rows) == grid.codes[grid.starts[header.row - 1] + place]
    return rows[~again]

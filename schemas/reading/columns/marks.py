"""The instructor's marks and the authors' own, where they are repeated beside each review."""

import re

import numpy as np

from schemas.questions import Question
from schemas.reading.cells import quoted
from schemas.reading.columns.column import Column, combined, kinds
from schemas.reading.columns.doubts import correlation
from schemas.reading.columns.header_labels import OWN
from schemas.reading.columns.hints import plain
from schemas.reading.columns.sheet import Sheet
from schemas.reading.columns.vocabulary import FILLER, SCORE, STAFF

_BY_STAFF = re.compile(rf"{STAFF}|^t\b|\bt$")
_A_MARK = re.compile(rf"{SCORE}|\b(note|total|overall|final|assessment|evaluation|eval|mean|average|avg)\b")
_ADDS_NOTHING = re.compile(
    rf"{_BY_STAFF.pattern}|{OWN}|{_A_MARK.pattern}|\b(peer|by|from|given)\b|{FILLER}(?! \d)"
)


def _topic(column: Column) -> list[str]:
    return _ADDS_NOTHING.sub(" ", column.hint.text).split()


def criterion_of(mark: Column, criteria: list[Column]) -> int | None:
    """The place of 'Clarity' for 'Clarity (teacher)', 'clarity_T' or 'self_clarity'."""
    if mark.role == "self_rating" and len(criteria) == 1:
        return 0
    topic = _topic(mark)
    return next((at for at, criterion in enumerate(criteria) if topic and topic == _topic(criterion)), None)


def is_repeated(sheet: Sheet, column: Column) -> bool:
    """Whether it is the same beside each review of one piece of work, on one criterion."""
    return column.variety_within(combined(sheet.work, sheet.codes("criterion"))) == 0


def tell_marks(sheet: Sheet) -> None:
    criteria, scores = sheet.told("criteria"), sheet.told("criteria", "score")
    if sheet.is_native or not scores:
        return
    told = {column.role for column in sheet.columns}
    for column in sheet.free:
        header = plain(column.header)
        is_own = bool(re.search(OWN, header))
        if not (is_own or _BY_STAFF.search(header)) or column.kind != "number" or column.hint.key:
            continue
        if column.size < 2 + is_own or not is_repeated(sheet, column):
            continue
        role = "self_rating" if is_own else "instructor_grade"
        is_overall = role not in told and all(len(word) == 1 for word in _topic(column))  # or 'Teacher 2'
        if criterion_of(column, criteria) is not None or (is_overall and is_own and len(scores) == 1):
            column.tell(role)
        elif is_overall and re.search(STAFF, header):
            _tell_overall_mark(sheet, column, scores)


def _tell_overall_mark(sheet: Sheet, column: Column, scores: list[Column]) -> None:
    """A bare 'Tutor' may number the tutors, so it must rise with the peers' scores more than by chance."""
    by_peers = np.nansum([score.numbers for score in scores], axis=0)
    chance = 2 / kinds(sheet.work) ** 0.5
    if _A_MARK.search(column.hint.text) or (correlation(column.numbers, by_peers) or 0) > chance:
        column.tell("instructor_grade")
        return
    choices = (sheet.choice("Yes", instructor_grade=[column]), sheet.choice("No", ignore=[column]))
    text = f"Does {quoted(column.header)} hold the instructor's marks?"
    sheet.questions.append(Question("unclear_marks", text, choices))

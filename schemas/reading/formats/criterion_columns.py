"""Which columns of a one-row-per-review table are criteria: never an id, a total, a time or a comment."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from schemas import limits
from schemas.option_fields import RubricEntry
from schemas.reading.building.entries import group
from schemas.reading.cells import folded, parse_number, words
from schemas.reading.formats.headers import Header, without_brackets
from schemas.reading.grid import Grid
from schemas.review_set import Floats, Indexes, Mask

SELF_RATING = re.compile(r"self (rating|score|assessment)( rating| score)?")
_TOTAL = re.compile(r"^(grand )?(totals?|sum|raw score)\b|\b((sub ?)?total|sum)( score| points)?$")
_MAY_BE_TOTAL = re.compile(r"\b(overall|final|weighted|composite|result)\b")
_NOT_A_CRITERION = re.compile(
    # By the first word,
    r"^(id|timestamp|date|avg|average|mean|median|num|n|unnamed|comments?|time (spent|taken|on|to)|number of"
    r"|(days|hours|minutes) (late|spent)|how (long|many (minutes|hours)) did)\b"
    # the last,
    r"|\b(ids?|uid|number|no|s|count|average|avg|mean|median|percent|percentage|timestamp|date|at|email|name"
    r"|comments?|remarks?|notes?|penalty|weight|index|rci|deviation|hours|minutes|mins|seconds|secs?|ms|ip)"
    r"( \d+)?$"
    # any words,
    r"|\bback ?(review|eval)|\bhow helpful (is|was) (this|the) (review|feedback)"
    # or the whole.
    r"|^(\w+ )?(time|feedback|grade|attempt|version|section|year|status|state|duration)$"
    r"|^(score|final score|weighted score|points|row|class|group|team|term|semester|week|age|late|words"
    r"|pages|completed|submitted|(reviewer|author) \w+|(review|comment|feedback) (accuracy|length|words)"
    rf"|student|submission|{SELF_RATING.pattern})$"
)
_MAXIMUM = re.compile(
    r"(?:[(\[] ?(?:(?P<low>\d{1,6}) ?(?:-|to) ?|/ ?|out of |max\.?:? ?)?(?P<high>\d{1,6}(?:[.,]\d{1,6})?)"
    r"(?: ?(?:pts|points))? ?[)\]]|/ ?(?P<over>\d{1,6}))$"
)
_LARGEST_RATING = 1000
_ENOUGH_ROWS = 8
_MOST_LEVELS = 7
_ROUNDING = 0.051


@dataclass(frozen=True)
class Column:
    header: str
    codes: Indexes  # [row]
    numbers: Floats  # [row]; NaN for blanks and for text
    is_numeric: bool

    @classmethod
    def of(cls, grid: Grid, header: str, codes: Indexes) -> "Column":
        used, inverse = np.unique(codes, return_inverse=True)
        texts = [grid.texts[code] for code in used.tolist()]
        parsed = [parse_number(text) for text in texts]
        numbers = np.array(parsed, float)[inverse]
        unreadable = np.array([number is None for number in parsed], bool)[inverse].sum()
        return cls(header, codes, numbers, bool(np.count_nonzero(~np.isnan(numbers)) > unreadable))

    @property
    def is_total(self) -> bool:
        return self.is_numeric and bool(_TOTAL.search(words(self.header[:300])))

    def criterion(self) -> RubricEntry:
        """Named by the header, less a range such as '(10.0)', '( /5)' or '(1-7)', or a grid's question."""
        header = self.header.replace("\uff08", "(").replace("\uff09", ")")
        low = high = None
        if stated := _MAXIMUM.search(header[-40:].lower()):
            top = float((stated["high"] or stated["over"]).replace(",", "."))
            if 5 * (self.numbers > top).sum() < len(self.numbers):
                header, high = header[: -len(stated[0])].strip() or header, top
                low = float(stated["low"] or 0)
        return RubricEntry(" ".join(header.split())[:200], low=low, high=high)


@dataclass(frozen=True)
class Parties:
    """[row]: who gave each review, and to which piece of work."""

    reviewer: Indexes
    work: Indexes

    @classmethod
    def of(cls, grid: Grid, header: Header, rows: Indexes) -> "Parties":
        reviewer = grid.column(header.places.get("reviewer", limits.MAX_COLUMNS), rows)
        work = (header.places.get(name) for name in ("author", "course", "assignment", "round"))
        return cls(reviewer, group(*(grid.column(place, rows) for place in work if place is not None))[0])


def choose(columns: list[Column], parties: Parties) -> list[Column]:
    chosen = [column for column in columns if _could_be_rating(column, parties.reviewer)]
    # Reviewers never agree on every piece of work, so such a column holds a fact, like a word count.
    chosen = [
        column
        for column in chosen
        if column.criterion().high or not _describes(column, ~np.isnan(column.numbers), parties.work)
    ] or chosen
    if len(chosen) > 2 * limits.MAX_CRITERIA:
        return chosen
    for column in sorted(chosen, key=lambda column: -np.nanmean(column.numbers.clip(-1e9, 1e9))):
        place = next(place for place, other in enumerate(chosen) if other is column)
        before, after = chosen[:place], chosen[place + 1 :]
        is_derived = sums_up if _MAY_BE_TOTAL.search(words(column.header[:300])) else _is_derived
        if len(chosen) > 2 and (
            is_derived(column, before + after)
            or any(_is_subtotal(column, run) for run in (before[::-1], after))
        ):
            chosen = before + after
    return chosen


def rated_in_words(columns: list[Column], parties: Parties) -> Iterator[Column]:
    """Those that hold a few recurring answers without numbers, such as Agree and Disagree."""
    for column in columns:
        given = column.codes != 0
        if (
            not column.is_numeric
            and 2 * given.sum() > max(len(given), 2 * _ENOUGH_ROWS)
            and 1 < len(np.unique(column.codes[given])) <= min(_MOST_LEVELS, given.sum() / 3)
            and not _is_named_otherwise(column)
            and all(_varies_within(column, given, party) for party in (parties.reviewer, parties.work))
        ):
            yield column


def _is_named_otherwise(column: Column) -> bool:
    name = column.criterion().id
    return folded(name) == "#" or any(
        _NOT_A_CRITERION.search(words(text)) for text in (name, without_brackets(name))
    )


def _could_be_rating(column: Column, reviewer: Indexes) -> bool:
    if not column.is_numeric or column.is_total or _is_named_otherwise(column):
        return False
    rated = ~np.isnan(column.numbers)
    given = column.numbers[rated]
    if 2 * (np.abs(given) > _LARGEST_RATING).sum() > len(given):
        return False
    is_counter = len(given) >= _ENOUGH_ROWS and (np.diff(np.sort(given)) == 1).all()
    return not (is_counter or _describes(column, rated, reviewer))


def _varies_within(column: Column, given: Mask, party: Indexes) -> bool:
    return len(group(party[given], column.codes[given])[1]) > len(np.unique(party[given]))


def _describes(column: Column, given: Mask, party: Indexes) -> bool:
    """What never varies for one party, yet does between them, describes that party."""
    repeats = given.sum() - np.count_nonzero(np.bincount(party[given]))
    return bool(
        repeats >= 2 * _ENOUGH_ROWS
        and not _varies_within(column, given, party)
        and len(np.unique(column.numbers[given])) > 2
    )


def agreement(total: Column, parts: list[Column]) -> tuple[Mask, Mask]:
    """[row]: whether `total` can be checked; and whether it is the sum of `parts`, or else their mean."""
    sums = np.sum([part.numbers.clip(-1e9, 1e9) for part in parts], axis=0)
    checkable = ~np.isnan(sums) & ~np.isnan(total.numbers)
    is_sum, is_mean = (np.abs(total.numbers - value) <= _ROUNDING for value in (sums, sums / len(parts)))
    # A whole number that equals the mean may be an overall rating that happens to agree.
    is_fractional = (total.numbers[checkable] % 1 != 0).any()
    return checkable, is_mean if is_fractional and is_mean.sum() > is_sum.sum() else is_sum


def _is_subtotal(total: Column, neighbours: list[Column]) -> bool:
    """Whether it is the sum of the nearest two or more."""
    # Where nearly everyone gets full marks, the maxima can add up by chance.
    telling = np.abs(total.numbers.clip(-1e9, 1e9) - np.nanmedian(total.numbers.clip(-1e9, 1e9))) > 0
    rest, parts = total.numbers[telling].clip(-1e9, 1e9), 0
    for part in neighbours:
        added = part.numbers[telling].clip(-1e9, 1e9)
        rest, parts = rest - added, parts + bool(np.nansum(np.abs(added)))
        if parts > 1 and (np.abs(rest) <= _ROUNDING).sum() >= max(
            _ENOUGH_ROWS, 0.9 * (~np.isnan(rest)).sum()
        ):
            return True
    return False


def sums_up(score: Column, parts: list[Column]) -> bool:
    """Whether a score column is the criteria's sum or mean, or follows them as a weighted total would."""
    numbers = np.array([score.numbers, *(part.numbers for part in parts)]).clip(-1e9, 1e9)
    numbers = numbers[:, ~np.isnan(numbers).any(axis=0)]
    if len(parts) < 2 or numbers.shape[1] < len(parts) + _ENOUGH_ROWS:
        return _is_derived(score, parts)
    centred = numbers - numbers.mean(axis=1, keepdims=True)
    residuals = centred[0] - np.linalg.lstsq(centred[1:].T, centred[0])[0] @ centred[1:]
    return bool(residuals @ residuals < 0.05 * centred[0] @ centred[0])


def _is_derived(total: Column, parts: list[Column]) -> bool:
    checkable, agrees = agreement(total, parts)
    has_parts = sum(bool(np.nansum(np.abs(part.numbers.clip(-1, 1)))) for part in parts) > 1
    return has_parts and bool(agrees.sum() >= max(3, 0.9 * checkable.sum()))

"""Which columns of a one-row-per-review table are criteria: never an id, a total, a time or a comment."""

import re
from dataclasses import dataclass

import numpy as np

from schemas.building.entries import group
from schemas.cells import folded, parse_number, words
from schemas.grid import Grid
from schemas.option_fields import RubricEntry
from schemas.review_set import Floats, Indexes, Mask

_TOTAL = re.compile(r"^(grand )?(totals?|sum|raw score)\b|\b(total|sum)( score| points)?$")
_NOT_A_CRITERION = re.compile(
    # By the first word,
    r"^(id|timestamp|date|avg|average|mean|median|num|n|unnamed|comments?|time (spent|taken|on))\b"
    # the last,
    r"|\b(ids?|uid|number|no|s|count|average|avg|mean|median|percent|percentage|timestamp|date|at|email|name"
    r"|comments?|remarks?|notes?|penalty|weight|index|rci|deviation|minutes|seconds|ip)( \d+)?$"
    # or the whole.
    r"|^(\w+ )?(time|feedback|grade|attempt|version|section|year|status|state|duration)$"
    r"|^(score|final score|weighted score|points|row|class|group|team|term|semester|week|age|late|words"
    r"|pages|completed|submitted|reviewer \w+|author \w+|review accuracy|student|submission)$"
)
_MAXIMUM = re.compile(
    r"(?:[(\[] ?(?:(?P<low>\d{1,6}) ?(?:-|to) ?|/ ?|out of |max\.?:? ?)?(?P<high>\d{1,6}(?:[.,]\d{1,6})?)"
    r"(?: ?(?:pts|points))? ?[)\]]|/ ?(?P<over>\d{1,6}))$"
)
_LARGEST_RATING = 1000
_ENOUGH_ROWS = 8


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


def choose(columns: list[Column], reviewer: Indexes) -> list[Column]:
    chosen = [column for column in columns if _could_be_rating(column, reviewer)]
    for column in chosen if len(chosen) > 2 else ():
        if _is_derived(column, [other for other in chosen if other is not column]):
            return [other for other in chosen if other is not column]
    return chosen


def _could_be_rating(column: Column, reviewer: Indexes) -> bool:
    name = words(column.criterion().id)
    if (
        not column.is_numeric
        or column.is_total
        or _NOT_A_CRITERION.search(name)
        or folded(column.header) == "#"
    ):
        return False
    rated = ~np.isnan(column.numbers)
    given = column.numbers[rated]
    if 2 * (np.abs(given) > _LARGEST_RATING).sum() > len(given):
        return False
    is_counter = len(given) >= _ENOUGH_ROWS and (np.diff(np.sort(given)) == 1).all()
    # What never varies for one reviewer, yet does between them, describes the reviewer.
    pairs = group(reviewer[rated], column.codes[rated])[1]
    repeats = len(given) - len(pairs)
    describes_reviewer = (
        len(pairs) == np.count_nonzero(np.bincount(reviewer[rated])) and len(np.unique(given)) > 2
    )
    return not (is_counter or (describes_reviewer and repeats >= 2 * _ENOUGH_ROWS))


def agreement(total: Column, parts: list[Column]) -> tuple[Mask, Mask]:
    """[row]: whether `total` can be checked; and whether it is the sum of `parts`, or else their mean."""
    sums = np.sum([part.numbers.clip(-1e9, 1e9) for part in parts], axis=0)
    checkable = ~np.isnan(sums) & ~np.isnan(total.numbers)
    is_sum, is_mean = (np.abs(total.numbers - value) <= 0.051 for value in (sums, sums / len(parts)))
    # A whole number that equals the mean may be an overall rating that happens to agree.
    is_fractional = (total.numbers[checkable] % 1 != 0).any()
    return checkable, is_mean if is_fractional and is_mean.sum() > is_sum.sum() else is_sum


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

"""Columns that are worked out from the criteria: totals, subtotals and means."""

import numpy as np

from schemas import limits
from schemas.reading.columns.column import ENOUGH_ROWS, Column
from schemas.reading.columns.vocabulary import MAY_BE_TOTAL
from schemas.review_set import Floats, Mask

_ROUNDING = 0.051
_ROWS_COMPARED = 2000


def without_derived(columns: list[Column], scores: list[Column]) -> list[Column]:
    if len(columns) > 2 * limits.MAX_CRITERIA:
        return columns
    for column in sorted(columns, key=lambda column: -np.nanmean(np.append(column.numbers, 0))):
        place = columns.index(column)
        before, after = columns[:place], columns[place + 1 :]
        is_derived = sums_up if MAY_BE_TOTAL.search(column.hint.text) else _is_derived
        if len(columns) > 2 and (
            is_derived(column, before + after)
            or any(_is_subtotal(column, run) for run in (before[::-1], after))
        ):
            columns = before + after
    return [
        c
        for at, c in enumerate(columns)
        if not (_is_worked_out(c, columns[:at]) or _is_worked_out(c, scores))
    ]


def _is_worked_out(column: Column, others: list[Column]) -> bool:
    """Whether it is a mean or weighted sum of some of the others, or one of them on another scale."""
    if column.criterion().high or column.size < 4 or any(column.values <= other.values for other in others):
        return False
    numbers = np.array([each.numbers[:_ROWS_COMPARED] for each in (column, *others)])
    numbers = numbers[:, ~np.isnan(numbers).any(axis=0)]
    if not others or np.unique(numbers, axis=1).shape[1] < len(others) + ENOUGH_ROWS:
        return False
    weights, residuals = _fitted(numbers)
    return bool(weights.min() > -0.01 and np.abs(residuals).max() <= min(2 * _ROUNDING, numbers[0].std() / 5))


def _fitted(numbers: Floats) -> tuple[Floats, Floats]:
    """The weights and residuals of the first row of `numbers` on the rest, by least squares."""
    centred = numbers - numbers.mean(axis=1, keepdims=True)
    weights = np.linalg.lstsq(centred[1:].T, centred[0])[0]
    return weights, centred[0] - weights @ centred[1:]


def agreement(total: Column, parts: list[Column]) -> tuple[Mask, Mask]:
    """[row]: whether `total` can be checked; and whether it is the sum of `parts`, or else their mean."""
    sums = np.sum([part.numbers for part in parts], axis=0)
    checkable = ~np.isnan(sums) & ~np.isnan(total.numbers)
    is_sum, is_mean = (np.abs(total.numbers - value) <= _ROUNDING for value in (sums, sums / len(parts)))
    # A whole number that equals the mean may be an overall rating that happens to agree.
    is_fractional = (total.numbers[checkable] % 1 != 0).any()
    return checkable, is_mean if is_fractional and is_mean.sum() > is_sum.sum() else is_sum


def _is_subtotal(total: Column, neighbours: list[Column]) -> bool:
    """Whether it is the sum of the nearest two or more."""
    # Where nearly everyone gets full marks, the maxima can add up by chance.
    telling = np.abs(total.numbers - np.nanmedian(np.append(total.numbers, 0))) > 0
    rest, parts = total.numbers[telling], 0
    for part in neighbours:
        added = part.numbers[telling]
        rest, parts = rest - added, parts + bool(np.nansum(np.abs(added)))
        if parts > 1 and (np.abs(rest) <= _ROUNDING).sum() >= max(ENOUGH_ROWS, 0.9 * (~np.isnan(rest)).sum()):
            return True
    return False


def sums_up(score: Column, parts: list[Column]) -> bool:
    """Whether a score column is the criteria's sum or mean, or follows them as a weighted total would."""
    numbers = np.array([score.numbers, *(part.numbers for part in parts)])
    numbers = numbers[:, ~np.isnan(numbers).any(axis=0)]
    if len(parts) < 2 or numbers.shape[1] < len(parts) + ENOUGH_ROWS:
        return _is_derived(score, parts)
    return bool(_fitted(numbers)[1].var() < 0.05 * numbers[0].var())


def _is_derived(total: Column, parts: list[Column]) -> bool:
    checkable, agrees = agreement(total, parts)
    has_parts = sum(bool(np.nansum(np.abs(part.numbers))) for part in parts) > 1
    return has_parts and bool(agrees.sum() >= max(3, 0.9 * checkable.sum()))

"""Columns that are worked out from the criteria: totals, subtotals and means."""

import numpy as np

from schemas import limits
from schemas.reading.columns.column import ENOUGH_ROWS, Column
from schemas.reading.columns.vocabulary import MAY_BE_TOTAL
from schemas.review_set import Mask

_ROUNDING = 0.051


def without_derived(columns: list[Column]) -> list[Column]:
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
    return columns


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
    centred = numbers - numbers.mean(axis=1, keepdims=True)
    residuals = centred[0] - np.linalg.lstsq(centred[1:].T, centred[0])[0] @ centred[1:]
    return bool(residuals @ residuals < 0.05 * centred[0] @ centred[0])


def _is_derived(total: Column, parts: list[Column]) -> bool:
    checkable, agrees = agreement(total, parts)
    has_parts = sum(bool(np.nansum(np.abs(part.numbers))) for part in parts) > 1
    return has_parts and bool(agrees.sum() >= max(3, 0.9 * checkable.sum()))

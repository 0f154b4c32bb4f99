"""Scales that nobody stated, inferred from the scores given on them."""

import math

import numpy as np

from schemas import limits
from schemas.review_set import Floats, Indexes, Mask, Scale

_USUAL_TOPS = (1, 2, 3, 4, 5, 7, 10, 15, 20, 25, 30, 40, 50, 100)
_FIRM_TOPS = (5, 7, 10, 20, 100)
_ENOUGH_FOR_A_TOP = 12
_ENOUGH_TO_DOUBT = 6  # fewer scores cannot show that one of them is a slip
_CODE_RATIO = 5  # this far above the rest, an agreed score is a code such as 99 for absent
_MISSING_CODES = (-9999, -999, -99, -98, -88, -77, -9, 9, 77, 88, 98, 99, 999, 9999)


def are_missing_codes(scores: Floats) -> Mask:
    """[score]: a survey's code for no answer, such as 99 or -99 among scores of 1 to 5, however common."""
    is_code = np.isin(scores, _MISSING_CODES)
    if not is_code.any():
        return is_code
    rest = scores[~is_code & ~np.isnan(scores)]
    if len(rest) < _ENOUGH_TO_DOUBT:
        return np.zeros(len(scores), bool)
    is_far: Mask = np.abs(scores) > np.where(scores > 0, max(rest.max(), 1), -rest.min()) * _CODE_RATIO
    # One 9 may be a fine work's score out of 10, but not many with no 6, 7 or 8 below them.
    if rest.max() <= 5 and (scores == 9).sum() > 2 and len(rest) > 30 and np.isin((2, 3, 4), rest).all():
        is_far |= scores == 9
    return is_code & is_far


def plausible(scores: Floats, known_top: float, agreed: Floats) -> Mask:
    """[score]: False for rare slips above `known_top` or below zero: 55 or -1 among scores of 1 to 5.

    `agreed` are scores that most of some work's reviewers reached, which are therefore no slips.
    """
    kept: Mask = (np.abs(scores) <= limits.MAX_SCORE) & ~are_missing_codes(scores)
    if kept.sum() < _ENOUGH_TO_DOUBT:
        return kept
    rare = max(1, len(scores) // 20)
    values, counts = np.unique(scores[kept], return_counts=True)
    above = counts.sum() - np.cumsum(counts)
    top = values[-1]
    for place in np.flatnonzero((above > 0) & (above <= rare) & (values > 0)):
        value, beyond = values[place], values[place + 1]
        if beyond <= known_top or ((agreed > value) & (agreed <= _CODE_RATIO * value)).any():
            continue
        if beyond >= 2 * value and beyond - value > 2.5 * _step(values[: place + 1]):
            top = value
            break
        # Scores pile up against a ceiling; under a higher one they would thin out gradually.
        is_ceiling = counts[place] >= max(30 * above[place], counts.max() / 2)
        is_gap = beyond not in _USUAL_TOPS and beyond >= 1.5 * value and counts[place] > 3 * above[place]
        if value in _FIRM_TOPS and (is_ceiling or is_gap):
            top = value
            break
    kept &= scores <= top
    if (scores[kept] < 0).sum() <= rare:
        kept &= scores >= (0 if top > 3 else -top)
    return kept


def agreed_scores(scores: Floats, author: Indexes) -> Floats:
    """For each work with several reviews, the score that more than half of them reached."""
    counts = np.bincount(author)
    middles = (np.cumsum(counts) - counts + (counts - 1) // 2)[counts > 1]
    return np.unique(scores[np.lexsort((scores, author))][middles])


def _step(values: Floats) -> float:
    return float(np.median(np.diff(values)) if len(values) > 1 else values[0])


def infer_scales(scores: list[Floats], agreed: list[Floats]) -> list[Scale]:
    """One scale per criterion, from its scores (at least one each). Criteria share a top unless their
    scores pile up at a lower one. A scale starts at 1 only if it is short, shared, and has no lower score."""
    medians = float(np.median([min(column.max(), limits.MAX_SCORE) for column in scores]))
    known_top = medians if len(scores) > 2 else 0.0
    kept = [column[plausible(column, known_top, high)] for column, high in zip(scores, agreed, strict=True)]
    kept = [column if len(column) else np.zeros(1) for column in kept]
    evident = [_evident_top(column) for column in kept]
    highest = max(
        top or _round_up(column.max(), _USUAL_TOPS) for top, column in zip(evident, kept, strict=True)
    )
    if highest in (3, 4) and sum((column == highest).sum() for column in kept) < _ENOUGH_FOR_A_TOP:
        highest = 5.0
    shared = sorted({highest, *filter(None, evident)})
    tops = [top or _shared_top(column.max(), shared) for top, column in zip(evident, kept, strict=True)]
    lowest = min(column.min() for column in kept)
    start = 1.0 if lowest >= 1 and len(set(tops)) == 1 and 2 < tops[0] < 10 else 0.0
    return [
        Scale(float(math.floor(lowest) if column.min() < 0 else start), float(top))
        for column, top in zip(kept, tops, strict=True)
    ]


def _evident_top(scores: Floats) -> float | None:
    """The highest score, if so many sit on it that nothing higher can have been allowed."""
    top = float(scores.max())
    on_top = int((scores == top).sum())
    is_round = top >= 10 and top % 5 == 0 and top not in range(55, 100)
    is_piled = (
        on_top >= max(3, len(scores) / 20) if is_round else on_top >= max(_ENOUGH_FOR_A_TOP, len(scores) / 3)
    )
    # A criterion on which everyone got the same says nothing about its top.
    return top if top >= 0.01 and is_piled and on_top < len(scores) else None


def _shared_top(highest: float, shared: list[float]) -> float:
    fitting = (top for top in shared if (0.5 if top < 10 else 0.6) * top <= highest <= top)
    return next(fitting, _round_up(highest, _USUAL_TOPS))


def _round_up(value: float, tops: tuple[int, ...]) -> float:
    if value <= tops[-1]:
        return float(next(top for top in tops if top >= value))
    unit = 10 ** math.floor(math.log10(value)) / 2
    return float(math.ceil(value / unit) * unit)

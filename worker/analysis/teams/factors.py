"""Each member's contribution to a team, from what teammates gave them. 1 is an equal share.

A member's factor is worked out with that member's own ratings removed, so nothing that they write, or
leave unwritten, can change it.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from schemas.report.estimate import INTERVAL_LEVEL
from schemas.review_set import Floats, Indexes, Mask

LOW_CONTRIBUTION = 0.8
FURTHEST_VIEW = 0.15  # from the middle one: the most that a hostile or a friendly teammate's view can differ
_PASSES = 10
_CLASS_NOISE_WEIGHT = 4  # in degrees of freedom, beside the disagreement about one member
_LEAST_NOISE = 0.03  # whole scores hide differences as small as this, even where everyone agrees


class Factors(NamedTuple):
    mean: Floats  # [team, member]; NaN where no teammate compared them with another
    views: Indexes  # [team, member], the teammates who did
    squares: Floats  # [team, member], the sum of those views' squared distances from their mean


def contribution_factors(totals: Floats) -> Factors:
    """`totals` [team, rater, member] are zero or more, and NaN where not given. Self-ratings are ignored."""
    size = totals.shape[1]
    mean, views, squares = np.empty((3, len(totals), size))
    for member in range(size):
        others = np.where(np.eye(size, dtype=bool), np.nan, totals)
        others[:, member] = np.nan
        all_views, factors = _team_factors(others)
        own = all_views[:, :, member]
        views[:, member] = (~np.isnan(own)).sum(axis=1)
        mean[:, member] = np.where(views[:, member] > 0, factors[:, member], np.nan)
        squares[:, member] = np.nansum((own - _mean(own, np.nan)[:, None]) ** 2, axis=1)
    return Factors(mean, views.astype(np.intp), squares)


def half_widths(factors: Factors) -> Floats:
    """Student's t intervals, from the disagreement about each member pooled with that in the class."""
    freedom = np.maximum(factors.views - 1, 0)
    # A hostile view widens its victim's interval, and should not widen everyone's.
    ordinary_squares = np.minimum(factors.squares, freedom * FURTHEST_VIEW**2)
    class_variance = ordinary_squares.sum() / freedom.sum() if freedom.any() else FURTHEST_VIEW**2
    pooled_freedom = freedom + _CLASS_NOISE_WEIGHT
    variance = (factors.squares + _CLASS_NOISE_WEIGHT * class_variance) / pooled_freedom + _LEAST_NOISE**2
    # Rescaling fits the views to one another, which by simulation uses up about half of one.
    standard_error = np.sqrt(variance / (freedom + 0.5))
    return np.asarray(stdtrit(pooled_freedom, (1 + INTERVAL_LEVEL) / 2) * standard_error)


def is_low(factors: Factors, half_width: Floats) -> Mask:
    """Whom to name: well below an equal share, beyond doubt, and by more than one teammate's word."""
    return (factors.views > 1) & (factors.mean < LOW_CONTRIBUTION) & (factors.mean + half_width < 1)


def _team_factors(totals: Floats) -> tuple[Floats, Floats]:
    """The views [team, rater, member], and the factors [team, member], which average 1."""
    rated = ~np.isnan(totals)
    rated &= rated.sum(axis=2, keepdims=True) > 1  # a lone rating compares nobody
    usual = _mean(np.where(rated, totals, np.nan), np.nan, axis=2)[:, :, None]
    views = np.divide(totals, usual, out=np.ones_like(totals), where=usual > 0)
    views[~rated] = np.nan
    for _ in range(_PASSES):
        middle = _middle_view(views)[:, None, :]
        counted = views.clip(middle - FURTHEST_VIEW, middle + FURTHEST_VIEW)
        factors = _mean(counted, 1.0)
        factors /= factors.mean(axis=1, keepdims=True)
        # A rater compares only the others, who together may have done more or less than their share.
        # So each rater's views are rescaled towards the factors of those whom they rated.
        gap = (factors[:, None, :] - views).clip(-FURTHEST_VIEW, FURTHEST_VIEW)
        views = views * (1 + _mean(gap, 0.0, axis=2))[:, :, None]
    return views, factors


def _middle_view(views: Floats) -> Floats:
    """[team, member]: the median, or of two middle views the point nearest 1. A lone view's is 1."""
    count = (~np.isnan(views)).sum(axis=1, keepdims=True)
    in_order = np.sort(views, axis=1)  # NaN comes last
    lower = np.take_along_axis(in_order, np.maximum(count - 1, 0) // 2, axis=1)
    upper = np.take_along_axis(in_order, count // 2, axis=1)
    return np.where(count > 1, np.clip(1.0, lower, upper), 1.0)[:, 0]


def _mean(values: Floats, if_none: float, axis: int = 1) -> Floats:
    count = (~np.isnan(values)).sum(axis=axis)
    return np.where(count > 0, np.nansum(values, axis=axis) / np.maximum(count, 1), if_none)

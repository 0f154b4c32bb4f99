"""The submissions most worth the instructor's own reading."""

from dataclasses import dataclass

import numpy as np

from schemas.review_set import Floats, Indexes, Mask, ReviewSet
from worker.analysis.grades.consensus import Consensus
from worker.analysis.grades.marks import Grades
from worker.analysis.participation import reviews_received

_EACH = 3  # submissions per reason
_SPANNING = 5  # submissions
_SHARP_GAP = 0.25  # of the scale, between one review and the others
_SHARP_SURPRISE = 2.0  # standard deviations of that gap
_UNCERTAIN = 1.1  # times the class's median standard deviation
_LEAST_GAIN = 0.01  # of the grades' squared error


@dataclass(frozen=True)
class Reading:
    author: int
    reason: str
    message: str


def choose_readings(review_set: ReviewSet, grades: Grades, consensus: Consensus | None) -> list[Reading]:
    """Each submission at most once, and none that the instructor has graded."""
    open_ = grades.estimated
    readings = _disagreements(review_set, consensus, open_) if consensus else []
    open_[[reading.author for reading in readings]] = False
    readings += _uncertain(grades, open_)
    open_[[reading.author for reading in readings]] = False
    return readings + _calibrating(grades, open_)


def spanning(review_set: ReviewSet, draws: Floats) -> Indexes:
    """Authors evenly spaced from the best to the worst by latent scores [draw, author], to set a scale by."""
    order = _strongest(draws.mean(axis=0), reviews_received(review_set) > 0)
    places: Indexes = np.linspace(0, len(order) - 1, min(_SPANNING, len(order))).round().astype(np.intp)
    return order[places]


def _strongest(strength: Floats, eligible: Mask) -> Indexes:
    candidates = np.flatnonzero(eligible)
    return candidates[np.argsort(-strength[candidates], kind="stable")]


def _disagreements(review_set: ReviewSet, consensus: Consensus, open_: Mask) -> list[Reading]:
    author, ratings = review_set.peer.author, consensus.ratings
    total, leniency = ratings.total[: len(author)], ratings.leniency[: len(author)]
    usable = ratings.filled[: len(author)] > 0.5
    others = np.bincount(author, usable)[author] - 1

    def others_mean(values: Floats) -> Floats:
        return np.asarray((np.bincount(author, values * usable)[author] - values) / np.maximum(others, 1))

    rest = others_mean(total)
    gap = total - rest
    unexplained = np.abs(gap - leniency + others_mean(leniency))
    # With many reviews, one dissenter is to be expected.
    needed = _SHARP_SURPRISE + np.log(np.maximum(others, 3) / 3) / 2
    surprise = np.abs(gap) / (consensus.traits.noise_sd * np.sqrt(1 + 1 / np.maximum(others, 1)))
    sharp = usable & (others > 0) & (surprise > needed) & open_[author]
    sharp &= np.abs(gap) >= _SHARP_GAP * review_set.total_scale.span
    readings: dict[int, Reading] = {}
    # A lone low score comes first: its reviewer may have seen what the others missed.
    for review in _strongest(unexplained * np.where(gap < 0, 1.5, 1), sharp):
        compared = "the other gave" if others[review] == 1 else f"the other {others[review]:.0f} averaged"
        message = f"One reviewer gave {total[review]:.4g} where {compared} {round(rest[review], 1):g}"
        message += "; a lone low score is often right." if gap[review] < 0 else "."
        readings.setdefault(author[review], Reading(int(author[review]), "disagreement", message))
        if len(readings) == _EACH:
            break
    return list(readings.values())


def _uncertain(grades: Grades, open_: Mask) -> list[Reading]:
    variance = grades.calibration.scatter_variance
    typical = np.median(variance[~np.isnan(grades.calibration.mark)])
    low, high = grades.interval
    return [
        Reading(
            int(author),
            "uncertain",
            f"Its reviews tell less than most: it may deserve {low[author]:.1f} to {high[author]:.1f}.",
        )
        for author in _strongest(variance, open_ & (variance > _UNCERTAIN**2 * typical))[:_EACH]
    ]


def _calibrating(grades: Grades, open_: Mask) -> list[Reading]:
    """Greedily, the marks that would take the most from the other grades' squared error."""
    calibration = grades.calibration
    candidates = np.flatnonzero(open_)
    if len(candidates) < 2:
        return []
    design, noise = calibration.design[candidates], calibration.scatter_variance[candidates]
    class_design = design.T @ design / len(design)
    covariance, readings = calibration.covariance, []
    for _ in range(_EACH):
        reach = design @ covariance
        variance = np.sum(reach * design, axis=1) + noise
        gain = np.sum(reach @ class_design * reach, axis=1) / variance
        best = int(gain.argmax())
        if gain[best] < _LEAST_GAIN * grades.expected_error**2:
            break
        covariance = covariance - np.outer(reach[best], reach[best]) / variance[best]
        noise[best] = np.inf
        mark = calibration.mark[candidates[best]]
        message = (
            f"Its estimate is {mark:.1f}; your own grade for it would help most to calibrate the others."
        )
        readings.append(Reading(int(candidates[best]), "calibration", message))
    return readings

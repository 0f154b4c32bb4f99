"""The one list of submissions that the instructor should read.

It is chosen without looking at any mark, so it only shrinks as the instructor works through it.
"""

from dataclasses import dataclass
from math import ceil

import numpy as np

from schemas.report.grading import ReadingReason
from schemas.review_set import Floats, Indexes, ReviewSet
from worker.analysis.grades.consensus import Consensus
from worker.analysis.grades.marks import Grades

_MOST, _CLASS_SHARE = 10, 0.25
_FEWEST, _FEWEST_FOR_RANKINGS = 3, 5
_LEAST_CERTAIN_SHARE = 0.7  # of the list; the rest span the class, as the least certain calibrate poorly
SHARP_GAP = 0.25  # of the scale


@dataclass(frozen=True)
class Reading:
    author: int
    reason: ReadingReason
    message: str


def choose_readings(review_set: ReviewSet, grades: Grades, consensus: Consensus | None) -> list[Reading]:
    """For rankings, with no `consensus`, marks set the scale, so all of them span the class."""
    start, variance = grades.view.start, grades.view.variance
    reviewed = np.flatnonzero(~np.isnan(start))
    size = min(_MOST, max(_FEWEST if consensus else _FEWEST_FOR_RANKINGS, ceil(_CLASS_SHARE * len(reviewed))))
    readings = []
    if consensus:
        doubtful = reviewed[np.argsort(-variance[reviewed], kind="stable")][
            : int(_LEAST_CERTAIN_SHARE * size)
        ]
        doubtful = doubtful[variance[doubtful] > np.median(variance[reviewed])]
        readings = [_doubtful(review_set, consensus, author) for author in doubtful.tolist()]
        reviewed = np.setdiff1d(reviewed, doubtful)
    message = "It is one of a few from the top to the bottom of the class, which show how you mark."
    readings += [
        Reading(each, "calibration", message) for each in _spanning(start, reviewed, size - len(readings))
    ]

    if grades.calibration.trust.sum() >= size:
        readings = [reading for reading in readings if reading.reason == "disagreement"]
    return [
        reading
        for reading in readings
        if grades.estimated[reading.author]
        and review_set.authors[reading.author] not in review_set.held_marks
    ]


def gradebook_error(grades: Grades, read: list[int]) -> float:
    """The expected RMSE over everyone with a grade, were these authors marked too. A mark has no error."""
    calibration, left = grades.calibration, grades.estimated
    left[read] = False
    design = calibration.design[read]
    precision = np.linalg.inv(calibration.covariance) + design.T / calibration.scatter_variance[read] @ design
    design = calibration.design[left]
    squares = calibration.scatter_variance[left].sum() + np.trace(
        np.linalg.solve(precision, design.T @ design)
    )
    return float(np.sqrt(squares / np.count_nonzero(~np.isnan(grades.mean))))


def _spanning(start: Floats, authors: Indexes, count: int) -> list[int]:
    """The middle one of each of `count` equal bands, from the best to the worst."""
    order = authors[np.argsort(-start[authors], kind="stable")]
    return [int(band[len(band) // 2]) for band in np.array_split(order, count) if len(band)]


def _doubtful(review_set: ReviewSet, consensus: Consensus, author: int) -> Reading:
    totals = consensus.totals[review_set.peer.author == author]
    if np.ptp(totals) >= SHARP_GAP * review_set.total_scale.span:
        low, high = (f"{round(total, 2):g}" for total in (totals.min(), totals.max()))
        gave = f"Its {len(totals)} reviewers gave from {low} to {high}"
        return Reading(author, "disagreement", f"{gave}, out of {review_set.total_scale.high:g}.")
    why = "It has only one review." if len(totals) == 1 else "Its reviews tell less than most do."
    return Reading(author, "uncertain", why)

"""Every student's grade, on the scale that the instructor uses."""

from dataclasses import dataclass, replace

import numpy as np

from schemas.review_set import Floats, Mask, ReviewSet, Scale
from worker.analysis.grades.calibration import (
    OWN_SCALE,
    SAME_SCALE,
    Calibration,
    Expectation,
    calibrate,
)
from worker.analysis.grades.consensus import Consensus
from worker.analysis.grades.intervals import NORMAL_HALF_WIDTH
from worker.analysis.participation import reviews_received

_INSTRUCTOR_NOISE = 0.6  # as a share of a peer's
_LEAST_NOISE = 0.02  # as a share of the scale: even unanimous peers do not fix the instructor's mark
_UNEXPLAINED = 0.4  # without a peer's noise to go by: variance of the mark, per variance of proficiency
_RANKED_CLASS = (0.7, 0.12)  # before any mark: its mean and standard deviation, as shares of the scale
_PERCENT = Scale(0, 100)


@dataclass(frozen=True)
class PeerView:
    """What the peers' reviews say, before any mark."""

    scale: Scale
    start: Floats  # [author], the grade with no marks; NaN if nobody reviewed the work
    variance: Floats  # [author], of the instructor's mark about that
    expectation: Expectation
    intercept: float = 0.0  # with `slope`, the line from the rubric's total to `start`, where it is one
    slope: float = 1.0


@dataclass(frozen=True)
class Grades:
    view: PeerView
    marks: Floats  # [author], the instructor's own; NaN where there is none
    calibration: Calibration

    @property
    def scale(self) -> Scale:
        return self.view.scale

    @property
    def calibrated(self) -> bool:
        return bool(self.calibration.trust.any())

    @property
    def set_aside(self) -> Mask:
        return np.asarray(~np.isnan(self.marks + self.view.start) & (self.calibration.trust == 0))

    @property
    def estimated(self) -> Mask:
        return np.isnan(self.marks) & ~np.isnan(self.view.start)

    @property
    def mean(self) -> Floats:
        return np.where(np.isnan(self.marks), self.calibration.mark, self.marks)

    @property
    def interval(self) -> tuple[Floats, Floats]:
        half_width = NORMAL_HALF_WIDTH * np.sqrt(self.calibration.variance)
        low, high = np.clip(self.mean + np.array([[-1], [1]]) * half_width, self.scale.low, self.scale.high)
        return np.where(self.estimated, low, self.marks), np.where(self.estimated, high, self.marks)

    @property
    def expected_error(self) -> float:
        """Over the estimated grades or, if the instructor graded everyone, over what they would have been."""
        counted = self.estimated if self.estimated.any() else ~np.isnan(self.view.start)
        return float(np.sqrt(np.mean(self.calibration.variance[counted])))


def rating_grades(review_set: ReviewSet, consensus: Consensus) -> Grades:
    return graded(review_set, rating_view(review_set, consensus))


def rating_view(review_set: ReviewSet, consensus: Consensus) -> PeerView:
    total = review_set.total_scale
    own_scale = review_set.grade_curve or not np.isnan(review_set.instructor_grades).all()
    scale = (review_set.instructor_scale if own_scale else None) or total
    variance = consensus.variance + _INSTRUCTOR_NOISE**2 * consensus.noise_variance
    variance += (_LEAST_NOISE * total.span) ** 2
    if review_set.grade_curve:
        shares = np.interp((consensus.worth - total.low) / total.span, *np.transpose(review_set.grade_curve))
        return PeerView(
            scale, scale.low + scale.span * shares, variance * (scale.span / total.span) ** 2, SAME_SCALE
        )
    # As in a gradebook, percentages count from zero, so a change of scale alone changes nobody's.
    total_zero, zero = min(total.low, 0), min(scale.low, 0)
    slope = (scale.high - zero) / (total.high - total_zero)
    intercept = zero - slope * total_zero
    expectation = SAME_SCALE if scale == total else OWN_SCALE
    return PeerView(
        scale, intercept + slope * consensus.worth, slope**2 * variance, expectation, intercept, slope
    )


def ranking_view(review_set: ReviewSet, draws: Floats) -> PeerView:
    """From a ranking model's latent scores [draw, author]."""
    worth, variance = draws.mean(axis=0, dtype=float), draws.var(axis=0).astype(float)
    worth[reviews_received(review_set) == 0] = np.nan
    known = ~np.isnan(worth)
    spread = worth[known].var() + variance[known].mean()
    scale = review_set.instructor_scale or (review_set.total_scale if review_set.rubric else _PERCENT)
    middle, sd = np.multiply(_RANKED_CLASS, scale.span)
    slope = float(sd / np.sqrt(spread))
    intercept = float(scale.low + middle - slope * worth[known].mean())
    variance = slope**2 * (variance + _UNEXPLAINED * spread)
    return PeerView(scale, intercept + slope * worth, variance, OWN_SCALE)


def zeros(marks: Floats, scale: Scale) -> Mask:
    """On a scale of pass and fail, a zero is an ordinary mark."""
    return (marks <= min(scale.low, 0)) & (scale.span > 1)


def stands_alone(review_set: ReviewSet, scale: Scale) -> Mask:
    """[author]: marks that say nothing of the work, whatever the peers gave."""
    return np.isin(review_set.authors, review_set.overrides) | zeros(review_set.instructor_grades, scale)


def without_marks_set_aside(review_set: ReviewSet, grades: Grades) -> ReviewSet:
    """For whatever else sets the marks against the peers, which one zero or slip would swamp."""
    return replace(review_set, instructor_grades=np.where(grades.set_aside, np.nan, grades.marks))


def graded(review_set: ReviewSet, view: PeerView) -> Grades:
    marks, scale = review_set.instructor_grades, view.scale
    calibrating = np.where(stands_alone(review_set, scale), np.nan, marks)
    return Grades(view, marks, calibrate(view.start, view.variance, calibrating, scale, view.expectation))

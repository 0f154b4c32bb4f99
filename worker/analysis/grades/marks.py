"""Every student's grade, on the scale that the instructor uses."""

from dataclasses import dataclass

import numpy as np

from schemas.review_set import Floats, Mask, ReviewSet, Scale
from worker.analysis.grades.calibration import OWN_SCALE, SAME_SCALE, Calibration, calibrate
from worker.analysis.grades.consensus import INSTRUCTOR_NOISE, Consensus
from worker.analysis.grades.intervals import NORMAL_REACH
from worker.analysis.participation import reviews_received

_LEAST_NOISE = 0.02  # as a share of the scale: even unanimous peers do not fix the instructor's mark
_UNEXPLAINED = 0.4  # without a peer's noise to go by: variance of the mark, per variance of proficiency
_LATENT_SCALE = Scale(-6, 2.5)  # puts a ranked class at 70% of the instructor's scale, give or take 12%


@dataclass(frozen=True)
class Grades:
    scale: Scale
    marks: Floats  # [author], the instructor's own; NaN where there is none
    calibrated: bool
    on_rubric: bool
    calibration: Calibration

    @property
    def estimated(self) -> Mask:
        return np.isnan(self.marks) & ~np.isnan(self.calibration.mark)

    @property
    def mean(self) -> Floats:
        return np.where(np.isnan(self.marks), self.calibration.mark, self.marks)

    @property
    def interval(self) -> tuple[Floats, Floats]:
        reach = NORMAL_REACH * self.calibration.sd
        low, high = np.clip(self.mean + np.array([[-1], [1]]) * reach, self.scale.low, self.scale.high)
        return np.where(self.estimated, low, self.marks), np.where(self.estimated, high, self.marks)

    @property
    def expected_error(self) -> float:
        """Over the estimated grades or, if the instructor graded everyone, over what they would have been."""
        counted = self.estimated if self.estimated.any() else ~np.isnan(self.calibration.mark)
        return float(np.sqrt(np.mean(self.calibration.sd[counted] ** 2)))


def rating_grades(review_set: ReviewSet, consensus: Consensus) -> Grades:
    variance = consensus.variance + (INSTRUCTOR_NOISE * consensus.traits.noise_sd) ** 2
    return _grades(review_set, consensus.worth, variance, review_set.total_scale)


def proficiency_grades(review_set: ReviewSet, draws: Floats) -> Grades | None:
    """From a ranking model's latent scores [draw, author]; None without a mark to tie them to a scale."""
    worth, variance = draws.mean(axis=0, dtype=float), draws.var(axis=0).astype(float)
    worth[reviews_received(review_set) == 0] = np.nan
    known = ~np.isnan(worth)
    if np.isnan(worth + review_set.instructor_grades).all():
        return None
    spread = worth[known].var() + variance[known].mean()
    variance += _UNEXPLAINED * spread
    standard = (worth - worth[known].mean()) / np.sqrt(spread)
    return _grades(review_set, standard, variance / spread, _LATENT_SCALE)


def _grades(review_set: ReviewSet, worth: Floats, variance: Floats, source: Scale) -> Grades:
    marks = review_set.instructor_grades
    scale = source if np.isnan(marks).all() else review_set.instructor_scale or review_set.total_scale
    stretch = scale.span / source.span
    on_rubric = bool(review_set.rubric) and scale == source
    calibration = calibrate(
        scale.low + (worth - source.low) * stretch,
        variance * stretch**2 + (_LEAST_NOISE * scale.span) ** 2,
        marks,
        scale,
        SAME_SCALE if on_rubric else OWN_SCALE,
    )
    return Grades(scale, marks, not np.isnan(worth + marks).all(), on_rubric, calibration)

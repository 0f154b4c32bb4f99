"""A class as the models see it: sufficient statistics, centred as in the paper.

Ratings and grades are also divided by their standard deviation, so that the priors are as vague on a scale
of 1,000 points as on the paper's 7.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from stan_models.runtime.sampler import Array

Students = NDArray[np.intp]


@dataclass(frozen=True)
class ClassData:
    """A dimension is a criterion, or all criteria taken as one."""

    count: Array  # [student, dimension], ratings received
    mean: Array  # [student, dimension]; 0 where there are none
    scatter: Array  # [student, dimension], their sum of squares about that mean
    grade: Array  # [student]; NaN where ungraded
    centre: Array  # [dimension]; a rating in points is centre + unit * value
    unit: Array  # [dimension]
    grade_centre: float
    grade_unit: float

    @property
    def graded(self) -> Students:
        return np.flatnonzero(~np.isnan(self.grade))

    def of(self, students: Students) -> "ClassData":
        return replace(
            self,
            count=self.count[students],
            mean=self.mean[students],
            scatter=self.scatter[students],
            grade=self.grade[students],
        )


def summarise(student: Students, scores: Array, grades: Array, *, by_criterion: bool) -> ClassData:
    """From `student` [review], `scores` [review, criterion] and `grades` [student], with NaN for blanks.

    Every student has a rating and every criterion varies. Grades that are all equal carry no slope and would
    drive the residual variance to zero, so they are left out.
    """
    review, criterion = np.nonzero(~np.isnan(scores))
    dimensions = scores if by_criterion else scores.reshape(-1, 1)
    centre, unit = np.nanmean(dimensions, axis=0), np.nanstd(dimensions, axis=0)
    values = ((scores - centre) / unit)[review, criterion]
    cell = student[review] * len(centre) + (criterion if by_criterion else 0)

    def totals(of: Array) -> Array:
        return np.bincount(cell, of, len(grades) * len(centre)).reshape(len(grades), -1).astype(float)

    count = totals(np.ones_like(values))
    mean = totals(values) / count.clip(min=1)
    given = grades[~np.isnan(grades)]
    varies = len(np.unique(given)) > 1
    grade_centre, grade_unit = (float(given.mean()), float(given.std())) if varies else (np.nan, 1.0)
    return ClassData(
        count=count,
        mean=mean,
        scatter=totals((values - mean.ravel()[cell]) ** 2),
        grade=(grades - grade_centre) / grade_unit,
        centre=centre,
        unit=unit,
        grade_centre=grade_centre,
        grade_unit=grade_unit,
    )

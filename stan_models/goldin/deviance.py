"""The deviance information criterion of Spiegelhalter et al. (2002), doi:10.1111/1467-9868.00353."""

from dataclasses import dataclass

import numpy as np

from stan_models.goldin.data import ClassData
from stan_models.runtime.sampler import Array


@dataclass(frozen=True)
class Dic:
    """In the ratings' and grades' own points. Students' shares add up."""

    ratings: float = 0.0
    grades: float = 0.0
    effective_parameters: float = 0.0

    @property
    def total(self) -> float:
        return self.ratings + self.grades

    def __add__(self, other: "Dic") -> "Dic":
        return Dic(
            self.ratings + other.ratings,
            self.grades + other.grades,
            self.effective_parameters + other.effective_parameters,
        )


def dic(
    data: ClassData, means: Array, rating_variance: Array, knowledge: Array, residual_variance: Array
) -> Dic:
    """The mean deviance plus pD: its excess over the deviance at the posterior means.

    Each observation's mean and standard deviation are plugged in. The ratings' draws are
    [draw, student, dimension]; `knowledge` is [draw, student] and `residual_variance` [draw, 1].
    """
    graded = data.graded

    def of_ratings(mean: Array, sd: Array) -> Array:
        squares = data.scatter + data.count * (data.mean - mean) ** 2
        return np.asarray(data.count * np.log(2 * np.pi * (sd * data.unit) ** 2) + squares / sd**2)

    def of_grades(mean: Array, sd: Array) -> Array:
        return np.asarray(
            np.log(2 * np.pi * (sd * data.grade_unit) ** 2) + ((data.grade[graded] - mean) / sd) ** 2
        )

    parts, penalty = [], 0.0
    for deviance, mean, sd in (
        (of_ratings, means, np.sqrt(rating_variance, dtype=float)),
        (of_grades, knowledge[:, graded], np.sqrt(residual_variance)),
    ):
        average = float(deviance(mean, sd).sum()) / len(mean)
        effective = average - float(deviance(mean.mean(axis=0), sd.mean(axis=0)).sum())
        parts.append(average + effective)
        penalty += effective
    return Dic(parts[0], parts[1], penalty)

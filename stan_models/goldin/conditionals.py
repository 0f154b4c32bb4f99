"""What the Stan programs integrate out, drawn from its exact conditional distribution."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from stan_models.goldin.data import ClassData, Students
from stan_models.goldin.models import Parameters
from stan_models.runtime.sampler import Array

_BLOCK_CELLS = 1024  # students times dimensions handled at once, to bound memory in a large class


@dataclass(frozen=True)
class StudentDraws:
    means: Array  # [draw, student, dimension], mu_p[IPR]
    knowledge: Array  # [draw, student], the paper's mu_p: the mean of the grade


def in_blocks(students: Students, data: ClassData) -> Iterator[Students]:
    size = max(_BLOCK_CELLS // len(data.centre), 1)
    return (students[start : start + size] for start in range(0, len(students), size))


def _given_ratings(parameters: Parameters, data: ClassData, students: Students) -> tuple[Array, Array]:
    """The mean and variance [draw, student, dimension] of mu_p[IPR]."""
    precision = data.count[students] / parameters.rating_variance[:, students]
    uncertainty = 1 / (1 / parameters.class_variance + precision)
    expected = parameters.class_mean + uncertainty * precision * (data.mean[students] - parameters.class_mean)
    return expected, uncertainty


def _grade_variance(parameters: Parameters, uncertainty: Array) -> Array:
    from_means = (uncertainty @ parameters.slope.mT**2)[:, :, 0]
    return np.asarray(parameters.residual_variance + parameters.intercept_variance + from_means)


def _regression(parameters: Parameters, means: Array) -> Array:
    return np.asarray(parameters.intercept + (means @ parameters.slope.mT)[:, :, 0])


def predict_grades(parameters: Parameters, data: ClassData, students: Students) -> tuple[Array, Array]:
    """The mean and variance [draw, student] of a grade, from the student's ratings alone."""
    expected, uncertainty = _given_ratings(parameters, data, students)
    return _regression(parameters, expected), _grade_variance(parameters, uncertainty)


def draw_students(
    parameters: Parameters, data: ClassData, students: Students, rng: np.random.Generator
) -> StudentDraws:
    """Draw as if ungraded, then correct by the gap to the real grade (Matheron's rule)."""
    expected, uncertainty = _given_ratings(parameters, data, students)
    ungraded = expected + np.sqrt(uncertainty) * rng.standard_normal(expected.shape)
    noise = rng.standard_normal((2, *expected.shape[:2]))
    own_intercept = np.sqrt(parameters.intercept_variance) * noise[0]
    grade = (
        _regression(parameters, ungraded) + own_intercept + np.sqrt(parameters.residual_variance) * noise[1]
    )
    gap = np.nan_to_num(data.grade[students] - grade) / _grade_variance(parameters, uncertainty)
    means = ungraded + uncertainty * parameters.slope * gap[:, :, None]
    knowledge = _regression(parameters, means) + own_intercept + parameters.intercept_variance * gap
    return StudentDraws(means, knowledge)

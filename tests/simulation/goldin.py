"""Simulated classes of the paper's shape: 29 students, 4 reviews each, 7 points."""

from dataclasses import dataclass

import numpy as np

from schemas.options import load_options
from schemas.reading.exports import read_rows
from tests.simulation.ratings import simulate_class

RUBRICS = {
    "collinear": {"criteria": 4, "proficiency_correlation": 0.9},
    "distinct": {"criteria": 5, "proficiency_correlation": 0.2},
}
GRADE_PER_POINT = 2.0  # of each criterion


@dataclass(frozen=True)
class GradedClass:
    rows: list[dict]
    proficiency: np.ndarray  # [student, criterion]

    def review_set(self, model="goldin", **options):
        options = {"scale": "1:7", "instructor_scale": "0:100", "model": model, **options}
        return read_rows(self.rows, load_options(options)).review_sets[0]


def graded_class(rubric, seed=0, students=29, graded=None, grade_sd=3.0, **changes) -> GradedClass:
    """The instructor marks the first `graded` students out of 100, weighing the criteria alike."""
    settings = {**RUBRICS[rubric], "self_ratings": False, "missing": 0, "half_filled": 0, **changes}
    simulated = simulate_class(students, seed=seed, **settings)
    noise = np.random.default_rng([seed, 1]).normal(0, grade_sd, students)
    grades = (20 + GRADE_PER_POINT * simulated.proficiency.sum(axis=1) + noise).round(1).clip(0, 100)
    marks = [
        {"author": student, "role": "instructor", "score": grade}
        for student, grade in zip(simulated.students, grades.tolist(), strict=True)
    ]
    return GradedClass(simulated.rows + marks[:graded], simulated.proficiency)

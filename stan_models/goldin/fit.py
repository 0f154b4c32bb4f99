"""Fits one model until it converges."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from stan_models.goldin.conditionals import StudentDraws, draw_students, in_blocks
from stan_models.goldin.data import ClassData, Students
from stan_models.goldin.deviance import Dic, dic
from stan_models.goldin.models import Model, Parameters, parameters_of, stan_data, starting_point
from stan_models.runtime.convergence import (
    CHAINS,
    PEOPLE_CHECKED,
    Diagnostics,
    Effort,
    Fit,
    diagnose,
    until_converged,
)
from stan_models.runtime.sampler import Sampler

EFFORT = Effort(warmup=250, draws=500, target_acceptance=0.85)
# With a variance for each of many students, the first warm-up would spend most of the fit on deep trees.
# Shallow ones serve if the metric is learnt early, in short windows.
_MANY_STUDENTS = 300
_EFFORT_FOR_MANY = Effort(warmup=200, draws=500, max_depth=4)
_WINDOWS_FOR_MANY = {"init_buffer": 15, "window": 10, "term_buffer": 35}
_FIT_STREAM, _STUDENT_STREAM = 51, 52


@dataclass(frozen=True)
class Posterior:
    model: Model
    data: ClassData
    parameters: Parameters
    seed: int

    def students(self) -> Iterator[tuple[Students, StudentDraws]]:
        """Block by block, and the same draws each time, so that a large class's are never all held."""
        rng = np.random.default_rng([self.seed, _STUDENT_STREAM])
        for block in in_blocks(np.arange(len(self.data.count)), self.data):
            yield block, draw_students(self.parameters, self.data, block, rng)

    def dic(self) -> Dic:
        variance, residual = self.parameters.rating_variance, self.parameters.residual_variance
        shares = (
            dic(self.data.of(block), draws.means, variance[:, block], draws.knowledge, residual)
            for block, draws in self.students()
        )
        return sum(shares, Dic())


def fit_model(
    model: Model, data: ClassData, sampler: Sampler, seed: int, effort: Effort | None = None
) -> Fit[Posterior]:
    rng = np.random.default_rng([seed, _FIT_STREAM])
    students = len(data.count)
    many_variances = students > _MANY_STUDENTS and not model.by_criterion
    windows = _WINDOWS_FOR_MANY if many_variances else {}

    def attempt(effort: Effort) -> tuple[Posterior, Diagnostics]:
        inits = [starting_point(model, data, rng) for _ in range(CHAINS)]
        chains = sampler.stan(
            model.program, stan_data(model, data), inits=inits, effort=effort, seed=seed, **windows
        )
        parameters = parameters_of(model, chains.values, students, rng)
        class_level = [
            value.reshape(CHAINS, effort.draws, -1)
            for name, value in chains.values.items()
            if model.by_criterion or name != "rating_variance"
        ]
        checked = in_blocks(rng.permutation(students)[:PEOPLE_CHECKED], data)
        totals = np.hstack(
            [draw_students(parameters, data, block, rng).means @ data.unit for block in checked]
        )
        diagnostics = diagnose(
            np.dstack(class_level), totals.reshape(CHAINS, effort.draws, -1), chains.divergences
        )
        return Posterior(model, data, parameters, seed), diagnostics

    sampler.compile(model.program)  # not part of the fit's time
    return until_converged(attempt, effort or (_EFFORT_FOR_MANY if many_variances else EFFORT))

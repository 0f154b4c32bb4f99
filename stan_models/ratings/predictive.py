"""New classes simulated from the rating model's posterior, with the same reviews assigned."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from stan_models.runtime.sampler import Array


@dataclass(frozen=True)
class ClassParameters:
    level: Array  # [class, criterion]
    proficiency_covariance: Array  # [class, criterion, criterion]
    error_covariance: Array  # [class, criterion, criterion]
    leniency_sd: Array  # [class]
    loading: Array  # [criterion]


def simulate_scores(
    parameters: ClassParameters,
    author: NDArray[np.intp],
    reviewer: NDArray[np.intp],
    step: Array,
    rng: np.random.Generator,
) -> Array:
    """[class, review, criterion], before rounding. People are drawn anew, and are numbered from 0."""
    classes = len(parameters.level)
    # The fitted error includes that of rounding to `step`, which the caller's rounding would add again.
    error_covariance = parameters.error_covariance - np.diag(step**2 / 12)
    proficiency = _normal(parameters.proficiency_covariance, int(author.max()) + 1, rng)
    leniency = parameters.leniency_sd[:, None] * rng.standard_normal((classes, int(reviewer.max()) + 1))
    expected = (
        parameters.level[:, None] + proficiency[:, author] + leniency[:, reviewer, None] * parameters.loading
    )
    return np.asarray(expected + _normal(error_covariance, len(author), rng))


def _normal(covariance: Array, count: int, rng: np.random.Generator) -> Array:
    """[class, count, criterion]. By eigenvalues, as a covariance here may be singular."""
    variances, directions = np.linalg.eigh(covariance)
    root = directions * np.sqrt(variances.clip(min=0))[:, None]
    return np.asarray(rng.standard_normal((len(covariance), count, covariance.shape[1])) @ root.mT)

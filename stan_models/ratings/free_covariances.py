"""Free covariances, for short rubrics: the priors and parameters of ratings.stan."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from stan_models.ratings.conditional import Variances
from stan_models.ratings.stan_input import StanInput
from stan_models.runtime.sampler import Array

PROGRAM = Path(__file__).with_name("ratings.stan")

# Of the LKJ priors. At 6, a criterion that reviewers guess at was shrunk to look like the others.
CORRELATION_SHAPE = 2.0


class FreeCovariances:
    program = PROGRAM
    most_numbers = 100_000

    def __init__(self, stan_input: StanInput) -> None:
        self._input = stan_input
        self.rotation = _sum_and_contrasts(stan_input.overall)

    def priors(self) -> dict[str, object]:
        rounding = self._rotated(self._input.rounding)
        return self._input.priors() | {
            "rounding": (rounding + rounding.T) / 2,
            "spread": np.sqrt(self._rotated(self._input.overall).diagonal()),
            "correlation_shape": CORRELATION_SHAPE,
        }

    def parameters(self, variances: Variances) -> dict[str, Array]:
        parameters = {"leniency_sd": np.sqrt(variances.leniency)}
        for name, covariance in (("proficiency", variances.proficiency), ("error", variances.error)):
            root = np.linalg.cholesky(self._rotated(covariance))
            deviation = np.linalg.norm(root, axis=2)
            parameters |= {f"{name}_sd": deviation, f"{name}_factor": root / deviation[..., None]}
        # The program adds the rounding to the error again.
        beyond_rounding = 1 - np.trace(self._input.rounding) / np.linalg.trace(variances.error)
        parameters["error_sd"] *= np.sqrt(beyond_rounding.clip(min=0.1))[:, None]
        return parameters

    def variances(self, parameters: Mapping[str, Array]) -> Variances:
        def covariance(name: str) -> Array:
            root = self.rotation.T @ (parameters[f"{name}_sd"][..., None] * parameters[f"{name}_factor"])
            return root @ root.mT

        error = covariance("error") + self._input.rounding
        return Variances(covariance("proficiency"), error, parameters["leniency_sd"] ** 2)

    def class_level(self, parameters: Mapping[str, Array]) -> Array:
        """A Cholesky factor's diagonal follows from the rest of its row."""
        below_diagonal = np.tri(len(self.rotation), k=-1, dtype=bool)
        return np.column_stack(
            [
                each[:, below_diagonal] if name.endswith("_factor") else each
                for name, each in parameters.items()
            ]
        )

    def _rotated(self, covariance: Array) -> Array:
        return self.rotation @ covariance @ self.rotation.T


def _sum_and_contrasts(covariance: Array) -> Array:
    """Orthonormal rows: the sum of the criteria, then the principal axes of what is left.

    Criteria that share one general ability are nearly uncorrelated on these axes. That makes the posterior
    easy to sample, and lets the priors shrink towards alike criteria rather than unrelated ones.
    """
    total = np.full((1, len(covariance)), len(covariance) ** -0.5)
    contrasts = np.linalg.svd(total)[2][1:]
    return np.vstack([total, np.linalg.eigh(contrasts @ covariance @ contrasts.T)[1].T @ contrasts])

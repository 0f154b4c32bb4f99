"""Covariances made of a few factors, for long rubrics: the priors and parameters of ratings_factors.stan."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from stan_models.ratings.conditional import Variances
from stan_models.ratings.design import multiply
from stan_models.ratings.factor_choice import Factors, choose_factors
from stan_models.ratings.moments import at_least
from stan_models.ratings.stan_input import StanInput
from stan_models.runtime.sampler import Array

PROGRAM = Path(__file__).with_name("ratings_factors.stan")

LOADING_SPREAD = 0.3  # in standardised scores: wide enough for a criterion that is guessed at or reversed
OWN_RATE = 4.0
_FITTING_STEPS = 4
_LEAST_VARIANCE = 0.01  # of any part, at a starting point


class FactorCovariances:
    program = PROGRAM
    most_numbers = 30_000

    def __init__(self, stan_input: StanInput) -> None:
        self._input, design = stan_input, stan_input.design
        self.rotation: Array = np.eye(design.criteria)
        received = multiply(design.by_author, design.observed.astype(float))
        means = multiply(design.by_author, stan_input.scores) / received.clip(min=1)
        departures = (stan_input.scores - means[design.author]) * design.observed
        authors = int(np.count_nonzero(design.received))
        rounding = stan_input.rounding.diagonal()
        self._parts = (
            _Covariance("proficiency", choose_factors(means, authors - 1), floor=0 * rounding),
            _Covariance("error", choose_factors(departures, design.reviews - authors), floor=rounding),
        )

    def priors(self) -> dict[str, object]:
        proficiency, error = (part.data(self._input.overall) for part in self._parts)
        shared = {"loading_spread": LOADING_SPREAD, "own_rate": OWN_RATE}
        return (
            self._input.priors()
            | shared
            | proficiency
            | error
            | {"rounding": self._input.rounding.diagonal()}
        )

    def parameters(self, variances: Variances) -> dict[str, Array]:
        proficiency, error = self._parts
        leniency = {"leniency_sd": np.sqrt(variances.leniency)}
        return proficiency.parameters(variances.proficiency) | error.parameters(variances.error) | leniency

    def variances(self, parameters: Mapping[str, Array]) -> Variances:
        proficiency, error = (part.matrix(parameters) for part in self._parts)
        return Variances(proficiency, error, parameters["leniency_sd"] ** 2)

    def class_level(self, parameters: Mapping[str, Array]) -> Array:
        """What the factors imply: each criterion's variances, and its covariances with the total."""
        columns = [parameters["leniency_sd"]]
        for part in self._parts:
            roots, own = part.roots_and_own(parameters)
            columns += [(roots**2).sum(axis=2) + own, np.einsum("dkf,df->dk", roots, roots.sum(axis=1)) + own]
        return np.column_stack(columns)


class _Covariance:
    """roots @ roots' + diag(own), where the roots [criterion, factor] are the loadings and then the pairs."""

    def __init__(self, name: str, factors: Factors, floor: Array) -> None:
        self._name, self._floor = name, floor
        self._broad, self._pairs = factors.broad.T, factors.pairs.T  # [criterion, factor]
        other_axes = np.linalg.svd(factors.broad)[2][len(factors.broad) :]
        self._axes = np.hstack([self._broad, other_axes.T])

    def data(self, overall: Array) -> dict[str, object]:
        return {
            f"{self._name}_factors": self._broad.shape[1],
            f"{self._name}_axes": self._axes,
            f"{self._name}_spread": np.sqrt((self._broad.T @ overall @ self._broad).diagonal()),
            f"{self._name}_pair_count": self._pairs.shape[1],
            f"{self._name}_pairs": self._pairs,
        }

    def parameters(self, covariance: Array) -> dict[str, Array]:
        """Fits loadings, pairs and own variances in turn to what the others leave of [column, k, k]."""
        count, criteria, factors = len(covariance), *self._broad.shape
        first, second = self._pairs.T.nonzero()[1].reshape(-1, 2).T
        own, pair_variance = covariance.diagonal(0, 1, 2) / 2, np.zeros((count, len(first)))
        for _ in range(_FITTING_STEPS):
            of_pairs = (self._pairs * pair_variance[:, None]) @ self._pairs.T
            common = covariance - of_pairs - own[:, None] * np.eye(criteria)
            # The first columns of its Cholesky factor on the axes.
            columns = self._axes.T @ common @ self._broad
            corner = np.linalg.cholesky(at_least(columns[:, :factors], _LEAST_VARIANCE * np.eye(factors)))
            below = np.linalg.solve(corner, columns[:, factors:].mT).mT
            on_axes = np.concatenate([corner, below], axis=1)
            loadings = self._axes @ on_axes
            left = covariance - loadings @ loadings.mT
            pair_variance = left[:, first, second].clip(min=_LEAST_VARIANCE)
            own = left.diagonal(0, 1, 2) - pair_variance @ self._pairs.T
            own = own.clip(min=self._floor + _LEAST_VARIANCE)
        return {
            f"{self._name}_on_axes": on_axes,
            f"{self._name}_pair_sd": np.sqrt(pair_variance),
            f"{self._name}_own_sd": np.sqrt(own - self._floor),
        }

    def roots_and_own(self, parameters: Mapping[str, Array]) -> tuple[Array, Array]:
        loadings = self._axes @ parameters[f"{self._name}_on_axes"]
        pairs = self._pairs * parameters[f"{self._name}_pair_sd"][:, None]
        return np.concatenate([loadings, pairs], axis=2), parameters[
            f"{self._name}_own_sd"
        ] ** 2 + self._floor

    def matrix(self, parameters: Mapping[str, Array]) -> Array:
        roots, own = self.roots_and_own(parameters)
        return np.asarray(roots @ roots.mT + own[:, None] * np.eye(len(self._axes)))

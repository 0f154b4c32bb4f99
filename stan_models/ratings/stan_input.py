"""Ratings put into the units, priors and starting values of ratings.stan, and its draws taken out of them."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from stan_models.ratings.conditional import Variances
from stan_models.ratings.design import Design, Indexes
from stan_models.ratings.moments import overall_covariance
from stan_models.runtime.sampler import Array

PROGRAM = Path(__file__).with_name("ratings.stan")

# Gamma priors of standard deviations, as shares of the scores' own: means 2/3, 2/3 and 1/2.
DEVIATION_SHAPE = 2.0
DEVIATION_RATES = (3.0, 3.0, 4.0)  # proficiency, error, leniency
# Of the LKJ priors. At 6, a criterion that reviewers guess at was shrunk to look like the others.
CORRELATION_SHAPE = 2.0


@dataclass(frozen=True)
class Ratings:
    """Peer reviews. Every criterion varies, and every review has a score."""

    author: Indexes  # [review]
    reviewer: Indexes | None  # [review]; None leaves leniency out
    scores: Array  # [review, criterion]; NaN where blank
    authors: int
    reviewers: int
    step: Array  # [criterion], the gap between neighbouring scores


class StanInput:
    """Scores are standardised by criterion, so leniency loads on each in proportion to its spread."""

    def __init__(self, ratings: Ratings) -> None:
        observed = ~np.isnan(ratings.scores)
        self.design = Design(ratings.author, ratings.reviewer, observed, ratings.authors, ratings.reviewers)
        self.origin = np.nanmean(ratings.scores, axis=0)
        self.unit = np.nanstd(ratings.scores, axis=0)
        self.scores = np.nan_to_num((ratings.scores - self.origin) / self.unit)
        # Rounding's variance, capped for criteria that hardly ever leave one level.
        self.rounding = np.diag(((ratings.step / self.unit) ** 2 / 12).clip(1e-3, 0.25))
        self.overall = overall_covariance(self.design, self.scores)
        self.rotation = _sum_and_contrasts(self.overall)

    def priors(self) -> dict[str, object]:
        return {
            "rounding": _symmetric(self.rotation @ self.rounding @ self.rotation.T),
            "spread": np.sqrt(np.diag(self.rotation @ self.overall @ self.rotation.T)),
            "leniency_spread": float(np.sqrt(self.overall.mean())),
            "deviation_shape": DEVIATION_SHAPE,
            "deviation_rate": DEVIATION_RATES,
            "correlation_shape": CORRELATION_SHAPE,
        }

    def starting_values(self, variances: Variances) -> list[dict[str, object]]:
        """One set of Stan's parameters per column of the variances."""

        def parameters(name: str, covariance: Array, share: Array | float) -> dict[str, object]:
            rotated = self.rotation @ covariance @ self.rotation.T
            deviation = np.sqrt(np.diag(rotated))
            factor = np.linalg.cholesky(rotated / np.outer(deviation, deviation))
            return {f"{name}_sd": deviation * np.sqrt(share), f"{name}_factor": factor}

        return [
            parameters("proficiency", proficiency, 1.0)
            | parameters("error", error, max(0.1, 1 - np.trace(self.rounding) / np.trace(error)))
            | {"leniency_sd": float(np.sqrt(leniency))}
            for proficiency, error, leniency in zip(
                variances.proficiency, variances.error, variances.leniency, strict=True
            )
        ]

    def variances(self, values: Mapping[str, Array]) -> Variances:
        """From Stan's parameters, each [draw, ...]."""

        def covariance(name: str) -> Array:
            root = self.rotation.T @ (values[f"{name}_sd"][..., None] * values[f"{name}_factor"])
            return root @ root.mT

        return Variances(
            covariance("proficiency"), covariance("error") + self.rounding, values["leniency_sd"] ** 2
        )


def _symmetric(matrix: Array) -> Array:
    return (matrix + matrix.T) / 2


def _sum_and_contrasts(covariance: Array) -> Array:
    """Orthonormal rows: the sum of the criteria, then the principal axes of what is left.

    Criteria that share one general ability are nearly uncorrelated on these axes. That makes the posterior
    easy to sample, and lets the priors shrink towards alike criteria rather than unrelated ones.
    """
    total = np.full((1, len(covariance)), len(covariance) ** -0.5)
    contrasts = np.linalg.svd(total)[2][1:]
    return np.vstack([total, np.linalg.eigh(contrasts @ covariance @ contrasts.T)[1].T @ contrasts])

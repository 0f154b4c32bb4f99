"""Ratings put into the Stan programs' units, and what those programs have in common."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np

from stan_models.ratings.conditional import Variances
from stan_models.ratings.design import Design, Indexes
from stan_models.ratings.moments import overall_covariance
from stan_models.runtime.sampler import Array

# Gamma priors of standard deviations, as shares of the scores' own: means 2/3, 2/3 and 1/2.
DEVIATION_SHAPE = 2.0
DEVIATION_RATES = (3.0, 3.0, 4.0)  # proficiency, error, leniency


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

    def priors(self) -> dict[str, object]:
        return {
            "leniency_spread": float(np.sqrt(self.overall.mean())),
            "deviation_shape": DEVIATION_SHAPE,
            "deviation_rate": DEVIATION_RATES,
        }


class Covariances(Protocol):
    """One way to make the covariances of proficiency and error from a Stan program's parameters."""

    program: Path
    rotation: Array  # [axis, criterion], the axes on which the program takes the scores
    most_numbers: int  # in the compressed likelihood; every gradient reads them all

    def priors(self) -> dict[str, object]:
        """The program's data, apart from the likelihood's."""

    def parameters(self, variances: Variances) -> dict[str, Array]:
        """The program's parameters [column, ...] that come nearest to these variances."""

    def variances(self, parameters: Mapping[str, Array]) -> Variances:
        """From the program's parameters, each [draw, ...]."""

    def class_level(self, parameters: Mapping[str, Array]) -> Array:
        """[draw, quantity]: what the convergence rule is applied to."""

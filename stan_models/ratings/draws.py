"""What a fit of the rating model gives."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from stan_models.ratings.design import Design
from stan_models.ratings.stan_input import StanInput
from stan_models.runtime.convergence import people_mixed
from stan_models.runtime.effort import CHAINS
from stan_models.runtime.sampler import Array

_DRAWS_PER_CHAIN = 250
# Past this many results (authors times criteria) fewer are kept. Fewer still would fail R-hat by chance.
_MANY_RESULTS, _DRAWS_PER_CHAIN_OF_MANY = 100_000, 150


def draws_per_chain(design: Design) -> int:
    many = design.authors * design.criteria > _MANY_RESULTS
    return _DRAWS_PER_CHAIN_OF_MANY if many else _DRAWS_PER_CHAIN


@dataclass(frozen=True)
class RatingDraws:
    """In the ratings' own points. Draws are in the order of their chains."""

    level: Array  # [draw, criterion]
    proficiency_covariance: Array  # [draw, criterion, criterion]
    error_covariance: Array  # [draw, criterion, criterion]
    leniency_sd: Array  # [draw]
    loading: Array  # [criterion], its points per unit of leniency
    proficiency: Array  # [draw, author, criterion], level included
    leniency: Array  # [draw, reviewer]

    @classmethod
    def empty(cls, count: int, stan_input: StanInput) -> Self:
        """To be filled in standardised scores, and then taken `to_points`."""
        design, criteria = stan_input.design, stan_input.design.criteria
        return cls(
            level=np.empty((count, criteria)),
            proficiency_covariance=np.empty((count, criteria, criteria)),
            error_covariance=np.empty((count, criteria, criteria)),
            leniency_sd=np.empty(count),
            loading=stan_input.unit,
            proficiency=np.empty((count, design.authors, criteria), np.float32),
            leniency=np.empty((count, design.reviewers), np.float32),
        )

    def to_points(self, stan_input: StanInput) -> None:
        """In place, as a large class's draws must not be held twice."""
        for scores in (self.level, self.proficiency):
            scores *= stan_input.unit.astype(scores.dtype)
            scores += stan_input.origin.astype(scores.dtype)
        for covariance in (self.proficiency_covariance, self.error_covariance):
            covariance *= np.outer(stan_input.unit, stan_input.unit)


def people_converged(draws: RatingDraws) -> bool:
    totals = draws.proficiency @ np.ones(draws.level.shape[1], np.float32)
    quantities = np.hstack([draws.level, totals, draws.leniency], dtype=np.float32)
    return people_mixed(quantities.reshape(CHAINS, -1, quantities.shape[1]))

"""Simulated rankings with known truth, drawn as in the BayeSRank poster."""

from dataclasses import dataclass

import numpy as np

from stan_models.bayesrank.design import PRIORS, Design, Draws, arrange
from stan_models.runtime.effort import Effort

QUICK = Effort(warmup=40, draws=200)


@dataclass(frozen=True)
class SimulatedRankings:
    """Student j is ranker j and author j."""

    order: np.ndarray  # [ranker, place], the authors from best to worst
    proficiency: np.ndarray
    self_bias: np.ndarray
    noise: np.ndarray

    @property
    def is_self(self) -> np.ndarray:
        return self.order == np.arange(len(self.order))[:, None]

    def design(self, *, self_ranks=True, self_bias=True) -> Design:
        ranker, rank = np.indices(self.order.shape)
        kept = ~self.is_self | self_ranks
        return arrange(
            ranker[kept], self.order[kept], ranker[kept], rank[kept], self.is_self[kept] & self_bias
        )

    def rows(self) -> list[dict]:
        """The table; students sort in the order of the arrays."""
        ids = [f"s{number:0{len(str(len(self.order)))}d}" for number in range(1, len(self.order) + 1)]
        return [
            {"author": ids[author], "reviewer": ids[ranker], "rank": place + 1}
            for ranker, authors in enumerate(self.order.tolist())
            for place, author in enumerate(authors)
        ]


def simulate_rankings(
    students=15, *, seed=0, quality=0.55, self_bias=1.0, self_bias_variance=0.5, slope=0.0, ranked=None
) -> SimulatedRankings:
    """Each student ranks their own work and `ranked` - 1 others; by default, everyone's.

    `quality` is the poster's rho, the correlation of a ranker's view with the truth: one number for all,
    or the bounds of a uniform draw for each.
    """
    rng = np.random.default_rng(seed)
    proficiency = rng.normal(size=students)
    bias = rng.normal(self_bias + slope * proficiency, np.sqrt(self_bias_variance))
    noise = np.sqrt(1 / rng.uniform(np.min(quality), np.max(quality), students) ** 2 - 1)
    offsets = np.append(0, rng.permutation(students - 1)[: (ranked or students) - 1] + 1)
    authors = (np.arange(students)[:, None] + offsets) % students
    latent = rng.normal(proficiency[authors], noise[:, None])
    latent[:, 0] += bias
    return SimulatedRankings(
        np.take_along_axis(authors, np.argsort(-latent), axis=1), proficiency, bias, noise
    )


def quick_draws(sampler, design: Design, seed: int, effort=QUICK, priors=PRIORS, rankers_kept=0) -> Draws:
    """One unchecked run, with the chains pooled: [draw, quantity]. Studies fit thousands of classes."""
    arguments = {
        "design": design,
        "priors": priors,
        "effort": effort,
        "seed": seed,
        "rankers_kept": rankers_kept,
    }
    draws = sampler.call("stan_models.bayesrank.gibbs.chains:sample", **arguments)
    return Draws(*(np.concatenate(values) for values in draws))

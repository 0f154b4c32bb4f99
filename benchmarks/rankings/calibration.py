"""Simulation-based calibration (Talts et al. 2018): python -m benchmarks.rankings.calibration [CLASSES]

Draw the unknowns from the prior, and rankings from them. If the sampler is right, each true value's place
among its posterior draws is uniform.
"""

import sys

import numpy as np
from scipy.stats import chisquare

from stan_models.bayesrank.design import NOISE_FLOOR, PRIORS, Design, Draws, arrange
from stan_models.runtime.effort import CHAINS, Effort
from stan_models.runtime.fit_process import FitProcess
from tests.simulation.rankings import quick_draws

AUTHORS = 8
OWN_WORK = (0, 1, 2, 3, 4, 5, 5, 7)  # by ranker; two are a team
# A ranker, the authors they rank and the ranks they hand out: whole and partial rankings, ties, a missing
# self rank, repeated pairs, and two groups with no ranker in common.
RANKINGS = (
    (0, (0, 1, 2, 3, 4), (1, 2, 3, 4, 5)),
    (1, (0, 1, 2, 3, 4), (1, 2, 3, 4, 5)),
    (2, (0, 1, 2, 3, 4), (1, 1, 3, 4, 4)),
    (3, (0, 1, 2, 3, 4), (1, 2, 2, 2, 5)),
    (4, (0, 2, 3), (1, 2, 3)),
    (5, (5, 6, 7), (1, 2, 3)),
    (6, (5, 6, 7), (1, 2, 3)),
    (7, (5, 7), (1, 2)),
    (7, (6, 7), (1, 2)),
    (7, (5, 6), (1, 2)),
)
QUANTITIES = (
    *PRIORS._fields,
    "a proficiency",
    "a difference between groups",
    "the spread of proficiency",
    "a whole ranker's noise",
    "a tying ranker's noise",
    "a pairwise ranker's noise",
    "a whole ranker's self-bias",
    "a pairwise ranker's self-bias",
)
_EFFORT = Effort(warmup=100, draws=25, thin=8)
_BINS = 10


def class_from_prior(rng) -> tuple[Design, Draws]:
    """The rankings, and the truth behind them in the shape of one draw."""
    class_level = rng.normal(0, PRIORS)
    class_level[[1, 4]] = np.abs(class_level[[1, 4]])
    noise_mean, noise_sd, bias_mean, bias_slope, bias_sd = class_level
    proficiency = rng.normal(size=AUTHORS)
    noise = NOISE_FLOOR + rng.lognormal(noise_mean, noise_sd, len(OWN_WORK))
    self_bias = rng.normal(bias_mean + bias_slope * proficiency[list(OWN_WORK)], bias_sd)
    places = []
    for ranking, (ranker, authors, ranks) in enumerate(RANKINGS):
        own = np.array(authors) == OWN_WORK[ranker]
        latent = rng.normal(proficiency[list(authors)] + own * self_bias[ranker], noise[ranker])
        for index, rank in zip(np.lexsort((authors, -latent)), ranks, strict=True):
            places.append((ranking, rank, authors[index], ranker, own[index]))
    # Sorted, so that the order within a tie gives nothing away.
    ranking, rank, author, ranker, is_self = map(np.array, zip(*sorted(places), strict=True))
    design = arrange(ranking, author, ranker, rank, is_self)
    return design, Draws(
        class_level[None], proficiency[None], noise[None], self_bias[None, design.bias_ranker]
    )


def _quantities(draws: Draws) -> np.ndarray:
    proficiency = draws.proficiency
    people = (proficiency[:, 0], proficiency[:, 1] - proficiency[:, -1], proficiency.std(axis=1))
    return np.column_stack(
        [draws.class_level, *people, draws.noise[:, [0, 3, -1]], draws.self_bias[:, [0, -1]]]
    )


def calibrate(sampler, classes: int, priors=PRIORS) -> tuple[np.ndarray, np.ndarray]:
    """For each quantity, the p-value of uniformity, and how often its 90% interval held the truth."""
    rng, kept = np.random.default_rng(1), CHAINS * _EFFORT.draws
    places = np.empty((classes, len(QUANTITIES)), int)
    for index in range(classes):
        design, truth = class_from_prior(rng)
        draws = quick_draws(sampler, design, 1000 + index, _EFFORT, priors, len(OWN_WORK))
        places[index] = (_quantities(draws)[: kept - 1] < _quantities(truth)).sum(axis=0)
    counts = [np.bincount(column * _BINS // kept, minlength=_BINS) for column in places.T]
    return chisquare(counts, axis=1).pvalue, ((places >= 0.05 * kept) & (places < 0.95 * kept)).mean(axis=0)


if __name__ == "__main__":
    with FitProcess() as process, process.job(deadline_seconds=86400) as running:
        results = calibrate(running, int(sys.argv[1]) if len(sys.argv) > 1 else 2000)
    for name, p_value, coverage in zip(QUANTITIES, *results, strict=True):
        print(f"{name:32} p = {p_value:.3f}   90% interval holds {coverage:.1%}")

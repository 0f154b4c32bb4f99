"""Fits the rating model."""

import os
import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np

from stan_models.ratings.compression import compress
from stan_models.ratings.conditional import Conditional, Variances
from stan_models.ratings.draws import RatingDraws, draws_per_chain, people_converged
from stan_models.ratings.factor_covariances import FactorCovariances
from stan_models.ratings.free_covariances import FreeCovariances
from stan_models.ratings.moments import estimate_variances, plausible_variances
from stan_models.ratings.stan_input import Covariances, Ratings, StanInput
from stan_models.runtime.convergence import MIN_ESS, Diagnostics, Fit, diagnose, harder, until_converged
from stan_models.runtime.effort import CHAINS, Effort
from stan_models.runtime.sampler import SAMPLING, Array, Chains, Sampler

# Free covariances grow with the square of the criteria, so a longer rubric gets factors instead.
MOST_FREE_CRITERIA = 8
# With more blanks than this the moment estimates are too rough to compress at, so a short run finds a centre.
_BLANK_SHARE_FOR_PILOT = 0.04
_PILOT = Effort(warmup=48, draws=40, target_acceptance=0.7, max_depth=4)
_DRAWS_FOR_CENTRE = 100  # of each chain


def first_effort(criteria: int) -> Effort:
    """R-hat, not sample size, sets the length: the more parameters, the larger the worst by chance.

    The posterior is close to independent normals. Deeper trees would be spent only on the first warm-up.
    """
    draws = 400 + 30 * min(criteria, MOST_FREE_CRITERIA)
    return Effort(warmup=72, draws=draws, target_acceptance=0.6, max_depth=4)


def covariances_for(stan_input: StanInput) -> Covariances:
    is_short = stan_input.design.criteria <= MOST_FREE_CRITERIA
    return FreeCovariances(stan_input) if is_short else FactorCovariances(stan_input)


def sample_ratings(ratings: Ratings, sampler: Sampler, seed: int) -> Fit[RatingDraws]:
    sampler.progress(SAMPLING)
    stan_input = StanInput(ratings)
    design, covariances = stan_input.design, covariances_for(stan_input)
    sampler.compile(covariances.program)
    started = time.perf_counter()
    rng = np.random.default_rng(seed)
    moments = estimate_variances(design, stan_input.scores, stan_input.overall)
    centre = covariances.variances(covariances.parameters(moments))

    def run_stan(effort: Effort) -> Chains:
        """The compression is exact at its centre, so each run moves that to the posterior mean."""
        nonlocal centre
        starts = covariances.parameters(plausible_variances(design, centre, rng, CHAINS))
        chains = sampler.stan(
            covariances.program,
            covariances.priors() | compress(stan_input, covariances, centre, rng),
            inits=[{name: each[chain] for name, each in starts.items()} for chain in range(CHAINS)],
            effort=effort,
            seed=int(rng.integers(2**31)),
            # The chains start in the posterior, so warm-up goes to one long window for the metric.
            init_buffer=effort.warmup // 8,
            window=effort.warmup * 5 // 8,
            term_buffer=effort.warmup // 4,
        )
        centre = covariances.variances(_joined(chains, _DRAWS_FOR_CENTRE)).mean()
        return chains

    runs: dict[Effort, list[Chains]] = defaultdict(list)  # those with the same effort are pooled

    def attempt(effort: Effort) -> tuple[Callable[[], RatingDraws], Diagnostics]:
        """In a large class the people take longest, so they wait until the variances have converged."""
        if not runs and design.observed.mean() < 1 - _BLANK_SHARE_FOR_PILOT:
            run_stan(_PILOT)
        runs[effort].append(run_stan(effort))
        chains = Chains.end_to_end(runs[effort])
        length = effort.draws * len(runs[effort])
        class_level = covariances.class_level(_joined(chains, length)).reshape(CHAINS, length, -1)
        of_variances = diagnose(class_level, None, chains.divergences)
        variances = covariances.variances(_joined(chains, draws_per_chain(design)))
        if not of_variances.converged:
            return lambda: _draw_people(stan_input, variances, rng, sampler), of_variances
        draws = _draw_people(stan_input, variances, rng, sampler)
        return lambda: draws, replace(of_variances, people_mixed=people_converged(draws))

    def next_effort(effort: Effort, diagnostics: Diagnostics) -> Effort:
        """A run that only just missed needs no more than as many draws again."""
        near_miss = diagnostics.min_ess >= MIN_ESS * 3 / 4 and not diagnostics.diverged
        return effort if near_miss and len(runs[effort]) == 1 else harder(effort, diagnostics)

    fit = until_converged(attempt, first_effort(design.criteria), next_effort)
    return Fit(fit.draws(), fit.diagnostics, fit.attempts, time.perf_counter() - started)


def _joined(chains: Chains, most: int) -> dict[str, Array]:
    """Parameters [draw, ...], one chain after another: at `most` so many of each, spread evenly over it."""
    length = chains.values["leniency_sd"].shape[1]
    kept = np.linspace(0, length - 1, min(length, most)).round().astype(int)
    return {name: np.concatenate(each[:, kept]) for name, each in chains.values.items()}


def _draw_people(
    stan_input: StanInput, variances: Variances, rng: np.random.Generator, sampler: Sampler
) -> RatingDraws:
    design = stan_input.design
    draws = RatingDraws.empty(len(variances.leniency), stan_input)
    draws.proficiency_covariance[:], draws.error_covariance[:] = variances.proficiency, variances.error
    draws.leniency_sd[:] = np.sqrt(variances.leniency) * (design.reviewers > 0)

    def draw_block(block: slice, rng: np.random.Generator) -> None:
        level, proficiency, leniency = Conditional(design, variances[block]).draw(stan_input.scores, rng)
        draws.level[block], draws.leniency[block] = level, leniency.T
        draws.proficiency[block] = proficiency.swapaxes(0, 1)

    # Each block has a generator of its own, so the number of cores changes nothing.
    blocks = design.blocks(len(draws.level), most=draws_per_chain(design))
    threads = ThreadPoolExecutor(min(CHAINS, os.cpu_count() or 1))
    try:
        for _ in threads.map(draw_block, blocks, rng.spawn(len(blocks))):
            sampler.progress()
    finally:
        threads.shutdown(cancel_futures=True)
    draws.to_points(stan_input)
    return draws

"""Fits the rating model."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from stan_models.ratings.compression import compress
from stan_models.ratings.conditional import Conditional
from stan_models.ratings.moments import estimate_variances, plausible_variances
from stan_models.ratings.stan_input import PROGRAM, Ratings, StanInput
from stan_models.runtime.convergence import Diagnostics, Fit, diagnose, people_mixed, until_converged
from stan_models.runtime.effort import CHAINS, Effort
from stan_models.runtime.sampler import SAMPLING, Array, Chains, Sampler

# Of each chain's draws, those carried on to the people. Given the variances their draws are independent.
PEOPLE_DRAWS = 250
# With more blanks than this the moment estimates are too rough to compress at, so a short run finds a centre.
_BLANK_SHARE_FOR_PILOT = 0.04
_PILOT = Effort(warmup=48, draws=40, target_acceptance=0.7)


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


def first_effort(criteria: int) -> Effort:
    """R-hat, not sample size, sets the length: the more parameters, the larger the worst by chance."""
    return Effort(warmup=120, draws=350 + 10 * criteria, thin=2, target_acceptance=0.7)


def sample_ratings(
    ratings: Ratings, sampler: Sampler, seed: int, effort: Effort | None = None
) -> Fit[RatingDraws]:
    sampler.progress(SAMPLING)
    sampler.compile(PROGRAM)
    started = time.perf_counter()
    rng = np.random.default_rng(seed)
    stan_input = StanInput(ratings)
    design = stan_input.design
    centre = estimate_variances(design, stan_input.scores, stan_input.overall)

    def run_stan(effort: Effort) -> Chains:
        """The compression is exact at its centre, so each run moves that to the posterior mean."""
        nonlocal centre
        chains = sampler.stan(
            PROGRAM,
            stan_input.priors() | compress(design, stan_input.scores, centre, stan_input.rotation, rng),
            inits=stan_input.starting_values(plausible_variances(design, centre, rng, CHAINS)),
            effort=effort,
            seed=seed,
            # The chains start in the posterior, so warm-up goes to one long window for the metric.
            init_buffer=effort.warmup // 8,
            window=effort.warmup * 5 // 8,
            term_buffer=effort.warmup // 4,
        )
        centre = stan_input.variances(_for_people(chains)).mean()
        return chains

    def attempt(effort: Effort) -> tuple[Callable[[], RatingDraws], Diagnostics]:
        """In a large class the people take longest, so they wait until the variances have converged."""
        if design.observed.mean() < 1 - _BLANK_SHARE_FOR_PILOT:
            run_stan(_PILOT)
        chains = run_stan(effort)
        of_variances = diagnose(class_level(chains), None, chains.divergences)
        if not of_variances.converged:
            return lambda: _draw_people(stan_input, chains, rng, sampler), of_variances
        draws = _draw_people(stan_input, chains, rng, sampler)
        drawn_after = np.hstack([draws.level, draws.proficiency.sum(axis=2), draws.leniency])
        by_chain = drawn_after.reshape(CHAINS, -1, drawn_after.shape[1])
        return lambda: draws, replace(of_variances, people_mixed=people_mixed(by_chain))

    fit = until_converged(attempt, effort or first_effort(design.criteria))
    return Fit(fit.draws(), fit.diagnostics, fit.attempts, time.perf_counter() - started)


def class_level(chains: Chains) -> Array:
    """[chain, draw, parameter]. A factor's diagonal follows from the rest of its row."""
    columns = []
    for name, values in chains.values.items():
        if name.endswith("_factor"):
            values = values[..., *np.tril_indices(values.shape[-1], -1)]
        columns.append(np.atleast_3d(values))
    return np.concatenate(columns, axis=2)


def _for_people(chains: Chains) -> dict[str, Array]:
    return {name: np.concatenate(draws[:, :PEOPLE_DRAWS]) for name, draws in chains.values.items()}


def _draw_people(
    stan_input: StanInput, chains: Chains, rng: np.random.Generator, sampler: Sampler
) -> RatingDraws:
    design = stan_input.design
    variances = stan_input.variances(_for_people(chains))
    level = np.empty((len(variances.leniency), design.criteria))
    proficiency = np.empty((len(level), design.authors, design.criteria), dtype=np.float32)
    leniency = np.empty((len(level), design.reviewers), dtype=np.float32)
    for block in design.blocks(len(level)):
        sampler.progress()
        level[block], own, lenient = Conditional(design, variances[block]).draw(stan_input.scores, rng)
        proficiency[block] = (own * stan_input.unit + stan_input.origin).swapaxes(0, 1)
        leniency[block] = lenient.T
    units = np.outer(stan_input.unit, stan_input.unit)
    return RatingDraws(
        level=level * stan_input.unit + stan_input.origin,
        proficiency_covariance=variances.proficiency * units,
        error_covariance=variances.error * units,
        leniency_sd=np.sqrt(variances.leniency) * (design.reviewers > 0),
        loading=stan_input.unit,
        proficiency=proficiency,
        leniency=leniency,
    )

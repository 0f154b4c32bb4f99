"""Runs the chains side by side, and on until they converge."""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache, partial

import numpy as np

from stan_models.bayesrank.design import BIAS_MEAN, CLASS_LEVEL, PRIORS, Design, Draws, Priors, arrange
from stan_models.bayesrank.gibbs.state import starting_state
from stan_models.bayesrank.gibbs.sweeps import run_chain
from stan_models.runtime.convergence import (
    CHAINS,
    Diagnostics,
    Effort,
    Fit,
    diagnose,
    harder,
    until_converged,
)

# A small class can split into camps, either of which may be the accurate one. Chains cross between the
# two seldom, but sweeps are cheap there.
_SMALL_PLACES = 1000
_LONGER_WHEN_SMALL = (2, 5, 10)


class _Chains:
    """Each has a generator of its own, so the number of cores changes nothing."""

    def __init__(self, design: Design, priors: Priors, seed: int, draws: int, rankers_kept: int) -> None:
        self._design, self._priors, self._thin = design, priors, 0
        self._generators = [np.random.default_rng([seed, chain]) for chain in range(CHAINS)]
        self._states = [starting_state(rng, design) for rng in self._generators]
        biases_kept = int((design.bias_ranker < rankers_kept).sum())
        widths = (len(CLASS_LEVEL), len(design.group), rankers_kept, biases_kept)
        self._draws = Draws(*(np.empty((CHAINS, draws, width), np.float32) for width in widths))

    def run(self, effort: Effort) -> Draws:
        """A second run, with a multiple of the thinning, thins the draws so far and carries on from them."""
        warmup, done = effort.warmup, 0
        if self._thin:
            every = effort.thin // self._thin
            warmup, done = 0, effort.draws // every
            for values in self._draws:
                values[:, :done] = values[:, every - 1 :: every]
        self._thin = effort.thin

        def advance(chain: int) -> None:
            kept = Draws(*(values[chain, done:] for values in self._draws))
            rng, state = self._generators[chain], self._states[chain]
            run_chain(rng, self._design, state, self._priors, warmup, effort.thin, kept)

        with ThreadPoolExecutor(min(CHAINS, os.cpu_count() or 1)) as threads:
            list(threads.map(advance, range(CHAINS)))
        return self._draws


def sample(design: Design, priors: Priors, effort: Effort, seed: int, rankers_kept: int = 0) -> Draws:
    """One run, unchecked."""
    return _Chains(design, priors, seed, effort.draws, rankers_kept).run(effort)


def sample_until_converged(
    design: Design,
    priors: Priors,
    effort: Effort,
    seed: int,
    rankers_kept: int,
    proficiency_only: bool = False,
) -> Fit[Draws]:
    chains = _Chains(design, priors, seed, effort.draws, rankers_kept)

    def attempt(effort: Effort) -> tuple[Draws, Diagnostics]:
        draws = chains.run(effort)
        # Without self ranks the biases' parameters only echo their prior.
        class_level = draws.class_level if len(design.self_places) else draws.class_level[..., :BIAS_MEAN]
        return draws, diagnose(class_level, draws.proficiency)

    factors = iter(_LONGER_WHEN_SMALL)

    def much_longer(effort: Effort, _: Diagnostics) -> Effort:
        return replace(effort, thin=effort.thin * next(factors, _LONGER_WHEN_SMALL[-1]))

    def enough(diagnostics: Diagnostics) -> bool:
        return diagnostics.people_mixed if proficiency_only else diagnostics.converged

    escalate = much_longer if len(design.author) <= _SMALL_PLACES else partial(harder, most_times=10)
    return until_converged(attempt, effort, escalate, enough)


@cache
def load() -> None:
    """A run of one pair, which makes Numba read the sampler from its cache, or compile it."""
    same, places = np.zeros(2, np.intp), np.arange(2)
    sample(arrange(same, places, same, places + 1.0, places == 0), PRIORS, Effort(warmup=0, draws=1), seed=0)

"""Fits the model in the fit process, with an effort that suits the shape of the data."""

from stan_models.bayesrank.cache import sampler_directory
from stan_models.bayesrank.design import PRIORS, Design, Draws
from stan_models.runtime.convergence import Effort, Fit
from stan_models.runtime.sampler import COMPILING, SAMPLING, Sampler

_CHAINS = "stan_models.bayesrank.gibbs.chains"
_DENSE_PLACES = 50


def compile_sampler(sampler: Sampler) -> None:
    """Load the compiled sampler into the fit process, compiling it first unless that has been done."""
    if not any(sampler_directory().rglob("*.nbc")):
        sampler.progress(COMPILING)
    sampler.call(f"{_CHAINS}:load")
    sampler.progress(SAMPLING)


def fit_rankings(sampler: Sampler, design: Design, *, seed: int, rankers_kept: int) -> Fit[Draws]:
    """Held to the whole rule of convergence. Only the first rankers' noise and self-bias are returned."""
    # The slowest unknown is how far rankers differ, and slower still if each of them says little.
    if len(design.author) < 8 * design.rankers:
        effort = Effort(warmup=300, thin=9)
    elif _is_dense(design):
        effort = Effort(warmup=40, draws=280)
    else:
        effort = Effort(warmup=150, thin=4)
    return _fit(sampler, design=design, effort=effort, seed=seed, rankers_kept=rankers_kept)


def fit_proficiency(sampler: Sampler, design: Design, *, seed: int) -> Fit[Draws]:
    """A quicker fit from which only proficiency may be used: nothing else is held to the rule."""
    if _is_dense(design):
        effort = Effort(warmup=30, draws=200)
    else:
        effort = Effort(warmup=100, thin=1 if len(design.author) >= 12 * len(design.group) else 2)
    return _fit(sampler, design=design, effort=effort, seed=seed, rankers_kept=0, proficiency_only=True)


def _is_dense(design: Design) -> bool:
    """With so many places for each ranker and each author, one sweep gives an almost independent draw."""
    return len(design.author) >= _DENSE_PLACES * max(design.rankers, len(design.group))


def _fit(sampler: Sampler, **arguments: object) -> Fit[Draws]:
    fit: Fit[Draws] = sampler.call(f"{_CHAINS}:sample_until_converged", priors=PRIORS, **arguments)
    return fit

import os

import numpy as np
import pytest

from stan_models.bayesrank.cache import sampler_directory
from stan_models.bayesrank.design import PRIORS
from stan_models.bayesrank.fit import compile_sampler, fit_rankings
from stan_models.runtime.cache import cache_directory
from stan_models.runtime.effort import Effort
from stan_models.runtime.fit_process import FitProcess
from stan_models.runtime.sampler import COMPILING
from tests.simulation.rankings import quick_draws, simulate_rankings


def test_a_new_process_on_one_core_loads_the_cache_and_gives_the_same_draws(sampler):
    design = simulate_rankings(8).design()
    compile_sampler(sampler)
    here = fit_rankings(sampler, design, seed=7, rankers_kept=8).draws
    cached = {path: path.stat().st_mtime_ns for path in sampler_directory().rglob("*.nbc")}
    assert cached
    assert sampler_directory().is_relative_to(cache_directory())

    stages = []
    with FitProcess() as process, process.job(progress=stages.append) as other:
        if hasattr(os, "sched_setaffinity"):
            os.sched_setaffinity(other.call("os:getpid"), {min(os.sched_getaffinity(0))})
        compile_sampler(other)
        there = fit_rankings(other, design, seed=7, rankers_kept=8).draws
    assert COMPILING not in stages
    assert cached == {path: path.stat().st_mtime_ns for path in sampler_directory().rglob("*.nbc")}
    assert all(np.array_equal(ours, theirs) for ours, theirs in zip(here, there, strict=True))
    reseeded = fit_rankings(sampler, design, seed=8, rankers_kept=8).draws
    assert not np.array_equal(here.proficiency, reseeded.proficiency)


def test_chains_that_fall_short_carry_on_from_where_they_were(sampler):
    design, effort = simulate_rankings(8).design(), Effort(draws=200)
    first = quick_draws(sampler, design, 1, effort).class_level.reshape(4, 200, -1)
    target = "stan_models.bayesrank.gibbs.chains:sample_until_converged"
    fit = sampler.call(target, design=design, priors=PRIORS, effort=effort, seed=1, rankers_kept=0)
    assert fit.attempts > 1
    assert fit.diagnostics.converged
    assert fit.diagnostics.draws == 800
    every = [2, 10, 100][fit.attempts - 2]
    assert np.array_equal(fit.draws.class_level[:, : 200 // every], first[:, every - 1 :: every])


@pytest.mark.parametrize(
    "setting",
    [{"quality": 0.15}, {"quality": 0.95}, {"self_bias": 5.0}, {"quality": (0.1, 0.95)}, {"students": 3}],
    ids=str,
)
def test_the_edges_of_the_posters_design_converge(sampler, setting):
    design = simulate_rankings(**setting).design()
    assert fit_rankings(sampler, design, seed=1, rankers_kept=0).diagnostics.converged

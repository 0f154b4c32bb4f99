"""The direct call of Stan's sampler, against PyStan's own `sample`."""

from pathlib import Path

import numpy as np
import pytest

from stan_models.ratings.free_covariances import PROGRAM
from stan_models.runtime.effort import CHAINS, Effort
from stan_models.runtime.errors import FitError
from stan_models.runtime.fit_process import FitProcess
from stan_models.runtime.sampler import program_code
from tests.stan_models.ratings.plain_model import simulated_problem, stan_data

EFFORT = Effort(warmup=160, draws=15, thin=2, target_acceptance=0.6)


def sample_with_pystan(code, data):
    """Runs in the fit process."""
    import httpstan.cache
    import stan

    import stan_models.runtime.pystan_runner  # noqa: F401

    fits = {}
    httpstan.cache.dump_fit = lambda content, name: fits.__setitem__(name, content)
    httpstan.cache.load_fit = fits.__getitem__
    fit = stan.build(code, data=data, random_seed=5).sample(
        num_chains=CHAINS,
        num_warmup=EFFORT.warmup,
        num_samples=EFFORT.draws * EFFORT.thin,
        num_thin=EFFORT.thin,
        delta=EFFORT.target_acceptance,
    )
    return {name: fit[name] for name in (*fit.param_names, "n_leapfrog__", "divergent__")}


@pytest.fixture(scope="module")
def data():
    return stan_data(simulated_problem(12, criteria=3))


def test_the_draws_are_pystans(data, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[3]))
    with FitProcess() as process, process.job() as sampler:
        ours = sampler.stan(PROGRAM, data, effort=EFFORT, seed=5)
        target = "tests.stan_models.runtime.test_nuts:sample_with_pystan"
        theirs = sampler.call(target, code=program_code(PROGRAM), data=data)
    assert (ours.gradients, ours.divergences) == (theirs["n_leapfrog__"].sum(), theirs["divergent__"].sum())
    for name, values in ours.values.items():
        # PyStan puts the draws last, and interleaves the chains.
        interleaved = np.moveaxis(values, (0, 1), (-1, -2)).reshape(theirs[name].shape)
        assert (interleaved == theirs[name]).all()


@pytest.mark.parametrize("fault", [{"terms": 1}, {"leniency_spread": 0.0}])
def test_data_that_stan_refuses_or_cannot_start_from_is_an_error_and_not_a_hang(data, fault):
    with FitProcess() as process, process.job() as sampler, pytest.raises(FitError, match="sampler failed"):
        sampler.stan(PROGRAM, data | fault, effort=EFFORT, seed=5)

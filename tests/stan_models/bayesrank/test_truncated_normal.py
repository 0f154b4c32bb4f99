import numpy as np
import pytest
from scipy.stats import kstest, truncnorm

MODULE = "stan_models.bayesrank.gibbs.truncated_normal"


@pytest.mark.parametrize(
    ("low", "high"),
    [(-np.inf, np.inf), (-0.5, 1.0), (0.3, np.inf), (-np.inf, -9.0), (40.0, 40.02), (2.0, 3.0)],
)
def test_draws_follow_the_truncated_normal(sampler, low, high):
    generators = np.random.default_rng(1).spawn(400)
    draws = [sampler.call(f"{MODULE}:normal_between", rng=rng, low=low, high=high) for rng in generators]
    assert low <= min(draws) < max(draws) <= high
    assert kstest(draws, truncnorm(low, high).cdf).pvalue > 0.001

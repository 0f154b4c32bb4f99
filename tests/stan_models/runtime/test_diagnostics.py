import numpy as np
import pytest
from arviz_stats.base import array_stats
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import lfilter

from stan_models.runtime.diagnostics import bulk_ess, rhat


def autoregressive(seed, correlation, draws=400, quantities=3):
    return lfilter(
        [1], [1, -correlation], np.random.default_rng(seed).normal(size=(4, draws, quantities)), axis=1
    )


@settings(max_examples=30)
@given(st.integers(0, 1000), st.floats(-0.6, 0.8), st.integers(200, 401), st.sampled_from([1, 8]))
def test_diagnostics_match_arviz_with_and_without_ties(seed, correlation, length, decimals):
    draws = autoregressive(seed, correlation, length).round(decimals)
    assert rhat(draws) == pytest.approx(array_stats.rhat(draws, chain_axis=0, draw_axis=1), abs=1e-3)
    assert bulk_ess(draws) == pytest.approx(array_stats.ess(draws, chain_axis=0, draw_axis=1), rel=0.01)


def test_effective_sample_size_of_an_autoregression_has_its_closed_form():
    draws = autoregressive(0, 0.5, draws=5000, quantities=20)
    assert bulk_ess(draws).mean() == pytest.approx(20_000 * (1 - 0.5) / (1 + 0.5), rel=0.03)


@pytest.mark.parametrize(("shift", "stretch"), [(1, 1), (0, 3)])
def test_one_chain_elsewhere_or_wider_shows(shift, stretch):
    draws = autoregressive(0, 0)
    draws[0] = shift + stretch * draws[0]
    assert (rhat(draws) > 1.05).all()

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from schemas.review_set import Scale
from worker.analysis.estimates import estimate, estimates, rank_draws


@given(st.integers(0, 1000), st.integers(20, 300))
def test_an_estimate_is_the_mean_and_the_central_ninety_percent(seed, count):
    draws = np.random.default_rng(seed).normal(size=count)
    expected = [draws.mean(), *np.quantile(draws, [0.05, 0.95])]
    assert list(estimate(draws).values()) == pytest.approx(expected, abs=1e-4)


def test_unknown_quantities_are_null_and_known_ones_stay_in_their_scale():
    draws = np.linspace(0, 10, 101)[:, None] * [1, 1, np.nan]
    assert estimates(draws, np.array([True, False, True]), within=Scale(1, 7)) == [
        {"mean": 5, "low": 1, "high": 7},
        None,
        None,
    ]


def test_an_interval_holds_its_mean_when_draws_pile_up():
    assert estimate(np.array([1.0] * 99 + [2.0])) == {"mean": 1.01, "low": 1, "high": 1.01}


def test_the_best_is_first_and_the_unknown_take_no_place():
    ranks = rank_draws(np.array([[1.0, 9.0, 3.0, 2.0]]), np.array([True, False, True, True]))
    assert np.array_equal(ranks, [[3, np.nan, 1, 2]], equal_nan=True)

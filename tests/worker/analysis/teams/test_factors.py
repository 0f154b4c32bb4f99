import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from tests.simulation.teams import simulate_teams, webpa_factors
from worker.analysis.teams.factors import Factors, contribution_factors, half_widths, is_low

SCORES = st.sampled_from([np.nan, 0, 1, 2, 3, 4, 5])
TEAMS = st.integers(2, 6).flatmap(lambda size: arrays(float, (1, size, size), elements=SCORES))


def flat(totals):
    return Factors(*(part.ravel() for part in contribution_factors(totals)))


def error(factors, truth):
    return np.sqrt(np.mean((np.nan_to_num(factors, nan=1) - truth) ** 2))


def test_webpas_formula_gives_a_case_worked_by_hand():
    totals = np.array([[[4, 4, 2], [5, 3, 2], [np.nan] * 3]])
    assert webpa_factors(totals)[0] == pytest.approx(np.array([0.9, 0.7, 0.4]) * 3 / 2)


@given(TEAMS, st.data())
def test_nothing_that_a_member_writes_or_leaves_out_changes_their_own_factor(totals, data):
    gamed = totals.copy()
    gamed[0, 0] = data.draw(arrays(float, totals.shape[1], elements=SCORES))
    np.testing.assert_array_equal(
        contribution_factors(gamed).mean[0, 0], contribution_factors(totals).mean[0, 0]
    )


@given(TEAMS)
def test_a_factor_is_known_exactly_where_a_teammate_compared_that_member(totals):
    factors = flat(totals)
    known = factors.views > 0
    assert np.isnan(factors.mean[~known]).all()
    assert (factors.mean[known] >= 0).all()
    assert np.isfinite(factors.mean[known] + half_widths(factors)[known]).all()


def test_a_raters_generosity_changes_nothing():
    totals = simulate_teams(20).totals
    generous = totals * np.array([1, 3, 0.5, 1])[:, None]
    assert contribution_factors(generous).mean == pytest.approx(contribution_factors(totals).mean)


def test_ratings_in_proportion_to_the_truth_give_it_back():
    truth = np.array([1.2, 1.1, 1.0, 0.7])
    assert contribution_factors(np.tile(4 * truth, (1, 4, 1))).mean[0] == pytest.approx(truth, abs=0.01)


@pytest.mark.parametrize("case", [{}, {"silent": 0.2}, {"silent": 0.2, "hostile": True}])
def test_intervals_hold_the_truth_and_only_free_riders_are_named(case):
    totals, truth, *_ = simulate_teams(1000, **case)
    factors, truth = flat(totals), truth.ravel()
    half = half_widths(factors)
    assert 0.88 < (abs(factors.mean - truth) <= half)[factors.views > 0].mean() < 0.96
    assert is_low(factors, half)[truth < 0.7].mean() > 0.8
    assert is_low(factors, half)[truth > 0.9].mean() < 0.02


def test_a_hostile_teammate_does_less_harm_than_under_webpa():
    totals, truth, _, victim = simulate_teams(1000, silent=0.2, hostile=True)
    ours = contribution_factors(totals).mean
    for theirs in (webpa_factors(totals), webpa_factors(totals, peers_only=True)):
        assert error(ours, truth) < 0.85 * error(theirs, truth)
        assert np.nanmean((truth - ours)[victim]) < 0.7 * (truth - theirs)[victim].mean()

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy.stats import spearmanr

from worker.analysis.rankings.ordinal import spearman, win_rates


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5)), min_size=3, max_size=20))
def test_spearman_is_scipys_with_ties(pairs):
    first, second = np.array(pairs, float).T
    assume(np.ptp(first) and np.ptp(second))
    assert spearman(np.append(first, np.nan), np.append(second, 1)) == pytest.approx(
        spearmanr(first, second)[0]
    )


def test_spearman_of_a_level_class_is_unknown():
    assert np.isnan(spearman(np.ones(3), np.arange(3.0)))


def test_win_rates_count_ties_as_half_and_ignore_gaps_in_the_ranks():
    ranking, author = np.array([0, 0, 0, 2, 2]), np.array([0, 1, 2, 2, 0])
    rates = win_rates(ranking, author, np.array([1.0, 40, 40, 1, 2]), 4)
    np.testing.assert_allclose(rates, [2 / 3, 1 / 4, 1.5 / 3, np.nan])

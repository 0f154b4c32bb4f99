import numpy as np
import pytest

from benchmarks.rankings.baselines import BASELINES, ranks_of, robust_rank_aggregation


@pytest.mark.parametrize("method", BASELINES)
def test_each_method_follows_a_clear_majority(method):
    order = np.array([[2, 0, 3, 1]] * 3 + [[0, 2, 3, 1]])
    assert np.argsort(-BASELINES[method](ranks_of(order, self_ranks=True))).tolist() == [2, 0, 3, 1]


def test_places_close_up_when_self_ranks_go():
    ranks = ranks_of(np.array([[0, 2, 1], [2, 1, 0], [0, 1, 2]]), self_ranks=False)
    np.testing.assert_array_equal(ranks, [[np.nan, 2, 1], [2, np.nan, 1], [1, 2, np.nan]])


def test_rho_is_the_chance_of_the_least_likely_order_statistic():
    ranks = np.array([[1.0, 2, 3, 4], [2, 1, 4, 3]])
    assert -robust_rank_aggregation(ranks)[0] == pytest.approx(min(1 - (3 / 4) ** 2, (2 / 4) ** 2))

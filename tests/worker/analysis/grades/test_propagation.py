from itertools import product

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from worker.analysis.grades.propagation import ReviewGraph, normalised

WORK, RATER = np.array([0, 1, 1, 2, 1]), np.array([0, 0, 1, 1, 2])  # a tree, on which the method is exact


def enumerated(likelihood, level, worth_prior, style_prior, ratings):
    worth, style = np.zeros_like(worth_prior), np.zeros_like(style_prior)
    everyone = np.arange(3)
    for worths, styles in product(
        map(np.array, product(range(3), repeat=3)), map(np.array, product(range(2), repeat=3))
    ):
        chance = likelihood[level, worths[WORK], styles[RATER]][ratings].prod()
        chance *= worth_prior[everyone, worths].prod() * style_prior[everyone, styles].prod()
        worth[everyone, worths] += chance
        style[everyone, styles] += chance
    return normalised(worth), normalised(style)


@given(st.integers(0, 10**6))
def test_beliefs_on_a_tree_equal_full_enumeration(seed):
    rng = np.random.default_rng(seed)
    level = rng.permutation([0, 0, 1, 2, 2])
    likelihood, priors = rng.random((3, 3, 2)) + 0.01, (rng.random((3, 3)) + 0.01, rng.random((3, 2)) + 0.01)
    graph = ReviewGraph(WORK, RATER, level * 2.5, np.ones(5), (3, 3))
    for _ in range(5):
        beliefs = graph.update(likelihood, *map(np.log, priors))
    worth, style = enumerated(likelihood, level, *priors, slice(None))
    np.testing.assert_allclose(beliefs.worth, worth)
    np.testing.assert_allclose(beliefs.style, style)
    left_out = enumerated(likelihood, level, *priors, [0, 1, 3, 4])[0][WORK[2]]
    np.testing.assert_allclose(graph.worth_without(beliefs)[2], left_out)


def test_two_half_reviews_are_as_much_evidence_as_one_whole():
    likelihood = np.array([[[0.9], [0.2]]])
    graph = ReviewGraph(np.array([0, 1, 1]), np.arange(3), np.zeros(3), np.array([1, 0.5, 0.5]), (2, 3))
    worth = graph.update(likelihood, np.zeros((2, 2)), np.zeros((3, 1))).worth
    np.testing.assert_allclose(worth, [[9 / 11, 2 / 11]] * 2)

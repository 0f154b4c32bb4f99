import numpy as np

from stan_models.bayesrank.design import PEER, arrange


def test_ties_groups_and_self_ranks_are_indexed():
    #            ranking, author, ranker, rank, is_self
    places = [
        *[(0, 0, 0, 1, True), (0, 1, 0, 2, False), (0, 2, 0, 2, False)],  # alone at the top
        *[(2, 1, 1, 2, True), (2, 2, 1, 2, False), (2, 0, 1, 9, False)],  # tied at the top
        *[(3, 3, 2, 1, False), (3, 4, 2, 2, True), (5, 4, 2, 1, True), (5, 3, 2, 2, False)],  # twice
    ]
    design = arrange(*map(np.array, zip(*places, strict=True)))
    assert design.level.tolist() == [0, 1, 1, 2, 2, 3, 4, 5, 6, 7]
    assert design.ranking_start.tolist() == [0, 2, 4, 6, 8]
    assert design.ranker.tolist() == [0, 1, 2, 2]
    assert design.group.tolist() == [0, 0, 0, 1, 1]
    assert design.bias.tolist() == [0, PEER, PEER, 1, PEER, PEER, PEER, 2, 2, PEER]
    assert design.bias_author.tolist() == [0, 1, 4]
    assert design.censored_place.tolist() == [0, -1, -1]

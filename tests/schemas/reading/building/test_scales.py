import json

import numpy as np
import pytest

from schemas.reading.building.scales import infer_scales
from tests.schemas.reading_steps import CLASS, bounds, case, findings, read, scores
from tests.simulation.ratings import simulate_class


def inferred(*criteria):
    """Each criterion is {score: how many gave it}."""
    columns = [np.repeat(list(counts), list(counts.values())).astype(float) for counts in criteria]
    return [(scale.low, scale.high) for scale in infer_scales(columns, [np.zeros(0)] * len(columns))]


USUAL = {1: 3, 2: 10, 3: 30, 4: 40, 5: 20}


@pytest.mark.parametrize(
    ("criteria", "expected"),
    [
        ([{3: 10, 4: 30, 5: 20}], [(1, 5)]),
        ([{62: 1, 75: 9, 88: 9, 96: 1}], [(0, 100)]),
        ([{5: 9, 7: 20, 8: 20, 9: 6}], [(0, 10)]),
        ([{-2: 5, -1: 9, 0: 9, 1: 9, 2: 5}], [(-2, 2)]),
        ([{0: 40, 1: 60}], [(0, 1)]),
        ([USUAL, {1: 20, 2: 40, 3: 30, 4: 9}], [(1, 5), (1, 5)]),
        ([USUAL, {3: 103}], [(1, 5), (1, 5)]),
        ([{0: 2, 2: 90}, {1: 9, 2: 20, 3: 60}, {2: 20, 3: 30, 4: 40}], [(0, 2), (0, 3), (0, 4)]),
        ([{6: 9, 8: 20, 10: 9}, {12: 9, 17: 20, 20: 9}, {9: 9, 12: 20, 15: 9}], [(0, 10), (0, 20), (0, 15)]),
    ],
)
def test_finds_the_scale_that_was_meant(criteria, expected):
    assert inferred(*criteria) == expected


@pytest.mark.parametrize("slip", [55, 44, 10, 9, -1, 1e300])
def test_a_slip_does_not_stretch_the_scale(slip):
    assert inferred(USUAL | {slip: 1}) == [(1, 5)]


def test_a_rare_top_score_is_no_slip():
    assert inferred({2: 20, 3: 40, 4: 30, 5: 10, 7: 1}) == [(1, 7)]


@pytest.mark.parametrize(
    ("scale", "level", "spread"), [((1, 5), 3.8, 0.6), ((1, 7), 4.2, 0.8), ((0, 10), 7, 1.3)]
)
def test_no_true_score_of_a_simulated_class_is_set_aside(scale, level, spread):
    for seed in range(15):
        simulated = simulate_class(
            20, seed=seed, scale=scale, level=level, proficiency_sd=spread, error_sd=spread
        )
        review_set = read(simulated.csv())
        assert (review_set.account["set_aside"], set(bounds(review_set))) == ([], {scale})


def test_a_slip_is_set_aside_and_listed():
    review_set = read(CLASS + "d,a,peer,x,55\nd,a,peer,y,3\n")
    finding = findings(review_set)["off_scale"]
    assert (finding.rows, finding.students, finding.reviewers) == ((18,), ("d",), ("a",))
    assert (bounds(review_set), scores(review_set)["d", "a"]) == ([(1, 5), (1, 5)], [None, 3])
    assert "1 to 5" in findings(review_set)["scale_inferred"].message


def test_scores_on_which_reviewers_agree_are_no_slips():
    review_set = read(case("grades/best-dropped"))
    assert [given for (author, _), given in scores(review_set).items() if author == "s3"] == [[90]] * 3
    assert bounds(review_set) == [(0, 100)]


def test_a_code_for_absent_is_set_aside_however_many_give_it():
    content = simulate_class(30, criteria=1, scale=(1, 5), level=3.5).rows
    content = [row | {"score": 99} if row["author"] == "s3" else row for row in content]
    assert bounds(read(json.dumps(content))) == [(1, 5)]


def test_neither_staff_nor_one_self_rating_moves_the_scale():
    assert bounds(read(CLASS + "a,t,instructor,x,90\na,t,instructor,y,80\nb,b,self,x,6\n")) == [
        (1, 5),
        (1, 5),
    ]

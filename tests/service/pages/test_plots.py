from hypothesis import given
from hypothesis import strategies as st

from service.pages.plots import Axis, Interval, histogram, interval_plot, scatter


@given(st.lists(st.floats(-1e6, 1e6).map(lambda value: round(value, 4)), max_size=6))
def test_an_axis_holds_its_values_and_a_few_ticks(values):
    axis = Axis.around(values)
    assert all(0 <= position <= 100 for position in [*map(axis.at, values), *dict(axis.ticks)])
    assert 2 <= len(axis.ticks) <= 8


def test_intervals_and_marks_share_one_axis():
    plot = interval_plot([{"low": 2, "mean": 4, "high": 7}, None], [12, None])
    assert [plot.at(0), plot.at(1)] == [Interval(0, 20, 50, 100), None]


def test_a_rare_score_shows_and_an_unused_one_does_not():
    assert [bar.height for bar in histogram({1: 0, 2: 1, 3: 500, 4: 1000})] == [0, 4, 50, 100]


def test_unevenly_spaced_scores_keep_their_places():
    assert [bar.left for bar in histogram({0: 1, 3: 1, 4: 1})] == [1.6, 61.6, 81.6]


def test_a_kinder_self_assessment_lies_above_the_diagonal_for_scores_and_for_places():
    assert scatter([(1, 5)], lowest_is_best=False).dots == [(0, 0)]
    assert scatter([(5, 1)], lowest_is_best=True).dots == [(0, 0)]

import numpy as np
import pytest

from benchmarks.grades.baselines import (
    baseline_grades,
    complete_totals,
    moodle_assessment_grades,
    pg1,
    vancouver,
)
from schemas.options import load_options
from schemas.reading.exports import read_rows
from tests.simulation.review_sets import simulated_review_set
from worker.analysis.participation import peer_means


def test_open_edx_rounds_the_median_up():
    rows = [{"author": a, "reviewer": f"r{score}", "score": score} for a in "abc" for score in (1, 2, 3, 5)]
    grades = baseline_grades(read_rows(rows).review_sets[0])
    assert [grades[name][0] for name in ("mean", "median", "Open edX")] == [2.75, 2.5, 3]


@pytest.mark.parametrize("debias", [False, True])
def test_vancouver_equals_its_description_on_a_dense_matrix(debias):
    review_set, _ = simulated_review_set(12, reviews=6, missing=0, half_filled=0)
    author, reviewer, total = complete_totals(review_set)
    given, done = np.zeros((2, 12, 12))
    given[reviewer, author], done[reviewer, author] = total, 1
    variance, bias = np.ones((12, 1)), np.zeros((12, 1))
    for _ in range(21):
        weights = done / (1e-4 + variance)
        weights /= weights.sum(axis=0)
        worth = (weights * (given - bias)).sum(axis=0)
        weights = done / (1e-4 + (weights**2 * variance).sum(axis=0))
        bias = debias * np.average(given - worth, axis=1, weights=weights, keepdims=True)
        variance = np.average((given - bias - worth) ** 2, axis=1, weights=weights, keepdims=True)
    np.testing.assert_allclose(vancouver(review_set, debias=debias), worth, atol=1e-5)


def test_moodles_grade_for_assessment_equals_the_worked_example():
    rows = [{"author": a, "reviewer": f"r{score}", "score": score} for a in "abc" for score in (50, 60, 90)]
    grades = moodle_assessment_grades(read_rows(rows, load_options({"scale": "0:100"})).review_sets[0])
    np.testing.assert_allclose(grades[:3], [99.31, 100, 81.31], atol=0.01)


def test_pg1_takes_out_the_leniency_that_its_model_describes():
    review_set, truth = simulated_review_set(100, leniency_sd=0.8)
    errors = np.array([pg1(review_set), peer_means(review_set)]) - truth.proficiency.sum(axis=1)
    ours, plain = np.sqrt(np.nanmean(errors**2, axis=1))
    assert ours < 0.8 * plain

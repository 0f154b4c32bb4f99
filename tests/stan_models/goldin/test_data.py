import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.stats import norm

from stan_models.goldin.data import summarise
from stan_models.goldin.deviance import dic

STUDENT = np.repeat(np.arange(4), 3)
GRADES = np.array([55.0, np.nan, 80, 62])
SCORES = arrays(float, (12, 2), elements=st.sampled_from([1, 2, 3.5, 7, np.nan]), fill=st.nothing())


@given(SCORES, st.booleans())
def test_the_summary_gives_the_deviance_of_the_ratings_one_by_one(scores, by_criterion):
    assume(all(len(set(column[~np.isnan(column)])) > 1 for column in scores.T))
    data = summarise(STUDENT, scores, GRADES, by_criterion=by_criterion)
    rng = np.random.default_rng(0)
    means, sd = rng.normal(size=data.mean.shape), rng.uniform(0.5, 2, data.mean.shape)
    knowledge = rng.normal(size=4)

    result = dic(data, means[None], sd[None] ** 2, knowledge[None], np.array([[0.25]]))

    ratings = norm.logpdf(scores, data.centre + data.unit * means[STUDENT], data.unit * sd[STUDENT])
    grades = norm.logpdf(GRADES, data.grade_centre + data.grade_unit * knowledge, data.grade_unit / 2)
    assert result.ratings == pytest.approx(-2 * np.nansum(ratings))
    assert result.grades == pytest.approx(-2 * np.nansum(grades))
    assert result.effective_parameters == pytest.approx(0, abs=1e-9)


def test_ratings_are_centred_overall_for_5_1_and_within_each_criterion_for_5_2():
    scores = np.column_stack([np.tile([1.0, 2, 3], 4), np.tile([5.0, 6, 7], 4)])
    assert summarise(STUDENT, scores, GRADES, by_criterion=False).centre.tolist() == [4]
    assert summarise(STUDENT, scores, GRADES, by_criterion=True).centre.tolist() == [2, 6]


def test_each_free_mean_counts_as_one_effective_parameter():
    data = summarise(STUDENT, np.arange(24.0).reshape(12, 2), np.full(4, np.nan), by_criterion=True)
    means = np.random.default_rng(0).normal(data.mean, 1 / np.sqrt(data.count), (20_000, 4, 2))
    result = dic(data, means, np.ones_like(means), np.zeros((20_000, 4)), np.ones((20_000, 1)))
    assert result.effective_parameters == pytest.approx(8, abs=0.1)

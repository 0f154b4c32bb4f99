from dataclasses import replace

import numpy as np
import pytest

from stan_models.goldin.conditionals import predict_grades
from stan_models.goldin.cross_validation import baseline_rmse, held_out_grades, refitted
from stan_models.goldin.fit import fit_model
from stan_models.goldin.models import BY_CRITERION
from tests.simulation.goldin import graded_class
from worker.analysis.goldin.ratings import modelled_ratings


@pytest.fixture(scope="module")
def posterior(sampler):
    """The first student's grade is far too high."""
    ratings = modelled_ratings(graded_class("distinct", criteria=3, graded=24).review_set())
    ratings = replace(ratings, grades=ratings.grades + 40 * (np.arange(29) == 0))
    return fit_model(BY_CRITERION, ratings.summary(by_criterion=True), sampler, seed=1).draws


def test_held_out_grades_match_fits_that_never_saw_them(posterior, sampler):
    in_sample = predict_grades(posterior.parameters, posterior.data, posterior.data.graded)[0].mean(axis=0)
    held_out = held_out_grades(posterior, sampler)
    most_pulled = np.union1d(np.argsort(-np.abs(held_out - in_sample))[:4], [0])
    exact = np.concatenate([refitted(posterior, np.array([student]), sampler) for student in most_pulled])
    assert held_out[most_pulled] == pytest.approx(exact, abs=0.07)
    reweighted = held_out[most_pulled] != exact
    assert np.abs(in_sample[most_pulled] - exact)[reweighted].max() > 0.15


def test_the_only_grade_that_differs_is_predicted_to_be_like_the_others(sampler):
    ratings = modelled_ratings(graded_class("distinct", criteria=3).review_set())
    data = replace(ratings, grades=np.where(np.arange(29) == 0, 0.0, 100.0)).summary(by_criterion=True)
    held_out = held_out_grades(fit_model(BY_CRITERION, data, sampler, seed=1).draws, sampler)
    assert data.grade_centre + data.grade_unit * held_out[0] == pytest.approx(100)
    assert np.isfinite(held_out).all()


def test_the_baseline_predicts_each_grade_by_the_mean_of_the_others(posterior):
    grades = posterior.data.grade[posterior.data.graded] * posterior.data.grade_unit
    errors = [grade - np.delete(grades, index).mean() for index, grade in enumerate(grades)]
    assert baseline_rmse(posterior) == pytest.approx(np.sqrt(np.mean(np.square(errors))))

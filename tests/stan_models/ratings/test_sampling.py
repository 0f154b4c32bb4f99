"""The default fit against the same model with nothing compressed."""

from functools import partial

import numpy as np
import pytest

from schemas.reading.exports import read_rows
from stan_models.ratings import sampling
from stan_models.ratings.compression import compress
from stan_models.ratings.factor_covariances import FactorCovariances
from stan_models.ratings.free_covariances import FreeCovariances
from tests.simulation.ratings import simulate_class
from worker.analysis.ratings.fit import ratings_to_fit


def summaries(draws):
    variances = np.diagonal(draws.proficiency_covariance + draws.error_covariance, axis1=1, axis2=2)
    return np.hstack([draws.level, np.log(variances), draws.proficiency.sum(axis=2)])


@pytest.mark.parametrize("criteria", [8, 9])
def test_a_tiny_class_with_many_criteria_and_blanks_has_the_exact_posterior(sampler, monkeypatch, criteria):
    rows = simulate_class(6, reviews=3, criteria=criteria, half_filled=0.2, self_ratings=False).rows
    ratings = ratings_to_fit(read_rows(rows).review_sets[0])
    default = summaries(sampling.sample_ratings(ratings, sampler, seed=1).draws)
    monkeypatch.setattr(sampling, "compress", partial(compress, keep_all_up_to=100))
    monkeypatch.setattr(FreeCovariances, "most_numbers", 10**7)
    monkeypatch.setattr(FactorCovariances, "most_numbers", 10**7)
    exact = summaries(sampling.sample_ratings(ratings, sampler, seed=2).draws)
    assert (np.abs(default.mean(axis=0) - exact.mean(axis=0)) < 0.25 * exact.std(axis=0)).all()
    assert default.std(axis=0) == pytest.approx(exact.std(axis=0), rel=0.2)

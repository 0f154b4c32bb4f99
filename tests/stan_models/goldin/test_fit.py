import numpy as np
import pytest

from benchmarks.goldin.agreement import compare
from stan_models.goldin.fit import fit_model
from stan_models.goldin.models import BY_CRITERION, MODELS
from tests.simulation.goldin import GRADE_PER_POINT, graded_class
from worker.analysis.goldin.ratings import modelled_ratings


@pytest.mark.parametrize("model", MODELS, ids=lambda model: model.name)
def test_draws_and_dic_agree_with_jags_on_the_model_as_the_paper_writes_it(model, sampler):
    uneven = graded_class("distinct", students=20, graded=15, criteria=3, missing=0.25, half_filled=0.3)
    ratings = modelled_ratings(uneven.review_set())
    fit = fit_model(model, ratings.summary(by_criterion=model.by_criterion), sampler, seed=1)
    assert fit.diagnostics.converged

    comparisons, deviance_gap = compare(fit.draws, ratings, draws=1000, thin=5)
    assert deviance_gap == pytest.approx(0, abs=0.05)
    for name, comparison in comparisons.items():
        assert np.abs(comparison.z).max() < 4.5, name
    # Agreement within a large error would say nothing.
    assert comparisons["dic"].error < 4
    assert comparisons["means"].error.max() < 0.06


def test_slopes_and_student_means_are_recovered(sampler):
    simulated = graded_class("distinct", students=400, criteria=3, leniency_sd=0, halo=0, grade_sd=1.0)
    data = modelled_ratings(simulated.review_set()).summary(by_criterion=True)
    posterior = fit_model(BY_CRITERION, data, sampler, seed=1).draws
    slopes = posterior.parameters.slope.mean(axis=0)[0] * data.grade_unit / data.unit
    assert slopes == pytest.approx([GRADE_PER_POINT] * 3, abs=0.35)

    means = np.concatenate([draws.means for _, draws in posterior.students()], axis=1)
    low, high = data.centre + data.unit * np.quantile(means, [0.05, 0.95], axis=0)
    assert 0.86 < np.mean((low < simulated.proficiency) & (simulated.proficiency < high)) < 0.94

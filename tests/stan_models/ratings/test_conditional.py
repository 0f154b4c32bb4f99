import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stan_models.ratings.conditional import Conditional
from stan_models.ratings.moments import estimate_variances, plausible_values
from tests.stan_models.ratings.plain_model import PlainModel, simulated_problem


@settings(max_examples=15)
@given(st.integers(0, 10_000), st.integers(8, 40), st.integers(1, 4), st.sampled_from([0, 0.2, 0.9]))
def test_posterior_means_are_the_dense_gaussians(seed, students, criteria, half_filled):
    problem = simulated_problem(students, seed=seed, criteria=criteria, half_filled=half_filled)
    design = problem.design
    centre = estimate_variances(design, problem.scores, problem.overall)
    variances, _ = plausible_values(design, centre, np.random.default_rng(seed), 2)
    conditional = Conditional(design, variances)
    scores = problem.scores[:, None].repeat(2, axis=1)
    leniency = conditional.leniency(scores)
    proficiency = conditional.proficiency(scores - design.on_reviews(leniency))
    for column in range(2):
        plain = PlainModel(problem, variances, column)
        assert leniency[:, column] == pytest.approx(plain.posterior(plain.with_leniency, 0)[0], abs=0.02)
        assert proficiency[:, column].ravel() == pytest.approx(
            plain.posterior(plain.with_proficiency, 0)[0], abs=0.02
        )


def test_draws_have_the_dense_gaussians_means_and_variances():
    problem = simulated_problem(15, criteria=3, missing=0.3, half_filled=0.3)
    centre = estimate_variances(problem.design, problem.scores, problem.overall)
    scores = problem.scores[:, None].repeat(20_000, axis=1)
    proficiency, leniency = Conditional(problem.design, centre).draw(scores, np.random.default_rng(0))
    plain = PlainModel(problem, centre)
    prior = np.tile(np.diag(centre.proficiency[0]), problem.design.authors)
    for draws, (mean, variance) in [
        (leniency, plain.posterior(plain.with_leniency, centre.leniency)),
        (proficiency.swapaxes(1, 2).reshape(-1, 20_000), plain.posterior(plain.with_proficiency, prior)),
    ]:
        assert draws.mean(axis=1) == pytest.approx(mean, abs=0.02)
        assert draws.var(axis=1) == pytest.approx(variance, rel=0.05)

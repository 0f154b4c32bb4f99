import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stan_models.ratings.conditional import Conditional, Variances
from stan_models.ratings.moments import estimate_variances, plausible_variances
from tests.stan_models.ratings.plain_model import PlainModel, simulated_problem


@settings(max_examples=15)
@given(st.integers(0, 10_000), st.integers(8, 40), st.integers(1, 4), st.sampled_from([0, 0.2, 0.9]))
def test_posterior_means_are_the_dense_gaussians(seed, students, criteria, half_filled):
    stan_input = simulated_problem(students, seed=seed, criteria=criteria, half_filled=half_filled)
    design = stan_input.design
    centre = estimate_variances(design, stan_input.scores, stan_input.overall)
    variances = plausible_variances(design, centre, np.random.default_rng(seed), 2)
    conditional = Conditional(design, variances)
    scores = stan_input.scores[:, None].repeat(2, axis=1)
    leniency = conditional.leniency(scores)
    level = conditional.level(scores - design.on_reviews(leniency))
    proficiency = level + conditional.proficiency(scores - design.on_reviews(leniency) - level)
    for column in range(2):
        plain = PlainModel(stan_input, variances, column).posteriors()
        found = (level[column], proficiency[:, column].ravel(), leniency[:, column])
        for means, (expected, _) in zip(found, plain, strict=True):
            assert means == pytest.approx(expected, abs=0.02)


def test_draws_have_the_dense_gaussians_means_and_variances():
    stan_input = simulated_problem(15, criteria=3, missing=0.3, half_filled=0.3)
    centre = estimate_variances(stan_input.design, stan_input.scores, stan_input.overall)
    repeated = Variances(*(values.repeat(20_000, axis=0) for values in vars(centre).values()))
    conditional = Conditional(stan_input.design, repeated)
    level, proficiency, leniency = conditional.draw(stan_input.scores, np.random.default_rng(0))
    found = (level.T, proficiency.swapaxes(1, 2).reshape(-1, 20_000), leniency)
    for draws, (mean, variance) in zip(found, PlainModel(stan_input, centre).posteriors(), strict=True):
        assert draws.mean(axis=1) == pytest.approx(mean, abs=0.02)
        assert draws.var(axis=1) == pytest.approx(variance, rel=0.05)

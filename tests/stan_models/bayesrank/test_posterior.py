"""The Gibbs sampler against independent truths: a closed form, Stan, and the prior's own draws."""

from pathlib import Path

import numpy as np
import pytest

from benchmarks.rankings.calibration import calibrate, class_from_prior
from stan_models.bayesrank.design import NOISE_FLOOR, PEER, PRIORS, arrange
from stan_models.runtime.diagnostics import bulk_ess, rhat
from stan_models.runtime.effort import CHAINS, Effort
from tests.simulation.rankings import quick_draws, simulate_rankings

PROGRAM = Path(__file__).with_name("bayesrank.stan")


def test_one_comparison_gives_the_closed_form_chance_of_being_better(sampler):
    same, places = np.zeros(2, int), np.arange(2)
    design = arrange(same, places, same, places + 1.0, np.zeros(2, bool))
    draws = quick_draws(sampler, design, 1, Effort(draws=10_000, thin=2)).proficiency

    rng = np.random.default_rng(0)
    mean, sd = rng.normal(0, [[PRIORS.noise_mean], [PRIORS.noise_sd]], (2, 400_000))
    correlation = 1 / np.hypot(1, NOISE_FLOOR + rng.lognormal(mean, np.abs(sd)))
    agree = np.mean(0.5 + np.arcsin(correlation) / np.pi)  # Sheppard's formula
    assert (draws[:, 0] > draws[:, 1]).mean() == pytest.approx(agree, abs=0.01)
    assert draws[:, 0].mean() == pytest.approx(correlation.mean() / np.sqrt(np.pi), abs=0.02)


def test_rankings_that_say_nothing_give_back_the_prior(sampler):
    ranker, author = np.indices((4, 4)).reshape(2, -1)
    design = arrange(ranker, author, ranker, np.ones(16), author == ranker)
    draws = quick_draws(sampler, design, 1, Effort(draws=20_000, thin=2))
    standardised = np.column_stack([draws.class_level / PRIORS, draws.proficiency])
    np.testing.assert_allclose(np.abs(standardised).mean(axis=0), np.sqrt(2 / np.pi), atol=0.02)


def stan_draws(sampler, design):
    levels, rankings = len(design.level_start) - 1, len(design.size)
    data = {
        "authors": len(design.group),
        "rankers": design.rankers,
        "rankings": rankings,
        "levels": levels,
        "places": len(design.author),
        "author": design.author + 1,
        "is_self": (design.bias != PEER).astype(int),
        "level_size": np.diff(design.level_start),
        "ranking_levels": np.diff(design.ranking_start),
        "ranker": design.ranker + 1,
        "noise_floor": NOISE_FLOOR,
        "prior_sd": list(PRIORS),
    }
    start = {"noise_mean": 0.5, "noise_sd": 0.2, "first_score": [1.0] * rankings}
    start["gap"] = [0.4] * (levels - rankings)
    effort = Effort(warmup=300, draws=750, thin=2, target_acceptance=0.9)
    values = sampler.stan(PROGRAM, data, inits=[start] * CHAINS, effort=effort, seed=1).values
    class_level = np.stack([values[name] for name in PRIORS._fields], axis=-1)
    self_bias = values["bias_mean"][..., None]
    self_bias = self_bias + values["bias_slope"][..., None] * values["proficiency"][..., design.bias_author]
    self_bias += values["bias_sd"][..., None] * values["bias_deviation"][..., design.bias_ranker]
    return np.concatenate([class_level, values["proficiency"], values["noise"], self_bias], axis=-1)


@pytest.mark.parametrize(
    "design",
    [simulate_rankings(8, seed=1).design(), class_from_prior(np.random.default_rng(4))[0]],
    ids=["the poster's square", "ties, pairs, a team and two groups"],
)
def test_the_posterior_is_that_of_the_stan_statement(sampler, design):
    stan = stan_draws(sampler, design)
    assert rhat(stan).max() < 1.02
    gibbs = quick_draws(sampler, design, 1, Effort(draws=4000, thin=4), rankers_kept=design.rankers)
    gibbs = np.concatenate(gibbs, axis=-1).reshape(CHAINS, 4000, -1)

    for level in (0.1, 0.5, 0.9):
        cut = np.quantile(gibbs, level, axis=(0, 1))
        below = [(draws < cut).astype(float) for draws in (stan, gibbs)]
        error = np.sqrt(level * (1 - level) * sum(1 / bulk_ess(each) for each in below))
        assert error.max() < 0.03
        assert np.abs((below[0].mean(axis=(0, 1)) - level) / error).max() < 4


def test_true_values_fall_uniformly_among_their_posterior_draws(sampler):
    p_values, coverage = calibrate(sampler, 200)
    assert p_values.min() > 0.001
    assert coverage.mean() == pytest.approx(0.9, abs=0.025)


def test_calibration_exposes_a_sampler_with_the_wrong_prior(sampler):
    p_values, _ = calibrate(sampler, 80, PRIORS._replace(bias_mean=0.6))
    assert p_values.min() < 0.001

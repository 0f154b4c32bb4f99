"""Both Stan programs against the plain model's density."""

import numpy as np
import pytest

from stan_models.ratings import factor_covariances
from stan_models.ratings.factor_choice import Factors
from stan_models.ratings.factor_covariances import FactorCovariances
from stan_models.ratings.moments import plausible_variances
from stan_models.ratings.sampling import covariances_for
from stan_models.runtime.sampler import program_code
from tests.simulation.ratings import simulate_class
from tests.stan_models.ratings.plain_model import (
    PlainModel,
    centre_of,
    log_prior,
    problem_of,
    simulated_problem,
    stan_data,
)


def density_errors(sampler, stan_input, exact=False):
    """Stan's log density less the plain model's, at points scattered like the posterior."""
    covariances = covariances_for(stan_input)
    centre, rng = centre_of(stan_input, covariances), np.random.default_rng(1)
    parameters = covariances.parameters(plausible_variances(stan_input.design, centre, rng, 12))
    variances = covariances.variances(parameters)
    points = [{name: each[index] for name, each in parameters.items()} for index in range(12)]
    plain = np.array(
        [
            PlainModel(stan_input, variances, index).log_likelihood() + log_prior(covariances.priors(), point)
            for index, point in enumerate(points)
        ]
    )
    if exact:
        covariances.most_numbers = 10**7
    sampler.compile(covariances.program)
    stan = sampler.call(
        "stan_models.runtime.pystan_runner:log_densities",
        code=program_code(covariances.program),
        data=stan_data(stan_input, covariances, **({"keep_all_up_to": 100} if exact else {})),
        points=points,
    )
    assert np.ptp(plain) > 1
    return stan - plain


def unbalanced(students, **settings):
    return simulate_class(students, self_ratings=False, missing=0.25, half_filled=0.25, **settings).rows


def hide(rows, reviewers):
    return [
        row | {"review": f"{row['author']} {row['reviewer']}", "reviewer": ""}
        if reviewers(row["reviewer"])
        else row
        for row in rows
    ]


SMALL_CLASSES = {
    "three criteria": unbalanced(10, criteria=3),
    "one criterion": unbalanced(10, criteria=1),
    "hidden reviewers": hide(unbalanced(10, criteria=3), lambda _: True),
    "some hidden reviewers": hide(unbalanced(10, criteria=3), lambda reviewer: reviewer < "s04"),
    "five criteria": unbalanced(14, seed=2),
}


@pytest.mark.parametrize("name", SMALL_CLASSES)
def test_the_marginal_density_equals_the_plain_models_on_a_small_unbalanced_class(sampler, name):
    errors = density_errors(sampler, problem_of(SMALL_CLASSES[name]), exact=True)
    assert np.ptp(errors) < 1e-6


def test_so_does_a_long_rubrics_with_several_factors_and_pairs(sampler, monkeypatch):
    broad = np.linalg.qr(np.column_stack([np.ones(9), np.arange(9)]))[0].T
    pairs = np.eye(9)[[0, 4]] + np.eye(9)[[4, 7]]
    monkeypatch.setattr(factor_covariances, "choose_factors", lambda *_: Factors(broad, pairs))
    assert np.ptp(density_errors(sampler, problem_of(unbalanced(10, criteria=9)), exact=True)) < 1e-6


@pytest.mark.parametrize(
    ("settings", "tolerance"),
    [({}, 0.25), ({"criteria": 1}, 0.25), ({"leniency_sd": 1.2}, 0.25), ({"half_filled": 0.6}, 1.0)],
)
def test_compression_changes_the_density_far_less_than_the_posterior_varies(sampler, settings, tolerance):
    stan_input = simulated_problem(50, **settings)
    assert sum(stan_data(stan_input)["family_size"]) > 30
    assert density_errors(sampler, stan_input).std() < tolerance


@pytest.mark.parametrize("half_filled", [0, 0.1])
def test_a_long_rubric_stays_small_and_close(sampler, half_filled):
    stan_input = simulated_problem(40, criteria=14, half_filled=half_filled)
    assert stan_data(stan_input)["form"].size <= FactorCovariances.most_numbers
    assert density_errors(sampler, stan_input).std() < 1.5  # the density itself varies by about 10


def test_what_stan_receives_does_not_grow_with_the_class():
    small, large = (stan_data(simulated_problem(students))["form"].size for students in (100, 1000))
    assert large < 1.5 * small

import numpy as np
import pytest

from stan_models.runtime.convergence import MAX_ATTEMPTS, Diagnostics, Effort, diagnose, until_converged
from worker.analysis.parts import fit_part

GOOD = Diagnostics(1.002, 900, True, 0, 1600)
SLOW = Diagnostics(1.03, 150, True, 0, 1600)
DIVERGENT = Diagnostics(1.002, 900, True, 40, 1600)


def independent(quantities, draws=500):
    return np.random.default_rng(0).normal(size=(4, draws, quantities))


def test_independent_draws_converge_and_constants_are_exempt():
    draws = independent(5)
    draws[:, :, 0] = 3.0
    assert diagnose(draws, draws).converged


def test_too_few_draws_do_not_converge():
    assert not diagnose(independent(2, draws=60)).converged


@pytest.mark.parametrize(("people", "shift"), [(1, 1.0), (10, 0.55)])
def test_one_person_far_off_or_several_a_little_off_fail(people, shift):
    per_person = independent(200)
    per_person[0, :, :people] += shift
    assert not diagnose(independent(3), per_person).converged


@pytest.mark.parametrize("stuck", [np.full((4, 100, 2), np.nan), np.ones((4, 100, 2)).cumsum(axis=0)])
def test_broken_or_stuck_chains_do_not_converge(stuck):
    assert not diagnose(stuck).converged


def run(*outcomes):
    efforts = []

    def attempt(effort):
        efforts.append(effort)
        return None, outcomes[min(len(efforts), len(outcomes)) - 1]

    return until_converged(attempt, Effort()), efforts


def test_a_slow_fit_runs_longer_and_a_divergent_one_takes_smaller_steps():
    fit, (first, second, third) = run(SLOW, DIVERGENT, GOOD)
    assert fit.diagnostics.converged
    assert (second.thin, second.target_acceptance) == (4 * first.thin, first.target_acceptance)
    assert third.target_acceptance == pytest.approx(0.95)


def test_a_fit_that_never_converges_stops_and_is_reported_as_such():
    fit, efforts = run(SLOW)
    part = fit_part(fit, model="ratings", sampler="NUTS", seed=1)
    assert len(efforts) == MAX_ATTEMPTS
    assert part.sections["fit"]["converged"] is False
    assert [(finding.code, finding.severity) for finding in part.findings] == [("not_converged", "action")]

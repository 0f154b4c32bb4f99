import numpy as np
import pytest

from schemas.options import load_options
from schemas.reading.exports import read_rows
from tests.simulation.ratings import simulate_class
from worker.analysis.ratings.fit import fit_ratings
from worker.analysis.ratings.self_bias import self_bias_part


def analysed(sampler, **settings):
    simulated = simulate_class(400, **settings)
    review_set = read_rows(simulated.rows, load_options({"scale": "1:7"})).review_sets[0]
    part, draws = self_bias_part(review_set, fit_ratings(review_set, sampler)[0])
    return simulated, part, draws.mean(axis=0)


@pytest.mark.parametrize("criteria", [1, 3])
def test_a_ceiling_invents_no_self_bias(sampler, criteria):
    _, part, _ = analysed(sampler, criteria=criteria, level=6.5, self_bias=0)
    assert abs(part.sections["self_bias"]["mean"]) < 0.15 * criteria


def test_piled_up_self_ratings_do_not_make_weak_students_look_inflated(sampler):
    simulated, part, self_bias = analysed(sampler, criteria=3, level=5.2, self_bias=2.5)
    assert part.sections["self_bias"]["mean"] == pytest.approx(simulated.class_self_bias, rel=0.12)
    assert abs(np.corrcoef(self_bias, simulated.proficiency.sum(axis=1))[0, 1]) < 0.25
    assert "self_ratings_at_ceiling" in {finding.code for finding in part.findings}


def test_without_self_ratings_it_is_null_with_the_reason(sampler):
    _, part, _ = analysed(sampler, criteria=1, self_ratings=False)
    assert set(part.reviewers["self_bias"]) == {None}
    assert "no self-ratings" in part.findings[0].message

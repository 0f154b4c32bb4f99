"""Long rubrics: the choice of factors, and reports against simulated truth."""

import numpy as np
import pytest

from schemas.options import load_options
from schemas.reading.exports import read_rows
from stan_models.ratings.factor_choice import choose_factors
from tests.simulation.ratings import correlated, simulate_class
from worker.analysis.report import analyse


def test_factors_are_chosen_where_they_are_and_seldom_elsewhere():
    rng = np.random.default_rng(0)
    chosen = [choose_factors(correlated(rng, 60, 30, 1, 0.5), 60) for _ in range(40)]
    assert sum(len(each.broad) - 1 + len(each.pairs) for each in chosen) <= 8

    rows = correlated(rng, 200, 30, 1, 0.5)
    rows[:, :10] += 0.6 * rng.standard_normal((200, 1))
    rows[:, 21] = rows[:, 20] + 0.4 * rng.standard_normal(200)
    factors = choose_factors(rows, 200)
    assert [np.flatnonzero(pair).tolist() for pair in factors.pairs] == [[20, 21]]
    [_, section] = factors.broad
    assert abs(np.corrcoef(section, np.arange(30) < 10)[0, 1]) > 0.8


@pytest.mark.parametrize("criteria", [12, 30])
def test_a_long_rubrics_report_names_the_redundant_pair_and_the_guessed_criterion(sampler, criteria):
    simulated = simulate_class(80, criteria=criteria, redundant=(2, 7), guessed=4, half_filled=0.2)
    report = analyse(read_rows(simulated.rows, load_options({"scale": "1:7"})).review_sets[0], sampler)
    assert report["fit"]["converged"]
    named = {finding["code"]: finding["criteria"] for finding in report["findings"]}
    assert named["redundant_criteria"] == ["c03", "c08"]
    assert named["poorly_anchored"] == ["c05"]
    held = [
        student["criteria"][name]["low"] <= truth <= student["criteria"][name]["high"]
        for student, truths in zip(report["students"], simulated.proficiency, strict=True)
        for name, truth in zip(simulated.criteria, truths, strict=True)
        if student["proficiency"] and name != "c05"
    ]
    assert 0.85 < np.mean(held) < 0.96

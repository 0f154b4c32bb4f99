from pathlib import Path

import numpy as np
import pytest

from schemas.options import load_options
from schemas.reading.exports import read_export, read_rows
from tests.simulation.ratings import simulate_class
from worker.analysis.ratings.fit import fit_ratings
from worker.analysis.ratings.self_bias import self_bias_part
from worker.analysis.report import analyse

CASES = Path(__file__).parents[3] / "cases" / "grades"


def self_bias_of(review_set, sampler):
    posterior = fit_ratings(review_set, sampler)[0]
    return self_bias_part(review_set, posterior, posterior.total.mean(axis=0))


def analysed(sampler, **settings):
    simulated = simulate_class(400, **settings)
    review_set = read_rows(simulated.rows, load_options({"scale": "1:7"})).review_sets[0]
    part, draws = self_bias_of(review_set, sampler)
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


def test_without_self_ratings_it_is_null_and_nothing_is_said(sampler):
    _, part, _ = analysed(sampler, criteria=1, self_ratings=False)
    assert (set(part.reviewers["self_bias"]), list(part.findings)) == ({None}, [])


@pytest.mark.parametrize("case", ["pass-fail", "self-at-top"])
def test_self_bias_is_about_the_gap_that_the_ratings_show(sampler, case):
    review_set = read_export((CASES / f"{case}.csv").read_bytes()).review_sets[0]
    part, _ = self_bias_of(review_set, sampler)
    own, peers = (each.scores.sum(axis=1).mean() for each in (review_set.own, review_set.peer))
    assert part.sections["self_bias"]["mean"] == pytest.approx(own - peers, rel=0.25)
    assert part.sections["self_bias"]["low"] < part.sections["self_bias"]["high"]
    assert part.sections["self_bias"]["mean"] <= 1.02 * (review_set.total_scale.high - peers)


def test_no_self_bias_carries_a_student_past_the_top(sampler):
    report = analyse(read_export((CASES / "self-at-top.csv").read_bytes()).review_sets[0], sampler)
    proficiency = {student["id"]: student["proficiency"]["mean"] for student in report["students"]}
    tops = [
        proficiency[each["id"]] + each["self_bias"]["high"]
        for each in report["reviewers"]
        if each["self_bias"]
    ]
    assert max(tops) == pytest.approx(report["total_scale"]["high"], abs=1e-3)

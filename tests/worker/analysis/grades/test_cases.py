"""Whole reports of the made-up classes in tests/cases/grades."""

from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest

from schemas.reading.exports import read_export
from tests.simulation.review_sets import rescored
from tests.worker.analysis.grades.fitted import table
from worker.analysis.report import analyse_with_draws

CASES = Path(__file__).parents[3] / "cases" / "grades"


@cache
def analysed(name, sampler):
    return analyse_with_draws(read_export((CASES / f"{name}.csv").read_bytes()).review_sets[0], sampler)


@pytest.fixture
def report(sampler):
    return lambda name: analysed(name, sampler)[0]


def grades(report):
    return {student["id"]: student["grade"]["mean"] for student in report["students"]}


def entry(entries, id_):
    return next(each for each in entries if each["id"] == id_)


def test_one_zero_moves_nobody_else(report):
    assert grades(report("one-zero")) == grades(report("no-zero")) | {"s20": 0}


def test_full_marks_are_full_and_one_point_less_is_a_little_less(report):
    assert grades(report("full-marks"))["s00"] == 20
    assert 19 <= grades(report("full-marks-less-one"))["s00"] < 20


def test_a_higher_score_gives_a_higher_grade(report):
    assert grades(report("score-50"))["s01"] > grades(report("score-0"))["s01"]


def test_one_more_point_never_lowers_the_grade_through_a_new_fit(sampler):
    review_set = read_export((CASES / "score-50.csv").read_bytes()).review_sets[0]
    peer, before = review_set.peer, grades(analysed("score-50", sampler)[0])
    for review in np.flatnonzero(peer.scores[:, 0] < 100)[::30]:
        raised = rescored(review_set, np.arange(len(peer)) == review, peer.scores + 1)
        author = review_set.authors[peer.author[review]]
        assert grades(analyse_with_draws(raised, sampler)[0])[author] >= before[author]


@pytest.mark.parametrize(
    ("name", "model"),
    [("two-sets-of-weights", "ratings"), ("two-sets-of-weights", "goldin-5.1b"), ("ranking-overrater", None)],
)
def test_marks_set_aside_change_nothing_that_is_said_of_the_rubric_or_the_ranking(sampler, name, model):
    review_set = read_export((CASES / f"{name}.csv").read_bytes()).review_sets[0]
    fair = review_set.instructor_grades.copy() if model else np.linspace(60, 80, len(review_set.authors))
    fair[:3] = np.nan
    odd = np.r_[0, 99, 6 if model else 0, fair[3:]]
    review_set = replace(review_set, model=model or review_set.model, overrides=review_set.authors[1:2])
    before, after = (
        analyse_with_draws(replace(review_set, instructor_grades=marks), sampler)[0] for marks in (fair, odd)
    )
    assert len(after["grading"]["marks_set_aside"]) == 3
    for section in ("criteria", "goldin", "ranking"):
        assert after[section] == before[section]


def test_three_passes_are_a_pass(report):
    passed = [each for each in report("pass-fail")["students"] if each["peer_mean"] == 1]
    assert {each["grade"]["mean"] for each in passed} == {1}


def test_one_low_score_flags_nobody_and_its_work_is_read_first(report):
    outlier = report("right-outlier")
    reviewer = entry(outlier["reviewers"], "s13")
    assert reviewer["flags"] == []
    assert reviewer["review_quality"]["high"] - reviewer["review_quality"]["low"] > 0.4
    assert outlier["grading"]["read_first"][0]["student"] == "s17"


def test_an_inflated_self_rank_is_flagged_beside_the_ranks_received(report):
    ranked = report("ranking-overrater")
    assert [(each["id"], flag["code"]) for each in ranked["reviewers"] for flag in each["flags"]] == [
        ("u21", "inflated_self_assessment")
    ]
    student = entry(ranked["students"], "u21")
    assert {each["out_of"] for each in student["ranks_received"]} == {24}
    assert np.mean([each["rank"] for each in student["ranks_received"]]) == pytest.approx(
        student["peer_mean"], abs=1e-4
    )


@pytest.mark.parametrize("name", ["no-zero", "full-marks", "pass-fail"])
def test_proficiency_its_criteria_and_its_draws_all_agree_with_the_grade(sampler, name):
    report, draws = analysed(name, sampler)
    for student in report["students"]:
        grade = student["grade"]["mean"]
        assert student["proficiency"]["mean"] == student["grade_explanation"]["before_calibration"] == grade
        assert sum(each["mean"] for each in student["criteria"].values()) == pytest.approx(grade, abs=1e-3)
    expected = list(grades(report).values())
    np.testing.assert_allclose(draws["proficiency"].values.mean(axis=0), expected, atol=1e-3)
    np.testing.assert_allclose(
        draws["criterion_proficiency"].values.mean(axis=0).sum(axis=1), expected, atol=1e-3
    )
    leniency = table([each["leniency"] for each in report["reviewers"]])[0]
    np.testing.assert_allclose(draws["leniency"].values.mean(axis=0), leniency, atol=1e-3)

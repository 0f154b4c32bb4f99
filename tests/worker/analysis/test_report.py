"""Whole reports on real Stan, for ordinary and awkward classes."""

import json
import random
import re

import numpy as np
import pytest

from benchmarks.recovery import recovery
from schemas.options import load_options
from schemas.reading.exports import read_rows
from tests.simulation.ratings import simulate_class
from worker.analysis.report import analyse

ROWS = simulate_class(20, criteria=3, seed=4).rows


@pytest.fixture(scope="module")
def report_on(sampler):
    def run(rows, **options):
        report = analyse(read_rows(rows, load_options({"scale": "1:7"} | options)).review_sets[0], sampler)
        assert report["fit"]["converged"]
        assert json.loads(json.dumps(report, allow_nan=False)) == report
        return report

    return run


@pytest.fixture(scope="module")
def report(report_on):
    return report_on(ROWS)


def by_id(entries):
    return {entry["id"]: entry for entry in entries}


def finding(report, code):
    (only,) = (each for each in report["findings"] if each["code"] == code)
    return only


def width(estimate):
    return estimate["high"] - estimate["low"]


def test_simulated_truth_is_recovered_with_honest_intervals(sampler):
    figures = recovery(sampler, classes=3, students=300)
    for kind, least_correlation in {
        "proficiency": 0.85,
        "criteria": 0.8,
        "leniency": 0.75,
        "self_bias": 0.45,
    }.items():
        assert 0.87 <= figures[kind]["coverage"] <= 0.93, kind
        assert figures[kind]["correlation"] > least_correlation, kind
    assert abs(figures["class self_bias"]["bias"]) < 0.3


def test_row_order_changes_nothing(report_on, report):
    shuffled = report_on(random.Random(1).sample(ROWS, len(ROWS)))
    shuffled["fit"]["seconds"] = report["fit"]["seconds"]
    assert shuffled == report


def test_self_ratings_move_only_self_bias(report_on, report):
    humble = report_on(
        [row | {"score": 1} if row["role"] == "self" and row["author"] == "s01" else row for row in ROWS]
    )
    for field in ("proficiency", "criteria", "rank", "grade"):
        assert [each[field] for each in humble["students"]] == [each[field] for each in report["students"]]
    assert humble["reviewers"][0]["self_bias"]["mean"] < report["reviewers"][0]["self_bias"]["mean"] - 2


def test_weights_make_the_total_and_weight_zero_is_still_reported(report_on):
    weights = {"c1": 2, "c2": 0.5, "c3": 0}
    report = report_on(ROWS, rubric=[{"id": id_, "weight": weight} for id_, weight in weights.items()])
    assert report["total_scale"] == {"low": 2.5, "high": 17.5}
    for student in report["students"]:
        total = sum(weight * student["criteria"][id_]["mean"] for id_, weight in weights.items())
        assert student["proficiency"]["mean"] == pytest.approx(total, abs=0.01)


def test_estimates_stay_inside_the_scale_at_its_ceiling(report_on):
    report = report_on(simulate_class(20, criteria=2, level=7.0).rows)
    assert max(student["proficiency"]["high"] for student in report["students"]) == 14
    assert max(each["high"] for student in report["students"] for each in student["criteria"].values()) == 7


def test_identical_scores_rank_nobody(report_on):
    report = report_on([row | {"score": 5} for row in ROWS])
    assert {(student["proficiency"]["mean"], student["rank"]) for student in report["students"]} == {
        (15, None)
    }
    assert {reviewer["leniency"] for reviewer in report["reviewers"]} == {None}
    assert finding(report, "no_variation")["severity"] == "action"


def test_constant_and_copied_criteria_leave_the_fit_but_not_the_total(report_on, report):
    constant = [row | {"criterion": "c4", "score": 6} for row in ROWS if row["criterion"] == "c1"]
    copied = [row | {"criterion": "c5"} for row in ROWS if row["criterion"] == "c1"]
    padded = report_on(ROWS + constant + copied)
    assert finding(padded, "constant_criterion")["criteria"] == ["c4"]
    assert finding(padded, "copied_criterion")["criteria"] == ["c1", "c5"]
    for before, after in zip(report["students"], padded["students"], strict=True):
        means = {id_: each["mean"] for id_, each in after["criteria"].items()}
        assert (means["c4"], means["c5"]) == (6, means["c1"])
        assert after["proficiency"]["mean"] == pytest.approx(sum(means.values()), abs=0.001)
        total = before["proficiency"]["mean"] + 6 + before["criteria"]["c1"]["mean"]
        assert after["proficiency"]["mean"] == pytest.approx(total, abs=1)


def test_one_review_gives_a_wide_interval_and_none_gives_no_estimate(report_on, report):
    only = next(row["reviewer"] for row in ROWS if row["author"] == "s02")
    thin = report_on(
        [
            row
            for row in ROWS
            if row["role"] == "self"
            or (row["author"] != "s01" and (row["author"] != "s02" or row["reviewer"] == only))
        ]
    )
    unreviewed, once = thin["students"][:2]
    assert (unreviewed["status"], unreviewed["proficiency"], unreviewed["rank"]) == (
        "not_reviewed",
        None,
        None,
    )
    assert thin["reviewers"][0]["self_bias"] is None
    assert width(once["proficiency"]) > 1.2 * width(report["students"][1]["proficiency"])
    assert (finding(thin, "not_reviewed")["students"], finding(thin, "few_reviews")["students"]) == (
        ["s01"],
        ["s02"],
    )


def test_groups_with_no_reviewer_in_common_are_named(report_on, report):
    twins = [row | {"author": "x" + row["author"], "reviewer": "x" + row["reviewer"]} for row in ROWS]
    assert "2 groups" in finding(report_on(ROWS + twins), "disconnected_groups")["message"]
    assert "disconnected_groups" not in {each["code"] for each in report["findings"]}


def test_hidden_reviewers_and_one_criterion_still_give_proficiency(report_on):
    rows = [
        {"author": row["author"], "score": row["score"]}
        for row in ROWS
        if (row["role"], row["criterion"]) == ("peer", "c1")
    ]
    report = report_on(rows)
    assert (report["reviewers"], report["self_bias"]) == ([], None)
    assert "hides" in finding(report, "leniency_unknown")["message"]
    best = max(report["students"], key=lambda student: student["peer_mean"])
    assert report["criteria"][0]["class_mean"]["mean"] < best["proficiency"]["mean"] < best["peer_mean"]


def test_a_roster_gives_teams_their_members_and_self_ratings(report_on):
    roster = [
        {"id": f"p{number:02d}", "name": f"Student {number}", "team": f"t{number % 5}"}
        for number in range(15)
    ]
    rng = random.Random(0)
    rows = [
        {
            "author": f"t{team}",
            "reviewer": person["id"],
            "score": team + rng.randint(1, 2) + (person["team"] == f"t{team}"),
        }
        for person in roster
        for team in range(5)
    ]
    report = report_on(rows, roster=roster)
    assert [member["id"] for member in by_id(report["students"])["t1"]["members"]] == ["p01", "p06", "p11"]
    assert [student["review_count"] for student in report["students"]] == [12] * 5
    assert report["self_bias"]["low"] > 0


def test_self_ratings_at_the_ceiling_are_not_said_to_lie_beyond_it(sampler):
    rows = simulate_class(20, criteria=1, level=6).rows
    rows = [row | {"score": 7} if row["role"] == "self" else row for row in rows]
    findings = analyse(read_rows(rows).review_sets[0], sampler)["findings"]
    messages = {finding["code"]: finding["message"] for finding in findings}
    room = 7 - np.mean([row["score"] for row in rows if row["role"] == "peer"])
    assert float(re.search(r"([\d.]+) points above", messages["class_self_bias"])[1]) <= room + 0.1
    assert "self_ratings_at_ceiling" in messages

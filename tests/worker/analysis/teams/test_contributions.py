from pathlib import Path

import pytest

from schemas.reading.exports import read_export
from service.pages.gradebook import gradebook_rows
from worker.analysis.report import analyse

CASES = Path(__file__).parents[3] / "cases" / "teams"
ROSTER = (CASES / "roster.csv").read_bytes()


def report_on(sampler, name, **options):
    content = (CASES / f"{name}.csv").read_bytes()
    (review_set,) = read_export(content, overrides=options).review_sets
    report = analyse(review_set, sampler)
    students = {student["id"]: student for student in report["students"]}
    return report, students, {finding["code"]: finding for finding in report["findings"]}


def test_a_generous_and_a_modest_team_both_share_equally_and_the_free_rider_is_named(sampler):
    _, students, findings = report_on(sampler, "within", roster=ROSTER)
    assert {students[f"t{team}m{seat}"]["contribution"]["mean"] for team in (1, 2) for seat in range(4)} == {
        1
    }
    assert findings["low_contribution"]["students"] == ["t0m3"]
    assert not {"reviewer_same_score", "one_score_common"} & set(findings)
    assert students["t0m3"]["contribution"]["high"] < 0.6


def test_a_teams_mark_becomes_each_members_own_within_the_bounds(sampler):
    report, students, findings = report_on(
        sampler, "with-team-marks", roster=ROSTER, instructor_scale="0:100"
    )
    grades = {row["id"]: row["grade"] for row in gradebook_rows(report)}
    assert (len(grades), grades["t0m3"], grades["t1m0"]) == (32, 42.5, students["t1m0"]["team_mark"])
    for key, student in students.items():
        assert 0.5 * student["team_mark"] <= grades[key] <= min(1.1 * student["team_mark"], 100) + 0.005
    assert "read_first" not in findings


def test_teams_that_pass_one_low_mark_round_are_told_apart_by_nothing(sampler):
    _, students, findings = report_on(sampler, "rotating-low-mark")
    assert [student["contribution"]["mean"] for student in students.values()] == pytest.approx(
        [1] * len(students), abs=0.02
    )
    assert "nobody apart" in findings["equal_contributions"]["message"]

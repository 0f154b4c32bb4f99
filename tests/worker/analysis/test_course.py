import numpy as np
import pytest

from schemas.options import load_options
from schemas.reading.exports import read_rows
from schemas.report.course import CourseViewSchema
from tests.simulation.ratings import simulate_class
from worker.analysis.course import course_view
from worker.analysis.report import analyse


def around(mean, half_width=1.0):
    return {"mean": mean, "low": mean - half_width, "high": mean + half_width}


def student(id_, grade, rank, members=()):
    members = [{"id": member, "name": member.title()} for member in members]
    entry = {"id": id_, "name": None, "members": members, "status": "reviewed"}
    return entry | {"grade": None if grade is None else around(grade), "rank": rank and around(rank, 0)}


def reviewer(id_, leniency=0.0, one_score=False, flags=()):
    entry = {"id": id_, "name": None, "reviews_done": 3, "reviews_assigned": 4, "one_score": one_score}
    entry |= dict.fromkeys(("self_bias", "consistency", "review_quality"))
    return entry | {
        "leniency": around(leniency),
        "flags": [{"code": code, "partner": other} for code, other in flags],
    }


def report(students=(), reviewers=(), high=10, converged=True):
    scale = {"low": 0, "high": high}
    entry = {"course": "c", "assignment": f"of {high}", "fit": {"model": "ratings", "converged": converged}}
    return entry | {"total_scale": scale, "grading": scale, "students": students, "reviewers": reviewers}


def habits(reports):
    return {
        each["id"]: [habit["code"] for habit in each["habits"]] for each in course_view(reports)["reviewers"]
    }


def test_students_are_followed_across_scales_and_teams():
    alone = report([student("ann", 0, 2), student("bo", 9, 1), student("cy", None, None)])
    teams = report([student("t1", 40, 1, ["ann", "cy"]), student("t2", 10, 2, ["bo"])], high=50)
    failed = report([student("ann", 1, 1)], high=20, converged=False)
    ann, _, cy = course_view([alone, teams, failed])["students"]
    assert [(each["team"], each["percent"]) for each in ann["results"]] == [(None, 0), ("t1", 80), (None, 5)]
    assert (ann["name"], ann["mean_percent"], ann["mean_percentile"]) == ("Ann", 40, 50)
    assert (cy["mean_percent"], cy["mean_percentile"]) == (80, 100)


def test_a_reviewers_estimates_are_averaged_on_one_scale_and_grow_more_certain():
    (ann,) = course_view([report([], [reviewer("ann", 1)]), report([], [reviewer("ann", 6)], high=20)])[
        "reviewers"
    ]
    assert ann["leniency"] == pytest.approx(around(20, np.hypot(10, 5) / 2), abs=1e-3)
    assert (ann["reviews_done"], ann["reviews_assigned"], ann["self_bias"]) == (6, 8, None)


def test_a_steady_lean_is_a_habit_and_one_bad_day_or_chance_is_not():
    leniency = np.random.default_rng(0).normal(0, 0.5, (4, 400))
    leniency[:, :2] = [[-0.9, -5], [-0.9, 0], [-0.9, 0], [-0.9, 0]]
    found = habits(
        [report([], [reviewer(str(id_), value) for id_, value in enumerate(row)]) for row in leniency]
    )
    assert (found["0"], found["1"]) == (["harsh"], [])
    assert sum(map(bool, found.values())) <= 8


def test_one_score_is_a_habit_when_it_never_stops():
    weeks = [
        [reviewer("ann", one_score=True), reviewer("bo", one_score=week < 2), reviewer("cy")]
        for week in range(4)
    ]
    assert habits([report([], week) for week in weeks]) == {"ann": ["same_score"], "bo": [], "cy": []}


def test_favours_are_a_habit_only_with_the_same_partner():
    weeks = [
        [reviewer("ann", flags=[("mutual_favour", "dee")]), reviewer("bo", flags=[("mutual_favour", other)])]
        for other in ("cy", "eve")
    ]
    assert habits([report([], week) for week in weeks]) == {"ann": ["mutual_favour"], "bo": []}


def test_no_reports_give_an_empty_view():
    assert course_view([]) == {"course": None, "assignments": [], "students": [], "reviewers": []}


def test_real_reports_show_a_reviewer_who_is_always_harsh(sampler):
    def week(seed):
        rows = simulate_class(25, seed=seed, leniency_sd=0.3, missing=0).rows
        rows = [
            row | {"score": max(row["score"] - 2, 1)} if row["reviewer"] == "s01" else row for row in rows
        ]
        return analyse(
            read_rows(rows, load_options({"scale": "1:7", "assignment": f"w{seed}"})).review_sets[0], sampler
        )

    view = course_view([week(seed) for seed in range(3)])
    assert CourseViewSchema().validate(view) == {}
    assert [habit["code"] for habit in view["reviewers"][0]["habits"]] == ["harsh"]
    assert all(len(each["results"]) == 3 and each["mean_percent"] for each in view["students"])

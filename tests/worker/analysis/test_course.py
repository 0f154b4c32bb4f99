import numpy as np
import pytest
from scipy import stats

from schemas.options import load_options
from schemas.reading.exports import read_rows
from schemas.report.course import CourseViewSchema
from tests.simulation.ratings import simulate_class
from tests.simulation.term import around, report, student, term_of
from worker.analysis.course import course_view
from worker.analysis.report import analyse


def reviewer(id_, leniency=0.0, one_score=False, flags=()):
    entry = {"id": id_, "name": None, "reviews_done": 3, "reviews_assigned": 4, "one_score": one_score}
    entry |= dict.fromkeys(("self_bias", "consistency", "review_quality"))
    return entry | {
        "leniency": around(leniency),
        "flags": [{"code": code, "partner": other} for code, other in flags],
    }


def habits(weeks):
    reports = [report([], week, assignment=f"w{number}") for number, week in enumerate(weeks)]
    return {
        each["id"]: [habit["code"] for habit in each["habits"]] for each in course_view(reports)["reviewers"]
    }


def test_students_are_followed_across_scales_and_teams():
    alone = report([student("ann", 0), student("bo", 9), student("cy", None)])
    teams = report([student("t1", 40, ["ann", "cy"]), student("t2", 10, ["bo"])], high=50)
    failed = report([student("ann", 1)], high=20, converged=False)
    ann, _, cy = course_view([alone, teams, failed])["students"]
    assert [(each["team"], each["percent"]) for each in ann["results"]] == [(None, 0), ("t1", 80), (None, 5)]
    assert (ann["name"], ann["mean_percent"], ann["mean_percentile"]) == ("Ann", 40, 50)
    assert (cy["mean_percent"], cy["mean_percentile"]) == (80, 100)


def test_a_percentile_follows_the_grade_and_the_rank_only_where_there_is_none():
    marked_down = student("ann", 0, rank=around(1, 0))
    students = [marked_down, *(student(id_, 7, rank=around(2.5, 0)) for id_ in ("bo", "cy"))]

    def percentiles(**others):
        return [each["mean_percentile"] for each in course_view([report(students, **others)])["students"]]

    assert percentiles() == [0, 75, 75]
    assert percentiles(grading=None) == [100, 25, 25]


def test_the_final_percent_counts_from_zero_and_waits_for_open_questions():
    graded = report([student("ann", 3)], grading={"low": 1, "high": 5})
    asking = report([student("ann", 9)], assignment="next", questions=[{"text": "Out of what?"}])
    (ann,) = course_view([graded, asking])["students"]
    assert [each["final_percent"] for each in ann["results"]] == [60, None]
    assert ann["mean_final_percent"] == 60


def test_a_steady_rise_or_fall_is_named_and_chance_seldom_is():
    rng = np.random.default_rng(0)
    grades = 60 + rng.normal(0, 8, 600) + rng.normal(0, 6, (5, 600)) + [[0], [-15], [5], [10], [-5]]
    grades[:, :2] += np.linspace([45, 75], [75, 45], 5) - grades[:, :2] + grades.mean(axis=1)[:, None] - 60
    trends = [each["trend"] for each in course_view(term_of(grades))["students"]]
    assert trends[:2] == ["improving", "slipping"]
    assert 0 < np.mean([trend != "steady" for trend in trends[2:]]) < 0.04


def test_two_assignments_give_no_trend_and_an_unchanging_class_none_either():
    grades = np.array([[10, 50, 90], [90, 50, 10]])
    assert {each["trend"] for each in course_view(term_of(grades))["students"]} == {None}
    assert {each["trend"] for each in course_view(term_of(grades[[0, 0, 0]]))["students"]} == {"steady"}


def drafts(*rounds, **others):
    return [
        report([student(f"s{id_}", score) for id_, score in enumerate(scores)], round=str(number), **others)
        for number, scores in enumerate(rounds, start=1)
    ]


def test_the_gain_between_drafts_is_the_paired_t_interval_and_the_last_draft_counts():
    first, second = [4, 5, 7, 6, 3, None], [6, 5.5, 8, 5, 7, 9]
    view = course_view(drafts(first, second))
    ((gain,),) = (each["gains"] for each in view["assignments"])
    low, high = stats.ttest_rel(second[:5], first[:5]).confidence_interval(0.9)
    assert gain["gain"] == pytest.approx({"mean": 1.3, "low": low, "high": high}, abs=1e-4)
    assert (gain["submissions"], gain["improved"]) == (5, 4)
    (result,) = view["students"][0]["results"]
    assert (result["percent"], result["gain"]) == (60, pytest.approx(around(2, 2**0.5), abs=1e-4))
    assert CourseViewSchema().validate(view) == {}


def test_a_round_that_has_just_begun_does_not_replace_the_one_before():
    (assignment,) = course_view(drafts([4, 5, 7, 6, 3], [9, None, None, None, None]))["assignments"]
    assert (assignment["round"], assignment["graded"], assignment["gains"]) == ("1", 5, [])


def test_drafts_scored_on_different_scales_have_no_gain():
    first, second = drafts([4, 5, 7], [40, 50, 70], assignment="essay")
    view = course_view([first, second | {"total_scale": {"low": 0, "high": 100}}])
    assert view["assignments"][0]["gains"][0]["gain"] is None


def test_a_reviewers_estimates_are_averaged_on_one_scale_and_grow_more_certain():
    (ann,) = course_view([report([], [reviewer("ann", 1)]), report([], [reviewer("ann", 6)], high=20)])[
        "reviewers"
    ]
    assert ann["leniency"] == pytest.approx(around(20, np.hypot(10, 5) / 2), abs=1e-3)
    assert (ann["reviews_done"], ann["reviews_assigned"], ann["self_bias"]) == (6, 8, None)


def test_a_steady_lean_is_a_habit_and_one_bad_day_or_chance_is_not():
    leniency = np.random.default_rng(0).normal(0, 0.5, (4, 400))
    leniency[:, :2] = [[-0.9, -5], [-0.9, 0], [-0.9, 0], [-0.9, 0]]
    found = habits([[reviewer(str(id_), value) for id_, value in enumerate(row)] for row in leniency])
    assert (found["0"], found["1"]) == (["harsh"], [])
    assert sum(map(bool, found.values())) <= 8


def test_one_score_is_a_habit_when_it_never_stops():
    weeks = [
        [reviewer("ann", one_score=True), reviewer("bo", one_score=week < 2), reviewer("cy")]
        for week in range(4)
    ]
    assert habits(weeks) == {"ann": ["same_score"], "bo": [], "cy": []}


def test_favours_are_a_habit_only_with_the_same_partner():
    weeks = [
        [reviewer("ann", flags=[("mutual_favour", "dee")]), reviewer("bo", flags=[("mutual_favour", other)])]
        for other in ("cy", "eve")
    ]
    assert habits(weeks) == {"ann": ["mutual_favour"], "bo": []}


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


def test_a_reviewer_is_followed_under_their_first_id():
    first = report([student("7", 5, login="ann@x.edu")], [reviewer("7", 1)], assignment="Lab")
    second = report([student("team", 5, ["ann@x.edu"])], [reviewer("ann@x.edu", 1)], assignment="Essay")
    view = course_view([first, second])
    found = [(each["id"], len(each["results"])) for each in (*view["students"], *view["reviewers"])]
    assert found == [("7", 2), ("7", 2)]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ([student("ann", 5, email="home@x.edu"), student("bo", 5, email="home@x.edu")], ["home@x.edu"]),
        ([student("ann", 5, sis_id="12")], ["12"]),
        ([student("ann", 5, login="bo")], ["ann", "bo"]),
    ],
)
def test_a_shared_address_or_a_number_of_another_kind_joins_nobody(first, second):
    reports = [
        report(first, assignment="Lab"),
        report([student(id_, 5) for id_ in second], assignment="Essay"),
    ]
    assert {each["id"] for each in course_view(reports)["students"]} == {*second, *(e["id"] for e in first)}

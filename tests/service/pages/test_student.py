import copy

import pytest

from service.pages import wording
from service.pages.student import StudentPages, find_student, render_student_page
from tests.service.pages.classes import HOSTILE_LABEL, changed, entry, text_of


def body_of(report, key):
    return render_student_page(report, key).partition("<body>")[2]


def test_no_page_names_anyone_else_or_repeats_a_finding(any_report):
    pages = StudentPages(any_report)
    members = [member for student in any_report["students"] for member in student["members"]]
    people = [*any_report["students"], *any_report["reviewers"], *members]
    for reader in pages.readers:
        html = pages.render(reader).partition("<body>")[2]
        own = {reader, find_student(any_report, reader)["id"]}
        private = [person[key] for person in people if person["id"] not in own for key in ("id", "name")]
        private += [finding["message"] for finding in any_report["findings"]]
        both = html + text_of("<body>" + html)
        assert [text for text in private if text and text in both] == []


def test_it_shows_each_criterion_against_the_class_and_the_self_rating(rating_report):
    student = entry(rating_report, "students", "s20")
    text = text_of(render_student_page(rating_report, "s20"))
    means = [each["criteria"]["c1"]["mean"] for each in rating_report["students"] if each["proficiency"]]
    own = student["self_reviews"][0]
    assert (
        f"{HOSTILE_LABEL} Peers {wording.estimate(student['criteria']['c1'], 1)} "
        f"· class {sum(means) / len(means):.1f} · self {own['scores']['c1']:g}"
    ) in text
    assert f"You gave your work {own['total']:g}," in text


def test_single_reviews_and_unpublished_grades_never_reach_the_page(rating_report):
    other = copy.deepcopy(rating_report)
    secret = {"mean": 1.0, "low": 1.0, "high": 1.0}
    entry(other, "students", "s20").update(
        reviews=[], peer_mean=1, grade=secret, instructor_grade=1, rank=secret
    )
    assert body_of(other, "s20") == body_of(rating_report, "s20")


def test_in_a_tiny_class_the_page_does_not_depend_on_classmates_results(tiny_report):
    other = copy.deepcopy(tiny_report)
    for student in other["students"][1:]:
        for estimate in (student["proficiency"], *student["criteria"].values()):
            estimate["mean"] = estimate["low"]
    assert body_of(other, "s1") == body_of(tiny_report, "s1")
    assert "too small to compare" in body_of(tiny_report, "s1")


def test_a_tiny_ranked_class_gets_no_place(ranking_report):
    tiny = ranking_report | {"students": ranking_report["students"][:3]}
    assert "stands at place" in body_of(ranking_report, "s00")
    assert "stands at place" not in body_of(tiny, "s00")


def test_a_ranker_sees_the_place_they_gave_their_own_work(ranking_report):
    place = entry(ranking_report, "students", "s03")["self_rank"]
    assert f"at place {place:g} of those that you ranked. Your view" in text_of(
        render_student_page(ranking_report, "s03")
    )


def test_team_members_share_the_result_but_not_their_self_ratings(team_report):
    result = wording.estimate(entry(team_report, "students", "team-2")["proficiency"])
    first, second, shared = (
        text_of(render_student_page(team_report, key)) for key in ("p2a", "p2b", "team-2")
    )
    assert all(result in text for text in (first, second, shared))
    assert "You gave your team's work 5, which is above" in first
    assert "You gave your team's work 1, which is below" in second
    assert "self" not in shared


def test_a_member_whose_id_is_also_another_teams_gets_their_own_team(team_report):
    report = copy.deepcopy(team_report)
    entry(report, "students", "team-2")["members"][0]["id"] = "team-5"
    assert find_student(report, "team-5")["id"] == "team-2"


@pytest.mark.parametrize(("key", "reason"), [("s48", "No peer has reviewed"), ("s49", "No submission")])
def test_a_student_without_a_result_is_told_why(rating_report, key, reason):
    assert reason in body_of(rating_report, key)


def test_an_unconverged_fit_shows_a_student_no_numbers(rating_report):
    body = body_of(changed(rating_report, converged=False), "s20")
    assert "did not converge" in body
    assert "<svg" not in body


def test_a_stranger_has_no_page(rating_report):
    assert find_student(rating_report, "nobody") is None
    with pytest.raises(KeyError):
        render_student_page(rating_report, "nobody")

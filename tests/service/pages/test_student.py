import copy
import re

import pytest

from service.pages import wording
from service.pages.gradebook import gradebook_rows
from service.pages.student import StudentPages, find_student, render_student_page
from tests.service.pages.classes import HOSTILE_LABEL, changed, entry, text_of
from tests.simulation.term import around
from worker.analysis.final_grades import with_final_grades


def body_of(report, key, **options):
    return render_student_page(report, key, **options).partition("<body>")[2]


def test_no_page_names_anyone_else_or_repeats_a_finding(any_report):
    pages = StudentPages(any_report, show_grade=True)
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


def test_it_names_the_strongest_and_weakest_criterion_and_where_the_self_rating_strays(rating_report):
    report = copy.deepcopy(rating_report)
    student = entry(report, "students", "s20")
    student["criteria"] = {"c1": around(4, 0.5), "c2": around(6, 0.5), "c3": around(2, 0.5)}
    student["reviews"] = [{"scores": {"c1": 4, "c2": 6, "c3": 2}}]
    student["self_reviews"][0]["scores"] = {"c1": 4, "c2": 6, "c3": 5}
    text = text_of(render_student_page(report, "s20"))
    assert "strongest in c2, and weakest in c3." in text
    assert ("kinder than your peers on c3." in text, "harsher than your peers on" in text) == (True, False)


def test_it_says_how_the_students_own_reviewing_went(rating_report):
    report = copy.deepcopy(rating_report)
    entry(report, "reviewers", "s20").update(
        reviews_done=3, reviews_assigned=4, leniency=around(-3), review_quality=around(0.42, 0.1)
    )
    text = text_of(render_student_page(report, "s20"))
    assert "You gave 3 of 4 reviews. You tended to score lower" in text
    assert "your reviews scored 0.42" in text


@pytest.mark.parametrize("show_grade", [False, True])
def test_nothing_about_a_single_review_reaches_the_page(rating_report, show_grade):
    other = copy.deepcopy(rating_report)
    for student in other["students"]:
        # Other scores with the same averages, from nobody in particular.
        for criterion in ("c1", "c2", "c3"):
            scores = [each["scores"] for each in student["reviews"] if each["scores"].get(criterion)]
            for shift, each in zip((1, -1), scores if len(scores) > 1 else (), strict=False):
                each[criterion] += shift
        student["reviews"] = [{"scores": each["scores"]} for each in student["reviews"]]
        for name in ("review_totals", "review_corrections", "review_reasons", "review_shares"):
            (student["grade_explanation"] or {})[name] = []
    pages = [StudentPages(report, show_grade=show_grade) for report in (rating_report, other)]
    assert all(pages[0].render(key) == pages[1].render(key) for key in pages[0].readers)


def test_an_unreleased_grade_is_not_shown_and_no_total_contradicts_it(rating_report):
    def graded(grade):
        report = copy.deepcopy(rating_report)
        exact = around(grade, 0)
        entry(report, "students", "s20").update(grade=exact, final_grade=exact, grade_source="instructor")
        return body_of(report, "s20")

    total = entry(rating_report, "students", "s20")["proficiency"]["mean"]
    assert graded(3) == graded(4)
    assert [("Total" in page, "An average peer" in page) for page in (graded(total), graded(3))] == [
        (True, True),
        (False, False),
    ]


def test_a_released_grade_is_the_gradebooks_and_its_parts_add_up(rating_report):
    report = with_final_grades(rating_report, {"work": 60, "reviewing": 30, "completion": 10}, 50)
    pages = StudentPages(report, show_grade=True)
    rows = [row for row in gradebook_rows(report) if row["grade"] is not None]
    assert len(rows) >= 47
    for row in rows:
        text = text_of(pages.render(row["id"]))
        assert f"Your grade {row['grade']:.2f} out of 50" in text
        parts = re.findall(r"(?:The work, out of 30|Reviewing, out of 15|done, out of 5) ?([\d.]+)", text)
        assert sum(map(float, parts)) == pytest.approx(row["grade"], abs=0.021)


def test_no_grade_is_released_that_the_gradebook_lacks(rating_report):
    key = next(each["id"] for each in rating_report["students"] if each["grade_source"] == "calibrated")
    asking = rating_report | {"questions": [{"text": "Out of what?"}]}
    for report, shown in (
        (rating_report, True),
        (asking, False),
        (changed(rating_report, converged=False), False),
    ):
        assert ("<h2>Your grade" in body_of(report, key, show_grade=True)) == shown


@pytest.mark.parametrize(("key", "is_shown"), [("a0x", False), ("b0x", False), ("c0x", True)])
def test_teammates_ratings_are_shown_only_where_three_hide_one_another(teammates_report, key, is_shown):
    other = copy.deepcopy(teammates_report)
    entry(other, "students", key).update(proficiency=around(9), criteria={"effort": around(4.5, 0.1)})
    pages = [body_of(report, key, show_grade=True) for report in (teammates_report, other)]
    assert (pages[0] != pages[1]) == is_shown
    assert "your team's mark, scaled by your contribution" in pages[0]


def test_a_teammate_cannot_tell_that_everyone_gave_the_bottom_score(teammates_report):
    def page(score):
        report = copy.deepcopy(teammates_report)
        criteria = dict.fromkeys(("effort", "quality"), around(score, 0.1))
        entry(report, "students", "c0x").update(proficiency=around(2 * score), criteria=criteria)
        return re.sub(r"class [\d.]+|<svg.*?</svg>", "", body_of(report, "c0x"), flags=re.DOTALL)

    assert page(1) == page((1 + 1 + 4) / 3)
    assert "2.3 or less" in page(1)


def test_a_teammate_learns_nothing_of_how_the_others_agreed(teammates_report):
    other = copy.deepcopy(teammates_report)
    student = entry(other, "students", "c0x")
    student["contribution"]["low"] = student["grade"]["low"] = 0
    entry(other, "reviewers", "c0x").update(review_quality=around(0.1, 0), leniency=around(5))
    assert body_of(other, "c0x", show_grade=True) == body_of(teammates_report, "c0x", show_grade=True)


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


def test_excluded_reviews_count_as_given_but_hide_no_authors_rating(rating_report):
    report = copy.deepcopy(rating_report)

    def page(**fields):
        entry(report, "reviewers", "s20").update(fields)
        return text_of(render_student_page(report, "s20"))

    assert page(reviews_done=3, reviews_assigned=3, reviews_excluded=1, helpfulness=1) != page(helpfulness=5)
    assert page(reviews_done=1, reviews_assigned=1, reviews_excluded=3, helpfulness=1) == page(helpfulness=5)
    assert "You gave 4 reviews" in page()


@pytest.mark.parametrize(("high", "ending"), [(21, " "), (100, ", out of 21 ")])
def test_the_peers_mean_names_its_maximum_beside_a_grade_with_another(rating_report, high, ending):
    report = rating_report | {"grading": rating_report["grading"] | {"high": high}}
    unmarked = next(each["id"] for each in report["students"] if each["grade_source"] == "calibrated")
    assert f"peers' totals{ending}" in text_of(render_student_page(report, unmarked, show_grade=True))

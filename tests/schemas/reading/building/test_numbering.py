import random

import pytest

from tests.schemas.reading_steps import answered, case, findings, grades, read, refusal

TEAMS, ROSTER = case("reading/numbered-teams"), case("reading/numbered-teams-roster")


def pairs(pairs, header="author,reviewer,score"):
    return header + "".join(f"\n{a},{r},{1 + (a + 2 * r) % 5}" for a, r in pairs) + "\n"


def test_rater_1_on_work_1_is_asked_about():
    content = case("reading/numbered-raters")
    question = refusal(content).question
    apart, same = (answered(content, question, label) for label in ("No:", "Yes:"))
    assert (len(apart.peer), len(apart.own), apart.authors) == (24, 0, tuple("12345678"))
    assert (len(same.peer), len(same.own)) == (21, 3)


def test_numbered_teams_keep_their_reviews_and_take_no_students_name():
    review_set = read(TEAMS + "2,instructor,,80\n", roster=ROSTER)
    assert review_set.authors == tuple(f"Team {number}" for number in range(1, 7))
    assert (review_set.peer.author == 0).sum() == 15
    assert (len(review_set.peer), len(review_set.own), grades(review_set)) == (90, 18, {"Team 2": 80})
    assert [(p.name, p.team) for p in review_set.roster if p.id == "1"] == [("Pupil A", "Team 6")]


def test_a_header_that_says_team_settles_it():
    review_set = read(TEAMS.replace("author", "team", 1))
    assert (review_set.authors[0], len(review_set.peer)) == ("Team 1", 108)


def test_teams_that_review_teams_are_not_taken_for_students():
    review_set = read(pairs((a, r) for a in range(1, 7) for r in range(1, 7)), roster=ROSTER)
    assert (review_set.reviewers == review_set.authors, len(review_set.own)) == (True, 6)


def test_a_member_of_team_1_who_rates_student_1_is_not_rating_themselves():
    roster = [{"id": n, "team": 1 + (n - 1) // 4} for n in range(1, 13)]
    inside = [(a, r) for a in range(1, 13) for r in range(1, 13) if a != r and (a - 1) // 4 == (r - 1) // 4]
    review_set = read(pairs(inside), roster=roster)
    assert (len(review_set.peer), len(review_set.own), review_set.teams["5"]) == (36, 0, "Team 2")


@pytest.mark.parametrize("steps", [(1, 2, 3), (0, 1, 2, 3)])
def test_a_class_numbered_from_1_is_not_asked_about(steps):
    review_set = read(pairs((1 + (n + step) % 20, 1 + n) for n in range(20) for step in steps))
    assert (len(review_set.peer), len(review_set.own)) == (60, 20 * (0 in steps))


def test_a_few_coincidences_among_as_many_works_as_raters_are_asked_about():
    draw = random.Random(3)
    chosen = {(a, r) for r in range(1, 41) for a in draw.sample(range(1, 41), 4)} | {(7, 7)}
    assert refusal(pairs(sorted(chosen))).code == "numbering"


def test_a_numbering_that_cannot_apply_is_pointed_out():
    assert "option_unused" in findings(read(case("teams/rotating-low-mark"), numbering="separate"))

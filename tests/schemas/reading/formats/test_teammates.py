import pytest

from tests.schemas.reading_steps import bounds, export, findings, grades, ranks, read, refusal, scores
from tests.simulation.export_writers import TEAMMATES_HEADER, as_csv

RUBRIC = ("Sub Question", "Choice Value", "Choice Number")
CHOICES = [("a", "Yes", 1), ("a", "No", 2), ("a", "Yes", 1), ("a", "No Response", "")]


def question(statistics, columns, answers, number=1):
    rows = [
        ("T", "Zed", "z@x", "T", name, f"{name}@x", *answer)
        for name, answer in zip("abcd", answers, strict=False)
    ]
    return as_csv(
        [(), (f"Question {number}", "How was it?"), *statistics, (), (*TEAMMATES_HEADER, *columns), *rows]
    )


def test_a_rubrics_points_are_its_weights_not_its_positions():
    statistics = [("", "Yes", "No", "Average"), ("a) Did well", "67% (2) [1.25]", "33% (1) [-1.7]", 0.27)]
    review_set = read(question(statistics, RUBRIC, CHOICES))
    assert (review_set.peer.scores.ravel().tolist(), bounds(review_set)) == (
        [1.25, -1.7, 1.25],
        [(-1.7, 1.25)],
    )
    assert (review_set.rubric[0].label, review_set.reviews_assigned.tolist()) == ("Did well", [3])


def test_an_unweighted_rubric_needs_its_direction():
    content = question([], RUBRIC, CHOICES)
    assert refusal(content).code == "ambiguous_values"
    assert read(content, values="best-first").peer.scores.ravel().tolist() == [2, 1, 2]


def test_the_statistics_or_the_caller_tell_ranks_from_scores():
    answers = [(2,), (1,), (3,), ("No Response",)]
    expected = {("a@x", "z@x"): 2, ("b@x", "z@x"): 1, ("c@x", "z@x"): 3}
    assert ranks(read(question([("Team", "Recipient", "Self Rank")], ["Feedback"], answers))) == expected
    assert ranks(read(question([], ["Feedback"], answers), values="ranks")) == expected
    assert refusal(question([], ["Feedback"], answers)).code == "ambiguous_values"


def test_contributions_are_numbers_and_text_is_left_out():
    shares = [("Equal share",), ("Equal share - 20%",), ("0%",), ("Not Sure",)]
    review_set = read(question([], ["Feedback"], shares) + question([], ["Feedback"], [("Nice,\nwork",)], 2))
    assert review_set.peer.scores.ravel().tolist() == [100, 80, 0]
    assert "'Q2'" in findings(review_set)["questions_skipped"].message


@pytest.mark.parametrize("name", ["Name", "Full Name"])
def test_marks_for_teams_are_an_assignment_of_their_own(name):
    statistics = [("Team", "Recipient", "Average", "Minimum", "Maximum")]
    for_teams = [
        ("T", "Zed", "z@x", team, team, "", mark) for team, mark in (("T", 5), ("U", 3), ("V", 2), ("W", 4))
    ]
    content = b"Course,C1\nSession Name,Talks, spring\n" + question(
        statistics, ["Feedback"], [(1,), (2,), (3,)]
    )
    content += question(statistics, ["Feedback"], [], 2) + as_csv(
        [*for_teams, ("Instructors", "Prof", "p@x", "U", "U", "", 4)]
    )
    content += b"\nParticipants who have not responded to any question\n\nTeam,Name,Email\nT,Bob,b@x\n"
    students, teams = export(content.replace(b"'s Name", f"'s {name}".encode())).review_sets
    assert (students.course, students.assignment, teams.assignment) == (
        "C1",
        "Talks, spring",
        "Talks, spring (teams)",
    )
    assert (scores(teams, "own"), grades(teams), len(teams.peer)) == ({("T", "z@x"): [5]}, {"U": 4}, 3)


def test_ratings_are_inside_teams_only_if_none_crosses_them():
    rows = [
        (team, by, f"{by}@x", team, to, f"{to}@x", 3)
        for team, names in (("T", "abc"), ("U", "def"))
        for by in names
        for to in names
    ]
    content = question([("Team", "Recipient", "Minimum")], ["Feedback"], []) + as_csv(rows)
    assert read(content).teams == {f"{name}@x": team for name, team in zip("abcdef", "TTTUUU", strict=True)}
    assert read(content + as_csv([("T", "a", "a@x", "U", "d", "d@x", 2)])).teams == {}

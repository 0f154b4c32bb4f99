import pytest

from tests.schemas.reading_steps import answered, case, export, findings, grades, read, refusal


def table(header, *groups):
    """Three reviews for each group, scored with its position."""
    rows = [
        f"{group},{a},{r},{score}\n" for score, group in enumerate(groups, 1) for a, r in ("ab", "bc", "ca")
    ]
    return f"{header},author,reviewer,score\n" + "".join(rows)


def test_each_course_and_assignment_is_a_review_set_of_its_own():
    content = table("course,assignment", "c1,hw1", "c2,hw1", "c2,hw2") + "c2,hw3,a,b,4\n"
    read_in = export(content)
    assert [(rs.course, rs.assignment, rs.peer.scores[0, 0]) for rs in read_in.review_sets] == [
        ("c1", "hw1", 1),
        ("c2", "hw1", 2),
        ("c2", "hw2", 3),
    ]
    assert [(item.assignment, item.error.code) for item in read_in.refused] == [("hw3", "too_few_students")]


def test_options_select_where_there_is_a_column_and_name_otherwise():
    review_set = read(table("assignment", "hw1", "hw2"), course="Biology", assignment="hw2", round="draft")
    assert (review_set.course, review_set.round, review_set.peer.scores[0, 0]) == ("Biology", "draft", 2)
    assert "'hw1'" in refusal(table("assignment", "hw1"), assignment="hw9").fix


def test_a_row_without_its_assignment_is_not_guessed_at():
    assert refusal(table("assignment", "hw1", "hw2") + ",a,c,4\n").row == 8


@pytest.mark.parametrize(
    "rounds",
    [
        ("10", "2"),
        ("Final", "rough draft"),
        ("Draft 10", "draft 9"),
        ("fourth", "second"),
        ("1.10", "1.9"),
        ("01/05/2027", "12/10/2026"),
        ("02/11/2026", "25/10/2026"),
        ("11/2/26", "10/25/26"),
        ("03.04.2026", "04.03.2026"),
        ("2026-02-01", "2026-01-12"),
        ("2026-02-01 14:00:00", "2026-02-01 09:30:00"),
        ("Due 3 Feb 2027", "Due 14 October 2026"),
        ("Jan 5", "Dec 10"),
        ("April 2", "March 30th"),
        ("Final", "12/10/2026"),
        ("Marking 10", "Marking 9"),
    ],
)
def test_the_last_round_is_the_default_wherever_it_stands(rounds):
    review_set = read(table("round", *rounds))
    assert (review_set.round, review_set.peer.scores.ravel().tolist()) == (rounds[0], [1, 1, 1])
    assert "several_rounds" in findings(review_set)


def test_dates_that_could_be_either_way_round_are_asked_about():
    content = table("round", "03/04/2026", "04/03/2026")
    assert answered(content, refusal(content).question, "03/04").peer.scores[0, 0] == 1


def test_a_round_that_has_barely_begun_does_not_replace_a_full_one():
    content = case("reading/last-round-just-begun")
    first, second = read(content), read(content, round="2")
    assert (first.round, first.rounds, len(first.peer)) == ("1", ("1", "2"), 30)
    assert findings(first)["round_just_begun"].severity == "action"
    absent = findings(second)["absent_from_round"]
    assert (second.authors, len(absent.students), absent.severity) == (first.authors, 7, "action")


def test_each_round_keeps_its_own_marks_and_faults():
    content = table("round", "1", "2") + "1,a,instructor,1\n1,,b,2\n"
    first, second = read(content, round="1"), read(content)
    assert (grades(first), "missing_author" in findings(first)) == ({"a": 1}, True)
    assert (grades(second), "missing_author" in findings(second)) == ({}, False)


def test_a_grade_without_a_round_belongs_to_the_last_only():
    content = table("round", "1", "2") + ",a,instructor,2\n"
    content = content.replace("score", "score,role").replace("instructor,2", "t,2,instructor")
    assert (grades(read(content)), grades(read(content, round="1"))) == ({"a": 2}, {})

"""The teacher's marks, self-ratings and a study's other numbers, beside each peer's review."""

import numpy as np
import pytest

from tests.schemas.reading.columns.test_doubts import table
from tests.schemas.reading_steps import answered, grades, read, refusal, scores

IDS = [f"s{number:02}" for number in range(24)]
LEVEL = {id_: 2 + number % 3 for number, id_ in enumerate(IDS)}


def reviews(header, beside, criteria=3, staff=None):
    """`beside` gives the last cells from the author, the row's number and its scores."""
    random, rows = np.random.default_rng(1), []
    for at, author in enumerate(IDS):
        for reviewer in (IDS[at - 1], IDS[at - 2], IDS[at - 5], *([staff] if staff else [])):
            given = (LEVEL[author] + random.integers(-1, 2, criteria) * (reviewer != staff)).tolist()
            rows.append((reviewer, author, *given, *beside(author, len(rows), given)))
    return table(f"rater,ratee,{header}", rows)


def criteria_of(review_set):
    return sorted(criterion.id for criterion in review_set.rubric)


@pytest.mark.parametrize(
    "header",
    ["Nota profesor", "Cijfer docent", "教师评分", "Expert", "Mark from tutor", "Note du professeur"],
)
def test_a_mark_beside_each_review(header):
    review_set = read(reviews(f"a1,a2,a3,{header}", lambda author, *_: [20 * LEVEL[author]]))
    assert grades(review_set) == {id_: 20 * level for id_, level in LEVEL.items()}


def test_two_teachers_marks_are_averaged():
    content = reviews("a1,a2,a3,Teacher 1,Teacher 2", lambda a, *_: [20 * LEVEL[a], 20 * LEVEL[a] + 10])
    assert grades(read(content)) == {id_: 20 * level + 5 for id_, level in LEVEL.items()}


@pytest.mark.parametrize("header", ["score,teacher_score", "peer,teacher"])
def test_a_mark_beside_each_criterions_row(header):
    rows = [
        (IDS[at - step], author, criterion, LEVEL[author] + more - step % 2, LEVEL[author] + more)
        for at, author in enumerate(IDS)
        for step in (1, 2, 5)
        for more, criterion in enumerate(("flow", "logic"))
    ]
    review_set = read(table(f"rater,ratee,criterion,{header}", rows))
    assert grades(review_set) == {id_: 2 * level + 1 for id_, level in LEVEL.items()}


def test_both_directions_are_offered_where_names_stand_beside_ids():
    rows = [
        (IDS[at], f"N {at}", IDS[at - 1 - k], f"N {(at - 1 - k) % 24}", None)
        for at in range(24)
        for k in (0, 1)
    ]
    content = table("Student ID,Student Name,Peer ID,Peer Name,Effort", rows)
    review_set = answered(content, refusal(content).question, "'Student ID' reviewed 'Peer ID'")
    assert set(scores(review_set)) == {(row[2], row[0]) for row in rows}


def test_numbers_that_may_be_the_tutors_own_are_asked_about():
    review_set = read(reviews("a1,a2,a3,Tutor", lambda author, *_: [1 + IDS.index(author) // 6]))
    assert ([question.code for question in review_set.questions], grades(review_set)) == (
        ["unclear_marks"],
        {},
    )


@pytest.mark.parametrize("marks", ["style_T,logic_T", "Style (teacher),Logic (teacher)"])
def test_a_mark_for_each_criterion(marks):
    review_set = read(reviews(f"style,logic,{marks}", lambda a, *_: [LEVEL[a], LEVEL[a] + 1], criteria=2))
    assert grades(review_set) == {id_: 2 * level + 1 for id_, level in LEVEL.items()}


@pytest.mark.parametrize("header", ["peer,self", "PA,SA", "style,logic,self_style,self_logic"])
def test_a_self_rating_beside_each_review(header):
    count = (header.count(",") + 1) // 2
    review_set = read(reviews(header, lambda author, *_: [LEVEL[author] + 1] * count, criteria=count))
    assert scores(review_set, "own") == {(id_, id_): [level + 1] * count for id_, level in LEVEL.items()}


@pytest.mark.parametrize(
    ("name", "is_staff"),
    [("Profesor", True), ("Expert 1", True), ("Tutor (Dr Lee)", True), ("Ta Minh", False)],
)
def test_the_teachers_rows_are_told_by_name(name, is_staff):
    review_set = read(reviews("a1,a2,a3", lambda *_: [], staff=name))
    assert (len(review_set.peer), len(grades(review_set))) == ((72, 24) if is_staff else (96, 0))


@pytest.mark.parametrize(
    ("header", "beside"),
    [
        ("flow,logic,style,total,effort", lambda author, row, given: [sum(given), LEVEL[author] + row % 2]),
        ("flow,logic,style,confidence", lambda _, row, given: [3 + row % 3]),
        ("flow,logic,style,arm", lambda _, row, given: [1 + row // 2 % 2]),
        ("q1,q2,q3,usefulness", lambda _, row, given: [3 + row % 3]),
    ],
)
def test_a_number_that_stands_apart_from_the_criteria_is_asked_about(header, beside):
    content = reviews(header, beside)
    assert criteria_of(answered(content, refusal(content).question, "leave it out")) == header.split(",")[:3]


@pytest.mark.parametrize("header", ["Confidence", "Gesamteindruck", "Total impression"])
def test_a_criterion_that_is_headed_like_something_else(header):
    assert header in criteria_of(read(reviews(f"flow,logic,{header}", lambda *_: [])))


def test_a_reviewers_semester_does_not_split_one_class():
    rows = [(IDS[at - step], IDS[at], (at - step) % 24 % 5, None) for at in range(24) for step in (1, 2, 3)]
    assert len(read(table("rater,ratee,Semester,flow", rows)).peer) == 72


def test_students_numbered_within_each_section_are_asked_about():
    rows = [
        (f"S{(at + step + 3 * (section == 'B')) % 12}", f"S{at}", section, None)
        for section in "AB"
        for at in range(12)
        for step in (1, 2, 3)
    ]
    assert refusal(table("rater,ratee,Section,flow", rows)).code == "unclear_sections"

import pytest
from hypothesis import given
from hypothesis import strategies as st

from service.pages.gradebook import NoGradebookError, gradebook_csv, gradebook_rows
from service.pages.term_gradebook import term_gradebook_csv
from tests.service.pages.classes import csv_rows
from tests.service.pages.importers import canvas_import, moodle_import
from tests.simulation.term import report, student
from worker.analysis.final_grades import with_final_grades

USERS = [
    {"id": "11", "sis_id": "A1", "login": "ann@x.edu", "email": "ann@x.edu", "name": "Ann Ash"},
    {"id": "12", "sis_id": "11", "login": "bo@x.edu", "email": "bo@x.edu", "name": "Bo Birch"},
    {"id": "13", "sis_id": "A3", "login": "cy@x.edu", "email": "cy@x.edu", "name": "Cy Cole"},
]
GRADES = (21, 7, None)  # out of 28
QUESTION = {
    "code": "scale",
    "text": "What are your marks out of?",
    "choices": [],
    "option": "instructor_scale",
}


def class_known_by(field, grades=GRADES, source="table", **others):
    students = [student(user[field], grade) for user, grade in zip(USERS, grades, strict=True)]
    return report(students, high=28, grading={"low": 4, "high": 28}, input={"format": source}, **others)


@pytest.mark.parametrize(
    ("field", "source"), [("id", "canvas"), ("sis_id", "table"), ("email", "table"), ("name", "table")]
)
@pytest.mark.parametrize("out_of", [None, 1, 250])
def test_canvas_gives_each_student_their_own_percentage(field, source, out_of):
    content = gradebook_csv(with_final_grades(class_known_by(field, source=source), out_of=out_of), "canvas")
    assert list(canvas_import(content, USERS).values()) == [{"11": 75, "12": 25}]


@pytest.mark.parametrize("title", ["Final Grade", "Essay (2)", "=1+1", 'A, "B"; C'])
def test_canvas_makes_a_column_of_any_title(title):
    assert len(canvas_import(gradebook_csv(class_known_by("email", title=title), "canvas"), USERS)) == 1


@pytest.mark.parametrize(
    ("field", "source", "header"),
    [("id", "moodle", "User ID"), ("sis_id", "table", "ID number"), ("email", "table", "Email address")],
)
def test_moodle_gives_each_student_their_own_percentage(field, source, header):
    content = gradebook_csv(class_known_by(field, source=source), "moodle")
    assert content.startswith(header.encode())
    assert list(moodle_import(content, USERS, field).values()) == [{"11": 75, "12": 25}]


def test_moodle_is_not_offered_an_id_that_someone_lacks():
    graded = class_known_by("sis_id")
    graded["students"][0]["email"] = "ann@x.edu"
    assert list(moodle_import(gradebook_csv(graded, "moodle"), USERS, "sis_id").values()) == [
        {"11": 75, "12": 25}
    ]


@given(st.floats(4, 28), st.floats(0.5, 1000))
def test_the_maximum_changes_no_percentage(grade, out_of):
    (row,) = gradebook_rows(with_final_grades(report([student("ann", grade)], high=28), out_of=out_of))
    assert (row["grade"] / row["out_of"], row["out_of"]) == (pytest.approx(grade / 28, abs=5.1e-4), out_of)


@pytest.mark.parametrize("layout", ["peerlens", "canvas", "moodle"])
def test_an_open_question_stops_every_gradebook(layout):
    asking = class_known_by("id", questions=[QUESTION], assignment="Essay")
    with pytest.raises(NoGradebookError, match="What are your marks out of") as refusal:
        gradebook_csv(asking, layout)
    assert refusal.value.question.option == "instructor_scale"
    with pytest.raises(NoGradebookError, match="In Essay"):
        term_gradebook_csv([class_known_by("id"), asking], layout)


def test_a_weight_on_reviewing_is_refused_where_the_export_hides_the_reviewers():
    with pytest.raises(NoGradebookError, match="wrote the reviews"):
        gradebook_csv(with_final_grades(class_known_by("id"), {"work": 80, "reviewing": 20}))


def test_marks_that_set_no_scale_stay_as_given_and_go_to_no_lms():
    ranked = report([student("ann", 17, grade_source="instructor"), student("bo", None)], grading=None)
    assert [(row["grade"], row["out_of"]) for row in gradebook_rows(ranked)] == [(17, None), (None, None)]
    with pytest.raises(NoGradebookError):
        gradebook_csv(ranked, "moodle")


def test_an_lms_gets_no_file_without_a_grade():
    with pytest.raises(NoGradebookError, match="no grade"):
        gradebook_csv(class_known_by("id", converged=False), "canvas")


@pytest.fixture
def term():
    return [
        class_known_by("email", assignment="Lab"),
        class_known_by("email", (28, None, 14), assignment="Essay"),
    ]


def test_the_term_has_a_column_for_each_assignment_and_counts_no_gap_as_zero(term):
    rows = csv_rows(term_gradebook_csv([with_final_grades(each, out_of=20) for each in term]))
    assert [[row[name] for name in ("Lab", "Essay", "mean", "graded", "out_of")] for row in rows] == [
        ["15.0", "20.0", "17.5", "2", "20"],
        ["5.0", "", "5.0", "1", "20"],
        ["", "10.0", "10.0", "1", "20"],
    ]


def test_both_systems_import_the_term_with_its_gaps(term):
    expected = [{"11": 75, "12": 25}, {"11": 100, "13": 50}]
    assert list(canvas_import(term_gradebook_csv(term, "canvas"), USERS).values()) == expected
    assert list(moodle_import(term_gradebook_csv(term, "moodle"), USERS, "email").values()) == expected


@pytest.mark.parametrize("field", ["email", "sis_id", "login"])
def test_a_student_known_by_another_id_in_the_next_export_has_one_row(field):
    users = [user | {"sis_id": f"A{user['id']}"} for user in USERS]
    lab, essay = class_known_by("id", assignment="Lab"), class_known_by("id", (28, 14, 7), assignment="Essay")
    for user, first, second in zip(users, lab["students"], essay["students"], strict=True):
        first |= {"lms_user_id": user["id"], field: user[field]}
        second["id"] = user[field].upper()
    rows = csv_rows(term_gradebook_csv([lab, essay]))
    assert [(row["id"], row["mean"]) for row in rows] == [("11", "87.5"), ("12", "37.5"), ("13", "25.0")]
    imported = canvas_import(term_gradebook_csv([lab, essay], "canvas"), users)
    assert list(imported.values()) == [{"11": 75, "12": 25}, {"11": 100, "12": 50, "13": 25}]

import pytest

from schemas.correction_tables import with_correction_tables
from schemas.errors import InputError
from schemas.review_set import Scale
from tests.schemas.reading_steps import CLASS, case, export, grades, scores

DRAFTS = case("reading/dated-drafts")
TWO = (
    "assignment,"
    + CLASS.partition("\n")[0]
    + "".join(f"\n{name},{line}" for name in ("hw1", "hw2") for line in CLASS.splitlines()[1:])
)


def corrected(content, marks=None, exclusions=None, **options):
    files = [text and (name, text.encode()) for name, text in (("marks.csv", marks), ("out.csv", exclusions))]
    return with_correction_tables(export(content, **options), *files).review_sets


def test_marks_are_read_like_any_table():
    [review_set] = corrected(
        CLASS, "My marks\n\nStudent ID;Mark;Override\nA;7,5;\nb;0;yes\nc;;\nd;850;\nClass average;4;\n"
    )
    assert (grades(review_set), review_set.overrides) == ({"a": 7.5, "b": 0}, ("b",))
    assert review_set.held_marks == {"d": 850}


@pytest.mark.parametrize(
    ("marks", "options", "expected", "scale"),
    [
        ("a,18/20\nb,15", {}, {"a": 18, "b": 15}, Scale(0, 20)),
        ("a,18/20\nb,4/5", {}, {"a": 90, "b": 80}, Scale(0, 100)),
        ("a,18/20\nb,30", {"instructor_scale": "0:50"}, {"a": 45, "b": 30}, Scale(0, 50)),
        ("a,A\nb,B", {"score_words": "A=95,B=85"}, {"a": 95, "b": 85}, Scale(0, 100)),
    ],
)
def test_fractions_and_letters(marks, options, expected, scale):
    [review_set] = corrected(CLASS, f"id,grade\n{marks}\n", **options)
    assert (grades(review_set), review_set.instructor_scale) == (expected, scale)


def test_students_and_teams_are_found_as_the_roster_calls_them():
    [by_name] = corrected(DRAFTS, "name,grade\nAnn Lee,85\n", roster=case("reading/roster-canvas"))
    [teams] = corrected(
        case("reading/numbered-teams"), "team,grade\n2,85\n", roster=case("reading/numbered-teams-roster")
    )
    assert (grades(by_name), grades(teams)) == ({"s01": 85}, {"Team 2": 85})


def test_rows_go_to_their_own_round_and_assignment():
    marks = "round,id,grade\n12/10/2026,s01,9\n01/05/2027,s02,15\n"
    assert grades(corrected(DRAFTS, marks)[0]) == {"s02": 15}
    first, second = corrected(TWO, "assignment,id,grade\nhw2,a,7\n", "assignment,reviewer\nhw1,a\n")
    assert (grades(first), grades(second), len(first.peer), len(second.peer)) == ({}, {"a": 7}, 6, 8)


def test_an_exclusion_takes_out_one_review():
    [review_set] = corrected(CLASS, exclusions="Author,Reviewer,Why\nb,a,rude\n")
    assert (len(review_set.peer), ("b", "a") in scores(review_set)) == (7, False)


@pytest.mark.parametrize(
    ("content", "files", "place", "code"),
    [
        (CLASS, {"marks": "id,grade\na,7\nz,8\n"}, "marks.csv, row 3", "unknown_student"),
        (CLASS, {"marks": "id,grade\na,7\na,8\n"}, "marks.csv, row 3", "repeated_mark"),
        (CLASS, {"marks": "id,grade\na,good\n"}, "marks.csv, row 2", "not_a_mark"),
        (CLASS, {"marks": "id,grade\n,7\n"}, "marks.csv, row 2", "unknown_student"),
        (CLASS, {"marks": "id,colour\na,7\n"}, "marks.csv", "missing_column"),
        (TWO, {"marks": "id,grade\na,7\n"}, "marks.csv, row 2", "missing_assignment"),
        (DRAFTS, {"marks": "id,grade,round\ns01,7,12/10/2026\n"}, "marks.csv, row 2", "unknown_assignment"),
        (CLASS, {"exclusions": "author,reviewer\nd,a\n"}, "out.csv, row 2", "unknown_review"),
        (CLASS, {"exclusions": "author,reviewer\nd,\n"}, "out.csv, row 2", "unknown_review"),
    ],
)
def test_a_fault_names_its_file_and_row(content, files, place, code):
    with pytest.raises(InputError) as caught:
        corrected(content, **files)
    assert (str(caught.value).partition(":")[0], caught.value.code) == (f"In {place}", code)

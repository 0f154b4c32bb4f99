import pytest
from hypothesis import given
from hypothesis import strategies as st

from schemas.corrections import ExcludedReview
from schemas.review_set import Scale
from service.workspace.answers import typed_scale
from tests.service.workspace.stored import corrections
from tests.service.workspace.test_uploads import CASES, ROWS, named
from tests.simulation.ratings import to_csv


def test_marks_are_taken_as_teachers_type_them_and_can_be_removed(teacher, store):
    for author, text in {
        "pupil-s01": " 12,5",
        "pupil-s02": "0",
        "pupil-s03": "18/20",
        "pupil-s04": "50%",
    }.items():
        teacher.mark(author, text)
    teacher.mark("pupil-s04", "", was="7.0")
    assert corrections(store).instructor_grades == {"pupil-s01": 12.5, "pupil-s02": 0, "pupil-s03": 12.6}


@pytest.mark.parametrize(("author", "text"), [("pupil-s01", "good"), ("pupil-s01", "122"), ("nobody", "5")])
def test_a_wrong_mark_is_not_stored(teacher, store, author, text):
    teacher.mark(author, text, 422)
    assert corrections(store).instructor_grades == {}


def test_another_maximum_keeps_percentages_and_stops_a_page_that_shows_the_old_one(teacher, invited, store):
    colleague = invited().go("Essay")
    teacher.mark("pupil-s01", "7")
    teacher.press("Change", {"out_of": "20"})
    assert "out of 20" in teacher.words
    colleague.mark("pupil-s02", "7", 409)
    assert (corrections(store).instructor_grades, corrections(store).instructor_scale) == (
        {"pupil-s01": 10},
        Scale(0, 20),
    )


def test_a_mark_stays_with_the_round_that_was_on_the_screen(newcomer, tenant, store, finish):
    tenant.upload(to_csv(named("Lab", round="draft")), course="5")
    finish()
    newcomer.go("Lab")
    tenant.upload(to_csv(named("Lab", round="final")), course="5")
    finish()
    newcomer.mark("s1", "9")
    newcomer.go("Lab", "draft").press("Exclude", {"reviewer": "s2"})
    draft, final = corrections(store, "draft"), corrections(store, "final")
    assert (draft.instructor_grades, draft.excluded_reviews) == ({"s1": 9}, (ExcludedReview(reviewer="s2"),))
    assert (final.instructor_grades, final.excluded_reviews) == ({}, ())


def test_the_exports_own_mark_can_be_removed_and_holds_the_scale(newcomer, tenant, store, fit):
    marks = [
        {"author": "s1", "role": "instructor", "score": 15},
        {"author": "s2", "role": "instructor", "score": 12},
    ]
    tenant.upload(to_csv(ROWS + marks), course="5", assignment="Lab", instructor_scale="0:20")
    fit()
    assert "all marks share one scale" in newcomer.go("Lab").press("Change", {"out_of": "50"}, 422).text
    newcomer.go("Lab").mark("s1", "")
    assert corrections(store).instructor_grades == {"s1": None}


def test_typed_names_are_joined_in_the_report_and_grades_wait_for_it(newcomer, store, fit):
    newcomer.upload((CASES / "reading" / "typed-names.csv").read_bytes()).press("Analyse")
    fit()
    assert "Download for Canvas" not in newcomer.go("Essay", "Grades").words
    while "Save the answers" in newcomer.go("Essay").words:
        newcomer.press("Save the answers", newcomer.choice(""))
        fit()
    assert corrections(store).joined_names
    assert "Download for Canvas" in newcomer.go("Essay", "Grades").words


def test_a_teams_mark_becomes_its_members_grades(newcomer, tenant, fit):
    newcomer.upload(
        (CASES / "teams" / "within.csv").read_bytes(), roster=(CASES / "teams" / "roster.csv").read_bytes()
    )
    newcomer.press("Analyse")
    fit()
    students = tenant.get("/v1/courses/5/assignments/Essay/report")["students"]
    team, words = students[0]["team"], newcomer.go("Essay").words
    members = " · ".join(each["name"] or each["id"] for each in students if each["team"] == team)
    assert words.index(f"{team} {members} Your mark") < words.index("mark these instead")
    newcomer.send(newcomer.go("Essay").form("Save", author=team), {"mark": "80%"})
    fit()
    assert "Your mark for the team" in newcomer.go("Essay", "Grades").words


@given(st.integers(-50, 50), st.integers(1, 1000), st.sampled_from([" to ", "-", " - ", ":", "\u2013"]))
def test_a_scale_is_read_however_it_is_written(low, span, between):
    assert typed_scale(f"{low}{between}{low + span}") == Scale(low, low + span)
    assert typed_scale(f" {span} ") == Scale(0, span)

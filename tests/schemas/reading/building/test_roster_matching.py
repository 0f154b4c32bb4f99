import io
from pathlib import Path

import openpyxl
import pytest

from schemas.review_set import Person
from tests.schemas.reading_steps import CLASS, answered, case, findings, read, refusal, scores

SWORD = (Path(__file__).parents[4] / "examples" / "sword.csv").read_text()
CANVAS = case("reading/roster-canvas") + '"Student, Test",99,,3f9a0c,WR101,\n    Puntos posibles,,,,,100\n'


def ring(authors, reviewers=None):
    reviewers = reviewers or authors
    rows = (f'"{a}","{r}",{1 + m + n}\n' for m, a in enumerate(authors) for n, r in enumerate(reviewers))
    return "author,reviewer,score\n" + "".join(rows)


def test_canvas_and_moodle_gradebooks_are_rosters_as_downloaded():
    assert read(SWORD, roster=CANVAS).roster[0] == Person(
        "s01", "Lee, Ann", lms_user_id="4411", sis_id="s01", login="alee", section="WR101"
    )
    assert read(SWORD, roster=case("reading/roster-moodle")).roster[1] == Person(
        "s02", "Bo Kim", "b@x.edu", sis_id="s02"
    )


@pytest.mark.parametrize(
    "ids",
    [
        ("4411", "4412", "4413"),
        ("S01", "S02", "S03"),
        ("alee", "bkim", "cng"),
        ("Ann Lee", "Bo Kim", "Cy Ng"),
    ],
)
def test_whichever_column_fits_is_used(ids):
    review_set = read(ring(ids), roster=CANVAS)
    assert [(person.id, person.sis_id) for person in review_set.roster] == list(
        zip(ids, ("s01", "s02", "s03"), strict=True)
    )
    assert review_set.authors == ids


def test_the_two_sides_may_use_different_columns():
    review_set = read(ring(("Ann Lee", "Bo Kim", "Cy Ng"), ("alee", "bkim", "cng")), roster=CANVAS)
    assert (review_set.authors == review_set.reviewers, len(review_set.own)) == (True, 3)


def test_a_forms_people_get_the_rosters_ids_and_a_typo_is_put_beside_their_name():
    roster = "id,name\n1,Ada Ash\n2,Bo Birch\n3,Cy Cole\n4,Di Dunn\n5,Ed Eng\n"
    content = case("reading/typed-names")
    asking = read(content, roster=roster)
    assert [question.choices[0].label for question in asking.questions] == ["Ada Ash", "Bo Birch"]
    joined = answered(content, asking.questions[0], "Join all", roster=roster)
    assert (joined.authors, len(joined.peer), joined.questions) == (tuple("12345"), 20, ())


def test_a_number_in_another_column_is_not_a_match():
    roster = "id,sis_id,name\n11,12,Ann\n22,13,Bo\n33,14,Cy\n15,99,Di\n"
    review_set = read(ring(("12", "13", "14", "15")), roster=roster)
    assert [person.id for person in review_set.roster] == ["12", "13", "14", "99"]


def test_a_name_that_two_students_share_matches_neither():
    roster = "id,name\n1,Ann Lee\n2,Ann Lee\n3,Bo Kim\n4,Cy Ng\n"
    review_set = read(ring(("Ann Lee", "Bo Kim", "Cy Ng")), roster=roster)
    assert findings(review_set)["not_in_roster"].students == ("Ann Lee",)


def test_a_workbook_with_a_title_and_another_sheet_first():
    workbook, saved = openpyxl.Workbook(), io.BytesIO()
    workbook.active.append(["Notes"])
    sheet = workbook.create_sheet("Class")
    for row in (["Biology 101"], [], ["Student ID", "Surname", "First name"], ["a", "Lee", "Ann"]):
        sheet.append(row)
    workbook.save(saved)
    assert read(CLASS, roster=saved.getvalue()).roster == (Person("a", "Ann Lee"),)


def test_another_classs_roster_is_pointed_out_and_changes_nothing():
    review_set = read(CLASS, roster=CANVAS)
    assert (findings(review_set)["roster_unmatched"].severity, scores(review_set)) == (
        "action",
        scores(read(CLASS)),
    )


@pytest.mark.parametrize("roster", ["/etc/passwd", "id,name\n", "id,name\na,Zoë\n".encode("cp1252")])
def test_a_fault_in_the_roster_is_laid_at_its_door(roster):
    assert str(refusal(CLASS, roster=roster)).startswith("In the roster: ")

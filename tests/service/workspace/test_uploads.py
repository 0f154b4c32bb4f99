import re
from io import BytesIO
from pathlib import Path

import pytest

from schemas.options import OPTION_NAMES
from tests.service.tenants import class_csv
from tests.service.workspace.reader import Controls
from tests.service.workspace.stored import corrections, inputs
from tests.simulation.ratings import simulate_class, to_csv
from worker.store.pending_uploads import PendingUpload, RememberedAnswers
from worker.store.student_erasure import erase_student

CASES = Path(__file__).parents[2] / "cases"
ROWS = simulate_class(8, reviews=3, criteria=2).rows
LETTERS = to_csv([row | {"score": "GFEDCBA"[row["score"] - 1]} for row in ROWS])
POINTS = {f"word:{letter}": str(points) for points, letter in enumerate("GFEDCBA", 1)}
ROSTER = to_csv([{"id": f"s{n}", "name": f"Pupil {n}", "email": f"{n}@example.edu"} for n in range(1, 9)])


def named(assignment, **columns):
    return [row | {"assignment": assignment, **columns} for row in ROWS]


def count(store, table):
    with store.reading() as session:
        return session.query(table).count()


def test_nothing_is_analysed_until_the_reading_is_confirmed_and_then_the_file_goes(newcomer, store):
    newcomer.upload(class_csv(), "Essay 1.csv")
    assert "48 peer reviews of 12 submissions" in newcomer.words
    assert inputs(store) == []
    form = newcomer.form("Analyse")
    newcomer.send(form)
    assert "The report is being made" in newcomer.words
    newcomer.send(form, expect=409)
    assert ([each.assignment for each in inputs(store)], count(store, PendingUpload)) == (["Essay 1"], 0)


def test_a_file_goes_to_this_course_whatever_it_says(newcomer, tenant, store):
    tenant.call("PUT", "/v1/tenant/defaults", 200, json={"roster": [{"id": "elsewhere"}], "course": "9"})
    newcomer.upload(to_csv(named("Lab", course="7"))).press("Analyse")
    [stored] = inputs(store)
    assert (stored.course, stored.assignment, "elsewhere" in stored.authors) == ("5", "Lab", False)


def test_an_answer_is_remembered_for_the_same_columns_only(newcomer, store):
    newcomer.upload(LETTERS, "One.csv")
    assert "needs your help" in newcomer.words
    newcomer.press("Use this answer", POINTS)
    newcomer.press("Analyse")
    assert "earlier file" in newcomer.open().upload(LETTERS, "Two.csv").words
    newcomer.press("Analyse")
    newcomer.open().upload(to_csv(ROWS), "Three.csv").press("Read it without them")
    newcomer.press("Analyse")
    one, two, in_numbers = inputs(store)
    assert one.peer.scores.tobytes() == two.peer.scores.tobytes() == in_numbers.peer.scores.tobytes()
    assert "earlier file" not in newcomer.open().upload(LETTERS.replace(b"score", b"rating")).words


def test_a_changed_column_is_shown_before_it_is_analysed(newcomer, store):
    rows = [
        {"Author": f"s{(n + step) % 8}", "Reviewer": f"s{n}", "Flow": (n + step) % 5 + 1, "Logic": n % 5 + 1}
        for n in range(8)
        for step in (1, 2, 3)
    ]
    newcomer.upload(to_csv(rows)).press("Analyse", {"role:Logic": "ignore", "setting:scale": "0-10"})
    assert (inputs(store), "Flow (0 to 10)" in newcomer.words) == ([], True)
    newcomer.press("Analyse")
    assert [(each.id, each.high) for each in inputs(store)[0].rubric] == [("Flow", 10)]


def test_the_course_keeps_its_class_list_but_not_the_teams(newcomer, store):
    newcomer.upload(
        to_csv(ROWS), "One.csv", ROSTER.replace(b"email", b"email,team").replace(b"edu", b"edu,A")
    )
    newcomer.press("Analyse")
    newcomer.open().upload(to_csv(ROWS), "Two.csv").press("Analyse")
    newcomer.open().upload(to_csv(ROWS), "Three.csv").press("Analyse", {"without_roster": "on"})
    newcomer.press("Analyse")
    _, two, three = inputs(store)
    assert ([(each.name, each.team) for each in two.roster][:1], three.roster) == ([("Pupil 1", None)], ())


def test_a_list_of_teams_does_not_replace_the_class_list(newcomer, store):
    teams = to_csv([{"id": f"s{n}", "team": "AB"[n % 2]} for n in range(1, 7)])
    for name, roster in (("One.csv", ROSTER), ("Two.csv", teams), ("Three.csv", None)):
        newcomer.open().upload(to_csv(ROWS), name, roster).press("Analyse")
    one, _, three = inputs(store)
    assert (len(three.roster), three.roster) == (8, one.roster)


def test_an_unreadable_class_list_can_be_replaced(newcomer):
    assert "needs your help" in newcomer.upload(to_csv(ROWS), roster=b"\x00\x01").words
    newcomer.press("Read it again", {"roster": (BytesIO(ROSTER), "list.csv")})
    assert "Class list 8 students" in newcomer.words


def test_an_assignment_is_replaced_only_by_choice(teacher, store):
    teacher.open().upload(class_csv(), "essay.csv")
    assert "Choose where to save it" in teacher.press("Analyse", expect=422).text
    assert "already has an assignment" in teacher.press("Analyse", {"target:0": "new"}, 422).text
    teacher.press("Analyse", {"title:0": "Essay 2"})
    teacher.go("Essay", "Manage").upload(class_csv(), "late.csv").press("Analyse", expect=422)
    teacher.press("Analyse", teacher.choice("Essay, same draft"))
    assert [each.assignment for each in inputs(store)] == ["Essay", "Essay 2", "Essay"]


def test_the_next_draft_starts_without_marks_and_takes_its_own_late_reviews(teacher, store, finish):
    teacher.mark("pupil-s01", "9")
    for choice in ("The next draft", "same draft", "The next draft"):
        finish()
        teacher.go("Essay", "Manage").upload(class_csv()).press("Analyse", teacher.choice(choice))
    finish()
    assert [each.round for each in inputs(store)][-3:] == ["2", "2", "3"]
    marks = [corrections(store, round).instructor_grades for round in (None, "2", "3")]
    assert marks == [{"pupil-s01": 9}, {}, {}]
    assert "Round: First 2 3" in teacher.go("Essay").words


def test_each_assignment_of_a_file_is_placed_or_left_out(newcomer, store):
    newcomer.upload(to_csv([*named("A"), *named("B"), *named("C"), named("Thin")[0]]))
    assert "Thin cannot be analysed" in newcomer.words
    newcomer.press("Analyse", {"target:1": "skip", "title:2": "Poster"})
    assert [each.assignment for each in inputs(store)] == ["A", "C"]
    assert "Poster Being analysed" in newcomer.words


def test_a_new_assignment_gets_a_report_for_each_round(newcomer, store, finish):
    newcomer.upload(to_csv([*named("Lab", round="final"), *named("Lab", round="draft")])).press("Analyse")
    finish()
    assert [each.round for each in inputs(store)] == ["draft", "final"]
    assert newcomer.go("Lab").form("Save")[1]["round"] == "final"


def test_erasing_a_student_takes_waiting_files_and_answers_along(newcomer, tenant, store):
    newcomer.upload(LETTERS).press("Use this answer", POINTS)
    newcomer.press("Analyse")
    newcomer.open().upload(LETTERS)
    assert (count(store, PendingUpload), count(store, RememberedAnswers)) == (1, 1)
    erase_student(store, tenant.name, "s1", "5")
    assert (count(store, PendingUpload), count(store, RememberedAnswers)) == (0, 0)


@pytest.mark.parametrize(
    "changes", [{"choice:1": "["}, {"choice:1": '{"x": 1}'}, {"setting:scale": "5 to 1"}]
)
def test_a_bad_answer_keeps_the_file_and_the_typed_name(newcomer, changes):
    newcomer.upload(class_csv()).press("Analyse", changes | {"title:0": "Typed"}, 422)
    assert newcomer.form("Analyse")[1]["title:0"] == "Typed"


def test_names_stay_text(newcomer):
    hostile = "<img src=x onerror=alert(1)>"
    rows = [row | {name: hostile + row[name] for name in ("author", "criterion")} for row in named(hostile)]
    reading = newcomer.upload(to_csv(rows), hostile).text
    newcomer.press("Analyse")
    for page in (reading, newcomer.page(), newcomer.go(hostile, "Manage").text):
        assert ("<img" in page, "&lt;img" in page) == (False, True)


def test_every_awkward_file_is_explained_without_option_names_and_its_first_choice_works(newcomer):
    jargon = re.compile(
        "|".join([r"--[a-z]", r"\boption\b", *(name for name in OPTION_NAMES if "_" in name)])
    )
    asked = 0
    for path in sorted((CASES / "reading").iterdir()):
        newcomer.open().upload(path.read_bytes(), path.name)
        assert not jargon.findall(newcomer.words), (path.name, newcomer.words)
        if choices := Controls(newcomer.text).choices:
            asked += 1
            newcomer.press("Use th", choices[0]["fields"])
            assert choices[0] not in Controls(newcomer.text).choices, path.name
    assert asked

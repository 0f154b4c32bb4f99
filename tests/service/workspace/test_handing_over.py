"""Grades and students' pages without an LMS, and the assignment's history."""

import csv
import io
from urllib.parse import urlsplit
from zipfile import ZipFile

import pytest

from service.workspace import grades
from tests.service.tenants import class_csv
from tests.service.workspace.reader import words_of
from tests.service.workspace.test_uploads import ROWS
from tests.simulation.ratings import to_csv


def rows_of(content):
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"))))


def links_made(teacher, **fields):
    reply = teacher.go("Essay", "Students' pages").press("link", fields)
    return {row["id"]: urlsplit(row["link"]).path for row in rows_of(reply.data)}


@pytest.mark.parametrize(
    ("button", "out_of"), [("for Canvas", 50), ("for Moodle", 100), ("an existing item", 50)]
)
def test_the_file_holds_the_previewed_grades(teacher, class_report, button, out_of):
    teacher.go("Essay", "Grades").press("Update", {"out_of": "50", "work": "80", "completion": "20%"})
    rows = rows_of(teacher.press(button).data)
    in_file = [float([*row.values()][-1]) for row in rows[-12:]]
    # Everybody did all their reviews.
    expected = [out_of * (0.8 * each["grade"]["mean"] / 14 + 0.2) for each in class_report["students"]]
    assert in_file == pytest.approx(expected, abs=0.011)
    assert f"pupil-s01 {expected[0] * 50 / out_of:.2f} " in teacher.words


@pytest.mark.parametrize(
    ("typed", "cause"),
    [({"work": "60"}, "add up to 60"), ({"work": "most"}, "not a percentage"), ({"out_of": "0"}, "above 0")],
)
def test_bad_settings_are_explained_and_stay_in_the_form(teacher, typed, cause):
    teacher.go("Essay", "Grades").press("Update", typed, 422)
    assert cause in teacher.words
    assert typed.items() <= teacher.form("Update")[1].items()


def test_a_long_preview_is_cut_short_and_its_file_is_not(teacher, monkeypatch):
    monkeypatch.setattr(grades, "FIRST_ROWS", 5)
    assert "pupil-s06" not in teacher.go("Essay", "Grades").words
    assert len(rows_of(teacher.press("Download a spreadsheet").data)) == 12
    assert "pupil-s12" in teacher.open(teacher.link("Show all 12")).words


def test_a_download_is_refused_once_a_colleague_has_changed_the_weights(teacher, invited):
    teacher.go("Essay", "Grades")
    invited().go("Essay", "Grades").press("Update", {"out_of": "10"})
    assert "out of date" in teacher.press("Download for Canvas", expect=409).text


def test_a_link_opens_one_students_page_until_it_is_revoked(teacher, client, tenant):
    links = links_made(teacher)
    assert [id for id in links if id in client.get(links["pupil-s03"]).text] == ["pupil-s03"]
    [analysis] = tenant.get("/v1/analyses")["analyses"]
    listed = {each["student"]: each["id"] for each in tenant.get(f"{analysis['url']}/links")["links"]}
    teacher.go("Essay", "Students' pages").press("Revoke", {"link": listed["pupil-s03"]})
    assert [id for id, url in links.items() if client.get(url).status_code == 404] == ["pupil-s03"]
    teacher.press("Revoke 11 links")
    assert {client.get(url).status_code for url in links.values()} == {404}


def test_sent_links_change_only_when_they_are_updated(teacher, client, finish):
    url = links_made(teacher)["pupil-s01"]
    teacher.go("Essay", "Grades").press("Update", {"out_of": "777"})
    teacher.go("Essay").mark("pupil-s02", "9")
    finish()

    def shown():
        words = words_of(client.get(url).text)
        return "newer report" in words, "777" in words

    assert shown() == (True, False)
    teacher.go("Essay", "Students' pages").press("Update the pages", {"grades": "on"})
    assert shown() == (False, True)
    action, fields = teacher.form("Update the pages")
    teacher.send((action, {name: value for name, value in fields.items() if name != "grades"}))
    assert shown() == (False, False)


def test_revoking_every_link_takes_the_grades_back(teacher, tenant, client):
    teacher.go("Essay", "Grades").press("Update", {"out_of": "777"})
    assert "777" in words_of(client.get(links_made(teacher, grades="on")["pupil-s01"]).text)
    teacher.go("Essay", "Students' pages").press("Revoke 12 links")
    [analysis] = tenant.get("/v1/analyses")["analyses"]
    link = tenant.call("POST", f"{analysis['url']}/links", 201, json={"student": "pupil-s01"}).json
    assert "777" not in words_of(client.get(link["url"]).text)


def test_the_terms_gradebook_waits_for_a_new_mark(teacher):
    teacher.mark("pupil-s01", "9")
    teacher.go("The term").open(teacher.link("for Canvas"), 409)


def test_on_ones_own_computer_pages_are_offered_as_files(teacher):
    assert "on this computer only" in teacher.go("Essay", "Students' pages").words
    archive = ZipFile(io.BytesIO(teacher.press("Download the pages").data))
    rows = rows_of(archive.read("students.csv"))
    for row in rows:
        assert [each["id"] for each in rows if each["id"].encode() in archive.read(row["file"])] == [
            row["id"]
        ]
    assert len(rows) == 12


def test_an_earlier_report_can_be_opened_and_made_current(teacher, tenant, finish):
    [first] = tenant.get("/v1/analyses")["analyses"]
    teacher.mark("pupil-s01", "9")
    finish()
    teacher.open(f"{teacher.url}/reports/{first['id']}").press("Make it current")
    assert tenant.get(first["url"])["current"]


@pytest.mark.parametrize(
    ("button", "first_student"), [("Use it", "other-s01"), ("Keep the earlier", "pupil-s01")]
)
def test_a_held_export_is_used_or_set_aside(teacher, tenant, finish, button, first_student):
    teacher.go("Essay", "Manage").upload(class_csv("other")).press("Analyse", teacher.choice("same draft"))
    finish()
    teacher.go("Essay").press(button)
    assert "held back" not in teacher.words
    assert tenant.get("/v1/courses/5/assignments/Essay/report")["students"][0]["id"] == first_student


def test_renaming_reaches_every_page_and_deleting_ends_them(teacher, client, tenant):
    url = links_made(teacher)["pupil-s01"]
    tenant.upload(course="5", assignment="Lab")
    teacher.go("Essay", "Manage").press("Rename", {"title": "lab"}, 422)
    teacher.go("Essay", "Manage").press("Rename", {"title": "Mémoire / 1"})
    for page in (client.get(url).text, teacher.go("Mémoire").text, teacher.go("The term").text):
        assert "Mémoire / 1" in page
    assert "Mémoire / 1" in teacher.client.get(teacher.link("as a spreadsheet")).text
    teacher.go("Mémoire", "Manage").press("for good")
    assert ("Mémoire" in teacher.words, "Lab" in teacher.words, client.get(url).status_code) == (
        False,
        True,
        404,
    )


def test_the_saved_report_holds_no_form_or_token(teacher):
    saved = teacher.client.get(teacher.link("a page")).text
    assert "pupil-s12" in saved
    assert teacher.form("Save")[1]["form_token"] not in saved


def test_a_canvas_login_that_is_an_address_serves_the_mail_merge_and_tells_namesakes_apart(newcomer, fit):
    roster = [{"Student": "Lee, Sam", "ID": f"s{n}", "SIS Login ID": f"{n}@example.edu"} for n in range(1, 9)]
    newcomer.upload(to_csv(ROWS), roster=to_csv(roster)).press("Analyse")
    fit()
    assert "Lee, Sam (3@example.edu)" in newcomer.go("Essay", "Grades").words
    rows = rows_of(newcomer.go("Essay", "Students' pages").press("link").data)
    assert [row["email"] for row in rows] == [each["SIS Login ID"] for each in roster]

import html
import json
import re
from io import BytesIO

import pytest

from tests.service.lti.visits import fields_of, link_to, words_of
from tests.service.tenants import class_csv, finish_jobs
from tests.simulation.ratings import simulate_class, to_csv
from worker.analysis.report import analyse
from worker.store.analyses import load_input
from worker.store.corrections import load_corrections
from worker.store.tables import Analysis, Assignment

ROWS = simulate_class(8, reviews=3, criteria=2).rows


def upload(teacher, content, expect=303, **fields):
    return teacher.post(
        f"{teacher.home}/uploads", {"file": (BytesIO(content), "export.csv"), **fields}, expect
    )


def corrections(store):
    with store.reading() as session:
        return load_corrections(session, session.query(Assignment).one().id)


def save(teacher, changes, form=None, expect=303):
    url = teacher.assignment_url()
    return teacher.post(f"{url}/corrections", (form or fields_of(teacher.page(url))) | changes, expect)


def test_an_upload_goes_to_the_launched_course_whatever_the_file_says(visit, tenant, store):
    tenant.call("PUT", "/v1/tenant/defaults", 200, json={"roster": [{"id": "elsewhere"}], "course": "9"})
    upload(visit().launch(), to_csv([row | {"course": "7", "assignment": "Lab"} for row in ROWS]))
    with store.reading() as session:
        analysis = session.query(Analysis).one()
        assert (analysis.course, analysis.assignment, analysis.source) == ("5", "Lab", "lti")
        assert "elsewhere" not in load_input(session, analysis).authors


@pytest.mark.parametrize(
    ("content", "name", "cause"),
    [
        (to_csv(ROWS), "", "does not name its assignment"),
        (b"name,total\nAnn,3\n", "Lab", "Code:"),
        (to_csv([row | {"course": course} for course in "ab" for row in ROWS]), "Lab", "several courses"),
        (to_csv([row | {"assignment": name} for name in "ab" for row in ROWS]), "Lab", "several assignments"),
    ],
    ids=["unnamed", "summary", "courses", "assignments"],
)
def test_an_unusable_upload_says_why_and_stores_nothing(visit, tenant, content, name, cause):
    assert cause in words_of(upload(visit().launch(), content, 422, assignment=name).text)
    assert tenant.get("/v1/analyses")["analyses"] == []


def test_an_assignment_that_the_file_cannot_support_is_named(visit):
    rows = [row | {"assignment": "Full"} for row in ROWS] + [ROWS[0] | {"assignment": "Thin"}]
    words = words_of(upload(visit().launch(), to_csv(rows), 200).text)
    assert "Thin was not analysed" in words
    assert "Full Being analysed" in words


def test_a_report_of_a_much_smaller_class_waits_for_the_instructor(teacher, tenant, finish):
    upload(teacher, class_csv("other"), assignment="Essay")
    finish()
    page = teacher.page(teacher.assignment_url())
    assert "held back" in page
    teacher.post(f"{link_to(page, 'Open the newest report')}/acceptance")
    assert tenant.get("/v1/courses/5/assignments/Essay/report")["students"][0]["id"] == "other-s01"


def test_grades_and_exclusions_are_saved_with_one_refit_and_can_be_undone(
    teacher, tenant, store, class_report
):
    reviewer = class_report["students"][0]["reviews"][0]["reviewer"]
    key = json.dumps(["pupil-s01", reviewer, None])
    assert key.replace('"', "&#34;") in teacher.page(teacher.assignment_url())
    save(teacher, {"grade:pupil-s01": " 72,5", "grade:pupil-s02": "0", "scale": "0:100", "exclude": key})
    saved = corrections(store)
    assert saved.instructor_grades == {"pupil-s01": 72.5, "pupil-s02": 0}
    assert (saved.instructor_scale.high, [each.reviewer for each in saved.excluded_reviews]) == (
        100,
        [reviewer],
    )

    save(teacher, {})
    assert len(tenant.get("/v1/analyses")["analyses"]) == 2
    save(teacher, {"grade:pupil-s01": "", "restore": key})
    assert (corrections(store).instructor_grades, corrections(store).excluded_reviews) == (
        {"pupil-s02": 0},
        (),
    )


def test_a_page_opened_earlier_does_not_undo_a_colleagues_grade(teacher, store):
    earlier = fields_of(teacher.page(teacher.assignment_url()))
    save(teacher, {"grade:pupil-s01": "9", "scale": "0:10"})
    save(teacher, {"grade:pupil-s02": "8"}, earlier)
    assert corrections(store).instructor_grades == {"pupil-s01": 9, "pupil-s02": 8}
    assert corrections(store).instructor_scale.high == 10


@pytest.mark.parametrize(
    "changes",
    [
        {"grade:pupil-s01": "good"},
        {"grade:pupil-s01": "11", "scale": "0:10"},
        {"grade:nobody": "5"},
        {"scale": "ten"},
        {"exclude": "{"},
        {"exclude": '["pupil-s01", "nobody", null]'},
    ],
)
def test_a_wrong_correction_is_refused_whole(teacher, store, changes):
    save(teacher, {"grade:pupil-s03": "5"} | changes, expect=422)
    assert corrections(store).instructor_grades == {}


def test_a_large_class_is_graded_page_by_page(visit):
    teacher = visit().launch()
    upload(teacher, to_csv(simulate_class(130, criteria=1).rows), assignment="Large")
    first = teacher.page(teacher.assignment_url())
    pages = (first, teacher.page(link_to(first, "Next")))
    assert [sum(name.startswith("grade:") for name in fields_of(page)) for page in pages] == [100, 30]


def test_names_stay_text(visit):
    teacher = visit().launch()
    hostile = "<img src=x onerror=alert(1)>"
    rows = [row | {name: hostile + row[name] for name in ("author", "reviewer")} for row in ROWS]
    upload(teacher, to_csv(rows), assignment=hostile)
    for page in (teacher.page(), teacher.page(teacher.assignment_url())):
        assert "<img" not in page
        assert hostile in words_of(page)


def test_the_report_and_its_tables_open(teacher):
    report = teacher.page(link_to(teacher.page(), "Essay"))
    assert "pupil-s12" in report
    assert teacher.page(link_to(report, "Grades as CSV")).count("\n") == 13


@pytest.mark.parametrize("column", ["rank", "score"])
def test_a_place_in_a_ranking_and_an_anonymous_review_can_be_excluded(visit, store, column):
    rows = [
        {"author": f"s{(reviewer + step) % 8}", column: step}
        | ({"reviewer": f"s{reviewer}"} if column == "rank" else {})
        for reviewer in range(8)
        for step in (1, 2, 3)
    ]
    teacher = visit().launch()
    upload(teacher, to_csv(rows), assignment="Talks")
    keys = re.findall(r'name="exclude" value="([^"]+)"', teacher.page(teacher.assignment_url()))
    save(teacher, {"exclude": html.unescape(keys[0])})
    assert (len(set(keys)), teacher.page(teacher.assignment_url()).count("(excluded)")) == (24, 1)


def test_an_uploaded_roster_matches_an_export_of_names(visit, store, sampler):
    teacher = visit().launch()
    roster = "id,email\n" + "".join(
        f"{author},student{author[1:].lstrip('0')}@example.edu\n"
        for author in {row["author"] for row in ROWS}
    )
    upload(teacher, to_csv(ROWS), assignment="Lab", roster=(BytesIO(roster.encode()), "roster.csv"))
    with store.reading() as session:
        review_set = load_input(session, session.query(Analysis).one())
    finish_jobs(store, analyse(review_set, sampler))
    assert "Send grades for 8 students" in words_of(teacher.preview())

"""A database of the last release, with what its API said of it, opened by today's code."""

import csv
import gzip
import json
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest
from sqlalchemy import MetaData, create_engine, insert, select

from schemas.corrections import apply_corrections
from schemas.report.document import ReportSchema
from service.app import create_app
from tests.service.tenants import NEVER_REQUESTED, bearer, signed
from tests.simulation.ratings import simulate_class, to_csv
from tests.worker.store.contents import everything_stored, rows_by_table
from worker.process.connections import open_store
from worker.process.shutdown import Shutdown
from worker.settings import Settings
from worker.store import analyses, backup, credentials, lms, lti, lti_results
from worker.store.corrections import corrections_of
from worker.store.database import FITS, open_engine
from worker.store.schema import migrate
from worker.tasks.fit import Fitter

FORMATS = Path(__file__).with_name("formats")
SAID = json.loads(gzip.decompress((FORMATS / "0003.json.gz").read_bytes()))
IDS = SAID["analyses"]
OF_BIOLOGY = "/v1/courses/biology/assignments"


def saved_database(folder):
    (folder / "saved.db").write_bytes(gzip.decompress((FORMATS / "0003.db.gz").read_bytes()))
    return folder / "saved.db"


def copy_as_released(saved, settings):
    """Into the release's tables, so that PostgreSQL's migrations meet the rows too."""
    source, target, tables = create_engine(f"sqlite:///{saved}"), open_engine(settings.database), MetaData()
    migrate(target, "0003")
    tables.reflect(target)
    with source.connect() as reading, target.begin() as writing:
        as_saved = MetaData()
        as_saved.reflect(reading)
        for table in tables.sorted_tables:
            rows = [dict(row) for row in reading.execute(select(as_saved.tables[table.name])).mappings()]
            for row in rows if table.name != "alembic_version" else ():
                # JSON columns would store None as JSON's null.
                writing.execute(
                    insert(table), {name: value for name, value in row.items() if value is not None}
                )
    source.dispose()
    target.dispose()


class Upgraded:
    def __init__(self, app):
        self.store, self.client = app.extensions["store"], app.test_client()

    def call(self, method, path, expect=200, key=SAID["api_key"], **options):
        response = self.client.open(path, method=method, headers=bearer(key), **options)
        assert response.status_code == expect, response.text
        return response

    def get(self, path):
        return self.call("GET", path).json


@pytest.fixture(params=["sqlite", "postgresql"])
def upgraded(request, tmp_path):
    saved = saved_database(tmp_path)
    url = f"sqlite:///{saved}"
    if request.param == "postgresql":
        url = request.getfixturevalue("postgres").new_database()
    settings = Settings(
        tmp_path / "data", url, secret_key=(SAID["secret_key"],), canvas_event_keys_url=NEVER_REQUESTED
    )
    if request.param == "postgresql":
        copy_as_released(saved, settings)
    open_store(settings).close()
    app = create_app(settings)
    with closing(app.extensions["store"]):
        yield Upgraded(app)


def differences(before, after, path=""):
    """Where `after` does not hold what `before` does. It may hold more keys."""
    if isinstance(before, dict) and isinstance(after, dict):
        pairs = [(key, value, after.get(key, "missing")) for key, value in before.items()]
    elif isinstance(before, list) and isinstance(after, list) and len(before) == len(after):
        pairs = [(place, *pair) for place, pair in enumerate(zip(before, after, strict=True))]
    else:
        return [] if before == after else [(path, before, after)]
    return [found for key, old, new in pairs for found in differences(old, new, f"{path}/{key}")]


def grades(gradebook):
    rows = csv.DictReader(gradebook.lstrip("\ufeff").splitlines())
    return {(row["id"], row["out_of"]): float(row["grade"] or "nan") for row in rows}


def test_every_answer_keeps_its_values_and_every_report_renders(upgraded):
    for path, before in SAID["answers"].items():
        if path != OF_BIOLOGY:
            assert differences(before, upgraded.get(path), path) == []
    for before, after in zip(
        SAID["answers"][OF_BIOLOGY]["assignments"], upgraded.get(OF_BIOLOGY)["assignments"], strict=True
    ):
        assert differences(before["current"], after["current"]) == []

    for id_ in IDS.values():
        path = f"/v1/analyses/{id_}"
        report = upgraded.get(f"{path}/report")
        assert ReportSchema().validate(report) == {}
        for form in ("html", "csv") if id_ == IDS["ranked"] else ("html", "csv", "canvas", "moodle"):
            upgraded.call("GET", f"{path}/report?format={form}")
        # A gradebook now rounds an exact half up.
        as_before = pytest.approx(grades(SAID["gradebooks"][id_]), abs=0.0101, nan_ok=True)
        assert grades(upgraded.call("GET", f"{path}/gradebook").text) == as_before
        upgraded.call("GET", f"{path}/students/{report['students'][0]['id']}/page")
    for form in ("json", "html", "csv"):
        upgraded.call("GET", f"/v1/courses/biology/overview?format={form}")


def test_keys_links_secrets_and_connections_still_work(upgraded):
    upgraded.call("GET", OF_BIOLOGY, key=SAID["course_key"])
    upgraded.call("GET", "/v1/keys", 403, key=SAID["course_key"])
    instructors, students = (upgraded.call("GET", f"/pages/{token}").text for token in SAID["link_tokens"])
    assert ("Pupil 4" in instructors, "Pupil 3" in students, "Pupil 4" in students) == (True, True, False)

    body = SAID["webhook"].encode()
    headers = signed(SAID["webhook_secret"], body, "msg_1")
    [repeat] = upgraded.client.post("/v1/webhooks/school", data=body, headers=headers).json["analyses"]
    assert (repeat["id"], repeat["round"]) == (SAID["queued"], None)
    with upgraded.store.reading() as session:
        assert session.vault.unseal(session.scalars(select(lms.Connection.token)).one()) == "simulated-token"
        [(release, analysis)] = lti_results.releases_to(
            session, session.get(lti.LtiCourse, "course"), "user-3"
        )
        assert (release.student_id, analysis.id) == ("s03", IDS["corrected"])
        assert session.scalars(select(lti_results.SentMark.marks)).all() == [[[5, 7]]]


def test_each_round_gets_its_own_report_and_the_marks_that_were_entered_for_it(upgraded):
    rounds = upgraded.get(f"{OF_BIOLOGY}/essay")["rounds"]
    assert [(each["round"], each["id"], each["current"]) for each in rounds] == [
        ("1", IDS["first draft marked"], False),
        ("2", IDS["second draft"], True),
    ]
    marks = [upgraded.get(f"{each['url']}/corrections")["instructor_grades"] for each in rounds]
    assert marks == [{"s01": 15}, {}]
    assert upgraded.get(f"{OF_BIOLOGY}/lab")["held"]["id"] == IDS["held"]
    assert upgraded.get(f"{OF_BIOLOGY}/workshop/corrections")["instructor_scale"] == "3:21"


def test_marks_that_were_entered_without_a_scale_keep_the_one_of_their_report(upgraded):
    path = f"/v1/analyses/{IDS['first draft marked']}"
    grading = upgraded.get(f"{path}/report")["grading"]
    wider = to_csv(simulate_class(12).rows)
    query = "course=biology&assignment=essay&round=1&scale=0:50&replace=true"
    upgraded.call("POST", f"/v1/analyses?{query}", 202, data=wider)
    answer = upgraded.call("POST", f"{path}/corrections", 202, json={"instructor_grades": {"s02": 14}}).json
    assert answer["corrections"]["instructor_scale"] == f"{grading['low']:g}:{grading['high']:g}"


def test_the_queued_job_runs_and_stored_input_is_fitted_again(upgraded):
    changes = {"lab": {"s08": 66}, "poster": {"s01": 80}}
    refits = [
        upgraded.call(
            "POST",
            f"{OF_BIOLOGY}/{name}/corrections",
            202,
            json={"instructor_grades": marks, "instructor_scale": "0:100"},
        )
        for name, marks in changes.items()
    ]
    with closing(Fitter(upgraded.store, FITS, Shutdown())) as fitter:
        for _ in range(3):
            fitter.work_once()
    for id_ in (SAID["queued"], *(refit.json["analyses"][0]["id"] for refit in refits)):
        assert upgraded.get(f"/v1/analyses/{id_}")["current"]
    students = {each["id"]: each for each in upgraded.get(f"{OF_BIOLOGY}/lab/report")["students"]}
    assert (students["s05"]["grade"]["mean"], students["s08"]["grade"]["mean"]) == (71, 66)
    with upgraded.store.reading() as session:
        for analysis in analyses.list_analyses(session, "school"):
            corrected = apply_corrections(
                analyses.load_input(session, analysis), corrections_of(session, analysis)
            )
            assert (len(corrected.authors), corrected.questions) == (analysis.student_count, ())


def test_a_student_and_then_the_tenant_can_be_erased_from_it(upgraded):
    upgraded.call("DELETE", "/v1/students/s03")
    stored = everything_stored(upgraded.store)
    assert [text for text in (b"'s03'", b'"s03"', b"Pupil 3", b"p3@", b"user-3") if text in stored] == []
    upgraded.call("DELETE", "/v1/tenant?confirm=school", 204)
    assert not any(rows_by_table(upgraded.store).values())


def test_a_backup_of_the_release_restores(blank_settings, tmp_path):
    with closing(open_store(replace(blank_settings, secret_key=(SAID["secret_key"],)))) as store:
        backup.restore(store, saved_database(tmp_path))
        with store.reading() as session:
            report = analyses.load_report(session, analyses.get_analysis(session, "school", IDS["corrected"]))
            assert credentials.webhook_secrets(session, "school") == [SAID["webhook_secret"]]
    assert differences(SAID["answers"][f"/v1/analyses/{IDS['corrected']}/report"], report) == []

import csv
import re
import subprocess
import sys
from collections import Counter
from html import unescape
from io import BytesIO
from threading import Thread

import pytest
from flask_smorest.spec.plugins import FlaskPlugin
from werkzeug.serving import make_server

from schemas.api.callbacks import NOTICES
from tests.service.tenants import class_csv


def described(client):
    paths = client.get("/openapi.json").json["paths"]
    return {
        (method.upper(), path): item[method]
        for path, item in paths.items()
        for method in item.keys() - {"parameters"}
    }


def test_every_call_of_the_api_is_described_with_its_credential(app, client):
    operations = described(client)
    for rule in app.url_map.iter_rules():
        for method in rule.methods - {"HEAD"} if rule.rule.startswith("/v1/") else ():
            operation = operations[method, FlaskPlugin.flaskpath2openapi(rule.rule)]
            assert operation["summary"]
            assert "security" in operation


def test_the_page_shows_every_call_and_refers_to_no_other_site(client):
    page = client.get("/docs").text
    assert not [call for call in described(client) if " ".join(call) not in unescape(page)]
    targets = set(re.findall(r'(?:href|src)="([^"]*)"', page))
    anchors = {f"#{name}" for name in re.findall(r'id="([^"]*)"', page)}
    assert targets - anchors == {"openapi.json", "data:,"}


def test_every_call_has_an_id_of_its_own(client):
    ids = Counter(operation["operationId"] for operation in described(client).values())
    assert [
        id_ for id_, times in ids.items() if times > 1 or not re.fullmatch(r"[a-z]+(_[a-z]+)*", id_)
    ] == []


def test_the_page_says_where_the_first_key_comes_from(client):
    assert "peerlens tenant create" in client.get("/docs").text


def test_the_examples_are_accepted(client, tenant):
    operations = described(client)
    corrections = "/v1/courses/{course}/assignments/{assignment}/corrections"
    for path in ("/v1/analyses", "/v1/events", corrections):
        body = operations["POST", path]["requestBody"]["content"]["application/json"]
        for example in body.get("examples", {"only": {"value": body.get("example")}}).values():
            tenant.call("POST", path.format(course="bio-101", assignment="lab-1"), 202, json=example["value"])


def test_callbacks_and_their_examples_are_as_described(client, tenant, finish):
    tenant.call("POST", f"{tenant.upload()['url']}/cancel", 200)
    tenant.upload(course="bio", assignment="hw1")
    finish()
    document = client.get("/openapi.json").json
    callbacks = tenant.get("/v1/callbacks")["callbacks"]
    assert {callback["event"] for callback in callbacks} == document["webhooks"].keys()
    for callback in callbacks:
        body = document["webhooks"][callback["event"]]["post"]["requestBody"]["content"]["application/json"]
        assert body["example"]["data"].keys() == callback["payload"]["data"].keys()
        for payload in (callback["payload"], body["example"]):
            assert NOTICES[callback["event"]]().validate(payload) == {}


@pytest.fixture
def url(app):
    server = make_server("127.0.0.1", 0, app)
    serving = Thread(target=server.serve_forever)
    serving.start()
    yield f"http://127.0.0.1:{server.port}"
    server.shutdown()
    serving.join()


def test_a_generated_client_runs_the_main_job_and_fetches_a_gradebook(
    app, url, tenant, finish, tmp_path, monkeypatch
):
    (tmp_path / "openapi.json").write_bytes(app.test_client().get("/openapi.json").data)
    (tmp_path / "config.json").write_text('{"post_hooks": []}')
    generate = "generate --path openapi.json --config config.json --meta none --output-path generated"
    generated = subprocess.run(
        [sys.executable, "-m", "openapi_python_client", *generate.split()],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    # It sends a CSV file as application/octet-stream, which the same calls take.
    warnings = re.findall(r"^(?:WARNING|ERROR).*\n+(.*)", generated.stdout + generated.stderr, re.MULTILINE)
    assert (generated.returncode, set(warnings)) == (0, {"Unsupported content type text/csv"})
    monkeypatch.syspath_prepend(tmp_path)
    from generated import AuthenticatedClient, models, types
    from generated.api.analyses import show_analysis, show_report
    from generated.api.downloads import download_gradebook, download_page
    from generated.api.events import receive_event
    from generated.api.exports import create_analyses

    with AuthenticatedClient(url, tenant.api_key) as api:
        upload = models.Upload(file=types.File(BytesIO(class_csv()), "reviews.csv"), scale="1:7")
        [analysis] = create_analyses.sync(client=api, body=upload, course="bio", assignment="hw1").analyses
        assert download_gradebook.sync(analysis.id, client=api).code == "report_not_ready"
        finish()
        assert show_analysis.sync(analysis.id, client=api).status == "succeeded"
        students = show_report.sync(analysis.id, client=api).students
        assert isinstance(students[0].grade, models.Estimate)
        gradebook = download_gradebook.sync(analysis.id, client=api, weights="work=100")
        grades = {
            row["id"]: float(row["grade"]) for row in csv.DictReader(gradebook.lstrip("\ufeff").splitlines())
        }
        assert grades == pytest.approx({student.id: student.grade.mean for student in students}, abs=0.01)
        assert students[0].id in download_page.sync(analysis.id, client=api)

        review = models.ReviewRow(author="ana", reviewer="ben", score=3)
        data = models.EventData(course="bio", assignment="hw2", reviews=[review])
        answer = receive_event.sync(client=api, body=models.Event(models.EventType.REVIEW_SUBMITTED, data))
        assert tenant.get(answer.collection_url)["review_count"] == 1

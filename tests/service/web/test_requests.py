"""What holds for every request: problem documents, limits on bodies, headers and the log."""

import gzip
import io
import json
import logging

import pytest

from schemas.limits import MAX_BODY_BYTES
from service.api import analyses
from service.web.access import refuse_unguarded_routes
from tests.service.tenants import class_csv
from worker.process.logs import JsonFormatter

AS_SERVED = {"wsgi.input_terminated": True}


@pytest.fixture
def log(caplog):
    caplog.set_level(logging.INFO, "service")
    caplog.handler.setFormatter(JsonFormatter())
    return caplog


@pytest.mark.parametrize(
    ("method", "path", "status"), [("GET", "/none", 404), ("PUT", "/healthz", 405), ("GET", "/v1/keys", 401)]
)
def test_every_error_is_a_problem_document_with_safe_headers(client, method, path, status):
    response = client.open(path, method=method)
    assert (response.status_code, response.json["status"], response.mimetype) == (
        status,
        status,
        "application/problem+json",
    )
    assert response.json["request_id"] == response.headers["X-Request-Id"]
    assert response.headers["X-Content-Type-Options"] == "nosniff"
    assert "frame-ancestors 'none'" in response.headers["Content-Security-Policy"]
    assert ("Allow" in response.headers, "WWW-Authenticate" in response.headers) == (
        status == 405,
        status == 401,
    )


def test_only_https_answers_ask_for_https(client):
    assert "Strict-Transport-Security" not in client.get("/healthz").headers
    assert "Strict-Transport-Security" in client.get("https://localhost/healthz").headers


def test_a_route_without_an_access_rule_stops_the_app(app):
    app.add_url_rule("/forgotten", "forgotten", lambda: "")
    with pytest.raises(RuntimeError, match="forgotten"):
        refuse_unguarded_routes(app)


def test_a_body_past_the_limit_is_refused_unread(tenant):
    body = io.BytesIO(class_csv())
    claimed = {"CONTENT_LENGTH": str(MAX_BODY_BYTES + 1), "wsgi.input": body}
    response = tenant.call("POST", "/v1/analyses", 413, environ_overrides=claimed)
    assert (response.json["code"], body.tell()) == ("too_large", 0)


def test_a_chunked_body_past_the_limit_is_refused_not_cut(app, tenant):
    chunked = {
        "data": class_csv(),
        "headers": {"Transfer-Encoding": "chunked"},
        "environ_overrides": AS_SERVED,
    }
    tenant.call("POST", "/v1/analyses", 202, **chunked)
    app.config["MAX_CONTENT_LENGTH"] = class_csv().index(b"\n", 2000)
    tenant.call("POST", "/v1/analyses", 413, **chunked)


def test_a_compressed_body_is_refused_as_such(tenant):
    compressed = {"data": gzip.compress(class_csv()), "headers": {"Content-Encoding": "gzip"}}
    assert "Content-Encoding" in tenant.call("POST", "/v1/analyses", 415, **compressed).json["fix"]


@pytest.mark.parametrize(
    ("body", "status"), [(b"{", 422), (b"[]", 422), (b"\xff", 422), (b"[" * 100_000, 413)], ids=range(4)
)
def test_a_body_that_is_no_json_object_is_refused(tenant, body, status):
    tenant.call("POST", "/v1/keys", status, data=body)


def test_the_service_works_under_a_path_prefix(tenant):
    tenant.upload(course="a/b", assignment="hw1")
    mounted = {"SCRIPT_NAME": "/peer", "RAW_URI": "/peer/v1/courses/a%2Fb/assignments"}
    [entry] = tenant.call("GET", "/", 200, environ_overrides=mounted).json["assignments"]
    assert entry["report_url"] == "/peer/v1/courses/a%2Fb/assignments/hw1/report"


@pytest.mark.parametrize(("given", "is_kept"), [("trace-0001", True), ("Jo Smith's request", False)])
def test_a_log_line_has_the_request_id_and_the_pattern_of_the_route(tenant, log, given, is_kept):
    response = tenant.call("DELETE", "/v1/students/pupil-s01", headers={"X-Request-Id": given})
    line = json.loads(log.text)
    assert (line["route"], line["status"], line["tenant_id"]) == ("/v1/students/{student}", 200, "school")
    assert line["request_id"] == response.headers["X-Request-Id"]
    assert (line["request_id"] == given) == is_kept


def test_a_fault_of_ours_shows_no_student_in_the_answer_or_the_log(tenant, log, monkeypatch):
    monkeypatch.setattr(analyses, "get_analysis", lambda *_: {}["pupil-s02"])
    response = tenant.call("GET", "/v1/analyses/an_1/students/pupil-s01/page", 500)
    assert "KeyError" in log.text
    assert response.json["request_id"] in log.text
    assert not [secret for secret in ("pupil", tenant.api_key) if secret in log.text + response.text]

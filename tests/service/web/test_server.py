"""What only real web processes on a real socket can show."""

import resource
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from http.client import HTTPConnection
from socket import SHUT_WR, create_connection
from urllib.parse import urlsplit

import pytest
import requests

from schemas.limits import MAX_BODY_BYTES
from tests.deployment import Deployment
from tests.service.tenants import bearer, class_csv

TOKEN = "a-token-for-the-monitor"


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    settings = {"web_processes": 3, "metrics_token": TOKEN, "requests_per_minute": 600}
    with Deployment(tmp_path_factory.mktemp("gunicorn"), **settings) as running:
        yield running


def connection_to(service):
    return closing(HTTPConnection(service.url.removeprefix("http://"), timeout=60))


def test_web_processes_share_their_rate_limit_and_their_metrics(service):
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(lambda _: requests.post(f"{service.url}/v1/keys", timeout=60), range(150)))
    refused = [answer.status_code for answer in answers].count(429)
    assert 0 < refused <= 150 - 60  # with a limit of 60 in each process, none would be
    assert len({line["pid"] for line in service.log_lines() if line.get("route") == "/v1/keys"}) > 1
    metrics = requests.get(f"{service.url}/metrics", headers=bearer(TOKEN), timeout=60).text
    assert f'_count{{method="POST",route="/v1/keys",status="429"}} {refused}.0' in metrics


def test_a_client_that_sends_everything_before_it_reads_still_sees_the_413(service):
    with connection_to(service) as connection:
        connection.request("POST", "/v1/analyses", bytes(MAX_BODY_BYTES + 1), bearer(service.tenant.api_key))
        assert connection.getresponse().status == 413


def test_an_upload_that_broke_off_is_not_analysed(service):
    headers = bearer(service.tenant.api_key) | {"Content-Length": len(class_csv()) + 1}
    with connection_to(service) as connection:
        connection.request("POST", "/v1/analyses", class_csv(), headers)
        connection.sock.shutdown(SHUT_WR)
        with pytest.raises(ConnectionError):
            connection.getresponse()
    assert service.tenant.request("GET", "/v1/analyses").json()["analyses"] == []


def test_a_thousand_stalled_connections_keep_nobody_waiting(service):
    key = service.tenant.api_key
    unfinished = [
        b"GET /healthz HTTP/1.1\r\nHost: x\r\nX-Slow: ",
        b"POST /v1/analyses HTTP/1.1\r\nHost: x\r\nContent-Length: 500\r\n\r\nauthor",
        f"POST /v1/checks HTTP/1.1\r\nAuthorization: Bearer {key}\r\n".encode()
        + b"Content-Length: 9000000\r\n\r\n",
    ]
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    address = urlsplit(service.url)
    with ExitStack() as stalled:
        for start in 490 * unfinished[:2] + 22 * unfinished[2:]:
            stalled.enter_context(create_connection((address.hostname, address.port))).sendall(start)
        assert requests.get(f"{service.url}/healthz", timeout=60).status_code == 200
        large = class_csv().replace(b",peer,", b",peer" + b" " * 20_000 + b",")
        assert service.tenant.request("POST", "/v1/checks", data=large).status_code == 200


def test_an_answer_is_dated_so_that_a_sender_can_check_its_clock(service):
    assert requests.get(f"{service.url}/healthz", timeout=60).headers["Date"].endswith(" GMT")


def test_an_encoded_slash_reaches_the_route_as_part_of_an_id(service):
    assert service.tenant.request("DELETE", "/v1/students/a%2Fb%25%E7%89%A9").json() == {
        "deleted": 0,
        "collected": 0,
        "analyses": [],
    }

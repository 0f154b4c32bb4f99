import gzip
import socket
import ssl
import threading
import time
from dataclasses import replace

import pytest
from urllib3.connection import HTTPConnection

from tests.servers import Endpoint, localhost_certificate
from worker.outbound.http_client import OutboundError, send
from worker.settings import Settings

ALLOWING = Settings(allowed_hosts=("127.0.0.1", "localhost"))


def refusal(settings, url, **options):
    with pytest.raises(OutboundError) as raised:
        send(settings, "GET", url, **options)
    return raised.value


def trickle(start):
    def respond(handler):
        handler.wfile.write(start)
        while True:
            handler.wfile.write(b"x")
            time.sleep(0.02)

    return respond


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    """The server's TLS context, and settings that trust it."""
    cert, key = localhost_certificate(tmp_path_factory.mktemp("tls"))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(cert, key)
    return context, replace(ALLOWING, ca_bundle=cert)


def test_an_allowed_host_is_reached_and_any_status_comes_back():
    headers = {"Link": '<https://lms.example/2>; rel="next"', "X-Cost": "3"}
    with Endpoint(lambda handler: Endpoint.reply(handler, 403, b'{"a": 1}', headers)) as server:
        reply = send(ALLOWING, "POST", server.url, params={"page": 1}, data={"token": "t"})
    assert (reply.status, reply.ok, reply.json(), reply.headers["x-cost"]) == (403, False, {"a": 1}, "3")
    assert reply.links == {"next": "https://lms.example/2"}
    assert [(call.path, call.body) for call in server.received] == [("/?page=1", b"token=t")]


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "127.1", "2130706433", "[::ffff:127.0.0.1]"])
def test_loopback_is_refused_however_it_is_spelt(host):
    with Endpoint() as server:
        assert refusal(Settings(), f"http://{host}:{server.port}/").code == "private_address"
    assert server.received == []


def test_the_guard_holds_whatever_the_library_does_with_its_socket(monkeypatch):
    monkeypatch.setattr(HTTPConnection, "sock", property(lambda _: None, lambda *_: None), raising=False)
    with Endpoint() as server:
        assert refusal(Settings(), server.url).code == "private_address"
        assert refusal(ALLOWING, server.url).code == "unreachable"
    assert server.received == []


def test_allowing_one_port_allows_no_other():
    with Endpoint() as allowed, Endpoint() as neighbour:
        settings = Settings(allowed_hosts=(f"127.0.0.1:{allowed.port}",))
        assert send(settings, "GET", allowed.url).ok
        assert refusal(settings, neighbour.url).code == "private_address"


def test_a_name_is_resolved_once_so_that_it_cannot_change_after_the_check(monkeypatch):
    asked, resolve = [], socket.getaddrinfo

    def recording(host, *arguments, **options):
        asked.append(host)
        return resolve("127.0.0.1", *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", recording)
    with Endpoint() as server:
        send(Settings(allowed_hosts=("lms.test",)), "GET", f"http://lms.test:{server.port}/")
    assert asked == ["lms.test", "127.0.0.1"]
    assert server.received[0].headers["Host"] == f"lms.test:{server.port}"


def test_a_resolver_that_hangs_meets_the_deadline(monkeypatch):
    released = threading.Event()
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: released.wait() and [])
    assert refusal(ALLOWING, "http://lms.test/", deadline_seconds=0.1).code == "timeout"
    released.set()


def test_neither_a_redirect_nor_a_proxy_in_the_environment_is_followed(monkeypatch):
    with Endpoint() as elsewhere, Endpoint() as server:
        monkeypatch.setenv("http_proxy", elsewhere.url)
        monkeypatch.setenv("no_proxy", "")
        server.respond = lambda handler: Endpoint.reply(handler, 307, headers={"Location": elsewhere.url})
        assert send(ALLOWING, "GET", server.url).status == 307
    assert elsewhere.received == []


@pytest.mark.parametrize("start", [b"HTTP/1.0 200 OK\r\nEndless: ", b"HTTP/1.0 200 OK\r\n\r\n"])
def test_a_trickle_meets_the_deadline(start):
    with Endpoint(trickle(start)) as server:
        assert refusal(ALLOWING, server.url, deadline_seconds=0.2).code == "timeout"


def test_a_trickle_over_tls_meets_the_deadline(certificate):
    context, trusting = certificate
    with Endpoint(trickle(b"HTTP/1.0 200 OK\r\n\r\n"), context) as server:
        assert refusal(trusting, f"https://localhost:{server.port}", deadline_seconds=0.5).code == "timeout"


def test_the_certificate_must_be_trusted_and_name_the_host(certificate):
    context, trusting = certificate
    with Endpoint(tls=context) as server:
        assert send(trusting, "GET", f"https://localhost:{server.port}").ok
        assert refusal(trusting, server.url).code == "tls"
        assert refusal(ALLOWING, f"https://localhost:{server.port}").code == "tls"


def test_the_size_cap_counts_unpacked_bytes():
    packed = gzip.compress(bytes(1_000_000))
    with Endpoint(
        lambda handler: Endpoint.reply(handler, 200, packed, {"Content-Encoding": "gzip"})
    ) as server:
        assert len(send(ALLOWING, "GET", server.url, max_bytes=1_000_000).content) == 1_000_000
        assert refusal(ALLOWING, server.url, max_bytes=999_999).code == "too_large"


def test_a_body_cut_short_is_an_error_that_shows_no_token():
    with Endpoint(lambda handler: Endpoint.reply(handler, 200, b"half", {"Content-Length": 8})) as server:
        error = refusal(ALLOWING, f"{server.url}/?token=hunter2")
    assert error.code == "unreachable"
    assert "hunter2" not in str(error)


@pytest.mark.parametrize(
    "url", ["", "ftp://127.0.0.1:{port}/", "http://", "http://[", "http://127.0.0.1:{over}/"]
)
def test_other_addresses_are_invalid(url):
    with Endpoint() as server:
        address = url.format(port=server.port, over=server.port + 2**16)
        assert refusal(ALLOWING, address).code == "invalid_url"
    assert server.received == []

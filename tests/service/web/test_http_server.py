import asyncio
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection, HTTPResponse

import pytest
from flask import Flask, request

from service.web import http_server
from service.web.bodies import read_body
from service.web.opaque_ids import keep_encoded_slashes
from service.web.problems import Problem
from tests.waiting import wait_until

LONG = http_server.SHORT_BODY_BYTES + 1


def application():
    app = Flask(__name__)
    app.config["MAX_CONTENT_LENGTH"] = 4 * LONG
    app.wsgi_app = keep_encoded_slashes(app.wsgi_app)
    app.register_error_handler(Problem, lambda problem: (problem.code, problem.status))
    app.add_url_rule("/length", "length", lambda: str(len(read_body())), methods=["POST"])
    app.add_url_rule("/locked", "locked", lambda: ("no", 401), methods=["POST"])
    app.add_url_rule("/client", "client", lambda: request.headers.get("X-Forwarded-For", "none"))
    return app


@contextmanager
def serving():
    listener, loop = socket.create_server(("127.0.0.1", 0)), asyncio.new_event_loop()
    listener.setblocking(False)
    stop = asyncio.Event()
    with ThreadPoolExecutor(1) as threads, closing(loop):
        dispatcher = http_server.Dispatcher(application(), threads)

        async def serve():
            server = dispatcher.http_server()
            server.add_socket(listener)
            await stop.wait()
            server.stop()
            await server.close_all_connections()

        thread = threading.Thread(target=loop.run_until_complete, args=[serve()])
        thread.start()
        try:
            yield listener.getsockname(), dispatcher
        finally:
            loop.call_soon_threadsafe(stop.set)
            thread.join()


def begin(address, path, length, more=""):
    connection = socket.create_connection(address, timeout=60)
    connection.sendall(f"POST {path} HTTP/1.1\r\nHost: x\r\n{more}Content-Length: {length}\r\n\r\n".encode())
    return connection


def answer_on(connection):
    with HTTPResponse(connection) as response:
        response.begin()
        return response.status, response.read()


@pytest.mark.parametrize("size", [0, 10, LONG, 4 * LONG - 1])
@pytest.mark.parametrize("chunked", [False, True])
def test_bodies_arrive_whole_on_a_connection_that_is_used_again(size, chunked):
    with serving() as (address, dispatcher), closing(HTTPConnection(*address, timeout=60)) as connection:
        for _ in range(2):
            connection.request("POST", "/length", iter([bytes(size)]) if chunked else bytes(size))
            assert connection.getresponse().read() == str(size).encode()
        assert dispatcher.buffered_bytes == 0


def test_a_chunked_body_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(http_server, "MAX_BODY_BYTES", 4 * LONG)
    with serving() as (address, _), closing(HTTPConnection(*address, timeout=60)) as connection:
        connection.request("POST", "/length", iter([bytes(LONG)] * 9))
        assert connection.getresponse().status == 413


@pytest.mark.parametrize("more", ["", "Expect: 100-continue\r\n"])
@pytest.mark.parametrize(("path", "length", "status"), [("/locked", LONG, 401), ("/length", 10**12, 413)])
def test_a_refusal_comes_before_a_long_body_is_sent(path, length, status, more):
    with serving() as (address, _), begin(address, path, length, more) as connection:
        assert answer_on(connection)[0] == status


@pytest.mark.parametrize(
    "start", [b"GET /client HTTP/1.1\r\nX-Slow: ", b"POST /length HTTP/1.1\r\nContent-Length: 9999\r\n\r\n"]
)
def test_a_request_that_keeps_trickling_meets_a_total_deadline(monkeypatch, start):
    monkeypatch.setattr(http_server, "HEADER_SECONDS", 0.2)
    monkeypatch.setattr(http_server, "BODY_SECONDS", 0.2)

    def trickle(connection):
        for _ in range(3000):
            connection.sendall(b"x")
            time.sleep(0.01)

    with serving() as (address, dispatcher), socket.create_connection(address) as connection:
        connection.sendall(start)
        with pytest.raises(ConnectionError):
            trickle(connection)
        assert dispatcher.buffered_bytes == 0


def test_when_memory_is_short_the_oldest_unfinished_body_gives_way(monkeypatch):
    monkeypatch.setattr(http_server, "BUFFER_BYTES", 3 * LONG)
    with serving() as (address, dispatcher), begin(address, "/length", 2 * LONG + 1) as stalled:
        stalled.sendall(bytes(2 * LONG))
        wait_until(lambda: dispatcher.buffered_bytes == 2 * LONG)
        with begin(address, "/length", 2 * LONG) as quick:
            quick.sendall(bytes(2 * LONG))
            assert answer_on(quick) == (200, str(2 * LONG).encode())
        stalled.sendall(b"x")
        assert answer_on(stalled) == (429, b"too_many_large_requests")


def test_a_header_with_underscores_does_not_pass_for_the_proxys():
    with serving() as (address, _), closing(HTTPConnection(*address, timeout=60)) as connection:
        connection.request("GET", "/client", headers={"X_Forwarded_For": "127.0.0.9"})
        assert connection.getresponse().read() == b"none"

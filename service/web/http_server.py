"""Serves a WSGI application so that a slow client holds no thread.

Tornado's event loop reads each request and writes each answer, under a total deadline. The application
runs in a thread only once the request is whole, or to say whether a long body is wanted at all.
"""

import asyncio
import io
import os
import sys
from collections.abc import Awaitable
from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import dataclass, field
from email.utils import formatdate
from typing import Any, cast
from wsgiref.types import WSGIApplication

from tornado.http1connection import HTTP1Connection
from tornado.httpserver import HTTPServer
from tornado.httputil import (
    HTTPConnection,
    HTTPHeaders,
    HTTPMessageDelegate,
    HTTPServerConnectionDelegate,
    ResponseStartLine,
)
from tornado.iostream import StreamClosedError
from werkzeug.test import run_wsgi_app

from schemas.limits import MAX_BODY_BYTES
from service.web.upload_slots import too_many_large_requests

HEADER_SECONDS = 75  # also how long an idle connection is kept: longer than proxies keep theirs
BODY_SECONDS = 600  # for a whole body, either way: 128 MB at 2 Mbit/s
DRAIN_SECONDS = 30
SHORT_BODY_BYTES = 64 * 2**10  # a longer body is read only once the application has asked for it
BUFFER_BYTES = 4 * MAX_BODY_BYTES  # for all bodies in one process

Answer = tuple[ResponseStartLine, HTTPHeaders, bytes]


class BodyWanted(BaseException):
    """Not an Exception, so that the application's error handlers let it through."""


class _AbsentBody(io.RawIOBase):
    def __init__(self, on_reading: BaseException) -> None:
        self._on_reading = on_reading

    def readinto(self, buffer: Any) -> int:
        raise self._on_reading


@dataclass
class Dispatcher(HTTPServerConnectionDelegate):
    application: WSGIApplication
    threads: Executor
    receiving: dict["Exchange", None] = field(default_factory=dict)  # oldest first
    answering: set[asyncio.Task[None]] = field(default_factory=set)
    buffered_bytes: int = 0

    def http_server(self) -> HTTPServer:
        # The application refuses a body that is too large, in its own words.
        limits = {"idle_connection_timeout": HEADER_SECONDS, "body_timeout": BODY_SECONDS}
        return HTTPServer(self, max_body_size=sys.maxsize, max_header_size=2**15, **limits)

    def start_request(self, server_conn: object, request_conn: HTTPConnection) -> HTTPMessageDelegate:
        return Exchange(self, cast(HTTP1Connection, request_conn))

    def make_room(self) -> None:
        """Gives up the oldest unfinished bodies. Refusing the newest would let stalled ones lock all out."""
        while self.buffered_bytes > BUFFER_BYTES and self.receiving:
            next(iter(self.receiving)).discard_body()


class Exchange(HTTPMessageDelegate):
    """One request and its answer."""

    def __init__(self, dispatcher: Dispatcher, connection: HTTP1Connection) -> None:
        self._dispatcher = dispatcher
        self._connection = connection
        self._body: io.BytesIO | None = io.BytesIO()
        self._held_bytes = 0
        self._answered = False

    def headers_received(self, start_line: Any, headers: HTTPHeaders) -> Awaitable[None] | None:
        self._environ = _environ(start_line, headers, cast(Any, self._connection.context).remote_ip)
        stated = headers.get("Content-Length", "0")
        is_short = stated.isdecimal() and len(stated) < 10 and int(stated) <= SHORT_BODY_BYTES
        return None if is_short and "Transfer-Encoding" not in headers else self._answer_without_body()

    def data_received(self, chunk: bytes) -> None:
        # One chunk past the limit is kept, so that the application sees the excess and refuses it.
        if self._body is not None and self._held_bytes <= MAX_BODY_BYTES:
            self._held_bytes += self._body.write(chunk)
            self._dispatcher.buffered_bytes += len(chunk)
            self._dispatcher.receiving[self] = None
            self._dispatcher.make_room()

    def finish(self) -> None:
        self._dispatcher.receiving.pop(self, None)
        if self._answered:
            self._connection.close()
            return
        task = asyncio.create_task(self._answer())
        self._dispatcher.answering.add(task)
        task.add_done_callback(self._dispatcher.answering.discard)

    def on_connection_close(self) -> None:
        self.discard_body()

    def discard_body(self) -> None:
        self._dispatcher.receiving.pop(self, None)
        self._dispatcher.buffered_bytes -= self._held_bytes
        self._body, self._held_bytes = None, 0

    async def _answer_without_body(self) -> None:
        """Routes check credentials, rate and size before they read, so those refusals cost no memory."""
        try:
            line, headers, content = await self._run(_AbsentBody(BodyWanted()))
        except BodyWanted:
            return
        self.discard_body()
        self._answered, headers["Connection"] = True, "close"
        await self._write((line, headers, content))
        if "HTTP_EXPECT" in self._environ:
            self._connection.stream.close()
        # Many clients read only once they have sent everything, and would otherwise see a broken connection.
        self._connection.set_body_timeout(DRAIN_SECONDS)

    async def _answer(self) -> None:
        if self._body is not None:
            self._body.seek(0)
        try:
            answer = await self._run(self._body or _AbsentBody(too_many_large_requests()))
            self.discard_body()
            await self._write(answer)
            self._connection.finish()
        except Exception:
            self.discard_body()
            self._connection.close()
            raise

    async def _run(self, body: io.IOBase) -> Answer:
        environ = self._environ | {"wsgi.input": body}
        chunks, status, given = await asyncio.get_running_loop().run_in_executor(
            self._dispatcher.threads,
            lambda: run_wsgi_app(self._dispatcher.application, environ, buffered=True),
        )
        headers = HTTPHeaders()
        for name, value in given.items():
            headers.add(name, value)
        headers["Date"] = formatdate(usegmt=True)
        code, _, reason = status.partition(" ")
        return ResponseStartLine("HTTP/1.1", int(code), reason), headers, b"".join(chunks)

    async def _write(self, answer: Answer) -> None:
        stream = self._connection.stream
        with suppress(TimeoutError, StreamClosedError):
            stream.set_nodelay(True)
            self._connection.write_headers(*answer)
            async with asyncio.timeout(BODY_SECONDS):
                await stream.write(b"")  # done when all before it has gone
            return
        stream.close()


def _environ(start_line: Any, headers: HTTPHeaders, client: str) -> dict[str, Any]:
    """`keep_encoded_slashes` makes PATH_INFO from RAW_URI."""
    # WSGI would take X_Forwarded_For, which a proxy passes on unchecked, for X-Forwarded-For.
    named = {name.upper().replace("-", "_"): value for name, value in headers.items() if "_" not in name}
    content: dict[str, str] = {
        name: named.pop(name) for name in ("CONTENT_TYPE", "CONTENT_LENGTH") if name in named
    }
    return {
        **content,
        **{f"HTTP_{name}": value for name, value in named.items()},
        "REQUEST_METHOD": start_line.method,
        "SCRIPT_NAME": os.environ.get("SCRIPT_NAME", ""),
        "RAW_URI": start_line.path,
        "QUERY_STRING": start_line.path.partition("?")[2],
        "SERVER_PROTOCOL": start_line.version,
        "SERVER_NAME": "localhost",
        "SERVER_PORT": "80",
        "REMOTE_ADDR": client,
        "wsgi.version": (1, 0),
        "wsgi.url_scheme": "http",
        "wsgi.errors": sys.stderr,
        "wsgi.input_terminated": True,
    }

"""Every outbound request has a total deadline and a size cap, follows no redirect, and is kept off
private addresses unless the operator allows its host."""

import json
import socket
import ssl
import threading
import time
from collections.abc import Mapping
from concurrent.futures import Future
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from http.client import HTTPException
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import certifi
import requests
from requests.utils import parse_header_links
from urllib3 import BaseHTTPResponse
from urllib3.connection import HTTPConnection
from urllib3.exceptions import HTTPError, SSLError
from urllib3.util import create_urllib3_context

from worker.outbound.addresses import is_allowed, is_public
from worker.settings import Settings

_CHUNK_BYTES = 64 * 1024


class OutboundError(Exception):
    """No whole answer came. The text is safe to show and log: it holds no path, query or header.

    `code` is invalid_url, private_address, unreachable, tls, timeout or too_large.
    """

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


@dataclass(frozen=True)
class Reply:
    status: int
    headers: Mapping[str, str]  # in any letter case
    content: bytes
    links: Mapping[str, str]  # the Link header's URLs by relation

    @property
    def ok(self) -> bool:
        return 200 <= self.status < 300

    def json(self) -> Any:
        """Raises ValueError."""
        try:
            return json.loads(self.content)
        except RecursionError as error:
            raise ValueError("The JSON is nested too deeply.") from error


def send(
    settings: Settings,
    method: str,
    url: str,
    *,
    deadline_seconds: float = 30,
    max_bytes: int | None = 10_000_000,
    named_by_operator: bool = False,
    **request: Any,
) -> Reply:
    """`request` takes requests' `headers`, `params`, `data` and `json`. Any status is returned, 3xx too.

    With `max_bytes=None` the body is not read at all.
    """
    deadline = _Deadline(deadline_seconds)
    with ExitStack() as cleanup:
        try:
            prepared = _prepare(method, url, request)
            connection = _open(str(prepared.url), settings, named_by_operator, deadline, cleanup)
            headers = {"Host": urlsplit(str(prepared.url)).netloc.rpartition("@")[2], **prepared.headers}
            connection.request(method, prepared.path_url, prepared.body, headers, preload_content=False)
            response = cleanup.enter_context(connection.getresponse())
            content = b"" if max_bytes is None else _read(response, max_bytes)
        except (OSError, HTTPError, HTTPException, ValueError) as error:
            # Not chained: the cause quotes the URL, which may hold a token.
            raise deadline.error() or _describe(error) from None
        if late := deadline.error():  # a body without a length ends quietly when its socket is shut
            raise late
    links = parse_header_links(response.headers.get("Link", ""))
    by_relation = {link["rel"]: link["url"] for link in links if "rel" in link}
    return Reply(response.status, response.headers, content, by_relation)


def _prepare(method: str, url: str, request: dict[str, Any]) -> requests.PreparedRequest:
    if not url.lower().startswith(("http://", "https://")):
        raise ValueError
    headers = {"User-Agent": "Peerlens", "Accept-Encoding": "gzip", **(request.get("headers") or {})}
    return requests.Request(method, url, **{**request, "headers": headers}).prepare()


def _read(response: BaseHTTPResponse, max_bytes: int) -> bytes:
    content = bytearray()
    for chunk in response.stream(_CHUNK_BYTES, decode_content=True):  # counted after decompression
        content += chunk
        if len(content) > max_bytes:
            raise OutboundError("too_large", f"The answer is larger than {max_bytes:,} bytes.")
    return bytes(content)


def _describe(error: Exception) -> OutboundError:
    if isinstance(error, ssl.SSLError | SSLError):
        return OutboundError("tls", "No secure connection could be made. Check the server's certificate.")
    if isinstance(error, ValueError):
        return OutboundError("invalid_url", "The address or a header is not valid.")
    return OutboundError("unreachable", "The server could not be reached, or broke off.")


class _Deadline:
    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self._ends_at = time.monotonic() + seconds

    def seconds_left(self) -> float:
        return max(self._ends_at - time.monotonic(), 0)

    def error(self) -> OutboundError | None:
        if self.seconds_left() > 0:
            return None
        return OutboundError("timeout", f"The server did not answer within {self.seconds:g} seconds.")

    def enforce(self, connected: socket.socket, cleanup: ExitStack) -> None:
        """A socket's own timeout restarts with every byte, so a trickle would never end."""
        connected.settimeout(self.seconds)
        twin = cleanup.enter_context(connected.dup())  # TLS takes the original over

        def shut() -> None:
            with suppress(OSError):
                twin.shutdown(socket.SHUT_RDWR)

        timer = threading.Timer(self.seconds_left(), shut)
        timer.daemon = True
        timer.start()
        cleanup.callback(timer.cancel)


def _open(
    url: str, settings: Settings, named_by_operator: bool, deadline: _Deadline, cleanup: ExitStack
) -> HTTPConnection:
    """The check comes before any library is involved, and none is given a name that it could look up."""
    parts = urlsplit(url)
    host, port = parts.hostname or "", parts.port or (443 if parts.scheme == "https" else 80)
    addresses = _resolve(host, port, deadline.seconds_left())
    may_be_private = named_by_operator or is_allowed(host, port, settings.allowed_hosts)
    if not may_be_private and not all(map(is_public, addresses)):
        raise OutboundError(
            "private_address",
            f"{host} is not a public address. The operator can allow it in PEERLENS_ALLOWED_HOSTS.",
        )
    address, connected = _connect(addresses, port, deadline)
    deadline.enforce(cleanup.enter_context(connected), cleanup)
    if parts.scheme == "https":
        connected = _tls_context(settings).wrap_socket(connected, server_hostname=host.rstrip("."))
    connection = cleanup.enter_context(closing(HTTPConnection(address, port, timeout=deadline.seconds)))
    connection.sock, connection.auto_open = connected, 0  # without this socket it fails, and opens no other
    return connection


def _connect(addresses: list[str], port: int, deadline: _Deadline) -> tuple[str, socket.socket]:
    for tried, address in enumerate(addresses):
        with suppress(OSError):
            seconds = deadline.seconds_left() / (len(addresses) - tried)
            return address, socket.create_connection((address, port), timeout=seconds)
    raise ConnectionError


def _tls_context(settings: Settings) -> ssl.SSLContext:
    context = create_urllib3_context()
    trusted = Path(settings.ca_bundle or certifi.where())
    if trusted.is_dir():
        context.load_verify_locations(capath=trusted)
    else:
        context.load_verify_locations(cafile=trusted)
    return context


def _resolve(host: str, port: int, seconds: float) -> list[str]:
    """In a thread, as the system's resolver takes no deadline."""
    answer: Future[list[str]] = Future()

    def look_up() -> None:
        try:
            records = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
            answer.set_result([str(record[4][0]) for record in records])
        except (OSError, UnicodeError) as error:
            answer.set_exception(error)

    threading.Thread(target=look_up, daemon=True).start()
    return answer.result(seconds)

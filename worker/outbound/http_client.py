"""Every outbound request has a total deadline and a size cap, follows no redirect, and is kept off
private addresses unless the operator allows its host."""

import json
import socket
import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from typing import Any

import requests
from requests.adapters import HTTPAdapter
from urllib3.exceptions import HTTPError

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

    def may_be_private(host: str, port: int) -> bool:
        return named_by_operator or is_allowed(host, port, settings.allowed_hosts)

    verify = str(settings.ca_bundle) if settings.ca_bundle else True
    with _GuardedAdapter(may_be_private, deadline_seconds) as adapter:
        try:
            prepared = _prepare(method, url, request)
            # The adapter alone, as a session would read proxies from the environment and redirects' bodies.
            with adapter.send(prepared, stream=True, timeout=deadline_seconds, verify=verify) as response:
                content = b"" if max_bytes is None else _read(response, max_bytes)
        except (OSError, HTTPError, ValueError) as error:
            # Not chained: the cause quotes the URL, which may hold a token.
            raise adapter.timeout_error() or _describe(error) from None
        if late := adapter.timeout_error():  # a body without a length ends quietly when its socket is shut
            raise late
    links = {relation: link["url"] for relation, link in response.links.items()}
    return Reply(response.status_code, response.headers, content, links)


def _prepare(method: str, url: str, request: dict[str, Any]) -> requests.PreparedRequest:
    if not url.lower().startswith(("http://", "https://")):
        raise ValueError
    headers = {"User-Agent": "Peerlens", "Accept-Encoding": "gzip", **(request.get("headers") or {})}
    return requests.Request(method, url, **{**request, "headers": headers}).prepare()


def _read(response: requests.Response, max_bytes: int) -> bytes:
    content = bytearray()
    for chunk in response.iter_content(_CHUNK_BYTES):  # counted after decompression
        content += chunk
        if len(content) > max_bytes:
            raise OutboundError("too_large", f"The answer is larger than {max_bytes:,} bytes.")
    return bytes(content)


def _describe(error: Exception) -> OutboundError:
    if isinstance(error, requests.exceptions.SSLError):
        return OutboundError("tls", "No secure connection could be made. Check the server's certificate.")
    if isinstance(error, ValueError):
        return OutboundError("invalid_url", "The address or a header is not valid.")
    return OutboundError("unreachable", "The server could not be reached, or broke off.")


class _GuardedAdapter(HTTPAdapter):
    """For one request. It opens the socket itself, so the address checked is the address connected to."""

    def __init__(self, may_be_private: Callable[[str, int], bool], deadline_seconds: float) -> None:
        super().__init__()
        self._may_be_private = may_be_private
        self._seconds = deadline_seconds
        self._deadline = time.monotonic() + deadline_seconds
        self._cleanup = ExitStack()

    def __enter__(self) -> "_GuardedAdapter":
        return self

    def __exit__(self, *error: object) -> None:
        self._cleanup.close()
        self.close()

    def timeout_error(self) -> OutboundError | None:
        if self._seconds_left() > 0:
            return None
        return OutboundError("timeout", f"The server did not answer within {self._seconds:g} seconds.")

    def get_connection_with_tls_context(self, *args: Any, **kwargs: Any) -> Any:
        pool: Any = super().get_connection_with_tls_context(*args, **kwargs)
        connect = {"_new_conn": lambda connection: self._connect(connection.host, connection.port)}
        pool.ConnectionCls = type("GuardedConnection", (pool.ConnectionCls,), connect)
        return pool

    def _seconds_left(self) -> float:
        return max(self._deadline - time.monotonic(), 0)

    def _connect(self, host: str, port: int) -> socket.socket:
        addresses = _resolve(host, port, self._seconds_left())
        if not self._may_be_private(host, port) and not all(map(is_public, addresses)):
            raise OutboundError(
                "private_address",
                f"{host} is not a public address. The operator can allow it in PEERLENS_ALLOWED_HOSTS.",
            )
        for tried, address in enumerate(addresses):
            with suppress(OSError):
                seconds = self._seconds_left() / (len(addresses) - tried)
                connection = socket.create_connection((address, port), timeout=seconds)
                connection.settimeout(self._seconds)
                self._shut_at_deadline(connection)
                return connection
        raise ConnectionError

    def _shut_at_deadline(self, connection: socket.socket) -> None:
        """A socket's own timeout restarts with every byte, so a trickle would never end."""
        twin = self._cleanup.enter_context(connection.dup())  # TLS takes the original over

        def shut() -> None:
            with suppress(OSError):
                twin.shutdown(socket.SHUT_RDWR)

        timer = threading.Timer(self._seconds_left(), shut)
        timer.daemon = True
        timer.start()
        self._cleanup.callback(timer.cancel)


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

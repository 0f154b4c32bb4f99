"""Asking one LMS site: patiently, and never anywhere else."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any
from urllib.parse import urljoin, urlsplit

from schemas.errors import InputError
from schemas.limits import MAX_BODY_BYTES
from schemas.reading.json_text import parse_json
from worker.outbound.addresses import check_url, is_allowed
from worker.outbound.http_client import OutboundError, Reply, send
from worker.settings import Settings

Record = dict[str, Any]

# Canvas refills a drained allowance within a minute, and sends no Retry-After.
THROTTLE_WAITS_SECONDS = (1, 2, 4, 8, 16, 32)
OUTAGE_WAITS_SECONDS = (1, 2)
LONGEST_WAIT_SECONDS = 60
MAX_PAGES = 5_000

_OUTAGES = (500, 502, 503, 504)
_LOOPBACK = ("localhost", "127.0.0.1", "[::1]")


class SiteError(Exception):
    """The site did not give what was asked. The text is safe to show: it quotes no reply and no token."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


class RecordError(SiteError):
    """It concerns one thing that was asked for, and others may still be had."""


def check_secure_url(url: str, settings: Settings) -> None:
    """Tokens and grades travel in the clear only to this machine, or to a host that the operator names."""
    check_url(url)
    scheme, host, port = origin_of(url)
    if scheme != "https" and not is_allowed(host, port, (*_LOOPBACK, *settings.allowed_hosts)):
        raise InputError("The address is not encrypted.", fix="Begin it with https://.", code="insecure_url")
    if "@" in urlsplit(url).netloc or any(map(str.isspace, url)):
        raise InputError("The address holds a user name or a space.", fix="Leave it out.", code="invalid_url")


def origin_of(url: str) -> tuple[str, str, int]:
    parts = urlsplit(url)
    return parts.scheme, parts.hostname or "", parts.port or (443 if parts.scheme == "https" else 80)


@dataclass(frozen=True)
class Site:
    url: str
    settings: Settings
    named_by_operator: bool = False
    before_request: Callable[[], None] = lambda: None
    wait: Callable[[float], None] = time.sleep
    deadline_seconds: float = 120  # Canvas builds all of a rubric's assessments for one reply
    outage_waits_seconds: tuple[float, ...] = OUTAGE_WAITS_SECONDS

    def send(self, method: str, url: str, **request: Any) -> Reply:
        """Only for requests that are safe to repeat: it waits out throttling and short outages."""
        if not self._is_own(url):
            raise SiteError(
                "foreign_link", "The site links to another address, which was not given the token."
            )
        throttle_waits, outage_waits = iter(THROTTLE_WAITS_SECONDS), iter(self.outage_waits_seconds)
        while True:
            try:
                return self._send_once(method, url, request)
            except _PassingError as error:
                seconds = next(throttle_waits if error.code == "throttled" else outage_waits, None)
                if seconds is None:
                    raise
                self.wait(min(max(seconds, error.retry_after_seconds), LONGEST_WAIT_SECONDS))

    def pages(self, url: str, params: Any = None, **request: Any) -> Iterator[Reply]:
        """Follows the Link header until it names no next page."""
        visited: set[str] = set()
        while url not in visited and len(visited) < MAX_PAGES:
            visited.add(url)
            reply = self.send("GET", url, params=params, **request)
            yield reply
            if "next" not in reply.links:
                return
            url, params = urljoin(url, reply.links["next"]), None
        raise RecordError("endless_pages", "The site's list of pages has no end.")

    def _is_own(self, url: str) -> bool:
        try:
            # Parsers disagree about where a host begins after a backslash or a user name.
            return origin_of(url) == origin_of(self.url) and not {"@", "\\"} & set(urlsplit(url).netloc)
        except ValueError:
            return False

    def _send_once(self, method: str, url: str, request: dict[str, Any]) -> Reply:
        self.before_request()
        try:
            reply = send(
                self.settings,
                method,
                url,
                deadline_seconds=self.deadline_seconds,
                max_bytes=MAX_BODY_BYTES,
                named_by_operator=self.named_by_operator,
                **request,
            )
        except OutboundError as error:
            kind = {"unreachable": _PassingError, "too_large": RecordError}.get(error.code, SiteError)
            raise kind(error.code, str(error)) from error
        if reply.status == 429 or (reply.status == 403 and b"Rate Limit Exceeded" in reply.content):
            raise _PassingError("throttled", "The site keeps asking for fewer requests.", reply)
        if reply.status in _OUTAGES:
            kind = ServerError if reply.status == 500 else _PassingError
            raise kind("site_error", f"The site answered with HTTP {reply.status}.", reply)
        if 300 <= reply.status < 400:
            raise SiteError("redirected", "The site redirects. Use the address at which it ends up.")
        return reply


class _PassingError(SiteError):
    def __init__(self, code: str, message: str, reply: Reply | None = None) -> None:
        super().__init__(code, message)
        asked = reply.headers.get("Retry-After", "") if reply else ""
        self.retry_after_seconds = float(asked) if asked.isdecimal() else 0


class ServerError(_PassingError, RecordError):
    """HTTP 500. One broken record can make a site fail whenever it is asked for."""


def json_of(reply: Reply) -> Any:
    if not reply.ok:
        raise RecordError("site_error", f"The site answered with HTTP {reply.status}.")
    try:
        return parse_json(reply.content.decode("utf-8-sig"))
    except (InputError, UnicodeDecodeError) as error:
        raise unexpected_reply() from error


def records(value: Any, key: str = "id") -> list[Record]:
    """`value`, if it is a list of objects that each have `key`."""
    if isinstance(value, list) and all(
        isinstance(each, dict) and isinstance(each.get(key), int | str) for each in value
    ):
        return value
    raise unexpected_reply()


def unexpected_reply() -> RecordError:
    return RecordError(
        "unexpected_reply", "The reply is not what this LMS should send. Check the site's address and kind."
    )

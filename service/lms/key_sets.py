"""Checking a JWT against the keys that its sender publishes."""

import time
from dataclasses import dataclass
from typing import Any

import jwt

from worker.outbound.http_client import OutboundError, send
from worker.settings import Settings

CLOCK_LEEWAY_SECONDS = 30
KEEP_SECONDS = 600
# An unknown key may be a new one, but a stream of forged tokens must not become a stream of requests.
REFETCH_SECONDS = 5


class KeySetError(Exception):
    """The keys could not be had, so the token is neither good nor bad."""


@dataclass(frozen=True)
class _Fetched:
    at: float
    keys: dict[str | None, jwt.PyJWK]
    error: str | None = None


_fetched: dict[tuple[str, bool], _Fetched] = {}


def verified_claims(
    settings: Settings, token: str, keys_url: str, *, named_by_operator: bool = False, **checks: Any
) -> dict[str, Any]:
    """`checks` are those of `jwt.decode`. Raises jwt.PyJWTError or KeySetError."""
    key_id = jwt.get_unverified_header(token).get("kid")
    known = _fetched.get((keys_url, named_by_operator))
    if not known or time.monotonic() - known.at > (KEEP_SECONDS if key_id in known.keys else REFETCH_SECONDS):
        known = _fetched[keys_url, named_by_operator] = _fetch(settings, keys_url, named_by_operator)
    if known.error:
        raise KeySetError(known.error)
    if key_id not in known.keys:
        raise jwt.InvalidSignatureError("The sender publishes no such key")
    return jwt.decode(token, known.keys[key_id], ["RS256"], leeway=CLOCK_LEEWAY_SECONDS, **checks)


def _fetch(settings: Settings, url: str, named_by_operator: bool) -> _Fetched:
    try:
        reply = send(
            settings, "GET", url, deadline_seconds=5, max_bytes=1 << 20, named_by_operator=named_by_operator
        )
        return _Fetched(
            time.monotonic(), {key.key_id: key for key in jwt.PyJWKSet(reply.json()["keys"]).keys}
        )
    except OutboundError as error:
        return _Fetched(time.monotonic(), {}, str(error))
    except (jwt.PyJWTError, ValueError, LookupError, TypeError, AttributeError):
        return _Fetched(time.monotonic(), {}, "The address does not answer with a key set.")

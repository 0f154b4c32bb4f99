"""Who may call what. Every route states its rule, or the app does not start."""

import hmac
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from math import ceil
from typing import Any, cast

from flask import Flask, current_app, g, request
from standardwebhooks import WebhookVerificationError

from service.web.blueprint import Blueprint, View
from service.web.bodies import read_body
from service.web.context import settings, store
from service.web.event_requests import carries_event
from service.web.problems import Problem
from service.web.signatures import signed_message_id
from worker.store.credentials import authenticate, webhook_secrets
from worker.store.errors import NotFoundError
from worker.store.tables import Tenant
from worker.store.tenants import get_tenant

READS_PER_WRITE = 10  # a write costs far more than a read, so its allowance is smaller

SECURITY_SCHEMES = {
    "apiKey": {"type": "http", "scheme": "bearer", "description": "Needs `Authorization: Bearer <api_key>`."},
    "signature": {
        "type": "apiKey",
        "in": "header",
        "name": "webhook-signature",
        "description": "Needs a Standard Webhooks signature, made with the tenant's secret.",
    },
    "metricsToken": {
        "type": "http",
        "scheme": "bearer",
        "description": "Needs `Authorization: Bearer <PEERLENS_METRICS_TOKEN>`.",
    },
}


@dataclass(frozen=True)
class Caller:
    tenant: Tenant
    course: str | None = None  # the only course that it may touch
    read_only: bool = False

    def may_see(self, course: str | None) -> bool:
        return self.course is None or self.course == course


def caller() -> Caller:
    known: Caller = g.caller
    return known


def forbidden(detail: str) -> Problem:
    return Problem(403, "forbidden", detail, fix="Use a key with wider rights.")


def requires_key(*, admin: bool = False, checks_course: bool = False) -> Callable[[View], View]:
    """GET takes any key, and other methods one that can write; `admin` takes only a key with no limits.

    A key limited to a course passes where the URL names that course, or where the view `checks_course`.
    """

    def check(url_arguments: dict[str, Any]) -> None:
        with store().reading() as session:
            key = authenticate(session, _bearer_token())
            if key is None:
                raise _unauthorized("Bearer", "The API key is missing, wrong or revoked.")
            g.caller = Caller(get_tenant(session, key.tenant_id), key.course, key.read_only)
        _count_request(key.id)
        if key.read_only and (admin or _writes()):
            raise forbidden("This key is read-only.")
        if key.course is not None and (admin or not (checks_course or "course" in url_arguments)):
            raise forbidden("This key is limited to one course.")
        if not caller().may_see(url_arguments.get("course", key.course)):
            raise NotFoundError("course")

    return lambda view: _guarded(view, check, "apiKey")


def requires_signature(view: View) -> View:
    """For a URL with a `tenant`. An unknown tenant gets the same answer as a wrong signature."""

    def check(url_arguments: dict[str, Any]) -> None:
        with store().reading() as session:
            secrets = webhook_secrets(session, url_arguments["tenant"])
            tenant = session.get(Tenant, url_arguments["tenant"])
        try:
            g.message_id = signed_message_id(request.headers, read_body, secrets)
        except WebhookVerificationError as error:
            raise _unauthorized("Signature", str(error)) from error
        if tenant is None:  # erased between the two look-ups
            raise NotFoundError("tenant")
        g.caller = Caller(tenant)
        _count_request(f"webhooks of {tenant.id}")

    return _guarded(view, check, "signature")


def requires_metrics_token(view: View) -> View:
    def check(url_arguments: dict[str, Any]) -> None:
        expected = settings().metrics_token
        if expected is None or not hmac.compare_digest(_bearer_token().encode(), expected.encode()):
            raise _unauthorized(
                "Bearer", "The token is not the one in PEERLENS_METRICS_TOKEN, or none is set."
            )

    return _guarded(view, check, "metricsToken")


def open_route(view: View) -> View:
    """For a view that shows nothing private, or that authenticates by itself."""
    return _guarded(view, lambda url_arguments: _count_by_address(), None)


def refuse_unguarded_routes(app: Flask) -> None:
    unguarded = [name for name, view in app.view_functions.items() if not hasattr(view, "security_scheme")]
    if unguarded:
        raise RuntimeError(f"These routes state no access rule: {', '.join(unguarded)}.")


def _guarded(view: View, check: Callable[[dict[str, Any]], None], scheme: str | None) -> View:
    @wraps(view)
    def guarded(**url_arguments: Any) -> Any:
        check(url_arguments)
        return view(**url_arguments)

    vars(guarded)["security_scheme"] = scheme
    return cast(View, Blueprint.doc(security=[{scheme: []}] if scheme else [])(guarded))


def _bearer_token() -> str:
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""


def _unauthorized(scheme: str, detail: str) -> Problem:
    # Counted by address, so that a stranger cannot use up a tenant's allowance.
    _count_by_address()
    fixes = {
        "Bearer": "Send a valid one as `Authorization: Bearer ...`.",
        "Signature": "Sign the exact body by the Standard Webhooks scheme, with the secret of the tenant "
        "in the URL and a timestamp within 5 minutes of now.",
    }
    return Problem(401, "unauthorized", detail, fix=fixes[scheme], headers={"WWW-Authenticate": scheme})


def _writes() -> bool:
    return request.method not in ("GET", "HEAD")


def _count_by_address() -> None:
    _count_request(f"{request.remote_addr} at {request.endpoint}")


def _count_request(who: str) -> None:
    kind, per_minute = "reads", settings().requests_per_minute
    if _writes() and not carries_event():
        kind, per_minute = "writes", ceil(per_minute / READS_PER_WRITE)
    if wait := ceil(current_app.extensions["rate_limiter"].wait_seconds(f"{kind} by {who}", per_minute)):
        raise Problem(
            429,
            "rate_limited",
            f"This is more than the limit of {per_minute:,} {kind} a minute.",
            fix=f"Wait {wait} s, then send it again.",
            headers={"Retry-After": str(wait)},
        )

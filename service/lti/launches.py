"""OpenID Connect's third-party login, which ends in a visit to one course."""

import re
import secrets
import time
from typing import Any
from urllib.parse import urlencode

import jwt
from flask import Response, request, url_for
from marshmallow import ValidationError

from schemas.api.lti import LaunchSchema
from service.lms.key_sets import KeySetError, verified_claims
from service.lti.roles import launch_role, visible_learners
from service.lti.tool import tool_urls
from service.web.access import open_route
from service.web.context import settings, store
from service.web.problems import Problem, flattened
from service.workspace.pages import page, page_blueprint, see_other, set_cookie
from service.workspace.visitors import visit_cookie
from worker.lti.services import canvas_course_id
from worker.store.database import Session
from worker.store.lms_courses import host_of, launched_course
from worker.store.lti import LtiCourse, Platform, begin_visit, find_platforms, form_token_for, get_platform
from worker.store.tenants import lock_tenant
from worker.store.vault import digest

BROWSER_COOKIE = "__Host-peerlens-browser"
MAX_LAUNCH_BYTES = 256 << 10
# Whatever its `exp` says. A visit outlasts this, and its nonce is what stops a replay.
OLDEST_LAUNCH_SECONDS = 600

_HINTS = ("login_hint", "lti_message_hint")
_ORIGIN = re.compile(r"https?://[A-Za-z0-9.-]+(:[0-9]+)?(?=[/?#]|\Z)")

blueprint = page_blueprint("launches", "/lti/<opaque:tenant>")


@blueprint.route("/login", methods=["GET", "POST"])
@open_route
def login(tenant: str) -> Response:
    request.max_content_length = MAX_LAUNCH_BYTES
    given = {name: value for name in ("iss", "client_id", *_HINTS) if (value := request.values.get(name))}
    platform = _platform(tenant, given.get("iss"), given.get("client_id"))
    browser = request.cookies.get(BROWSER_COOKIE)
    if not browser:
        # Find out whether cookies stick before the platform spends its one-time hint.
        again = f"{url_for('.login', tenant=tenant)}?{urlencode(given)}"
        if "cookie_set" in request.args:
            return page("cookies_blocked", login_url=again)
        response = see_other(f"{again}&cookie_set=1")
        set_cookie(response, BROWSER_COOKIE, secrets.token_urlsafe(32))
        return response
    state = secrets.token_urlsafe(24)
    query = {name: given[name] for name in _HINTS if name in given} | {
        "scope": "openid",
        "response_type": "id_token",
        "response_mode": "form_post",
        "prompt": "none",
        "client_id": platform.client_id,
        "redirect_uri": tool_urls(tenant).launch_url,
        "state": state,
        "nonce": _nonce(platform, browser, state),
    }
    return see_other(f"{platform.auth_url}{'&' if '?' in platform.auth_url else '?'}{urlencode(query)}")


@blueprint.post("/launch")
@open_route
def launch(tenant: str) -> Response:
    request.max_content_length = MAX_LAUNCH_BYTES
    if "id_token" not in request.form:
        raise _refused("not_signed_in", "The LMS did not sign you in.")
    platform, claims = _verified(tenant, request.form["id_token"])
    browser = request.cookies.get(BROWSER_COOKIE)
    if not browser or claims["nonce"] != _nonce(platform, browser, request.form.get("state", "")):
        raise _refused("other_browser", "This launch did not begin in this browser.")
    if claims["target_link_uri"].partition("?")[0].rstrip("/") != tool_urls(tenant).launch_url:
        raise _refused("misaddressed", "This launch is meant for another address.")
    role = launch_role(claims)
    if role is None:
        fix = "Open it as one of them."
        raise Problem(
            403, "no_course_role", "Peerlens is for the course's instructors and students.", fix=fix
        )

    with store().writing() as session:
        _check_deployment(session, platform, claims["deployment_id"])
        course = _course(session, platform, claims)
    visit: dict[str, Any] = {
        "teaches": role == "staff",
        "frame_ancestors": _frame_ancestors(platform, course, claims),
    }
    if role == "staff":
        learners = visible_learners(store(), course, claims)
        visit["learners"] = None if learners is None else sorted(learners)
    else:
        visit["student_id"] = claims["sub"]
    with store().writing() as session:
        if role == "staff":
            visit["user_digest"] = user = digest(f"{platform.id} {claims['sub']}")
            visit["form_token"] = form_token_for(
                session, user, request.cookies.get(visit_cookie(course.id), "")
            )
        token = begin_visit(session, course, claims["nonce"], **visit)
        if token is None:
            raise _refused("replayed", "This launch has been used already.")
    response = see_other(url_for("screens_courses.home", key=course.id))
    set_cookie(response, visit_cookie(course.id), token)
    return response


def _nonce(platform: Platform, browser: str, state: str) -> str:
    """The platform signs it, which ties the launch to the browser and the state with nothing stored."""
    return digest(f"{platform.id} {browser} {state}")


def _platform(tenant: str, issuer: Any, client_id: Any) -> Platform:
    with store().reading() as session:
        found = [each for each in find_platforms(session, tenant) if each.issuer == issuer]
    found = [each for each in found if client_id in (None, each.client_id)]
    if len(found) != 1:
        fix = "Its administrator should check the issuer and the client id."
        raise Problem(401, "unknown_platform", "This LMS is not registered with Peerlens.", fix=fix)
    return found[0]


def _verified(tenant: str, token: str) -> tuple[Platform, dict[str, Any]]:
    try:
        unverified = jwt.decode(token, options={"verify_signature": False})
        audience = unverified.get("aud")
        sole = audience[0] if isinstance(audience, list) and len(audience) == 1 else audience
        platform = _platform(tenant, unverified.get("iss"), unverified.get("azp") or sole)
        claims = verified_claims(
            settings(),
            token,
            platform.keys_url,
            issuer=platform.issuer,
            audience=platform.client_id,
            options={"require": ["exp", "iat"]},
        )
        if time.time() - float(claims["iat"]) > OLDEST_LAUNCH_SECONDS:
            raise jwt.ExpiredSignatureError
        return platform, LaunchSchema().load(claims)
    except jwt.ExpiredSignatureError as error:
        raise _refused("expired", "This launch has expired.") from error
    except jwt.InvalidAudienceError as error:
        raise _refused("misaddressed", "This launch is meant for another tool.") from error
    except jwt.PyJWTError as error:
        raise _refused("not_verified", "This launch is not validly signed by the LMS.") from error
    except ValidationError as error:
        claim = next(flattened(error.messages))[0].rpartition("/")[2]
        detail = f"This is not a user's LTI 1.3 launch from a course: its '{claim}' is missing or wrong."
        raise _refused("incomplete_launch", detail) from error
    except KeySetError as error:
        detail = f"The LMS's public keys could not be fetched. {error}"
        raise Problem(502, "keys_unavailable", detail, fix="Try again shortly.") from error


def _check_deployment(session: Session, platform: Platform, deployment_id: str) -> None:
    lock_tenant(session, platform.tenant_id)
    stored = get_platform(session, platform.tenant_id, platform.id)
    # A dynamic registration that named no deployment adopts that of its first signed launch.
    stored.deployment_ids = stored.deployment_ids or [deployment_id]
    if deployment_id not in stored.deployment_ids:
        detail = f"The deployment '{deployment_id}' is not registered with Peerlens."
        raise Problem(401, "unknown_deployment", detail, fix="Ask whoever runs Peerlens to add it.")


def _course(session: Session, platform: Platform, claims: dict[str, Any]) -> LtiCourse:
    members_url, line_items_url = claims["roster"]["context_memberships_url"], claims["grades"]["lineitems"]
    service_url, context_id = members_url or line_items_url, claims["course"]["id"]
    host = host_of(service_url or platform.auth_url)
    course = launched_course(session, platform, context_id, host, canvas_course_id(service_url) or context_id)
    course.title = claims["course"]["title"]
    # A student's launch can leave out the services.
    course.members_url = members_url or course.members_url
    course.line_items_url = line_items_url or course.line_items_url
    return course


def _frame_ancestors(platform: Platform, course: LtiCourse, claims: dict[str, Any]) -> str:
    """Canvas has one issuer for all schools, so only the launch's own addresses tell where its pages are."""
    urls = (platform.issuer, platform.auth_url, course.members_url, claims["presentation"]["return_url"])
    return " ".join(sorted({found[0] for url in urls if (found := _ORIGIN.match(url or ""))})) or "'none'"


def _refused(code: str, detail: str) -> Problem:
    return Problem(401, code, detail, fix="Open Peerlens again from your course.")

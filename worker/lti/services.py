"""Calling a platform's services for one course: access tokens, and the roster."""

import re
import secrets
import time
from typing import Any
from urllib.parse import urlsplit

from marshmallow import Schema, ValidationError

from schemas.api.lti import MEMBERS_SCOPE, Learner, MembersSchema
from schemas.errors import InputError
from worker.lms.site import Site, SiteError, check_secure_url, json_of, records, unexpected_reply
from worker.lti.tool_key import sign
from worker.outbound.http_client import OutboundError, Reply, send
from worker.settings import Settings
from worker.store.database import Store
from worker.store.lti import LtiCourse, Platform

DEADLINE_SECONDS = 20

MEDIA = "application/vnd.ims"

_CANVAS_COURSE = re.compile(r"/api/lti/courses/([0-9]+)/")
_KEYS_NOT_FETCHED = (
    "The LMS's token address answered 404, as Moodle's does when it cannot fetch Peerlens's key set. "
    "Its administrator should check the key set's address against 'cURL blocked hosts list' and "
    "'cURL allowed ports list' under HTTP security, and that the token address is right."
)


def is_moodle(platform: Platform) -> bool:
    return urlsplit(platform.token_url).path.endswith("/mod/lti/token.php")


def canvas_course_id(service_url: str | None) -> str | None:
    """From an address that Canvas composes itself. A custom field would not do: teachers can set those."""
    found = _CANVAS_COURSE.match(urlsplit(service_url or "").path)
    return found[1] if found else None


def load_reply(schema: Schema, reply: Reply) -> Any:
    return load_content(schema, json_of(reply))


def load_content(schema: Schema, content: Any) -> Any:
    try:
        return schema.load(content)
    except ValidationError as error:
        raise unexpected_reply() from error


def ask_once(settings: Settings, method: str, url: str, **request: Any) -> Reply:
    """For what a repeat would spoil: an assertion is good once, and a column must not be added twice."""
    _check_service_url(url, settings)
    try:
        return send(settings, method, url, deadline_seconds=DEADLINE_SECONDS, **request)
    except OutboundError as error:
        raise SiteError(error.code, str(error)) from error


class CourseServices:
    """Each method raises SiteError."""

    def __init__(self, store: Store, course: LtiCourse) -> None:
        self._store = store
        self._course = course
        self._tokens: dict[str, str] = {}
        with store.reading() as session:
            self.platform = session.get_one(Platform, course.platform_id)

    def learners(self) -> list[Learner]:
        url = self._course.members_url
        if not url:
            raise switched_off("Names and Roles")
        # Canvas adds each member's custom fields, with the id that its REST API uses, only for a named link.
        query = {"rlid": self._course.context_id} if canvas_course_id(url) else None
        headers = self.headers(MEMBERS_SCOPE, Accept=f"{MEDIA}.lti-nrps.v2.membershipcontainer+json")
        pages = self.site(url).pages(url, query, headers=headers)
        members = [member for page in pages for member in load_reply(MembersSchema(), page)["members"]]
        return list({member.user_id: member for member in members if member}.values())

    def headers(self, scope: str, **others: str) -> dict[str, str]:
        if scope not in self._tokens:
            self._tokens[scope] = self._access_token(scope)
        return {"Authorization": f"Bearer {self._tokens[scope]}", **others}

    def _access_token(self, scope: str) -> str:
        platform, issued = self.platform, int(time.time())
        audience = platform.token_audience or platform.token_url
        claims = {"iss": platform.client_id, "sub": platform.client_id, "aud": audience}
        times = {"iat": issued - 5, "exp": issued + 60, "jti": secrets.token_hex(16)}
        form = {
            "grant_type": "client_credentials",
            "client_assertion_type": "urn:ietf:params:oauth:client-assertion-type:jwt-bearer",
            "client_assertion": sign(self._store, platform.tenant_id, claims | times),
            "scope": scope,
        }
        reply = ask_once(self._store.settings, "POST", platform.token_url, data=form)
        if reply.status == 404:
            raise SiteError("keys_not_fetched", _KEYS_NOT_FETCHED)
        if reply.status in (400, 401, 403):
            raise SiteError(
                "no_access",
                f"The LMS refused Peerlens the service '{scope.rpartition('/')[2]}'. Its administrator "
                "should check that the service is allowed, and that the LMS can fetch Peerlens's key set.",
            )
        return str(records([json_of(reply)], "access_token")[0]["access_token"])

    def site(self, url: str) -> Site:
        _check_service_url(url, self._store.settings)
        return Site(url, self._store.settings, deadline_seconds=DEADLINE_SECONDS)


def _check_service_url(url: str, settings: Settings) -> None:
    try:
        check_secure_url(url, settings)
    except InputError as error:
        raise SiteError(
            error.code, f"The LMS names a service that cannot be used. {error.problem}"
        ) from error


def switched_off(service: str) -> SiteError:
    return SiteError("no_service", f"The LMS offers Peerlens no {service}. Its administrator can allow that.")

"""Names and Roles, and Assignment and Grade Services, for one course."""

import re
import secrets
import time
from functools import partial
from typing import Any
from urllib.parse import urlsplit

from marshmallow import Schema, ValidationError

from schemas.api.lti import LINE_ITEM_SCOPE, MEMBERS_SCOPE, SCORE_SCOPE, Learner, MembersSchema
from schemas.errors import InputError
from worker.lms.site import RecordError, Site, SiteError, check_secure_url, json_of, records, unexpected_reply
from worker.lti.tool_key import sign
from worker.outbound.http_client import OutboundError, Reply, send
from worker.settings import Settings
from worker.store.columns import now
from worker.store.database import Store
from worker.store.lti import LtiCourse, Platform

DEADLINE_SECONDS = 20

_MEDIA = "application/vnd.ims"
_CANVAS_COURSE = re.compile(r"/api/lti/courses/([0-9]+)/")
_REFUSALS = {
    400: "The gradebook refused it: this user cannot be graded, or has a newer grade.",
    409: "The gradebook has a newer grade.",
    422: "The gradebook refused it: this user is not a student of the course.",
}


def canvas_course_id(service_url: str | None) -> str | None:
    """From an address that Canvas composes itself. A custom field would not do: teachers can set those."""
    found = _CANVAS_COURSE.match(urlsplit(service_url or "").path)
    return found[1] if found else None


def load_reply(schema: Schema, reply: Reply) -> dict[str, Any]:
    try:
        loaded: dict[str, Any] = schema.load(json_of(reply))
    except ValidationError as error:
        raise unexpected_reply() from error
    return loaded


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
            self._platform = session.get_one(Platform, course.platform_id)

    def learners(self) -> list[Learner]:
        url = self._course.members_url
        if not url:
            raise _switched_off("Names and Roles")
        # Canvas adds each member's custom fields, with the id that its REST API uses, only for a named link.
        query = {"rlid": self._course.context_id} if canvas_course_id(url) else None
        headers = self._headers(MEMBERS_SCOPE, Accept=f"{_MEDIA}.lti-nrps.v2.membershipcontainer+json")
        pages = self._site(url).pages(url, query, headers=headers)
        members = [member for page in pages for member in load_reply(MembersSchema(), page)["members"]]
        return list({member.user_id: member for member in members if member}.values())

    def column(self, resource_id: str, label: str, out_of: float) -> str:
        """The address of the gradebook column with this id, which is added if it is missing."""
        url = self._course.line_items_url
        if not url:
            raise _switched_off("Assignment and Grade Services")
        headers = self._headers(LINE_ITEM_SCOPE, Accept=f"{_MEDIA}.lis.v2.lineitemcontainer+json")
        for page in self._site(url).pages(url, {"resource_id": resource_id}, headers=headers):
            for item in records(json_of(page)):
                if item.get("resourceId") == resource_id:  # not every platform applies the filter
                    return str(item["id"])
        kind = f"{_MEDIA}.lis.v2.lineitem+json"
        headers = self._headers(LINE_ITEM_SCOPE, **{"Content-Type": kind, "Accept": kind})
        item = {"label": label, "scoreMaximum": out_of, "resourceId": resource_id, "tag": "peerlens"}
        reply = ask_once(self._store.settings, "POST", url, json=item, headers=headers)
        return str(records([json_of(reply)])[0]["id"])

    def post_score(self, column_url: str, user_id: str, grade: float, out_of: float) -> str | None:
        """Why the gradebook refused this one score, or None."""
        headers = self._headers(SCORE_SCOPE, **{"Content-Type": f"{_MEDIA}.lis.v1.score+json"})
        path, separator, query = column_url.partition("?")
        url = f"{path.rstrip('/')}/scores{separator}{query}"
        post = partial(self._site(self._course.line_items_url or "").send, "POST", url, headers=headers)
        try:
            reply = post(json=self._score(user_id, grade, out_of))
            if reply.status == 409:  # Moodle wants a later whole second than the stored grade's
                time.sleep(1)
                reply = post(json=self._score(user_id, grade, out_of))
        except RecordError as error:
            return str(error)
        if reply.status == 401:
            raise SiteError("bad_token", "The LMS refused its own access token.")
        if reply.ok:
            return None
        return _REFUSALS.get(reply.status, f"The gradebook answered with HTTP {reply.status}.")

    def _score(self, user_id: str, grade: float, out_of: float) -> dict[str, Any]:
        score: dict[str, Any] = {
            "userId": user_id,
            "scoreGiven": grade,
            "scoreMaximum": out_of,
            "timestamp": now().isoformat(timespec="milliseconds"),
            "activityProgress": "Completed",
            "gradingProgress": "FullyGraded",
        }
        if canvas_course_id(self._course.line_items_url):
            score["https://canvas.instructure.com/lti/submission"] = {"prioritize_non_tool_grade": True}
        return score

    def _headers(self, scope: str, **others: str) -> dict[str, str]:
        if scope not in self._tokens:
            self._tokens[scope] = self._access_token(scope)
        return {"Authorization": f"Bearer {self._tokens[scope]}", **others}

    def _access_token(self, scope: str) -> str:
        platform, issued = self._platform, int(time.time())
        claims = {"iss": platform.client_id, "sub": platform.client_id, "aud": platform.token_url}
        times = {"iat": issued - 5, "exp": issued + 60, "jti": secrets.token_hex(16)}
        form = {
            "grant_type": "client_credentials",
            "client_assertion_type": "urn:ietf:params:oauth:client-assertion-type:jwt-bearer",
            "client_assertion": sign(self._store, platform.tenant_id, claims | times),
            "scope": scope,
        }
        reply = ask_once(self._store.settings, "POST", platform.token_url, data=form)
        if reply.status in (400, 401, 403):
            raise SiteError(
                "no_access",
                f"The LMS refused Peerlens the service '{scope.rpartition('/')[2]}'. Its administrator "
                "should check that the service is allowed, and that the LMS can fetch Peerlens's key set.",
            )
        return str(records([json_of(reply)], "access_token")[0]["access_token"])

    def _site(self, url: str) -> Site:
        _check_service_url(url, self._store.settings)
        return Site(url, self._store.settings, deadline_seconds=DEADLINE_SECONDS)


def _check_service_url(url: str, settings: Settings) -> None:
    try:
        check_secure_url(url, settings)
    except InputError as error:
        raise SiteError(
            error.code, f"The LMS names a service that cannot be used. {error.problem}"
        ) from error


def _switched_off(service: str) -> SiteError:
    return SiteError("no_service", f"The LMS offers Peerlens no {service}. Its administrator can allow that.")

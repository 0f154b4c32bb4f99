"""Moodle's web services for the Workshop activity."""

import re
from functools import cached_property
from itertools import count
from typing import Any

from worker.lms.site import (
    MAX_PAGES,
    Record,
    RecordError,
    Site,
    SiteError,
    json_of,
    records,
    unexpected_reply,
)

PAGE_SIZE = 100
_USER_FIELDS = ("id", "fullname", "email", "roles", "groups")

_SITE_ERRORS = {
    "invalidtoken": ("bad_token", "Moodle refused the token. It may have expired: give a new one."),
    "sitemaintenance": ("site_error", "Moodle is closed for maintenance."),
    "enablewsdescription": ("forbidden", "Web services are switched off in this Moodle."),
    "accessexception": (
        "forbidden",
        "The token has expired, or its service lacks {function}. Use a new one of the mobile app service.",
    ),
}
_NOT_A_TEACHER = ("forbidden", "The token may not call {function} here. Use one of the course's teachers.")
_RECORD_ERRORS = {
    "nopermissions": _NOT_A_TEACHER,
    "requireloginerror": _NOT_A_TEACHER,
    "notingroup": ("forbidden", "The token sees only some groups. Use a teacher who may access all groups."),
    "invalidrecord": ("not_found", "Moodle cannot find what {function} asked for: deleted, or a wrong id."),
}


class MoodleCourse:
    def __init__(self, site: Site, token: str, course_id: str) -> None:
        self._site = site
        self._token = token
        self._course_id = course_id

    def assignments(self) -> list[Record]:
        reply = self._object("mod_workshop_get_workshops_by_courses", {"courseids[0]": self._course_id})
        workshops = records(reply.get("workshops"))
        if reply.get("warnings") and not workshops:
            raise RecordError("forbidden", "The course does not exist, or the token's user is not in it.")
        return workshops

    def outline(self, assignment: Record) -> Record:
        """Everything but the scores by criterion, which cost one call for each assessment."""
        submissions = self._submissions(assignment)
        assessments = [
            assessment | {"feedbackauthor": None}
            for submission in submissions
            for assessment in records(
                self._object(
                    "mod_workshop_get_submission_assessments", {"submissionid": submission["id"]}
                ).get("assessments")
            )
        ]
        return {
            "format": "moodle",
            "workshop": assignment,
            "submissions": submissions,
            "assessments": assessments,
            "forms": self._forms(_done(assessments)[:1]),  # one is enough to show an edited rubric
            "users": self._users,
        }

    def complete(self, outline: Record) -> Record:
        return outline | {"forms": outline["forms"] | self._forms(_done(outline["assessments"])[1:])}

    def groups_by_user(self) -> dict[str, set[str]]:
        return {
            str(user["id"]): {str(group["id"]) for group in records(user.get("groups") or [])}
            for user in self._users
        }

    def _forms(self, assessments: list[Record]) -> Record:
        function = "mod_workshop_get_assessment_form_definition"
        return {
            str(each["id"]): self._object(function, {"assessmentid": each["id"], "mode": "assessment"})
            for each in assessments
        }

    def _submissions(self, workshop: Record) -> list[Record]:
        # In group mode, group 0 is the user's active group, which need not be everyone.
        groups = {0}
        if workshop.get("groupmode") != 0:
            groups |= {group["id"] for user in self._users for group in records(user.get("groups") or [])}
        found: dict[Any, Record] = {}
        for group in sorted(groups, key=str):
            found |= self._submissions_of(workshop, group)
        return list(found.values())

    def _submissions_of(self, workshop: Record, group: int) -> dict[Any, Record]:
        found: dict[Any, Record] = {}
        for page in count():
            query = {"workshopid": workshop["id"], "groupid": group, "page": page, "perpage": PAGE_SIZE}
            reply = self._object("mod_workshop_get_submissions", query)
            submissions = records(reply.get("submissions"))
            # Without the essays, which would count against the limits on input.
            found |= {each["id"]: each | {"content": None} for each in submissions}
            if len(found) == reply.get("totalcount"):
                break
            if not submissions or page == MAX_PAGES:
                raise RecordError("incomplete_list", "The submissions changed while they were being read.")
        return found

    @cached_property
    def _users(self) -> list[Record]:
        query = {"courseid": self._course_id, "options[0][name]": "userfields"}
        reply = self._call(
            "core_enrol_get_enrolled_users", query | {"options[0][value]": ",".join(_USER_FIELDS)}
        )
        return [{name: user[name] for name in _USER_FIELDS if name in user} for user in records(reply)]

    def _object(self, function: str, arguments: Record) -> Record:
        reply = self._call(function, arguments)
        if not isinstance(reply, dict):
            raise unexpected_reply()
        return reply

    def _call(self, function: str, arguments: Record) -> Any:
        form = {
            "wstoken": self._token,  # in the body, which servers do not log
            "wsfunction": function,
            "moodlewsrestformat": "json",
            "moodlewssettinglang": "en",  # a decimal comma fails Moodle's check of its own reply
        }
        reply = self._site.send("POST", f"{self._site.url}/webservice/rest/server.php", data=form | arguments)
        if reply.status in (403, 404):
            raise SiteError("no_web_services", "No Moodle with REST web services answers at this address.")
        content = json_of(reply)
        if isinstance(content, dict) and "errorcode" in content:
            raise _error(str(content["errorcode"]), function)
        return content


def _done(assessments: list[Record]) -> list[Record]:
    return [each for each in assessments if each.get("grade") is not None]


def _error(errorcode: str, function: str) -> SiteError:
    """Never Moodle's own message, which can quote the request."""
    named = f" ({errorcode})" if re.fullmatch("[a-z]{1,30}", errorcode) else ""
    unknown = ("site_error", "Moodle answered {function} with an error" + named + ".")
    code, message = (_SITE_ERRORS | _RECORD_ERRORS).get(errorcode, unknown)
    return (SiteError if errorcode in _SITE_ERRORS else RecordError)(code, message.format(function=function))

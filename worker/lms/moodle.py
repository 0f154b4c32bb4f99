"""Moodle's web services for the Workshop activity."""

import re
from functools import cached_property
from typing import Any

from schemas.reading.formats.moodle_replies import EVALUATION_PHASE
from schemas.reading.formats.moodle_roles import STAFF_ROLES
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
_SEPARATE_GROUPS = 1
_GROUP_FUNCTIONS = ("core_group_get_activity_groupmode", "core_group_get_activity_allowed_groups")

_SITE_ERRORS = {
    "invalidtoken": ("bad_token", "Moodle refused the token. It may have expired: give a new one."),
    "sitemaintenance": ("site_error", "Moodle is closed for maintenance."),
    "enablewsdescription": ("forbidden", "Web services are switched off in this Moodle."),
    "accessexception": (
        "forbidden",
        "Moodle refused the token access. Its user needs the capability webservice/rest:use, its service "
        "needs {function}, and it must not have expired.",
    ),
}
_NOT_A_TEACHER = ("forbidden", "The token may not call {function} here. Use one of the course's teachers.")
_SOME_GROUPS = ("forbidden", "The token sees only some groups. Use a teacher who may access all groups.")
_RECORD_ERRORS = {
    "nopermissions": _NOT_A_TEACHER,
    "requireloginerror": _NOT_A_TEACHER,
    "notingroup": _SOME_GROUPS,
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
            "site": self._site.url,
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
        found = self._submissions_of(workshop, 0)
        is_evaluated = workshop.get("phase", 0) >= EVALUATION_PHASE
        if is_evaluated and not all("grade" in each for each in found.values()):
            raise _error("nopermissions", "mod_workshop_get_submissions")  # a student gets the published ones
        if workshop.get("strategy") != "comments":  # which gives no report anyway
            for group in self._other_groups(workshop, {str(each.get("authorid")) for each in found.values()}):
                found |= self._submissions_of(workshop, group)
        return list(found.values())

    def _other_groups(self, workshop: Record, authors: set[str]) -> list[str]:
        """Those to read besides group 0, which is one group for a token that may not access them all.

        Moodle gives such a token no error: for a group that it hides, it says that nobody submitted.
        """
        groups = self.groups_by_user()
        enrolled = [groups[author] for author in authors if author in groups]
        shared = set.intersection(*enrolled) if enrolled else set()
        if any(groups.values()) and enrolled and not shared:
            return []
        left_out = [groups[id] for id in self._students() - authors]
        try:
            mode, allowed = (
                self._object(name, {"cmid": workshop.get("coursemodule")}) for name in _GROUP_FUNCTIONS
            )
        except SiteError as error:
            # Somebody without a group shows that the list of users is not cut to the token's groups too.
            if not shared or (not all(groups.values()) and all(shared & theirs for theirs in left_out)):
                return []
            raise RecordError(
                "forbidden",
                "Every submission is from one group, so the token may see only some groups. Use a teacher "
                f"who may access all groups, and a service with {' and '.join(_GROUP_FUNCTIONS)}.",
            ) from error
        if not mode.get("groupmode") or allowed.get("canaccessallgroups"):
            return []
        visible = {str(group["id"]) for group in records(allowed.get("groups"))}
        if mode["groupmode"] == _SEPARATE_GROUPS or not all(visible & theirs for theirs in left_out):
            raise RecordError(*_SOME_GROUPS)
        return sorted(visible)

    def _students(self) -> set[str]:
        """All who may be one."""
        return {
            str(user["id"])
            for user in self._users
            if not STAFF_ROLES & {role["shortname"] for role in records(user.get("roles") or [], "shortname")}
        }

    def _submissions_of(self, workshop: Record, group: int | str) -> dict[Any, Record]:
        found: dict[Any, Record] = {}
        while True:
            # Despite its name, `page` counts rows.
            query = {"workshopid": workshop["id"], "groupid": group, "page": len(found), "perpage": PAGE_SIZE}
            reply = self._object("mod_workshop_get_submissions", query)
            # Without the essays, which would count against the limits on input.
            page = {each["id"]: each | {"content": None} for each in records(reply.get("submissions"))}
            has_more = bool(page.keys() - found.keys())
            found |= page
            if len(found) == reply.get("totalcount"):
                return found
            if not has_more or len(found) > MAX_PAGES * PAGE_SIZE:
                raise RecordError("incomplete_list", "The submissions changed while they were being read.")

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

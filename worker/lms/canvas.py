"""Canvas's REST API, as far as peer reviews go."""

from typing import Any
from urllib.parse import quote, urljoin

from worker.lms.site import Record, RecordError, Site, SiteError, json_of, records, unexpected_reply
from worker.outbound.http_client import Reply

PAGE_SIZE = 100


class CanvasCourse:
    def __init__(self, site: Site, token: str, course_id: str) -> None:
        self._site = site
        self._url = urljoin(site.url, f"/api/v1/courses/{quote(course_id, safe='')}")
        self._headers = {"Authorization": f"Bearer {token}", "Accept": "application/json+canvas-string-ids"}
        self._rubrics: dict[str, Record] = {}  # assignments can share one
        self._users: list[Record] | None = None

    def assignments(self) -> list[Record]:
        return [each for each in self._list("assignments", "the course") if each.get("peer_reviews")]

    def outline(self, assignment: Record) -> Record:
        path = f"assignments/{quote(str(assignment['id']), safe='')}"
        rubric = self._rubric(assignment)
        submissions = self._list(f"{path}/submissions", "the submissions", {"include[]": ["group", "user"]})
        if assignment.get("group_category_id") and not all("group" in each for each in submissions):
            raise _includes_dropped("the groups")
        return {
            "format": "canvas",
            "assignment": assignment,
            "rubric": rubric,
            # Without the essays, which would count against the limits on input.
            "submissions": [each | {"body": None, "attachments": None} for each in submissions],
            "peer_reviews": self._list(f"{path}/peer_reviews", "the peer reviews"),
            "users": self._students(),
        }

    def complete(self, outline: Record) -> Record:
        return outline

    def _rubric(self, assignment: Record) -> Record | None:
        if not assignment.get("rubric_settings"):
            return None
        rubric_id = str(records([assignment["rubric_settings"]])[0]["id"])
        if rubric_id not in self._rubrics:
            # Not `peer_assessments`, which leaves out self-assessments and the teacher's.
            query = {"include[]": ["assessments", "assignment_associations"], "style": "full"}
            url = f"{self._url}/rubrics/{quote(rubric_id, safe='')}"
            rubric = _content(self._site.send("GET", url, params=query, headers=self._headers), "the rubric")
            if not isinstance(rubric, dict):
                raise unexpected_reply()
            if "assessments" not in rubric or "associations" not in rubric:
                raise _includes_dropped("the rubric's assessments")
            self._rubrics[rubric_id] = rubric
        return self._rubrics[rubric_id]

    def _students(self) -> list[Record]:
        if self._users is None:
            query = {"enrollment_type[]": "student", "include[]": "email"}
            try:
                self._users = self._list("users", "the course's students", query)
            except RecordError as error:
                if error.code not in ("forbidden", "not_found"):
                    raise
                self._users = []  # they add only email addresses to what the submissions say
        return self._users

    def _list(self, path: str, what: str, query: Record | None = None) -> list[Record]:
        query = {"per_page": PAGE_SIZE, **(query or {})}
        pages = self._site.pages(f"{self._url}/{path}", query, headers=self._headers)
        # By id, as a record that is added meanwhile pushes another onto the next page too.
        return list({each["id"]: each for page in pages for each in records(_content(page, what))}.values())


def _content(reply: Reply, what: str) -> Any:
    if reply.status == 401 and "WWW-Authenticate" in reply.headers:
        raise SiteError("bad_token", "Canvas refused the token. It may have expired: give a new one.")
    if reply.status in (401, 403):
        raise RecordError("forbidden", f"The token may not read {what}. Use one of the course's teachers.")
    if reply.status == 404:
        raise RecordError("not_found", f"Canvas cannot find {what}: deleted, or the id is wrong.")
    return json_of(reply)


def _includes_dropped(what: str) -> RecordError:
    return RecordError(
        "includes_dropped",
        f"Canvas left out {what}. If there are any, allow include parameters on the token's developer key.",
    )

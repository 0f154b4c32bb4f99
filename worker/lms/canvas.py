"""Canvas's REST API, as far as peer reviews go."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import quote, urljoin

from schemas.reading.formats.canvas_groups import is_group_work, stated_group
from worker.lms.site import Record, RecordError, Site, SiteError, json_of, records, unexpected_reply
from worker.outbound.http_client import Reply

PAGE_SIZE = 100


class CanvasCourse:
    def __init__(self, site: Site, token: str, course_id: str) -> None:
        self._site = site
        self._course = f"courses/{_step(course_id)}"
        self._headers = {"Authorization": f"Bearer {token}", "Accept": "application/json+canvas-string-ids"}
        self._rubrics: dict[str, Record] = {}  # assignments can share one
        self._group_sets: dict[str, list[Record]] = {}
        self._users: list[Record] | None = None

    def assignments(self) -> list[Record]:
        listed = self._list(f"{self._course}/assignments", "the course")
        return [each for each in listed if each.get("peer_reviews")]

    def outline(self, assignment: Record) -> Record:
        path = f"{self._course}/assignments/{_step(assignment['id'])}"
        rubric = self._rubric(assignment)
        submissions = self._list(f"{path}/submissions", "the submissions", {"include[]": ["group", "user"]})
        if assignment.get("group_category_id") and not all("group" in each for each in submissions):
            raise _includes_dropped("the groups")
        lacks_groups = is_group_work(assignment) and not all(map(stated_group, submissions))
        return {
            "format": "canvas",
            "assignment": assignment | {"html_url": urljoin(self._site.url, f"/{path}")},
            "rubric": rubric,
            # Without the essays, which would count against the limits on input.
            "submissions": [each | {"body": None, "attachments": None} for each in submissions],
            "peer_reviews": self._list(f"{path}/peer_reviews", "the peer reviews"),
            "users": self._students(),
            "groups": self._groups(_step(assignment["group_category_id"])) if lacks_groups else [],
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
            url = self._url(f"{self._course}/rubrics/{_step(rubric_id)}")
            reply = self._site.send("GET", url, params=query, headers=self._headers)
            if reply.status == 400:  # a scoped key drops the includes, and `style` is invalid without them
                raise _includes_dropped("the rubric's assessments")
            rubric = _content(reply, "the rubric")
            if not isinstance(rubric, dict):
                raise unexpected_reply()
            if "assessments" not in rubric or "associations" not in rubric:
                raise _includes_dropped("the rubric's assessments")
            self._rubrics[rubric_id] = rubric
        return self._rubrics[rubric_id]

    def _students(self) -> list[Record]:
        if self._users is None:
            query = {"enrollment_type[]": "student", "include[]": "email"}
            # They add only email addresses and ids to what the submissions say.
            users = []
            with _optional():
                users = self._list(f"{self._course}/users", "the course's students", query)
            self._users = users
        return self._users

    def _groups(self, category: str) -> list[Record]:
        """Without them, the reader tells a group by its copies of each review."""
        if category not in self._group_sets:
            groups = []
            with _optional():
                groups = [
                    {"id": group["id"], "name": group.get("name"), "users": self._members(group)}
                    for group in self._list(f"group_categories/{category}/groups", "the groups")
                ]
            self._group_sets[category] = groups
        return self._group_sets[category]

    def _members(self, group: Record) -> list[Record]:
        return [{"id": user["id"]} for user in self._list(f"groups/{_step(group['id'])}/users", "a group")]

    def _url(self, path: str) -> str:
        return urljoin(self._site.url, f"/api/v1/{path}")

    def _list(self, path: str, what: str, query: Record | None = None) -> list[Record]:
        query = {"per_page": PAGE_SIZE, **(query or {})}
        pages = self._site.pages(self._url(path), query, headers=self._headers)
        # By id, as a record that is added meanwhile pushes another onto the next page too.
        return list({each["id"]: each for page in pages for each in records(_content(page, what))}.values())


def _step(id: Any) -> str:
    return quote(str(id), safe="")


@contextmanager
def _optional() -> Iterator[None]:
    try:
        yield
    except RecordError as error:
        if error.code not in ("forbidden", "not_found"):
            raise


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
        f"Canvas left out {what}. Allow include parameters on the token's developer key.",
    )

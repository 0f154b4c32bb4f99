"""An assignment's column in the LMS's gradebook, through Assignment and Grade Services."""

import json
import time
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any

from schemas.api.lti import LINE_ITEM_SCOPE, RESULT_SCOPE, SCORE_SCOPE, LineItemSchema, ResultSchema
from worker.lms.site import Record, ServerError, SiteError, json_of, records
from worker.lti.services import (
    MEDIA,
    CourseServices,
    ask_once,
    canvas_course_id,
    is_moodle,
    load_content,
    load_reply,
    switched_off,
)
from worker.outbound.http_client import Reply
from worker.store.columns import now
from worker.store.database import Store
from worker.store.lti import LtiCourse
from worker.store.lti_results import BLANK, Mark, sent_marks
from worker.store.tables import Assignment
from worker.store.vault import digest

_LINE_ITEM = f"{MEDIA}.lis.v2.lineitem+json"
_ROUNDING_POINTS = 0.0051  # some gradebooks keep two decimals
_REFUSALS = {
    400: "The gradebook refused it: this user cannot be graded, or has a newer grade.",
    409: "The gradebook has a newer grade.",
    422: "The gradebook refused it: this user is not a student of the course.",
}


@dataclass(frozen=True)
class Column:
    url: str
    out_of: float | None
    line_item: Record  # as the platform gave it


@dataclass(frozen=True)
class Refusal:
    reason: str
    may_pass: bool = False


@dataclass(frozen=True)
class ColumnPreview:
    out_of: float | None  # None where there is no column yet
    typed: dict[str, Mark]  # by LTI user id: what Peerlens did not put there, and will keep
    readable: bool


def preview_column(store: Store, course: LtiCourse, assignment: Assignment) -> ColumnPreview:
    """What a sending would find. It changes nothing. Raises SiteError."""
    gradebook = Gradebook(store, course, assignment)
    column = gradebook.find_column()
    if column is None:
        return ColumnPreview(None, {}, readable=True)
    marks = gradebook.marks(column)
    with store.reading() as session:
        sent = sent_marks(session, course.id, assignment.id)
    return ColumnPreview(column.out_of, typed_marks(marks or {}, sent), readable=marks is not None)


def typed_marks(marks: Mapping[str, Mark], sent: Mapping[str, Collection[Mark]]) -> dict[str, Mark]:
    """With BLANK where a grade of ours was cleared or excused, unless the whole column was emptied."""

    def is_ours(user_id: str, mark: Mark) -> bool:
        # When a column's maximum changes, Moodle keeps each percentage and others keep the points.
        return any(
            same_percentage(mark, ours) or abs(mark.points - ours.points) <= _ROUNDING_POINTS
            for ours in sent.get(user_id, ())
            if ours != BLANK
        )

    cleared = [id for id, ours in sent.items() if marks and id not in marks and BLANK not in ours]
    return dict.fromkeys(cleared, BLANK) | {id: mark for id, mark in marks.items() if not is_ours(id, mark)}


def same_percentage(shown: Mark, sent: Mark) -> bool:
    return abs(shown.points - sent.scaled_to(shown.out_of).points) <= _ROUNDING_POINTS


class Gradebook:
    """Each method raises SiteError."""

    def __init__(self, store: Store, course: LtiCourse, assignment: Assignment) -> None:
        if not course.line_items_url:
            raise switched_off("Assignment and Grade Services")
        self._services = CourseServices(store, course)
        self._site = self._services.site(course.line_items_url)
        self._is_canvas = canvas_course_id(course.line_items_url) is not None
        # From the names, so that an assignment that is erased and sent again keeps its column.
        self._resource_id = f"peerlens-{digest(json.dumps([assignment.course, assignment.assignment]))[:24]}"

    def find_column(self) -> Column | None:
        headers = self._services.headers(LINE_ITEM_SCOPE, Accept=f"{MEDIA}.lis.v2.lineitemcontainer+json")
        for page in self._site.pages(self._site.url, {"resource_id": self._resource_id}, headers=headers):
            for item in records(json_of(page)):
                if item.get("resourceId") == self._resource_id:  # not every platform applies the filter
                    return _column(item)
        return None

    def add_column(self, label: str, out_of: float) -> Column:
        item = {"label": label, "scoreMaximum": out_of, "resourceId": self._resource_id, "tag": "peerlens"}
        reply = ask_once(self._site.settings, "POST", self._site.url, json=item, headers=self._item_headers())
        return _column(json_of(reply))

    def set_maximum(self, column: Column, out_of: float) -> Column:
        """The rest goes back as it came: Moodle forgets a resource id that is left out."""
        item = column.line_item | {"scoreMaximum": out_of}
        self._site.send("PUT", column.url, json=item, headers=self._item_headers())
        changed = self.find_column()
        if changed is None or changed.out_of != out_of:
            raise SiteError(
                "maximum_unchanged",
                f"The LMS did not let Peerlens change the column's maximum. Set it to {out_of:g} there.",
            )
        return changed

    def marks(self, column: Column) -> dict[str, Mark] | None:
        """By LTI user id; None if the platform does not let Peerlens read them."""
        try:
            headers = self._services.headers(RESULT_SCOPE, Accept=f"{MEDIA}.lis.v2.resultcontainer+json")
        except SiteError as error:
            if error.code != "no_access":
                raise
            return None
        marks = {}
        query = {"limit": 100} if self._is_canvas else None  # Canvas's pages are short; Moodle has but one
        for page in self._site.pages(_below(column.url, "results"), query, headers=headers):
            if page.status in (401, 403):
                return None
            for result in load_reply(ResultSchema(many=True), page):
                if result["points"] is not None:
                    # A mark that was typed into an empty cell may come without a maximum.
                    marks[result["user_id"]] = Mark(result["points"], result["out_of"] or column.out_of or 1)
        return marks

    def post(self, column: Column, user_id: str, mark: Mark, *, replaces: bool) -> Refusal | None:
        """`replaces` says that a mark may be there which this one is meant to replace."""
        headers = self._services.headers(SCORE_SCOPE, **{"Content-Type": f"{MEDIA}.lis.v1.score+json"})

        def post_now() -> Reply:
            score = self._score(user_id, mark, replaces)
            return self._site.send("POST", _below(column.url, "scores"), json=score, headers=headers)

        try:
            reply = post_now()
            if reply.status == 409:  # Moodle wants a later whole second than the stored grade's
                time.sleep(1)
                reply = post_now()
        except ServerError:
            # Waiting for each student of a locked column would take hours. The transfer is retried anyway.
            self._site = replace(self._site, outage_waits_seconds=())
            return Refusal(self._failure(), may_pass=True)
        return _refusal(reply)

    def _failure(self) -> str:
        if is_moodle(self._services.platform):
            return "Moodle answered HTTP 500, as it does when this grade or its column is locked. Unlock it."
        return "The gradebook answered HTTP 500. It may be down, or this grade may be locked."

    def _score(self, user_id: str, mark: Mark, replaces: bool) -> dict[str, Any]:
        score: dict[str, Any] = {
            "userId": user_id,
            "scoreGiven": mark.points,
            "scoreMaximum": mark.out_of,
            "timestamp": now().isoformat(timespec="milliseconds"),
            "activityProgress": "Completed",
            "gradingProgress": "FullyGraded",
        }
        if self._is_canvas:
            score["https://canvas.instructure.com/lti/submission"] = {
                # Despite its name it keeps any score, ours too, so it suits only a cell that looked empty.
                "prioritize_non_tool_grade": not replaces,
                "new_submission": False,  # or each sending counts as another attempt by the student
            }
        return score

    def _item_headers(self) -> dict[str, str]:
        return self._services.headers(LINE_ITEM_SCOPE, **{"Content-Type": _LINE_ITEM, "Accept": _LINE_ITEM})


def _column(item: Any) -> Column:
    loaded = load_content(LineItemSchema(), item)
    return Column(loaded["id"], loaded["out_of"], item)


def _below(url: str, name: str) -> str:
    path, separator, query = url.partition("?")
    return f"{path.rstrip('/')}/{name}{separator}{query}"


def _refusal(reply: Reply) -> Refusal | None:
    if reply.ok:
        return None
    if reply.status == 401:
        raise SiteError("bad_token", "The LMS refused its own access token.")
    if reply.status == 422 and b"unpublished" in reply.content:
        raise SiteError("unpublished", "The column's assignment is unpublished in Canvas. Publish it there.")
    return Refusal(_REFUSALS.get(reply.status, f"The gradebook answered with HTTP {reply.status}."))

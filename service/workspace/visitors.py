"""Who is asking for a course's pages, and what of the course they may reach."""

import hmac
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Any

from flask import Response, g, request, url_for

from schemas.report.document import Report
from service.web.access import open_route
from service.web.context import store
from service.web.problems import Problem
from worker.store.analyses import get_analysis, load_report
from worker.store.database import Session
from worker.store.errors import NotFoundError
from worker.store.lms import find_watch
from worker.store.lti import LtiCourse, Visit, find_visit
from worker.store.tables import Analysis, Assignment
from worker.store.vault import digest

COURSE_PREFIX = "/lti/courses/<opaque:link>"

View = Callable[..., Response]


@dataclass(frozen=True)
class Visitor:
    visit: Visit
    course: LtiCourse
    form_token: str

    def url(self, view: str, **arguments: Any) -> str:
        return url_for(f"lti_{view}", link=self.course.id, **arguments)

    def assignment(self, session: Session, assignment_id: str) -> Assignment:
        found = session.get(Assignment, assignment_id)
        if found is None or (found.tenant_id, found.course) != (self.course.tenant_id, self.course.course):
            raise NotFoundError("assignment")
        return found

    def analysis(self, session: Session, analysis_id: str) -> Analysis:
        found = get_analysis(session, self.course.tenant_id, analysis_id)
        if found.course != self.course.course or found.assignment_id is None:
            raise NotFoundError("analysis")
        return found

    def report(self, session: Session, analysis: Analysis) -> Report:
        return load_report(session, analysis) | {"assignment": self.titles(session)(analysis.assignment)}

    def titles(self, session: Session) -> Callable[[str | None], str]:
        """What to call an assignment: a pulled one's id is a bare number."""
        watch = find_watch(session, self.course.tenant_id, self.course.course)
        pulled = watch.assignments if watch else {}
        return lambda assignment: pulled[assignment]["name"] if assignment in pulled else assignment or ""


def visit_cookie(link: str) -> str:
    """One for each course, so that courses can be open side by side."""
    return f"__Host-peerlens-{link}"


def for_members(view: View) -> View:
    """The view gets the `Visitor` in place of the URL's `link`."""
    return _guarded(view, instructors_only=False)


def for_instructors(view: View) -> View:
    return _guarded(view, instructors_only=True)


def _guarded(view: View, *, instructors_only: bool) -> View:
    @wraps(view)
    def guarded(link: str, **url_arguments: str) -> Response:
        g.visitor = visitor = _visitor(link)
        if instructors_only and not visitor.visit.teaches:
            raise Problem(403, "forbidden", "This is for the course's instructors.", fix="Go back.")
        # The cookie travels with any site's requests, as it must in the LMS's frame.
        if request.method == "POST" and not hmac.compare_digest(
            digest(request.form.get("form_token", "")), digest(visitor.form_token)
        ):
            fix = "Open the page again and repeat what you did."
            raise Problem(403, "foreign_form", "This form is out of date, or came from elsewhere.", fix=fix)
        return view(visitor, **url_arguments)

    return open_route(guarded)


def _visitor(link: str) -> Visitor:
    token = request.cookies.get(visit_cookie(link), "")
    with store().reading() as session:
        visit = find_visit(session, link, token)
        if visit is None:
            raise Problem(
                401, "no_visit", "Your session has ended.", fix="Open Peerlens again from your course."
            )
        return Visitor(visit, session.get_one(LtiCourse, link), digest(f"form {token}"))

"""Who is asking for a course's screens, and what of the course they may reach."""

import hmac
import json
from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import wraps
from typing import Any

from flask import Response, g, request, url_for

from service.web.access import open_route
from service.web.context import store
from service.web.problems import Problem
from worker.store.analyses import get_analysis
from worker.store.database import Session
from worker.store.errors import NotFoundError
from worker.store.lti import LtiCourse, find_courses, find_visit
from worker.store.sign_in import SignIn, find_sign_ins
from worker.store.tables import Analysis, Assignment
from worker.store.vault import digest

COURSE_PREFIX = "/courses/<opaque:key>"
ASSIGNMENT_PREFIX = f"{COURSE_PREFIX}/assignments/<opaque:assignment_id>"
NO_COURSE_TITLE = "Assignments without a course"

View = Callable[..., Response]


@dataclass(frozen=True)
class Visitor:
    key: str  # names the course in URLs
    tenant_id: str
    course: str
    title: str
    form_token: str | None
    launched: LtiCourse | None = None  # None for someone whom an invitation signed in
    teaches: bool = True
    student_id: str | None = None  # a learner's LTI user id
    learners: frozenset[str] | None = None  # for staff whom the LMS limits to part of the class
    frame_ancestors: str = "'none'"

    @property
    def sees_class(self) -> bool:
        return self.teaches and self.learners is None

    def url(self, view: str, **arguments: Any) -> str:
        return url_for(f"screens_{view}", key=self.key, **arguments)

    def assignment(self, session: Session, assignment_id: str) -> Assignment:
        found = session.get(Assignment, assignment_id)
        if found is None or (found.tenant_id, found.course) != (self.tenant_id, self.course):
            raise NotFoundError("assignment")
        return found

    def analysis(self, session: Session, assignment_id: str, analysis_id: str) -> Analysis:
        found = get_analysis(session, self.tenant_id, analysis_id)
        if found.assignment_id != self.assignment(session, assignment_id).id:
            raise NotFoundError("report")
        return found


def course_key(tenant_id: str, course: str) -> str:
    """Encoded, since a browser would rewrite a course named '..', and a proxy one that holds a slash."""
    return urlsafe_b64encode(json.dumps([tenant_id, course]).encode()).decode().rstrip("=")


def visit_cookie(link: str) -> str:
    """One for each launched course, so that courses can be open side by side."""
    return f"__Host-peerlens-{link}"


def sign_in_cookie(tenant_id: str, course: str | None) -> str:
    """One for each scope, so that a second invitation adds to the first."""
    return f"{_sign_in_prefix()}{digest(json.dumps([tenant_id, course]))[:16]}"


def sign_in_cookies() -> dict[str, str]:
    return {name: token for name, token in request.cookies.items() if name.startswith(_sign_in_prefix())}


def sign_ins(session: Session) -> Sequence[SignIn]:
    return find_sign_ins(session, sign_in_cookies().values())


def require_form_token(expected: Sequence[str | None]) -> None:
    """In an LMS's frame the cookie travels with any site's requests, so a form must prove its origin."""
    given = digest(request.form.get("form_token", ""))
    if not any(token and hmac.compare_digest(given, digest(token)) for token in expected):
        fix = "Open the page again and repeat what you did."
        raise Problem(403, "foreign_form", "This form is out of date, or came from elsewhere.", fix=fix)


def signed_out() -> Problem:
    fix = "Open Peerlens again from your course, or from your invitation."
    return Problem(
        401, "no_visit", "You are not signed in to this course, or your session has ended.", fix=fix
    )


def for_members(view: View) -> View:
    """The view gets the `Visitor` in place of the URL's `key`."""
    return _guarded(view, lambda visitor: True)


def for_staff(view: View) -> View:
    """The view itself must keep to `visitor.learners`."""
    return _guarded(view, lambda visitor: visitor.teaches)


def for_instructors(view: View) -> View:
    return _guarded(view, lambda visitor: visitor.sees_class)


def _guarded(view: View, is_allowed: Callable[[Visitor], bool]) -> View:
    @wraps(view)
    def guarded(key: str, **url_arguments: str) -> Response:
        with store().reading() as session:
            visitor = _launched(session, key) or _invited(session, key)
        if visitor is None:
            raise signed_out()
        g.visitor = visitor
        if not is_allowed(visitor):
            raise Problem(403, "forbidden", "This is for those who teach the whole course.", fix="Go back.")
        if request.method == "POST":
            require_form_token([visitor.form_token])
        return view(visitor, **url_arguments)

    return open_route(guarded)


def _launched(session: Session, key: str) -> Visitor | None:
    token = request.cookies.get(visit_cookie(key))
    visit = token and find_visit(session, key, token)
    if not visit:
        return None
    course = session.get_one(LtiCourse, key)
    return Visitor(
        key,
        course.tenant_id,
        course.course,
        course.title or "Your course",
        visit.form_token,
        launched=course,
        teaches=visit.teaches,
        student_id=visit.student_id,
        learners=None if visit.learners is None else frozenset(visit.learners),
        frame_ancestors=visit.frame_ancestors,
    )


def _invited(session: Session, key: str) -> Visitor | None:
    try:
        named = json.loads(urlsafe_b64decode(f"{key}=="))
    except (ValueError, RecursionError):
        return None
    match named:
        case [str(tenant_id), str(course)]:
            for sign_in in sign_ins(session):
                if sign_in.covers(tenant_id, course):
                    titles = [each.title for each in find_courses(session, tenant_id, course=course)]
                    title = next(filter(None, [*titles, course]), NO_COURSE_TITLE)
                    return Visitor(key, tenant_id, course, title, sign_in.form_token)
    return None


def _sign_in_prefix() -> str:
    # Browsers take the `__Host-` prefix only over HTTPS, and `peerlens open` has none.
    return f"{'__Host-' if uses_https() else ''}peerlens-sign-in-"


def uses_https() -> bool:
    return request.is_secure or (store().settings.public_url or "").startswith("https:")

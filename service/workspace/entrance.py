"""The front page, and signing in and out by invitation."""

from flask import Response, request, url_for

from schemas.errors import InputError
from schemas.options import load_options
from service.web.access import open_route
from service.web.context import store
from service.web.problems import Problem
from service.workspace.pages import page, page_blueprint, see_other
from service.workspace.visitors import (
    NO_COURSE_TITLE,
    course_key,
    require_form_token,
    sign_in_cookie,
    sign_in_cookies,
    sign_ins,
    signed_out,
    uses_https,
)
from worker.store.sign_in import SIGN_IN_LIFETIME, open_invitation, sign_in, sign_out
from worker.store.tenants import get_tenant
from worker.store.workspace import add_course, course_titles

blueprint = page_blueprint("entrance", "")


@blueprint.get("/")
@open_route
def front() -> Response:
    courses: dict[str, str] = {}
    with store().reading() as session:
        signed_in = sign_ins(session)
        for each in signed_in:
            titles = course_titles(session, each.tenant_id)
            for course in titles if each.course is None else [each.course]:
                courses[_course_url(each.tenant_id, course)] = titles.get(course) or course or NO_COURSE_TITLE
        tenants = [get_tenant(session, each.tenant_id) for each in signed_in if each.course is None]
    if not signed_in:
        return page("welcome", root=request.script_root)
    return page("courses", courses=courses, tenants=tenants, form_token=signed_in[0].form_token)


@blueprint.get("/invitations/<opaque:token>")
@open_route
def accept_invitation(token: str) -> Response:
    with store().writing() as session:
        invitation = open_invitation(session, token)
        if invitation is None:
            fix = (
                "Ask whoever runs Peerlens for a new one. If you used it in this browser, go to your courses."
            )
            raise Problem(404, "no_invitation", "This invitation has expired or was revoked.", fix=fix)
        cookie = sign_in_cookie(invitation.tenant_id, invitation.course)
        session_token = sign_in(session, invitation, request.cookies.get(cookie, ""))
    course = invitation.course
    response = see_other(url_for(".front") if course is None else _course_url(invitation.tenant_id, course))
    response.set_cookie(
        cookie, session_token, SIGN_IN_LIFETIME, secure=uses_https(), httponly=True, samesite="Lax"
    )
    return response


@blueprint.post("/courses")
@open_route
def new_course() -> Response:
    with store().reading() as session:
        signed_in = sign_ins(session)
    tenant_id = request.form.get("tenant", "")
    if not any((each.tenant_id, each.course) == (tenant_id, None) for each in signed_in):
        raise signed_out()
    require_form_token([each.form_token for each in signed_in])
    course = load_options({"course": request.form.get("name")}).course
    if course is None:
        raise InputError("The course has no name.", fix="Go back and type one.", code="invalid_name")
    with store().writing() as session:
        add_course(session, tenant_id, course)
    return see_other(_course_url(tenant_id, course))


@blueprint.post("/sign-out")
@open_route
def leave() -> Response:
    response = see_other(url_for(".front"))
    with store().reading() as session:
        signed_in = sign_ins(session)
    if signed_in:
        require_form_token([each.form_token for each in signed_in])
        with store().writing() as session:
            sign_out(session, sign_in_cookies().values())
        for cookie in sign_in_cookies():
            response.delete_cookie(cookie, secure=uses_https())
    return response


def _course_url(tenant_id: str, course: str) -> str:
    return url_for("screens_courses.home", key=course_key(tenant_id, course))

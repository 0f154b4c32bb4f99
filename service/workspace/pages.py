"""The screens' HTML answers: their style and script, their policy, and refusals as pages."""

import re
from functools import cache
from importlib.resources import files
from io import BytesIO
from typing import Any

from flask import Blueprint, Response, g, request, send_file, url_for
from markupsafe import Markup
from werkzeug.exceptions import HTTPException

from schemas.errors import InputError
from service.pages.layout import content_security_policy, page_templates
from service.pages.wording import in_words
from service.web.problems import Problem, http_problem, input_problem
from worker.lms.site import SiteError

_WAYS_BACK = {f"screens_{name}": f"{name}.show" for name in ("grades", "releases", "history")}


def page_blueprint(name: str, url_prefix: str) -> Blueprint:
    """Its refusals are pages too, as people read them."""
    blueprint = Blueprint(f"screens_{name}", __name__, url_prefix=url_prefix)
    blueprint.register_error_handler(Problem, _refusal)
    blueprint.register_error_handler(InputError, lambda error: _refusal(input_problem(error)))
    blueprint.register_error_handler(HTTPException, lambda error: _refusal(http_problem(error)))
    blueprint.register_error_handler(
        SiteError, lambda error: _refusal(Problem(502, error.code, str(error), fix="Nothing was changed."))
    )
    return blueprint


@cache
def _asset(name: str) -> str:
    return (files(__package__) / "assets" / name).read_text("utf-8")


def head() -> Markup:
    return Markup(f"<style>{_asset('workspace.css')}</style><script>{_asset('workspace.js')}</script>")


def fragment(template: str, **values: Any) -> Markup:
    values = {"visitor": g.get("visitor"), "head": head(), "url_for": url_for, "zip": zip, **values}
    return Markup(page_templates(__package__).get_template(f"workspace/{template}.html").render(values))


def page(template: str, status: int = 200, **values: Any) -> Response:
    return framed(fragment(template, **values), status)


def framed(html: str, status: int = 200) -> Response:
    policy = content_security_policy(
        "'self'",
        _frame_ancestors(status),
        extra_styles=[_asset("workspace.css")],
        extra_scripts=[_asset("workspace.js")],
        connect="'self'",
    )
    return Response(html, status, {"Content-Security-Policy": policy}, "text/html")


def see_other(url: str) -> Response:
    return Response(status=303, headers={"Location": url})


def download(content: bytes, name: str) -> Response:
    safe_name = re.sub(r"[^\w. -]+", "-", name[-120:])
    response = send_file(BytesIO(content), as_attachment=True, download_name=safe_name, conditional=False)
    response.headers["Cache-Control"] = "no-store"
    return response


def set_cookie(response: Response, name: str, value: str) -> None:
    # Partitioned: browsers that block third-party cookies still keep these, apart for each LMS.
    response.set_cookie(name, value, secure=True, httponly=True, samesite="None", partitioned=True)


def is_from_script() -> bool:
    return request.accept_mimetypes.best == "application/json"


def _frame_ancestors(status: int) -> str:
    """Until a launch has said where the LMS is, its pages and refusals hold nothing private and no form."""
    if visitor := g.get("visitor"):
        return str(visitor.frame_ancestors)
    return "'none'" if request.blueprint == "screens_entrance" and status < 400 else "*"


def _refusal(problem: Problem) -> Response:
    detail, fix = in_words(problem.detail.removesuffix(problem.fix).strip()), in_words(problem.fix)
    if problem.code == "not_found":
        fix = "It may have been deleted."
    elif problem.status == 500:
        fix = f"Try again. If it goes on, give whoever runs Peerlens this reference: {g.request_id}"
    if is_from_script():
        return Problem(problem.status, problem.code, detail, fix=fix, **problem.members).response()
    response = page(
        "refusal",
        problem.status,
        detail=detail,
        fix=fix,
        code=problem.code,
        assignment_id=(request.view_args or {}).get("assignment_id"),
        way_back=_WAYS_BACK.get(request.blueprint or "", "reports.show"),
    )
    response.headers.update(problem.headers)
    return response

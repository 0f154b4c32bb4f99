"""HTML answers that an LMS may put in its frame."""

from typing import Any

from flask import Blueprint, Response, g
from markupsafe import Markup
from werkzeug.exceptions import HTTPException

from schemas.errors import InputError
from service.pages.layout import content_security_policy, page_templates
from service.web.problems import Problem, http_problem, input_problem
from worker.lms.site import SiteError


def page_blueprint(name: str, url_prefix: str) -> Blueprint:
    """Its refusals are pages too, as people read them."""
    blueprint = Blueprint(f"lti_{name}", __name__, url_prefix=url_prefix)
    blueprint.register_error_handler(Problem, _refusal)
    blueprint.register_error_handler(InputError, lambda error: _refusal(input_problem(error)))
    blueprint.register_error_handler(HTTPException, lambda error: _refusal(http_problem(error)))
    blueprint.register_error_handler(
        SiteError, lambda error: _refusal(Problem(502, error.code, str(error), fix="Nothing was changed."))
    )
    return blueprint


def fragment(template: str, **values: Any) -> Markup:
    values = {"visitor": g.get("visitor"), **values}
    return Markup(
        page_templates("service.workspace").get_template(f"workspace/{template}.html").render(values)
    )


def page(template: str, status: int = 200, **values: Any) -> Response:
    return framed(fragment(template, **values), status)


def framed(html: str, status: int = 200) -> Response:
    """Until a launch has said where the LMS is, a page holds nothing private and no form."""
    visitor = g.get("visitor")
    policy = content_security_policy("'self'", visitor.visit.frame_ancestors if visitor else "*")
    return Response(html, status, {"Content-Security-Policy": policy}, "text/html")


def see_other(url: str) -> Response:
    return Response(status=303, headers={"Location": url})


def set_cookie(response: Response, name: str, value: str) -> None:
    # Partitioned: browsers that block third-party cookies still keep these, apart for each LMS.
    response.set_cookie(name, value, secure=True, httponly=True, samesite="None", partitioned=True)


def _refusal(problem: Problem) -> Response:
    detail = problem.detail.removesuffix(problem.fix)
    response = page("refusal", problem.status, detail=detail, fix=problem.fix, code=problem.code)
    response.headers.update(problem.headers)
    return response

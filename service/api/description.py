"""The OpenAPI description, and a page that shows it without a script from anywhere."""

from collections.abc import Iterator
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

import flask_smorest
from flask import Flask, Response, jsonify

from schemas.api.problem import ProblemSchema
from service.pages.layout import page_templates
from service.web.access import SECURITY_SCHEMES, open_route
from service.web.problems import PROBLEM_TYPE
from service.web.responses import html_page

JsonSchema = dict[str, Any]

SUMMARY = (
    "Send a peer-review export, and get a report on proficiency, rubric quality and self-bias. "
    "Ids are opaque text: percent-encode them in paths. Every error is an RFC 9457 problem document."
)


class Api(flask_smorest.Api):  # type: ignore[misc]
    def _register_responses(self) -> None:
        """Describe errors as problem documents, in place of flask-smorest's own format."""
        content = {PROBLEM_TYPE: {"schema": ProblemSchema}}
        descriptions = {
            self.DEFAULT_ERROR_RESPONSE_NAME: "A problem document that names the cause and the fix.",
            "UNPROCESSABLE_ENTITY": "The input cannot be used.",
            "UNPROCESSABLE_CONTENT": "The input cannot be used.",  # 422's name from Python 3.13
        }
        for name, description in descriptions.items():
            self.spec.components.response(name, {"description": description, "content": content}, lazy=True)


def describe_api(app: Flask) -> Api:
    """Start the description, which grows with each blueprint, and serve it."""
    api = Api(
        app,
        spec_kwargs={
            "title": "Peerlens",
            "version": version("peerlens"),
            "openapi_version": "3.1.0",
            "info": {"description": SUMMARY},
        },
    )
    for name, scheme in SECURITY_SCHEMES.items():
        api.spec.components.security_scheme(name, scheme)

    @app.get("/openapi.json")
    @open_route
    def openapi() -> Response:
        return jsonify(api.spec.to_dict())

    @app.get("/docs")
    @open_route
    def documentation() -> Response:
        spec = api.spec.to_dict()
        template = page_templates(__package__).get_template("description.html")
        return html_page(template.render(spec=spec, operations=list(operations(spec))))

    return api


@dataclass(frozen=True)
class Operation:
    method: str
    path: str
    tag: str
    parameters: list[JsonSchema]
    responses: dict[str, JsonSchema]
    details: JsonSchema


def operations(spec: JsonSchema) -> Iterator[Operation]:
    shared = spec["components"]["responses"]
    for path, item in spec["paths"].items():
        for method, details in item.items():
            if method == "parameters":
                continue
            responses = {
                status: shared[response["$ref"].rpartition("/")[2]] if "$ref" in response else response
                for status, response in sorted(details["responses"].items())
            }
            parameters = item.get("parameters", []) + details.get("parameters", [])
            yield Operation(method.upper(), path, details["tags"][0], parameters, responses, details)

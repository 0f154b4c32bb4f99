"""Serving the OpenAPI description, and a page that shows it without a script from anywhere."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

from flask import Flask, Response, jsonify

from service.api.openapi import Api, JsonSchema
from service.pages.layout import page_templates
from service.web.access import open_route
from service.web.responses import html_page


def describe_api(app: Flask) -> Api:
    """Start the description, which grows with each blueprint, and serve it."""
    api = Api(app)
    document = cache(api.document)

    @app.get("/openapi.json")
    @open_route
    def openapi() -> Response:
        return jsonify(document())

    @app.get("/docs")
    @open_route
    def documentation() -> Response:
        spec = document()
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
    for path, item in (spec["paths"] | spec["webhooks"]).items():
        for method, details in item.items():
            if method == "parameters":
                continue
            responses = {
                status: shared[response["$ref"].rpartition("/")[2]] if "$ref" in response else response
                for status, response in sorted(details["responses"].items())
            }
            parameters = item.get("parameters", []) + details.get("parameters", [])
            yield Operation(method.upper(), path, details["tags"][0], parameters, responses, details)

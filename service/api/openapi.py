"""The OpenAPI description: what flask-smorest gathers from the routes, and what generated clients need."""

from importlib.metadata import version
from typing import Any

import flask_smorest
from flask import Flask
from marshmallow import fields

from schemas.api.callbacks import NOTICES
from schemas.api.problem import ProblemSchema
from schemas.report.estimate import INTERVAL_LEVEL, EstimateField
from service.api.examples import CALLBACK_EXAMPLES
from service.web.access import SECURITY_SCHEMES
from service.web.problems import PROBLEM_TYPE
from service.web.signatures import SIGNATURE_HEADERS

JsonSchema = dict[str, Any]

SUMMARY = (
    "Send a peer-review export, or each review as it is given, and get grades with a report on proficiency, "
    "rubric quality and self-bias. "
    "The first key comes from whoever runs the service: `peerlens tenant create NAME` prints its `api_key` "
    "and `webhook_secret`. `POST /v1/keys` then issues more. "
    "Ids are opaque text: percent-encode them in paths. Every error is an RFC 9457 problem document."
)
SIGNATURE = [
    {"in": "header", "name": name, "required": True, "schema": {"type": "string"}}
    for name in SIGNATURE_HEADERS
]

_ENDS = {"mean": "The best estimate.", "low": "The interval's low end.", "high": "Its high end."}
_ESTIMATE = {
    "type": "object",
    "description": f"A mean with its {INTERVAL_LEVEL:.0%} interval.",
    "properties": {name: {"type": "number", "description": meaning} for name, meaning in _ENDS.items()},
    "required": list(_ENDS),
}
_RECEIVERS_ANSWERS = {
    "2XX": {"description": "Received."},
    "410": {
        "description": "Disables the address, until the operator sets it again or a callback is replayed."
    },
    "default": {"description": "It is sent again later, under the same `webhook-id`."},
}


class Api(flask_smorest.Api):  # type: ignore[misc]
    def __init__(self, app: Flask) -> None:
        about = {"title": "Peerlens", "version": version("peerlens"), "info": {"description": SUMMARY}}
        super().__init__(app, spec_kwargs=about | {"openapi_version": "3.1.0"})
        self._routes = app.url_map
        for name, scheme in SECURITY_SCHEMES.items():
            self.spec.components.security_scheme(name, scheme)
        self.spec.components.schema("Estimate", _ESTIMATE)
        self.ma_plugin.converter.add_attribute_function(_name_estimates)
        self.spec.options["webhooks"] = {event: self._callback(event) for event in NOTICES}

    def document(self) -> JsonSchema:
        """Call it once every blueprint has been registered."""
        document: JsonSchema = self.spec.to_dict()
        for rule in self._routes.iter_rules():
            item = document["paths"].get(self.flask_plugin.flaskpath2openapi(rule.rule), {})
            for method in item.keys() & map(str.lower, rule.methods or ()):
                item[method]["operationId"] = rule.endpoint.rpartition(".")[2]
                for parameter in item[method].get("parameters", ()):
                    if "object" in parameter["schema"].get("type", ()):  # a query holds its text form
                        parameter["schema"] = {"type": "string"}
        return document

    def _callback(self, event: str) -> JsonSchema:
        notice = NOTICES[event]
        schema = self.ma_plugin.converter.resolve_nested_schema(notice)
        content = {"application/json": {"schema": schema, "example": CALLBACK_EXAMPLES[event]}}
        operation = {
            "operationId": f"on_{event.replace('.', '_')}",
            "summary": notice.__doc__,
            "description": "Sent to the tenant's callback address, and signed with its webhook secret.",
            "tags": ["callbacks"],
            "parameters": SIGNATURE,
            "requestBody": {"required": True, "content": content},
            "responses": _RECEIVERS_ANSWERS,
        }
        return {"post": operation}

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


def _name_estimates(converter: object, field: fields.Field, ret: JsonSchema) -> JsonSchema:
    """Or a generated client would have a class of its own for each field that holds one."""
    if not isinstance(field, EstimateField):
        return {}
    ret.pop("type", None)
    estimate = {"$ref": "#/components/schemas/Estimate"}
    return {"anyOf": [estimate, {"type": "null"}]} if field.allow_none else estimate

"""Peerlens as an LTI 1.3 tool: the pages that a launch opens, and the API that installs it."""

from typing import Any

from flask import Flask

from service.lti import launches, platforms, registration
from service.workspace import assignments, courses, publishing


def register(app: Flask, api: Any) -> None:
    api.register_blueprint(platforms.blueprint)
    for views in (registration, launches, courses, assignments, publishing):
        app.register_blueprint(views.blueprint)

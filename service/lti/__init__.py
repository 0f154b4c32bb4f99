"""Peerlens as an LTI 1.3 tool: the launch that signs people in, and the API that installs it."""

from typing import Any

from flask import Flask

from service.lti import launches, platforms, registration


def register(app: Flask, api: Any) -> None:
    api.register_blueprint(platforms.blueprint)
    for views in (registration, launches):
        app.register_blueprint(views.blueprint)

"""The API for connecting an LMS and watching its courses."""

from typing import Any

from service.lms import connections, live_events, watches


def register(api: Any) -> None:
    for resource in (connections, watches, live_events):
        api.register_blueprint(resource.blueprint)

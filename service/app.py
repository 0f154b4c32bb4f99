"""The Flask application."""

from typing import Any

from flask import Flask
from flask.json.provider import DefaultJSONProvider
from werkzeug.middleware.proxy_fix import ProxyFix

from schemas.limits import MAX_BODY_BYTES
from service import lms, lti, workspace
from service.api import (
    analyses,
    callbacks,
    corrections,
    courses,
    downloads,
    erasure,
    events,
    exports,
    health,
    keys,
    links,
    tenant,
)
from service.api.description import describe_api
from service.web.access import refuse_unguarded_routes
from service.web.blueprint import MAX_JSON_BYTES
from service.web.opaque_ids import OpaqueConverter, OpaquePathConverter, keep_encoded_slashes
from service.web.problems import register_problems
from service.web.rate_limit import RateLimiter
from service.web.request_log import register_request_log
from service.web.responses import add_default_headers
from worker.process.connections import connect
from worker.settings import Settings

RESOURCES = (
    exports,
    events,
    analyses,
    downloads,
    courses,
    corrections,
    links,
    callbacks,
    keys,
    tenant,
    erasure,
    health,
)


class FieldOrderJSON(DefaultJSONProvider):
    sort_keys = False


class Application(Flask):
    json_provider_class = FieldOrderJSON

    def log_exception(self, exc_info: Any) -> None:
        # Flask's own line quotes the path, which can hold a student's id or a link's token.
        self.logger.error("Request failed", exc_info=exc_info)


def create_app(settings: Settings) -> Flask:
    """Opens no connection, so it can be called before the web processes are forked."""
    app = Application(__name__, static_folder=None)
    app.config.update(
        MAX_CONTENT_LENGTH=MAX_BODY_BYTES,
        MAX_FORM_MEMORY_SIZE=MAX_JSON_BYTES,
        PROVIDE_AUTOMATIC_OPTIONS=False,
    )
    app.extensions.update(store=connect(settings), rate_limiter=RateLimiter())
    app.url_map.converters.update(opaque=OpaqueConverter, opaque_path=OpaquePathConverter)
    app.url_map.merge_slashes = False
    hops = settings.trusted_proxies
    app.wsgi_app = ProxyFix(keep_encoded_slashes(app.wsgi_app), x_for=hops, x_proto=hops)  # type: ignore[method-assign]
    register_request_log(app)
    app.after_request(add_default_headers)

    api = describe_api(app)
    register_problems(app)
    for resource in RESOURCES:
        api.register_blueprint(resource.blueprint)
    lms.register(api)
    lti.register(app, api)
    workspace.register(app)
    refuse_unguarded_routes(app)
    return app

"""What a load balancer and a monitor ask."""

from typing import Any

from flask import Response
from prometheus_client import CONTENT_TYPE_LATEST
from sqlalchemy import select

from schemas.api.health import HealthSchema, ReadinessSchema
from service.api.reports import TEXT
from service.web.access import open_route, requires_metrics_token
from service.web.blueprint import Blueprint
from service.web.context import store
from service.web.metrics import exposition
from worker.process.connections import readiness
from worker.store.tables import Tenant

blueprint = Blueprint("health", __name__, description="For load balancers and monitors.")


@blueprint.get("/healthz")
@open_route
@blueprint.response(200, HealthSchema)
def show_health() -> dict[str, str]:
    """Answer 200 when the service can take work.

    That needs only the database: an accepted export waits there for the broker and the workers.
    """
    with store().reading() as session:
        session.execute(select(Tenant.id).limit(1))
    return {"status": "ok"}


@blueprint.get("/readyz")
@open_route
@blueprint.response(200, ReadinessSchema)
@blueprint.alt_response(503, schema=ReadinessSchema, description="A part is down.")
def show_readiness() -> tuple[dict[str, Any], int]:
    """Answer 200 when the database, the broker and the workers all work."""
    parts = readiness(store())
    status, code = ("ok", 200) if all(parts.values()) else ("unavailable", 503)
    return {"status": status, **parts}, code


@blueprint.get("/metrics")
@requires_metrics_token
@blueprint.response(200, TEXT, content_type="text/plain")
def show_metrics() -> Response:
    """Get Prometheus metrics."""
    return Response(exposition(store()), content_type=CONTENT_TYPE_LATEST)

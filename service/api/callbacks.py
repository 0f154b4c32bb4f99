"""The log of callbacks, and sending one again."""

from typing import Any

from schemas.api.callbacks import CallbackPageSchema, CallbackQuerySchema, CallbackSchema
from service.api.paging import page_of
from service.web.access import caller, requires_key
from service.web.blueprint import Blueprint
from service.web.context import store
from worker.store.analyses import get_analysis
from worker.store.deliveries import get_delivery, list_deliveries, replay_delivery
from worker.store.errors import NotFoundError
from worker.store.tables import Delivery

blueprint = Blueprint("callbacks", __name__, description="The signed notices sent when an analysis ends.")


@blueprint.get("/v1/callbacks")
@requires_key(checks_course=True)
@blueprint.arguments(CallbackQuerySchema, location="query")
@blueprint.response(200, CallbackPageSchema)
def show_callbacks(query: dict[str, Any]) -> dict[str, Any]:
    """List callbacks, newest first."""
    with store().reading() as session:
        found = list_deliveries(
            session,
            caller().tenant.id,
            course=caller().course,
            analysis_id=query.get("analysis_id"),
            status=query.get("status"),
            before=query.get("cursor"),
            limit=query["limit"] + 1,
        )
    page, following = page_of(found, query["limit"], lambda delivery: delivery.id)
    return {"callbacks": page, "next": following}


@blueprint.post("/v1/callbacks/<opaque:callback_id>/replay")
@requires_key(checks_course=True)
@blueprint.response(202, CallbackSchema)
def replay_callback(callback_id: str) -> Delivery:
    """Send a callback again, under the same id and with a fresh series of retries."""
    tenant_id = caller().tenant.id
    with store().writing() as session:
        analysis = get_analysis(session, tenant_id, get_delivery(session, tenant_id, callback_id).analysis_id)
        if not caller().may_see(analysis.course):
            raise NotFoundError("callback")
        return replay_delivery(session, tenant_id, callback_id)

"""A tenant's Canvas and Moodle sites."""

from typing import Any

from schemas.api.lms import ConnectionChangeSchema, ConnectionListSchema, ConnectionSchema
from service.web.access import caller, requires_key
from service.web.blueprint import Blueprint
from service.web.context import public_url, settings, store
from worker.lms.pulling import site_address
from worker.store.lms import Connection, add_connection, get_connection, list_connections, replace_token

blueprint = Blueprint("LMS connections", __name__, url_prefix="/v1/lms/connections")


@blueprint.post("")
@requires_key(admin=True)
@blueprint.arguments(ConnectionSchema)
@blueprint.response(201, ConnectionSchema)
def create_connection(given: dict[str, Any]) -> dict[str, Any]:
    """Register a Canvas or Moodle site and its token."""
    given["site"] = site_address(given["system"], given["site"], settings())
    with store().writing() as session:
        return _describe(add_connection(session, caller().tenant.id, **given))


@blueprint.get("")
@requires_key(admin=True)
@blueprint.response(200, ConnectionListSchema)
def show_connections() -> dict[str, Any]:
    """List the registered sites."""
    with store().reading() as session:
        return {"connections": [_describe(each) for each in list_connections(session, caller().tenant.id)]}


@blueprint.patch("/<opaque:connection_id>")
@requires_key(admin=True)
@blueprint.arguments(ConnectionChangeSchema)
@blueprint.response(200, ConnectionSchema)
def change_connection(given: dict[str, Any], connection_id: str) -> dict[str, Any]:
    """Replace the token, or name the account whose Live Events to accept."""
    with store().writing() as session:
        connection = get_connection(session, caller().tenant.id, connection_id)
        if "token" in given:
            replace_token(session, connection, given["token"])
        connection.root_account_uuid = given.get("root_account_uuid", connection.root_account_uuid)
        return _describe(connection)


@blueprint.delete("/<opaque:connection_id>")
@requires_key(admin=True)
@blueprint.response(204)
def delete_connection(connection_id: str) -> None:
    """Forget a site, its token and its watches. Reports stay."""
    with store().writing() as session:
        session.delete(get_connection(session, caller().tenant.id, connection_id))


def _describe(connection: Connection) -> dict[str, Any]:
    events_url = f"{public_url()}{blueprint.url_prefix}/{connection.id}/events"
    return vars(connection) | {"events_url": events_url if connection.system == "canvas" else None}

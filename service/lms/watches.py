"""The courses that Peerlens pulls by itself."""

from typing import Any

from schemas.api.lms import PullSchema, WatchListSchema, WatchSchema
from service.web.access import caller, requires_key
from service.web.blueprint import Blueprint
from service.web.context import store
from worker.store.database import Session
from worker.store.errors import NotFoundError
from worker.store.lms import Watch, get_connection, get_watch, list_watches, pull_now
from worker.store.lms_courses import add_watch

blueprint = Blueprint("LMS watches", __name__, url_prefix="/v1/lms/watches")


@blueprint.post("")
@requires_key(admin=True)
@blueprint.arguments(WatchSchema)
@blueprint.response(201, WatchSchema)
def create_watch(given: dict[str, Any]) -> dict[str, Any]:
    """Watch a course: pull it now, then on a schedule and on Live Events."""
    with store().writing() as session:
        connection = get_connection(session, caller().tenant.id, given["connection_id"])
        options = given.get("options", {})
        return _describe(add_watch(session, connection, given["lms_course"], given.get("course"), options))


@blueprint.get("")
@requires_key(checks_course=True)
@blueprint.response(200, WatchListSchema)
def show_watches() -> dict[str, Any]:
    """List the watched courses."""
    with store().reading() as session:
        found = list_watches(session, caller().tenant.id)
    return {"watches": [_describe(watch) for watch in found if caller().may_see(watch.course)]}


@blueprint.get("/<opaque:watch_id>")
@requires_key(checks_course=True)
@blueprint.response(200, WatchSchema)
def show_watch(watch_id: str) -> dict[str, Any]:
    """How the last pull went, for the course and for each assignment."""
    with store().reading() as session:
        return _describe(_own_watch(session, watch_id))


@blueprint.post("/<opaque:watch_id>/pull")
@requires_key(checks_course=True)
@blueprint.arguments(PullSchema)
@blueprint.response(202, WatchSchema)
def pull_watch(given: dict[str, Any], watch_id: str) -> dict[str, Any]:
    """Pull without waiting for the schedule."""
    with store().writing() as session:
        watch = _own_watch(session, watch_id)
        pull_now(session, watch, **given)
        return _describe(watch)


@blueprint.delete("/<opaque:watch_id>")
@requires_key(admin=True)
@blueprint.response(204)
def delete_watch(watch_id: str) -> None:
    """Stop watching. Reports stay."""
    with store().writing() as session:
        session.delete(_own_watch(session, watch_id))


def _own_watch(session: Session, watch_id: str) -> Watch:
    watch = get_watch(session, caller().tenant.id, watch_id)
    if not caller().may_see(watch.course):
        raise NotFoundError("watch")
    return watch


def _describe(watch: Watch) -> dict[str, Any]:
    columns = {column.name: getattr(watch, column.name) for column in Watch.__table__.columns}
    return columns | {"assignments": [entry | {"id": id} for id, entry in watch.assignments.items()]}

"""A tenant's own settings."""

from typing import Any

from schemas.api.tenant import RetentionSchema, TenantSchema
from schemas.options import Options, OptionsSchema
from service.web.access import caller, requires_key
from service.web.blueprint import Blueprint
from service.web.context import store
from service.web.tenants import tenant_view
from worker.store.tenants import get_tenant, set_defaults, set_retention

blueprint = Blueprint("tenant", __name__, description="These calls need a key with no limits.")


@blueprint.get("/v1/tenant")
@requires_key(admin=True)
@blueprint.response(200, TenantSchema)
def show_tenant() -> dict[str, Any]:
    """Get the tenant's settings."""
    return _settings()


@blueprint.put("/v1/tenant/defaults")
@requires_key(admin=True)
@blueprint.arguments(OptionsSchema)
@blueprint.response(200, TenantSchema)
def save_defaults(defaults: Options) -> dict[str, Any]:
    """Save the options, such as a scale or a column mapping, for exports that do not give their own.

    They replace the earlier defaults; `{}` clears them.
    """
    stored = OptionsSchema().dump(defaults)
    with store().writing() as session:
        set_defaults(session, caller().tenant.id, stored)
    return _settings()


@blueprint.put("/v1/tenant/retention")
@requires_key(admin=True)
@blueprint.arguments(RetentionSchema)
@blueprint.response(200, TenantSchema)
def save_retention(retention: dict[str, int | None]) -> dict[str, Any]:
    """Set how long analyses are kept. Those already older are erased too."""
    with store().writing() as session:
        set_retention(session, caller().tenant.id, retention["days"])
    return _settings()


def _settings() -> dict[str, Any]:
    with store().reading() as session:
        return tenant_view(get_tenant(session, caller().tenant.id))

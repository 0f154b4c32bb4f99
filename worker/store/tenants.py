"""Tenants and what the operator sets for them."""

import re
from collections.abc import Sequence
from typing import Any

from sqlalchemy import bindparam, select

from schemas.errors import InputError
from worker.outbound.addresses import check_url
from worker.store.columns import new_id
from worker.store.database import Session
from worker.store.errors import ConflictError, NotFoundError
from worker.store.tables import Tenant

# Every request runs these, and building a statement costs more than running it.
_TENANT = select(Tenant).filter_by(id=bindparam("id"))
_LOCKED_TENANT = _TENANT.with_for_update(key_share=True).execution_options(populate_existing=True)
_LOCKED_ID = _LOCKED_TENANT.with_only_columns(Tenant.id)


def create_tenant(session: Session, name: str, callback_url: str | None = None) -> Tenant:
    """Its id is its name, made fit for a URL."""
    if not name.strip():
        raise InputError("The tenant's name is empty.", fix="Give a name.", code="invalid_name")
    tenant_id = re.sub(r"[^A-Za-z0-9_.]+", "-", name)[:64].strip("-.") or new_id("tenant")
    if session.get(Tenant, tenant_id):
        raise ConflictError(
            f"The tenant '{tenant_id}' exists already.", fix="Choose another name.", code="tenant_exists"
        )
    tenant = Tenant(id=tenant_id, name=name.strip())
    session.add(tenant)
    session.flush()
    set_callback_url(session, tenant_id, callback_url)
    return tenant


def get_tenant(session: Session, tenant_id: str) -> Tenant:
    tenant = session.locked_tenants.get(tenant_id) or session.scalar(_TENANT, {"id": tenant_id})
    if tenant is None:
        raise NotFoundError("tenant")
    return tenant


def lock_tenant(session: Session, tenant_id: str) -> Tenant:
    """Whatever changes a tenant's analyses starts here, so such changes happen one after another."""
    if tenant_id not in session.locked_tenants:
        tenant = session.scalar(_LOCKED_TENANT, {"id": tenant_id})
        if tenant is None:
            raise NotFoundError("tenant")
        session.locked_tenants[tenant_id] = tenant
    return session.locked_tenants[tenant_id]


def hold_tenant(session: Session, tenant_id: str) -> None:
    """The same lock without the cost of loading the row."""
    if session.connection().scalar(_LOCKED_ID, {"id": tenant_id}) is None:
        raise NotFoundError("tenant")


def list_tenants(session: Session) -> Sequence[Tenant]:
    return session.scalars(select(Tenant).order_by(Tenant.id)).all()


def set_callback_url(session: Session, tenant_id: str, url: str | None) -> None:
    """For the operator only: callbacks reach this host even on a private network."""
    if url is not None:
        check_url(url)
    tenant = get_tenant(session, tenant_id)
    tenant.callback_url, tenant.callback_disabled_at = url and session.vault.seal(url), None


def callback_url(session: Session, tenant: Tenant) -> str | None:
    return tenant.callback_url and session.vault.unseal(tenant.callback_url)


def saved_defaults(session: Session, tenant_id: str) -> dict[str, Any]:
    return session.scalar(select(Tenant.defaults).filter_by(id=tenant_id)) or {}


def saved_default(session: Session, tenant_id: str, name: str) -> Any:
    return session.scalar(select(Tenant.defaults[name]).filter_by(id=tenant_id))


def set_defaults(session: Session, tenant_id: str, defaults: dict[str, Any]) -> None:
    get_tenant(session, tenant_id).defaults = defaults


def set_retention(session: Session, tenant_id: str, days: int | None) -> None:
    """None falls back on the service's own period."""
    get_tenant(session, tenant_id).retention_days = days

"""A tenant and its keys as both the API and `peerlens tenant` show them."""

from typing import Any

from schemas.api.tenant import KeySchema
from schemas.options import load_options
from worker.store.credentials import issue_key, rotate_webhook_secret
from worker.store.database import Session
from worker.store.tables import ApiKey, Tenant
from worker.store.tenants import create_tenant


def new_tenant(session: Session, name: str, callback_url: str | None = None) -> dict[str, str]:
    """Its id, and the credentials that are shown only this once."""
    tenant = create_tenant(session, name, callback_url)
    return {
        "tenant": tenant.id,
        "api_key": issue_key(session, tenant.id)[1],
        "webhook_secret": rotate_webhook_secret(session, tenant.id),
    }


def tenant_view(tenant: Tenant) -> dict[str, Any]:
    """For `TenantSchema` to dump. The callback's address stays out: it often carries a token."""
    return {
        "tenant": tenant.id,
        "name": tenant.name,
        "has_callback_url": tenant.callback_url is not None,
        "callback_disabled_at": tenant.callback_disabled_at,
        "retention_days": tenant.retention_days,
        "defaults": load_options(tenant.defaults),
        "created_at": tenant.created_at,
    }


def issued_key(key: ApiKey, token: str) -> dict[str, Any]:
    """For `IssuedKeySchema` to dump."""
    return {name: getattr(key, name) for name in KeySchema().fields} | {"api_key": token}

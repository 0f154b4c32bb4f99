"""API keys and the webhook secret."""

from datetime import timedelta
from typing import Any

from schemas.api.tenant import (
    IssuedKeySchema,
    KeyListSchema,
    KeyRequestSchema,
    RotationSchema,
    WebhookSecretSchema,
)
from service.web.access import caller, requires_key
from service.web.blueprint import Blueprint
from service.web.context import store
from service.web.tenants import issued_key
from worker.store.credentials import issue_key, list_keys, revoke_key, rotate_key, rotate_webhook_secret

blueprint = Blueprint("keys", __name__, description="These calls need a key with no limits.")


@blueprint.get("/v1/keys")
@requires_key(admin=True)
@blueprint.response(200, KeyListSchema)
def show_keys() -> dict[str, Any]:
    """List the keys that work now."""
    with store().reading() as session:
        return {"keys": list_keys(session, caller().tenant.id)}


@blueprint.post("/v1/keys")
@requires_key(admin=True)
@blueprint.arguments(KeyRequestSchema, required=False)
@blueprint.response(201, IssuedKeySchema)
def create_key(rights: dict[str, Any]) -> dict[str, Any]:
    """Issue a key, which may be read-only or limited to one course."""
    with store().writing() as session:
        return issued_key(*issue_key(session, caller().tenant.id, **rights))


@blueprint.post("/v1/keys/<opaque:key_id>/rotate")
@requires_key(admin=True)
@blueprint.arguments(RotationSchema, required=False)
@blueprint.response(201, IssuedKeySchema)
def replace_key(rotation: dict[str, int], key_id: str) -> dict[str, Any]:
    """Replace a key by a new one with the same rights."""
    grace = timedelta(seconds=rotation["grace_seconds"])
    with store().writing() as session:
        return issued_key(*rotate_key(session, caller().tenant.id, key_id, grace))


@blueprint.delete("/v1/keys/<opaque:key_id>")
@requires_key(admin=True)
@blueprint.response(204)
def delete_key(key_id: str) -> None:
    """Revoke a key at once."""
    with store().writing() as session:
        revoke_key(session, caller().tenant.id, key_id)


@blueprint.post("/v1/webhook-secret/rotate")
@requires_key(admin=True)
@blueprint.arguments(RotationSchema, required=False)
@blueprint.response(201, WebhookSecretSchema)
def replace_webhook_secret(rotation: dict[str, int]) -> dict[str, str]:
    """Replace the secret that signs webhooks and callbacks.

    During the grace period either secret is accepted, and callbacks carry both signatures.
    """
    grace = timedelta(seconds=rotation["grace_seconds"])
    with store().writing() as session:
        return {"webhook_secret": rotate_webhook_secret(session, caller().tenant.id, grace)}

"""API keys, which are stored hashed, and webhook secrets, which are stored encrypted."""

import base64
import secrets
from collections.abc import Sequence
from datetime import timedelta

from sqlalchemy import ColumnElement, bindparam, or_, select

from worker.store.columns import NOW, new_id, now
from worker.store.database import Session
from worker.store.errors import NotFoundError
from worker.store.tables import ApiKey, WebhookSecret
from worker.store.tenants import get_tenant
from worker.store.vault import digest


def _valid(table: type[ApiKey | WebhookSecret]) -> ColumnElement[bool]:
    return or_(table.expires_at.is_(None), table.expires_at > NOW)


# Every request runs one of these, and building a statement costs more than running it.
_KEY = select(ApiKey).where(ApiKey.digest == bindparam("digest"), _valid(ApiKey))
_SECRETS = (
    select(WebhookSecret)
    .where(WebhookSecret.tenant_id == bindparam("tenant_id"), _valid(WebhookSecret))
    .order_by(WebhookSecret.created_at.desc())
)
_SEALED_SECRETS = _SECRETS.with_only_columns(WebhookSecret.secret)


def issue_key(
    session: Session,
    tenant_id: str,
    *,
    label: str | None = None,
    read_only: bool = False,
    course: str | None = None,
) -> tuple[ApiKey, str]:
    """The row, and the key itself, which cannot be shown again."""
    get_tenant(session, tenant_id)
    token = f"plk_{secrets.token_urlsafe(32)}"
    key = ApiKey(
        id=new_id("key"),
        tenant_id=tenant_id,
        digest=digest(token),
        label=label,
        read_only=read_only,
        course=course,
    )
    session.add(key)
    session.flush()
    return key, token


def authenticate(session: Session, token: str) -> ApiKey | None:
    return session.scalar(_KEY, {"digest": digest(token)})


def list_keys(session: Session, tenant_id: str) -> Sequence[ApiKey]:
    query = select(ApiKey).where(ApiKey.tenant_id == tenant_id, _valid(ApiKey))
    return session.scalars(query.order_by(ApiKey.created_at)).all()


def revoke_key(session: Session, tenant_id: str, key_id: str, grace: timedelta = timedelta()) -> ApiKey:
    key = session.scalar(
        select(ApiKey).where(ApiKey.id == key_id, ApiKey.tenant_id == tenant_id, _valid(ApiKey))
    )
    if key is None:
        raise NotFoundError("key")
    _expire(key, grace)
    return key


def rotate_key(
    session: Session, tenant_id: str, key_id: str, grace: timedelta = timedelta()
) -> tuple[ApiKey, str]:
    """A new key with the same rights. The old one works until `grace` has passed."""
    old = revoke_key(session, tenant_id, key_id, grace)
    return issue_key(session, tenant_id, label=old.label, read_only=old.read_only, course=old.course)


def rotate_webhook_secret(session: Session, tenant_id: str, grace: timedelta = timedelta()) -> str:
    """A new secret, or the first. Earlier ones verify and sign until `grace` has passed."""
    get_tenant(session, tenant_id)
    for old in session.scalars(_SECRETS, {"tenant_id": tenant_id}).all():
        _expire(old, grace)
    secret = f"whsec_{base64.b64encode(secrets.token_bytes(32)).decode()}"
    session.add(WebhookSecret(id=new_id("sec"), tenant_id=tenant_id, secret=session.vault.seal(secret)))
    return secret


def webhook_secrets(session: Session, tenant_id: str) -> list[str]:
    """Newest first; none for an unknown tenant."""
    session.flush()
    sealed = session.connection().scalars(_SEALED_SECRETS, {"tenant_id": tenant_id})
    return list(map(session.vault.unseal, sealed))


def _expire(credential: ApiKey | WebhookSecret, grace: timedelta) -> None:
    end = now() + grace
    credential.expires_at = min(credential.expires_at or end, end)

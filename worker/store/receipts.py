"""Idempotency: a repeated request gets its first answer again."""

from collections.abc import Iterable
from typing import Any

from worker.store.database import Session
from worker.store.errors import ConflictError
from worker.store.tables import Analysis, Receipt
from worker.store.tenants import lock_tenant
from worker.store.vault import digest


def first_answer(session: Session, tenant_id: str, key: str, fingerprint: str) -> dict[str, Any] | None:
    """Call it in the transaction that would submit: a twin request then waits for this one's answer."""
    lock_tenant(session, tenant_id)
    return peek_answer(session, tenant_id, key, fingerprint)


def peek_answer(session: Session, tenant_id: str, key: str, fingerprint: str) -> dict[str, Any] | None:
    """Without waiting for a twin, so only for a request that will store nothing."""
    receipt = session.get(Receipt, (tenant_id, digest(key)))
    if receipt is None:
        return None
    if receipt.fingerprint != fingerprint:
        raise ConflictError(
            "This webhook id or idempotency key was used before for a different request.",
            fix="Send each new export under a new one.",
            code="idempotency_conflict",
        )
    return receipt.answer


def keep_answer(
    session: Session,
    tenant_id: str,
    key: str,
    fingerprint: str,
    answer: dict[str, Any],
    analyses: Iterable[Analysis],
) -> None:
    """It is kept as long as its analyses are."""
    session.add(Receipt(tenant_id=tenant_id, key=digest(key), fingerprint=fingerprint, answer=answer))
    for analysis in analyses:
        analysis.receipt_key = digest(key)

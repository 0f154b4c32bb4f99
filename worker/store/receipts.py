"""Idempotency: a repeated request gets its first answer again."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from worker.store.database import Session
from worker.store.errors import ConflictError
from worker.store.tables import Analysis, Receipt
from worker.store.tenants import lock_tenant
from worker.store.vault import digest


@dataclass(frozen=True)
class RequestKey:
    """What makes a request repeatable: the sender's key for it, and a digest of what it asks."""

    key: str
    fingerprint: str

    def require_same(self, first_fingerprint: str) -> None:
        if first_fingerprint != self.fingerprint:
            raise ConflictError(
                "This webhook id or idempotency key was used before for a different request.",
                fix="Send each new export or event under a new one.",
                code="idempotency_conflict",
            )


def first_answer(session: Session, tenant_id: str, request: RequestKey) -> dict[str, Any] | None:
    """Call it in the transaction that would submit: a twin request then waits for this one's answer."""
    lock_tenant(session, tenant_id)
    return peek_answer(session, tenant_id, request)


def peek_answer(session: Session, tenant_id: str, request: RequestKey) -> dict[str, Any] | None:
    """Without waiting for a twin, so only for a request that will store nothing."""
    receipt = session.get(Receipt, (tenant_id, digest(request.key)))
    if receipt is None:
        return None
    request.require_same(receipt.fingerprint)
    return receipt.answer


def keep_answer(
    session: Session,
    tenant_id: str,
    request: RequestKey,
    answer: dict[str, Any],
    analyses: Iterable[Analysis],
) -> None:
    """It is kept as long as its analyses are."""
    key = digest(request.key)
    session.add(Receipt(tenant_id=tenant_id, key=key, fingerprint=request.fingerprint, answer=answer))
    for analysis in analyses:
        analysis.receipt_key = key

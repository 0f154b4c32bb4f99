"""Callbacks: stored with the outcome that they announce, then retried until one attempt is accepted."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from sqlalchemy import and_, exists, func, select, tuple_, update
from sqlalchemy.orm import aliased

from worker.store.columns import NOW, matching, new_id, now
from worker.store.database import BACKGROUND, Session
from worker.store.errors import ConflictError, NotFoundError
from worker.store.leases import lock_if_held, take_lease
from worker.store.tables import ABANDONED, DELIVERED, PENDING, SUCCEEDED, Analysis, Delivery, Tenant
from worker.store.tenants import get_tenant, lock_tenant

# The waits after each failed attempt: 76 hours in all.
_MINUTE, _HOUR = 60, 3600
RETRY_SECONDS = (2, 5, 15, _MINUTE, 5 * _MINUTE, 30 * _MINUTE, *(h * _HOUR for h in (2, 5, 10, 14, 20, 24)))
ATTEMPT_SECONDS = 15
# So that one tenant's dead endpoint cannot occupy every sender.
IN_FLIGHT_PER_TENANT = 4

_SENDING = aliased(Delivery)
_SATURATED = (
    select(_SENDING.tenant_id)
    .where(_SENDING.status == PENDING, _SENDING.due_at > NOW, _SENDING.lease.is_not(None))
    .group_by(_SENDING.tenant_id)
    .having(func.count() >= IN_FLIGHT_PER_TENANT)
)
_DUE = and_(Delivery.status == PENDING, Delivery.due_at <= NOW, Delivery.tenant_id.not_in(_SATURATED))
_ANY_DUE = select(exists().where(_DUE))


@dataclass(frozen=True)
class Attempt:
    status: int | None = None
    error: str | None = None  # None when it was accepted
    retry_after_seconds: float = 0
    is_last: bool = False


def announce(session: Session, analysis: Analysis) -> None:
    if get_tenant(session, analysis.tenant_id).callback_url is None:
        return
    event = "report.ready" if analysis.status == SUCCEEDED else "report.failed"
    payload = {"type": event, "timestamp": now().isoformat(), "data": _describe(session, analysis)}
    session.add(
        Delivery(
            id=new_id("msg"),
            tenant_id=analysis.tenant_id,
            analysis_id=analysis.id,
            course=analysis.course,
            event=event,
            payload=payload,
        )
    )
    session.queues_to_wake.add(BACKGROUND)


def _describe(session: Session, analysis: Analysis) -> dict[str, Any]:
    url = f"{session.settings.public_url or ''}/v1/analyses/{analysis.id}"
    data: dict[str, Any] = {
        "id": analysis.id,
        "tenant": analysis.tenant_id,
        "course": analysis.course,
        "assignment": analysis.assignment,
        "round": analysis.round,
        "status": analysis.status,
        "url": url,
    }
    if analysis.status != SUCCEEDED:
        return data | {"error": {"code": analysis.error_code, "message": analysis.error}}
    return data | {
        "report_url": f"{url}/report",
        "converged": analysis.converged,
        "current": analysis.is_current,
        "held": analysis.held,
    }


def get_delivery(session: Session, tenant_id: str, delivery_id: str) -> Delivery:
    delivery = session.get(Delivery, delivery_id)
    if delivery is None or delivery.tenant_id != tenant_id:
        raise NotFoundError("callback")
    return delivery


def list_deliveries(
    session: Session,
    tenant_id: str,
    *,
    course: str | None = None,
    analysis_id: str | None = None,
    status: str | None = None,
    before: str | None = None,
    limit: int = 50,
) -> Sequence[Delivery]:
    """Newest first. For the next page, `before` is the last one's id."""
    filters = matching(
        (Delivery.analysis_id, analysis_id), (Delivery.course, course), (Delivery.status, status)
    )
    query = select(Delivery).where(Delivery.tenant_id == tenant_id, *filters)
    if before is not None:
        last = get_delivery(session, tenant_id, before)
        query = query.where(tuple_(Delivery.created_at, Delivery.id) < (last.created_at, last.id))
    return session.scalars(query.order_by(Delivery.created_at.desc(), Delivery.id.desc()).limit(limit)).all()


def replay_delivery(session: Session, tenant_id: str, delivery_id: str) -> Delivery:
    """Sends it again at once, under the same id, with a fresh series of retries. Enables the address."""
    tenant = lock_tenant(session, tenant_id)
    delivery = get_delivery(session, tenant_id, delivery_id)
    if tenant.callback_url is None:
        raise ConflictError(
            "The tenant has no callback address.", fix="Ask the operator to set one.", code="no_callback_url"
        )
    tenant.callback_disabled_at = None
    delivery.status, delivery.attempts, delivery.due_at, delivery.lease = PENDING, 0, now(), None
    session.queues_to_wake.add(BACKGROUND)
    return delivery


def has_due_delivery(session: Session) -> bool:
    return session.scalars(_ANY_DUE).one()


def claim_delivery(session: Session) -> Delivery | None:
    query = select(Delivery).where(_DUE).order_by(Delivery.due_at).limit(1)
    delivery = session.scalar(query.with_for_update(skip_locked=True))
    if delivery is not None:
        delivery.due_at = take_lease(delivery, ATTEMPT_SECONDS + session.settings.lease_seconds)
        delivery.attempted_at = now()
    return delivery


def record_attempt(session: Session, claimed: Delivery, attempt: Attempt) -> None:
    """Raises LeaseLostError."""
    delivery = lock_if_held(session, claimed)
    delivery.attempts += 1
    delivery.lease, delivery.response_status, delivery.error = None, attempt.status, attempt.error
    if attempt.error is None:
        delivery.status, delivery.due_at = DELIVERED, None
    elif attempt.is_last or delivery.attempts > len(RETRY_SECONDS):
        delivery.status, delivery.due_at = ABANDONED, None
    else:
        wait = RETRY_SECONDS[delivery.attempts - 1] * random.uniform(1, 1.2)
        asked = min(attempt.retry_after_seconds, RETRY_SECONDS[-1])
        delivery.due_at = now() + timedelta(seconds=max(wait, asked))


def disable_address(session: Session, as_claimed: Tenant) -> None:
    """Unless the operator has set another meanwhile."""
    same_address = update(Tenant).filter_by(id=as_claimed.id, callback_url=as_claimed.callback_url)
    session.execute(same_address.values(callback_disabled_at=now()))

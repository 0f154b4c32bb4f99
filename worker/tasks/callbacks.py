"""The callback task: signs and sends due callbacks by the Standard Webhooks scheme."""

import json
import logging
from collections.abc import Sequence
from contextlib import suppress
from http import HTTPStatus

from standardwebhooks import Webhook
from urllib3 import Retry
from urllib3.exceptions import InvalidHeader

from worker.outbound.http_client import OutboundError, Reply, send
from worker.process.logs import logging_ids
from worker.store import deliveries
from worker.store.columns import now
from worker.store.credentials import webhook_secrets
from worker.store.database import Session, Store
from worker.store.deliveries import Attempt
from worker.store.leases import LeaseLostError
from worker.store.tables import Delivery
from worker.store.tenants import callback_url, get_tenant

log = logging.getLogger(__name__)


class CallbackSender:
    concurrency = 16

    def __init__(self, store: Store) -> None:
        self._store = store

    def rest(self) -> None:
        """Nothing is kept between callbacks."""

    def close(self) -> None:
        """Nothing is kept between callbacks."""

    def has_work(self, session: Session) -> bool:
        return deliveries.has_due_delivery(session)

    def work_once(self) -> None:
        with self._store.writing() as session:
            delivery = deliveries.claim_delivery(session)
            if delivery is None:
                return
            tenant = get_tenant(session, delivery.tenant_id)
            url, secrets = callback_url(session, tenant), webhook_secrets(session, tenant.id)
        if tenant.callback_disabled_at:
            attempt = Attempt(error="The address is disabled, as it answered 410.", is_last=True)
        else:
            attempt = self._send(delivery, url, secrets) if url else Attempt(error="The address was removed.")
        with logging_ids(callback_id=delivery.id, job_id=delivery.analysis_id, tenant_id=delivery.tenant_id):
            log.info("Callback tried", extra={"status": attempt.status, "error": attempt.error})
        with suppress(LeaseLostError), self._store.writing() as session:
            if attempt.status == HTTPStatus.GONE:
                deliveries.disable_address(session, tenant)
            deliveries.record_attempt(session, delivery, attempt)

    def _send(self, delivery: Delivery, url: str, secrets: Sequence[str]) -> Attempt:
        body, sent_at = json.dumps(delivery.payload), now().replace(microsecond=0)
        headers = {
            "Content-Type": "application/json",
            "webhook-id": delivery.id,
            "webhook-timestamp": str(int(sent_at.timestamp())),
            "webhook-signature": " ".join(Webhook(key).sign(delivery.id, sent_at, body) for key in secrets),
        }
        try:
            reply = send(
                self._store.settings,
                "POST",
                url,
                data=body.encode(),
                headers=headers,
                deadline_seconds=deliveries.ATTEMPT_SECONDS,
                max_bytes=None,
                named_by_operator=True,
            )
        except OutboundError as error:
            return Attempt(error=str(error))
        if reply.ok:
            return Attempt(reply.status)
        refusal = f"The endpoint answered {reply.status}."
        return Attempt(reply.status, refusal, _retry_after_seconds(reply), reply.status == HTTPStatus.GONE)


def _retry_after_seconds(reply: Reply) -> float:
    try:
        return Retry().parse_retry_after(reply.headers.get("Retry-After", "0"))
    except (InvalidHeader, ValueError, OverflowError):
        return 0

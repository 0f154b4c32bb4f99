"""From an export's bytes to queued analyses."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from schemas.api.analyses import AcceptedSchema
from schemas.errors import InputError
from schemas.options import load_options
from schemas.reading.exports import Export, read_export
from service.web.access import Caller, forbidden
from service.web.analysis_status import status_of
from service.web.context import store
from service.web.upload_slots import upload_slot
from worker.store.receipts import first_answer, keep_answer, peek_answer
from worker.store.submissions import pack, submit

_ACCEPTED = AcceptedSchema()


@dataclass(frozen=True)
class Receipt:
    """What makes a request repeatable: the sender's key for it, and a digest of what it asks."""

    key: str
    fingerprint: str


def read_upload(sender: Caller, content: bytes, given_options: Mapping[str, Any]) -> Export:
    with upload_slot(len(content)):
        return _read(sender, content, given_options)


def submit_export(
    sender: Caller,
    content: bytes,
    given_options: Mapping[str, Any],
    *,
    source: str,
    receipt: Receipt | None = None,
) -> dict[str, Any]:
    """Stores and queues each assignment, all or none, and returns the body of the 202 answer."""
    with upload_slot(len(content)):
        try:
            export = _read(sender, content, given_options)
        except InputError:
            # It may be a repeat of one that was accepted before the saved defaults changed.
            if receipt is None:
                raise
            with store().reading() as session:
                if earlier := peek_answer(session, sender.tenant.id, receipt.key, receipt.fingerprint):
                    return earlier
            raise
        return _queue(sender.tenant.id, export, source, receipt)


def _read(sender: Caller, content: bytes, given_options: Mapping[str, Any]) -> Export:
    """The given options win over a JSON body's, and those over the tenant's saved defaults."""
    defaults = load_options(sender.tenant.defaults)
    if sender.course is not None:
        # The saved roster spans the tenant, and a report would show it to this one course.
        defaults = dataclasses.replace(defaults, course=sender.course, roster=())
    export = read_export(content, defaults, overrides=given_options)
    if not all(sender.may_see(review_set.course) for review_set in export.review_sets):
        raise forbidden("This key is limited to another course than the export's.")
    return export


def _queue(tenant_id: str, export: Export, source: str, receipt: Receipt | None) -> dict[str, Any]:
    submissions = [pack(review_set) for review_set in export.review_sets]
    with store().writing() as session:
        if receipt and (earlier := first_answer(session, tenant_id, receipt.key, receipt.fingerprint)):
            return earlier
        analyses = [
            submit(session, tenant_id, submission, source=source, replace=export.options.replace)
            for submission in submissions
        ]
        answer: dict[str, Any] = _ACCEPTED.dump(
            {
                "analyses": [status_of(analysis) for analysis in analyses],
                "refused": [refusal.describe() for refusal in export.refused],
            }
        )
        if receipt:
            keep_answer(session, tenant_id, receipt.key, receipt.fingerprint, answer, analyses)
    return answer

"""From an export's bytes to queued analyses."""

from collections.abc import Mapping, Sequence
from typing import Any

from schemas.api.analyses import AcceptedSchema
from schemas.errors import InputError
from schemas.reading.exports import Export, dry_run
from service.web.access import Caller, forbidden
from service.web.analysis_status import status_of
from service.web.context import store
from service.web.upload_slots import upload_slot
from worker.store.receipts import RequestKey, first_answer, keep_answer, peek_answer
from worker.store.saved_options import Upload, read_with_saved
from worker.store.submissions import submit_all
from worker.store.tables import Analysis

_ACCEPTED = AcceptedSchema()


def check_upload(sender: Caller, content: bytes, given_options: Mapping[str, Any]) -> dict[str, Any]:
    with upload_slot(len(content)):
        return dry_run(lambda: _read(sender, content, given_options).export)


def submit_export(
    sender: Caller,
    content: bytes,
    given_options: Mapping[str, Any],
    *,
    source: str,
    request_key: RequestKey | None = None,
) -> dict[str, Any]:
    """Stores and queues each assignment, all or none, and returns the body of the 202 answer."""
    with upload_slot(len(content)):
        try:
            upload = _read(sender, content, given_options)
        except InputError:
            # It may be a repeat of one that was accepted before the saved defaults changed.
            if request_key is None:
                raise
            with store().reading() as session:
                if earlier := peek_answer(session, sender.tenant.id, request_key):
                    return earlier
            raise
        return _queue(sender.tenant.id, upload, source, request_key)


def _read(sender: Caller, content: bytes, given_options: Mapping[str, Any]) -> Upload:
    """The given options win over a JSON body's, and those over what is saved."""
    upload = read_with_saved(store(), sender.tenant.id, content, given_options, only_course=sender.course)
    if not all(sender.may_see(review_set.course) for review_set in upload.export.review_sets):
        raise forbidden("This key is limited to another course than the export's.")
    return upload


def _queue(tenant_id: str, upload: Upload, source: str, request_key: RequestKey | None) -> dict[str, Any]:
    submissions, export = upload.packed(), upload.export
    with store().writing() as session:
        if request_key and (earlier := first_answer(session, tenant_id, request_key)):
            return earlier
        analyses = submit_all(session, tenant_id, submissions, source=source, replace=export.options.replace)
        if request_key:
            answer = _answer(analyses, export)
            keep_answer(session, tenant_id, request_key, answer, analyses)
            return answer
    return _answer(analyses, export)


def _answer(analyses: Sequence[Analysis], export: Export) -> dict[str, Any]:
    refused = [refusal.describe() for refusal in export.refused]
    answer: dict[str, Any] = _ACCEPTED.dump({"analyses": list(map(status_of, analyses)), "refused": refused})
    return answer

"""Checking a Standard Webhooks signature."""

import re
from collections.abc import Callable, Sequence
from secrets import token_bytes

from standardwebhooks import Webhook, WebhookVerificationError
from werkzeug.datastructures import Headers

from schemas.limits import MAX_ID_LENGTH

SIGNATURE_HEADERS = ("webhook-id", "webhook-timestamp", "webhook-signature")

# A full stop in the id would let one signature stand for another id, timestamp and body.
_MESSAGE_ID = re.compile(rf"[^.]{{1,{MAX_ID_LENGTH}}}")


def signed_message_id(headers: Headers, read_body: Callable[[], bytes], secrets: Sequence[str]) -> str:
    """The `webhook-id`, if any of the secrets signed the body. Raises WebhookVerificationError."""
    given = {name: headers.get(name, "") for name in SIGNATURE_HEADERS}
    if missing := [name for name, value in given.items() if not value]:
        raise WebhookVerificationError(f"These headers are missing: {', '.join(missing)}.")
    if not _MESSAGE_ID.fullmatch(given["webhook-id"]):
        raise WebhookVerificationError(
            f"A webhook-id has at most {MAX_ID_LENGTH} characters and no full stop."
        )
    body = read_body()
    # With no secrets, a random one gives the answer that a wrong signature would get.
    for webhook in [Webhook(secret) for secret in secrets] or [Webhook(token_bytes())]:
        try:
            webhook.verify(body, given, json_parse=False)
        except WebhookVerificationError as error:
            cause = str(error)
        else:
            return given["webhook-id"]
    raise WebhookVerificationError(f"{cause}.")

"""A tenant as its client sees it, and a stand-in for the worker that spares each test a fit."""

import json
import secrets
from datetime import UTC, datetime
from functools import cache

from standardwebhooks import Webhook

from service.web.tenants import new_tenant
from tests.simulation.ratings import simulate_class, to_csv
from worker.store.analyses import load_input
from worker.store.database import FITS
from worker.store.jobs import Outcome, claim_job, complete_job

NEVER_REQUESTED = "http://127.0.0.1:1/never-requested"  # no worker runs, so nothing is sent


@cache
def class_csv(prefix="pupil", seed=0):
    """Twelve students, `pupil-s01` to `pupil-s12`, scored from 1 to 7 on `c1` and `c2`."""
    rows = simulate_class(12, seed=seed, criteria=2, missing=0, half_filled=0).rows
    return to_csv([row | {key: f"{prefix}-{row[key]}" for key in ("author", "reviewer")} for row in rows])


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def signed(secret, body, message_id=None, at=None):
    message_id, at = message_id or secrets.token_hex(8), at or datetime.now(UTC)
    return {
        "webhook-id": message_id,
        "webhook-timestamp": str(int(at.timestamp())),
        "webhook-signature": Webhook(secret).sign(message_id, at, body),
    }


class Tenant:
    def __init__(self, app, name):
        self.client = app.test_client()
        with app.extensions["store"].writing() as session:
            created = new_tenant(session, name, NEVER_REQUESTED)
        self.name, self.api_key, self.webhook_secret = created.values()
        self.headers = bearer(self.api_key)

    def call(self, method, path, expect=None, headers=None, **options):
        response = self.client.open(path, method=method, headers=self.headers | (headers or {}), **options)
        assert expect in (None, response.status_code), response.text
        return response

    def get(self, path, **query):
        return self.call("GET", path, 200, query_string=query or None).json

    def upload(self, content=None, **options):
        """The one analysis that it makes."""
        answer = self.call("POST", "/v1/analyses", 202, data=content or class_csv(), query_string=options)
        [analysis] = answer.json["analyses"]
        return analysis

    def webhook(self, body, message_id=None, query=""):
        headers = signed(self.webhook_secret, body, message_id)
        return self.client.post(f"/v1/webhooks/{self.name}{query}", data=body, headers=headers)

    def issue_key(self, **rights):
        return self.call("POST", "/v1/keys", 201, json=rights).json


def finish_jobs(store, report):
    """Completes each queued job with `report`, a real fit of `class_csv()`, under the job's own ids."""
    while True:
        with store.writing() as session:
            if (job := claim_job(session, FITS)) is None:
                return
            prefix = load_input(session, job).authors[0].rpartition("-")[0]
            renamed = json.loads(json.dumps(report).replace("pupil-", f"{prefix}-"))
            complete_job(
                session, job, Outcome.of(renamed | {"course": job.course, "assignment": job.assignment})
            )

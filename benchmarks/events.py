"""Times one assignment's reviews sent as signed events: `python -m benchmarks.events [--postgresql]`."""

import json
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime
from http.client import HTTPConnection
from itertools import groupby
from pathlib import Path

import click

from benchmarks.load import spread
from schemas.options import Options
from schemas.reading.exports import read_rows
from schemas.review_set_codec import dump_review_set
from tests.deployment import WEB, deployed
from tests.simulation.ratings import simulate_class
from worker.store.analyses import get_analysis, load_input

PLACE = {"course": "mooc", "assignment": "essay"}
PARTS = 4


def reviews_of(count):
    def pair(row):
        return row["reviewer"], row["author"]

    rows = sorted(simulate_class(count // 4, reviews=4, missing=0).rows, key=pair)
    return [list(review) for _, review in groupby(rows, pair)][:count]


def post_each(tenant, events):
    """Over one connection, and without requests, which would take as much of the CPU as the service."""
    outcomes = []
    with closing(HTTPConnection(tenant.url.removeprefix("http://"), timeout=60)) as connection:
        for number, event in events:
            id_, body, sent_at = f"msg_{number}", json.dumps(event), datetime.now(UTC)
            headers = {
                "webhook-id": id_,
                "webhook-timestamp": str(int(sent_at.timestamp())),
                "webhook-signature": tenant.signer.sign(id_, sent_at, body),
            }
            started = time.perf_counter()
            connection.request("POST", f"/v1/webhooks/{tenant.id}", body, headers)
            with connection.getresponse() as response:
                response.read()
            outcomes.append((response.status, time.perf_counter() - started))
    return outcomes


def web_cpu_seconds(service):
    return sum(sum(process.cpu_times()[:2]) for process in service.find(*WEB))


def time_part(service, events, clients):
    cpu, started = web_cpu_seconds(service), time.perf_counter()
    with ThreadPoolExecutor(clients) as pool:
        shares = pool.map(lambda first: post_each(service.tenant, events[first::clients]), range(clients))
        statuses, seconds = zip(*(outcome for share in shares for outcome in share), strict=True)
    rate = len(events) / (time.perf_counter() - started)
    cost = 1000 * (web_cpu_seconds(service) - cpu) / len(events)
    click.echo(f"To {events[-1][0] + 1:,}: {rate:.0f} a second, {cost:.1f} ms of CPU each; {spread(seconds)}")
    if set(statuses) != {202}:
        raise click.ClickException(f"The answers were {dict(Counter(statuses))}.")


def timed_call(name, call):
    started = time.perf_counter()
    answer = call()
    click.echo(f"{name}: {time.perf_counter() - started:.2f} s")
    return answer


@click.command()
@click.option("--events", "count", default=40_000, show_default=True, type=click.IntRange(100))
@click.option("--clients", default=8, show_default=True, type=click.IntRange(1, 25))
@click.option("--postgresql", is_flag=True, help="With Redis and a worker, in place of the embedded set-up.")
def main(count, clients, postgresql):
    reviews = reviews_of(count)
    events = list(
        enumerate({"type": "review.submitted", "data": PLACE | {"reviews": rows}} for rows in reviews)
    )
    size = -(-len(events) // PARTS)
    with tempfile.TemporaryDirectory() as folder, deployed(Path(folder), workers=int(postgresql)) as service:
        tenant = service.tenant
        for first in range(0, len(events), size):
            time_part(service, events[first : first + size], clients)
        timed_call(
            "Showing the collection", lambda: tenant.get("/v1/courses/mooc/assignments/essay/collection")
        )
        closed = json.dumps({"type": "assignment.closed", "data": PLACE}).encode()
        analysis_id = timed_call("Closing", lambda: tenant.send(closed))
        tenant.request("POST", f"/v1/analyses/{analysis_id}/cancel")
        with service.store.reading() as session:
            collected = load_input(session, get_analysis(session, tenant.id, analysis_id))
    [exported] = read_rows([row for rows in reviews for row in rows], Options(**PLACE)).review_sets
    if dump_review_set(collected) != dump_review_set(exported):
        raise click.ClickException("The collected reviews differ from the same ones as an export.")
    click.echo("The collected reviews equal the same ones as an export.")


if __name__ == "__main__":
    main()

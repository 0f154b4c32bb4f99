"""Runs many small jobs through a real service while breaking it at random, then checks every one.

python -m benchmarks.faults [--jobs 200] [--embedded] [--seed 0]
"""

import json
import random
import signal
import tempfile
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path

import click
import psutil
import requests
from sqlalchemy import select
from sqlalchemy.exc import OperationalError

from tests.deployment import FIT_WORKER, WEB, Deployment, deployed, export
from tests.servers import Endpoint
from tests.simulation.ratings import simulate_class
from tests.waiting import wait_until
from worker.store.analyses import load_report
from worker.store.health import figures
from worker.store.tables import Analysis, Delivery, StoredReport

EXPORTS_PER_ASSIGNMENT = 4
MOST_WAITING = 6
STUDENTS, REVIEWS = 10, 4
AS_EVENTS_EVERY = 3  # classes


class Faults:
    """Each public method is one fault, mended before it returns unless the service must mend it."""

    def __init__(self, service: Deployment, rng: random.Random):
        self._service, self._rng = service, rng

    def _kill_one(self, processes):
        if processes:
            self._rng.choice(processes).kill()

    def _pause(self):
        time.sleep(self._rng.uniform(0.2, 2))

    def _restart(self, server, number):
        server.stop(number)
        self._pause()
        server.start()

    def _restart_command(self, number):
        command = self._rng.choice(self._service.commands)
        self._restart(command, number)
        # A command that finds no database at its start exits, so the next fault waits until it is past that.
        wait_until(lambda: command.find(*WEB) or command.find(*FIT_WORKER), pause_seconds=0.1)

    def kill_fit_worker(self):
        self._kill_one(self._service.find(*FIT_WORKER))

    def kill_callback_worker(self):
        self._kill_one(self._service.find("worker.process.main", "chores"))

    def kill_fit_process(self):
        self._kill_one(self._service.fit_processes())

    def kill_chain(self):
        # After the fit process come its watchdog and then its chains.
        self._kill_one([chain for fit in self._service.fit_processes() for chain in fit.children()[1:]])

    def kill_web_process(self):
        self._kill_one(self._service.find(*WEB))

    def kill_command(self):
        self._restart_command(signal.SIGKILL)

    def stop_command(self):
        self._restart_command(signal.SIGTERM)

    def fill_disk(self):
        with self._service.full_disk():
            self._pause()

    def refuse_callbacks(self):
        endpoint = self._service.endpoint
        accept, endpoint.respond = endpoint.respond, lambda handler: Endpoint.reply(handler, 500)
        self._pause()
        endpoint.respond = accept


class ClusterFaults(Faults):
    def freeze_worker_past_its_lease(self):
        for worker in self._service.find(*FIT_WORKER)[:1]:
            worker.suspend()
            time.sleep(self._service.store.settings.lease_seconds + 2)
            worker.resume()

    def kill_redis(self):
        self._restart(self._service.redis, signal.SIGKILL)

    def empty_redis(self):
        self._service.redis.execute("FLUSHALL")

    def restart_postgresql(self):
        self._restart(self._service.postgres, signal.SIGINT)

    def crash_postgresql(self):
        self._restart(self._service.postgres, signal.SIGQUIT)


def backlog(service):
    """Unfinished jobs and callbacks, or None while the database is down."""
    with suppress(OperationalError), service.store.reading() as session:
        now = figures(session)
        return now.analyses["queued"] + now.analyses["running"], now.callbacks["pending"]
    return None


def as_events(simulated, assignment, seed):
    """One event for each review, and then the word that the assignment has closed."""
    events = [("assignment.updated", {"seed": seed})]
    events += [("review.submitted", {"reviews": [row]}) for row in simulated.rows]
    place = {"course": "biology", "assignment": assignment}
    return [
        json.dumps({"type": kind, "data": place | data}).encode()
        for kind, data in [*events, ("assignment.closed", {})]
    ]


def send_all(service, jobs):
    """As a careful sender does: the same webhook again until it is accepted."""

    def accepted(body, webhook_id):
        with suppress(requests.RequestException):
            response = service.tenant.post_webhook(body, webhook_id)
            assert response.status_code in (202, 503), (response.text, service.log_lines()[-20:])
            return response.ok and response.json()

    sent = []
    for number in range(jobs):
        wait_until(lambda: (left := backlog(service)) and left[0] < MOST_WAITING, 600, pause_seconds=0.2)
        # An assignment's exports have the same reviews, or the later ones would be held.
        assignment = number // EXPORTS_PER_ASSIGNMENT
        simulated = simulate_class(
            STUDENTS, reviews=REVIEWS, criteria=1, seed=assignment, self_ratings=False, missing=0
        )
        if number % AS_EVENTS_EVERY:
            bodies = [export(simulated, f"hw{assignment}", seed=number)]
        else:
            bodies = as_events(simulated, f"events{number}", seed=number)
        for index, body in enumerate(bodies):
            answer = wait_until(partial(accepted, body, f"msg_{number}_{index}"), pause_seconds=0.3)
        sent.append(answer["analyses"][0]["id"])
    return sent


def inject(service, faults, rng, jobs_between_faults, until):
    """Paced by finished jobs and not by the clock, so that a slower machine meets the same test."""
    names = [name for name in dir(faults) if not name.startswith("_")]
    injected = Counter()

    def finished():
        return len({call.headers["webhook-id"] for call in service.endpoint.received})

    while True:
        for name in rng.sample(names, len(names)):
            due = finished() + rng.randint(0, 2 * jobs_between_faults)
            wait_until(lambda due=due: until() or finished() >= due, 600)
            if until():
                return injected
            time.sleep(rng.uniform(0, 0.5))
            with suppress(psutil.NoSuchProcess):
                getattr(faults, name)()
                injected[name] += 1


def audit(service, sent):
    """Counts of outcomes, and counts that must all be zero."""
    with service.store.reading() as session:
        analyses = {
            analysis.id: analysis for analysis in session.scalars(select(Analysis).order_by(Analysis.number))
        }
        reports = set(session.scalars(select(StoredReport.analysis_id)))
        delivered = Counter(session.scalars(select(Delivery.analysis_id).filter_by(status="delivered")))
        contents = {id_: load_report(session, analyses[id_]) for id_ in reports}
    seeds = {id_: report["fit"]["seed"] for id_, report in contents.items()}
    counts = {report["input"]["counts"]["peer_reviews"] for report in contents.values()}
    succeeded = {id_ for id_, analysis in analyses.items() if analysis.status == "succeeded"}
    failed = {id_ for id_, analysis in analyses.items() if analysis.status == "failed" and analysis.error}
    announced = defaultdict(set)
    for call in service.endpoint.received:
        announced[call.json()["data"]["id"]].add(call.headers["webhook-id"])
    best = sorted((analyses[id_] for id_ in succeeded), key=lambda each: (each.converged, each.number))
    should_be_current = set({analysis.assignment: analysis.id for analysis in best}.values())
    outcomes = {
        "reports": len(reports),
        "stated failures": dict(Counter(analyses[id_].error_code for id_ in failed)),
        "jobs tried more than once": sum(analysis.attempts > 1 for analysis in analyses.values()),
    }
    wrong = {
        "lost": len(set(sent) - (succeeded & reports) - failed),
        "doubled": len(analyses.keys() - set(sent)) + len(reports - succeeded),
        "with another export's report": sum(sent[seed] != id_ for id_, seed in seeds.items()),
        "with a review lost or doubled": len(counts - {STUDENTS * REVIEWS}),
        "not announced exactly once": sum((delivered[id_], len(announced[id_])) != (1, 1) for id_ in sent),
        "wrongly current or not": sum(
            each.is_current != (id_ in should_be_current) for id_, each in analyses.items()
        ),
    }
    return outcomes, wrong


@click.command()
@click.option("--jobs", default=200)
@click.option("--embedded", is_flag=True, help="SQLite and the built-in worker, not PostgreSQL and Redis.")
@click.option("--jobs-between-faults", default=3, help="On average.")
@click.option("--seed", default=0)
def main(jobs, embedded, jobs_between_faults, seed):
    rng, started = random.Random(seed), time.monotonic()
    with (
        tempfile.TemporaryDirectory() as folder,
        deployed(Path(folder), workers=0 if embedded else 2, lease_seconds=4, shutdown_seconds=1) as service,
        ThreadPoolExecutor(1) as client,
    ):
        faults = (Faults if embedded else ClusterFaults)(service, rng)
        sending = client.submit(send_all, service, jobs)
        injected = inject(service, faults, rng, jobs_between_faults, until=sending.done)
        sent = sending.result()
        with suppress(TimeoutError):  # what is still unfinished then counts as lost
            wait_until(lambda: backlog(service) == (0, 0), 300, pause_seconds=0.5)
        outcomes, wrong = audit(service, sent)
        service.wait_until_ready()
        with suppress(TimeoutError):
            service.stop()
        wrong |= {"processes left": len(service.processes_left()), "files left": len(service.files_left())}
    click.echo(
        f"{jobs} jobs, {injected.total()} faults, {time.monotonic() - started:.0f} s: {dict(injected)}"
    )
    for name, value in (outcomes | wrong).items():
        click.echo(f"{name}: {value}")
    raise SystemExit(any(wrong.values()))


if __name__ == "__main__":
    main()

"""How long each kind of work holds SQLite's one write lock: `python -m benchmarks.write_lock`."""

import json
import tempfile
import time
from base64 import b64encode
from contextlib import closing, contextmanager
from pathlib import Path
from unittest.mock import patch

import click

from schemas.limits import MAX_ASSIGNMENTS
from schemas.reading.exports import read_export
from service.app import create_app
from stan_models.runtime.fit_process import FitProcess
from tests.service.tenants import Tenant
from tests.simulation.ratings import simulate_class, to_csv
from worker.analysis.report import analyse
from worker.process.connections import open_store
from worker.settings import Settings
from worker.store import database, jobs
from worker.tasks.upkeep import apply_retention

PLACE = {"course": "mooc", "assignment": "essay"}
ASSIGNMENT = "/v1/courses/mooc/assignments/essay"


@contextmanager
def holds_of(name):
    """Every writer takes the lock file first, and keeps it until it has committed."""
    holds, lock_file = [], database.lock_file

    @contextmanager
    def timed_lock(engine):
        with lock_file(engine):
            taken, cpu = time.perf_counter(), time.thread_time()
            yield
            holds.append((time.perf_counter() - taken, time.thread_time() - cpu))

    started = time.perf_counter()
    with patch.object(database, "lock_file", timed_lock):
        yield
    whole = time.perf_counter() - started
    longest, dearest = (1000 * max(each) for each in zip(*holds, strict=True))
    click.echo(
        f"{name}: {whole:.1f} s in all; of {len(holds)} writes, "
        f"the longest {longest:.0f} ms and the most CPU {dearest:.0f} ms"
    )


def outcome_of(export, saved):
    if saved and saved.exists():
        return jobs.Outcome(saved.read_bytes(), converged=True)
    with FitProcess() as process, process.job(deadline_seconds=3600) as sampler:
        outcome = jobs.Outcome.of(analyse(read_export(export).review_sets[0], sampler))
    if saved:
        saved.write_bytes(outcome.content)
    return outcome


def finish_next(store, outcome):
    with store.writing() as session:
        job = jobs.claim_job(session, database.LARGE_FITS) or jobs.claim_job(session, database.FITS)
    with store.writing() as session:
        jobs.complete_job(session, job, outcome)


def exercise(store, tenant, rows, outcome):
    students = sorted({row["author"] for row in rows})
    roster = [{"id": id_, "name": f"Student {id_}", "email": f"{id_}@school.example"} for id_ in students]
    export = json.dumps(PLACE | {"file": b64encode(to_csv(rows)).decode(), "roster": roster})
    with holds_of("An upload with a roster"):
        tenant.upload(export)
    with holds_of(f"Storing its report of {len(outcome.content) / 1e6:.0f} MB"):
        finish_next(store, outcome)
    for name, marked in (("One mark", students[:1]), ("A mark for everyone", students)):
        with holds_of(name):
            marks = {"instructor_grades": dict.fromkeys(marked, 70), "instructor_scale": "0:100"}
            tenant.call("POST", f"{ASSIGNMENT}/corrections", 202, json=marks)
        finish_next(store, outcome)
    with holds_of("A second upload"):
        tenant.upload(export)
    finish_next(store, outcome)
    with holds_of("Its reviews as events of 50,000 rows"):
        for first in range(0, len(rows), 50_000):
            event = {"type": "review.submitted", "data": PLACE | {"reviews": rows[first : first + 50_000]}}
            tenant.call("POST", "/v1/events", 202, json=event)
    with holds_of("Saving the roster as the tenant's default"):
        tenant.call("PUT", "/v1/tenant/defaults", 200, json={"roster": roster})
    with holds_of("Erasing a student"):
        tenant.call("DELETE", f"/v1/students/{students[0]}", 200)
    finish_next(store, outcome)
    tenant.call("PUT", "/v1/tenant/defaults", 200, json={})
    small = simulate_class(8, criteria=1).rows
    many = [row | {"course": "many", "assignment": f"hw{n}"} for n in range(MAX_ASSIGNMENTS) for row in small]
    for name in ("new", "known"):
        with holds_of(f"A webhook with {MAX_ASSIGNMENTS} {name} small assignments"):
            assert tenant.webhook(to_csv(many)).status_code == 202
    with holds_of("Retention"):
        apply_retention(store)
    with holds_of("Erasing the tenant"):
        tenant.call("DELETE", f"/v1/tenant?confirm={tenant.name}", 204)


@click.command()
@click.option("--students", default=30_000, show_default=True)
@click.option(
    "--report", "saved", type=click.Path(path_type=Path), help="Keeps the one fit's report for reruns."
)
def main(students, saved):
    rows = simulate_class(students).rows
    outcome = outcome_of(to_csv(rows), saved)
    with tempfile.TemporaryDirectory() as folder:
        settings = Settings(data_dir=Path(folder))
        open_store(settings).close()
        app = create_app(settings)
        with closing(app.extensions["store"]) as store:
            exercise(store, Tenant(app, "school"), rows, outcome)


if __name__ == "__main__":
    main()

"""Times a real service over loopback, with simulated classes of 60 students.

python -m benchmarks.load [--cluster] [--burst 500] [--stored 100000]
"""

import random
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import click
import numpy as np
import psutil
from sqlalchemy import insert, select, text

from benchmarks.simulation import simulate_class, to_csv
from tests.deployment import deployed
from tests.servers import wait_for
from worker.store.columns import new_id
from worker.store.tables import Analysis, Assignment, StoredReport, Tenant

CLIENTS = 20
ASSIGNMENTS_PER_COURSE, ANALYSES_PER_ASSIGNMENT = 10, 5


def class_export(number):
    place = {"course": f"course{number // ASSIGNMENTS_PER_COURSE}", "assignment": f"hw{number}"}
    return to_csv([row | place for row in simulate_class(60, seed=number).rows])


def spread(seconds):
    median, tail, most = 1000 * np.percentile(seconds, [50, 99, 100])
    return f"median {median:.0f} ms, 99th percentile {tail:.0f} ms, slowest {most:.0f} ms"


def database_bytes(service):
    sizes = {
        "sqlite": "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size",
        "postgresql": "SELECT pg_database_size(current_database())",
    }
    with service.store.reading() as session:
        return session.scalar(text(sizes[service.store.engine.dialect.name]))


def time_idle_service(service, runs):
    """What the service adds to `analyse`, which the worker times, and what all of it adds to the sampler."""
    wholes, analysing, sampling = [], [], []
    for number in range(runs + 1):
        body = class_export(1_000_000 + number)
        time.sleep(random.uniform(0.2, 0.4))
        sent_at = time.time()
        analysis_id = service.tenant.send(body)
        wholes.append(wait_for(partial(service.callbacks, analysis_id), 600, pause=0.2)[0].at - sent_at)
        sampling.append(service.tenant.get(f"/v1/analyses/{analysis_id}/report")["fit"]["seconds"])
        (line,) = [
            line for line in service.log_lines() if line.get("job_id") == analysis_id and "seconds" in line
        ]
        analysing.append(line["seconds"])
    whole = np.array(wholes[1:])  # the first loads the model
    click.echo(f"Webhook to callback, {runs} runs: {spread(whole)}")
    click.echo(f"  beyond the analysis: {spread(whole - analysing[1:])}")
    click.echo(f"  beyond fit.seconds: {spread(whole - sampling[1:])}")
    megabytes = [
        sum(
            process.memory_full_info().pss
            for process in (psutil.Process(command.process.pid), *command.descendants())
        )
        >> 20
        for command in service.commands
    ]
    click.echo(f"Memory of serve and of each worker, in MB: {megabytes}")


def time_burst(service, count):
    def post(body):
        started = time.perf_counter()
        status = service.tenant.post_webhook(body).status_code
        return status, time.perf_counter() - started

    bodies = [class_export(number) for number in range(count)]
    earlier, size, started = len(service.endpoint.received), database_bytes(service), time.time()
    with ThreadPoolExecutor(CLIENTS) as clients:
        statuses, seconds = zip(*clients.map(post, bodies), strict=True)
    accepted = statuses.count(202)
    click.echo(f"Burst: {accepted} of {count} accepted in {time.time() - started:.1f} s; {spread(seconds)}")
    wait_for(lambda: len(service.endpoint.received) >= earlier + accepted, 60 + 20 * count, pause=0.5)
    calls = service.endpoint.received[earlier:]
    reports = len({call.json()["data"]["id"] for call in calls if call.json()["type"] == "report.ready"})
    elapsed = calls[-1].at - started
    click.echo(f"  {reports} reports in {elapsed:.0f} s: {3600 * reports / elapsed:.0f} an hour")
    click.echo(f"  {(database_bytes(service) - size) / count / 1000:.0f} kB stored for each")


def fill(service, count):
    """Copies of a real analysis and its report, all of one tenant. Returns their rows."""
    with service.store.writing() as session:
        model = session.execute(select(Analysis.__table__).filter_by(status="succeeded")).mappings().first()
        tenant = session.get_one(Tenant, model["tenant_id"])
        assignments, analyses = {}, []
        for number in range(count):
            group, version = divmod(number, ANALYSES_PER_ASSIGNMENT)
            place = {"course": f"old{group // ASSIGNMENTS_PER_COURSE}", "assignment": f"hw{group}"}
            assignments[group] = {"id": f"as_{group}", "tenant_id": tenant.id, **place}
            identity = {
                "id": new_id("an"),
                "number": tenant.analysis_count + 1 + number,
                "assignment_id": f"as_{group}",
            }
            analyses.append({**model, **place, **identity, "source": "copy", "is_current": version == 0})
        tenant.analysis_count += count
        session.execute(insert(Assignment), list(assignments.values()))
        session.execute(insert(Analysis), analyses)
        report = select(StoredReport.content).filter_by(analysis_id=model["id"]).scalar_subquery()
        copies = select(Analysis.id, report).where(Analysis.source == "copy")
        session.execute(insert(StoredReport).from_select(["analysis_id", "content"], copies))
    return analyses


def time_reads(service, count):
    analyses = fill(service, count)
    click.echo(f"With {count:,} stored analyses ({database_bytes(service) / 1e9:.1f} GB):")
    for path in [
        "/v1/analyses/{id}",
        "/v1/analyses/{id}/report",
        "/v1/analyses",
        "/v1/analyses?course={course}",
        "/v1/analyses?assignment={assignment}",
        "/v1/analyses?course={course}&assignment={assignment}",
        "/v1/analyses?course={course}&status=succeeded",
        "/v1/analyses?status=failed",
        "/v1/courses",
        "/v1/courses/{course}/assignments",
        "/v1/courses/{course}/assignments/{assignment}/report",
    ]:
        seconds = []
        for analysis in random.Random(0).choices(analyses, k=200):
            started = time.perf_counter()
            service.tenant.request("GET", path.format(**analysis)).raise_for_status()
            seconds.append(time.perf_counter() - started)
        click.echo(f"  {path}: {spread(seconds)}")


@click.command()
@click.option("--cluster", is_flag=True, help="PostgreSQL, Redis and one worker, not the embedded set-up.")
@click.option("--idle-runs", default=20, type=click.IntRange(1))
@click.option("--burst", default=500, help="Webhooks; 0 skips this part.")
@click.option("--stored", default=100_000, help="Analyses; 0 skips this part.")
def main(cluster, idle_runs, burst, stored):
    with tempfile.TemporaryDirectory() as folder, deployed(Path(folder), workers=int(cluster)) as service:
        time_idle_service(service, idle_runs)
        if burst:
            time_burst(service, burst)
        if stored:
            time_reads(service, stored)


if __name__ == "__main__":
    main()

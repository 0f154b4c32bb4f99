"""Times a real service over loopback: `python -m benchmarks.load [--embedded] idle|burst|stored|classes`."""

import base64
import json
import random
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial, wraps
from pathlib import Path

import click
import numpy as np
from sqlalchemy import insert, select, text

from tests.deployment import deployed
from tests.simulation.ratings import simulate_class, to_csv
from tests.waiting import wait_until
from worker.store.columns import new_id, now
from worker.store.tables import Analysis, Assignment, Delivery, StoredReport, Tenant

CLIENTS = 20
ASSIGNMENTS_PER_COURSE, ANALYSES_PER_ASSIGNMENT = 10, 5
WARM_UP = 1_000_000  # the number of a class that no run uses
READS = [
    "/v1/analyses/{id}",
    "/v1/analyses/{id}/report",
    "/v1/analyses",
    "/v1/analyses?cursor={number}",
    "/v1/analyses?course={course}",
    "/v1/analyses?assignment={assignment}",
    "/v1/analyses?course={course}&assignment={assignment}",
    "/v1/analyses?course={course}&status=succeeded",
    "/v1/analyses?status=failed",
    "/v1/callbacks",
    "/v1/callbacks?analysis_id={id}",
    "/v1/courses",
    "/v1/courses/{course}/assignments",
    "/v1/courses/{course}/assignments/{assignment}/report",
]


def class_export(number, students=60):
    place = {"course": f"course{number // ASSIGNMENTS_PER_COURSE}", "assignment": f"hw{number}"}
    return to_csv([row | place for row in simulate_class(students, seed=number).rows])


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


def callback_of(service, analysis_id):
    return wait_until(partial(service.callbacks, analysis_id), 3600, pause_seconds=0.2)[0]


def analysing_seconds(service):
    """By job, what the worker timed: from the stored reviews to the finished report."""
    lines = [line for line in service.log_lines() if line["message"] == "Job analysed"]
    return {line["job_id"]: line["seconds"] for line in lines}


@click.group(chain=True)
@click.option("--embedded", is_flag=True, help="SQLite and the built-in worker, not PostgreSQL and Redis.")
@click.option("--workers", default=1, show_default=True, type=click.IntRange(1), help="Unless embedded.")
def main(embedded, workers):
    """Starts a service, warms it with one class, and runs each part named on it in turn."""


@main.result_callback()
def run_parts(parts, embedded, workers):
    with (
        tempfile.TemporaryDirectory() as folder,
        deployed(Path(folder), workers=0 if embedded else workers) as service,
    ):
        callback_of(service, service.tenant.send(class_export(WARM_UP)))
        for run in parts:
            run(service)


def part(function):
    """Holds the command back until every part's options have been read and the service is up."""
    return wraps(function)(lambda **options: partial(function, **options))


@main.command()
@click.option("--runs", default=20, show_default=True, type=click.IntRange(1))
@click.option("--students", default=60, show_default=True)
@part
def idle(service, runs, students):
    """From webhook to callback, one class at a time."""
    whole, sampling, size = {}, [], database_bytes(service)
    for number in range(runs):
        body = class_export(WARM_UP + 1 + number, students)
        time.sleep(random.uniform(0.2, 0.4))  # out of step with the workers' sweeps
        sent_at = time.time()
        analysis_id = service.tenant.send(body)
        whole[analysis_id] = callback_of(service, analysis_id).at - sent_at
        sampling.append(service.tenant.get(f"/v1/analyses/{analysis_id}/report")["fit"]["seconds"])
    seconds, analysing = np.array(list(whole.values())), analysing_seconds(service)
    click.echo(f"Webhook to callback, {runs} classes of {students:,}: {spread(seconds)}")
    click.echo(f"  beyond the report's fit.seconds: {spread(seconds - sampling)}")
    click.echo(f"  beyond the whole analysis: {spread(seconds - [analysing[each] for each in whole])}")
    click.echo(f"  {(database_bytes(service) - size) / runs / 1000:,.0f} kB stored for each")
    for kind in ("json", "html", "csv", "gradebook"):
        started = time.perf_counter()
        service.tenant.request("GET", f"/v1/analyses/{analysis_id}/report?format={kind}").raise_for_status()
        click.echo(f"  the report as {kind}: {1000 * (time.perf_counter() - started):.0f} ms")
    for command in service.commands:
        megabytes = sum(process.memory_full_info().pss for process in command.processes()) / 1e6
        click.echo(f"  peerlens {command.arguments[0]} holds {megabytes:.0f} MB between jobs")


@main.command()
@click.option("--webhooks", default=500, show_default=True, type=click.IntRange(1))
@click.option("--reports", "wanted", type=click.IntRange(1), help="Stop after so many.  [default: all]")
@part
def burst(service, webhooks, wanted):
    """Classes of 60 students from 20 clients at once, and all their reports."""

    def post(body):
        started = time.perf_counter()
        return service.tenant.post_webhook(body).status_code, time.perf_counter() - started

    bodies = [class_export(number) for number in range(webhooks)]
    earlier, size, started = len(service.endpoint.received), database_bytes(service), time.time()
    with ThreadPoolExecutor(CLIENTS) as clients:
        statuses, seconds = zip(*clients.map(post, bodies), strict=True)
    click.echo(f"Burst of {webhooks} in {time.time() - started:.1f} s, by status: {dict(Counter(statuses))}")
    click.echo(f"  {spread(seconds)}")
    wanted = wanted or webhooks
    expected = earlier + min(statuses.count(202), wanted)
    wait_until(lambda: len(service.endpoint.received) >= expected, 60 + 20 * webhooks, pause_seconds=0.5)
    calls = service.endpoint.received[earlier:]
    told = {call.json()["data"]["id"]: call.json()["data"] for call in calls}.values()
    reports = [each for each in told if each["status"] == "succeeded"]
    converged, elapsed = sum(each["converged"] for each in reports), calls[-1].at - started
    hourly = 3600 * len(reports) / elapsed
    click.echo(f"  {len(reports)} reports ({converged} converged) in {elapsed:.0f} s: {hourly:,.0f} an hour")
    if wanted == webhooks:
        click.echo(f"  {(database_bytes(service) - size) / webhooks / 1000:.0f} kB stored for each")
    if len(reports) < wanted:
        raise click.ClickException(f"{wanted - len(reports)} reports did not arrive.")


def fill(service, count):
    """Copies of a real analysis with its report and its callback, all of one tenant. Returns their rows."""
    with service.store.writing() as session:
        model = session.execute(select(Analysis.__table__).filter_by(number=1)).mappings().one()
        sent = session.execute(select(Delivery.__table__).filter_by(analysis_id=model["id"])).mappings().one()
        tenant = session.get_one(Tenant, model["tenant_id"])
        assignments, analyses, callbacks = {}, [], []
        for number in range(count):
            group, version = divmod(number, ANALYSES_PER_ASSIGNMENT)
            course = f"old{group // ASSIGNMENTS_PER_COURSE}"
            place = {"course": course, "assignment": f"hw{group}"}
            assignments[group] = {"id": f"as_{group}", "tenant_id": tenant.id, **place}
            identity = {
                "id": new_id("an"),
                "number": tenant.analysis_count + 1 + number,
                "assignment_id": f"as_{group}",
                "is_current": version == ANALYSES_PER_ASSIGNMENT - 1,
            }
            analyses.append({**model, **place, **identity, "source": "copy"})
            own = {"id": new_id("msg"), "analysis_id": identity["id"], "course": course, "created_at": now()}
            callbacks.append({**sent, **own, "status": "delivered"})
        tenant.analysis_count += count
        session.execute(insert(Assignment), list(assignments.values()))
        session.execute(insert(Analysis), analyses)
        session.execute(insert(Delivery), callbacks)
        report = select(StoredReport.content).filter_by(analysis_id=model["id"]).scalar_subquery()
        copies = select(Analysis.id, report).where(Analysis.source == "copy")
        session.execute(insert(StoredReport).from_select(["analysis_id", "content"], copies))
        if service.postgres:  # as its autovacuum would have done long before a real table grew this large
            session.execute(text("ANALYZE"))
    return analyses


@main.command()
@click.option("--analyses", "count", default=100_000, show_default=True, type=click.IntRange(1))
@click.option("--calls", default=200, show_default=True, help="Of each kind.")
@part
def stored(service, count, calls):
    """Status, listing and report calls on a full database."""
    analyses = fill(service, count)
    click.echo(f"With {count:,} stored analyses ({database_bytes(service) / 1e9:.1f} GB):")
    for path in READS:
        seconds = []
        for analysis in random.Random(0).choices(analyses, k=calls):
            started = time.perf_counter()
            service.tenant.request("GET", path.format(**analysis)).raise_for_status()
            seconds.append(time.perf_counter() - started)
        click.echo(f"  {path}: {spread(seconds)}")


def send_file(service, path, options):
    """Prints a line for each assignment, and returns how many gave no converged report."""

    def named(entry):
        return " ".join(filter(None, (path.name, entry["course"], entry["assignment"])))

    body = json.dumps({"file": base64.b64encode(path.read_bytes()).decode(), **options}).encode()
    sent_at = time.time()
    response = service.tenant.post_webhook(body)
    if response.status_code != 202:
        click.echo(f"{path.name}: refused with {response.status_code}: {response.json()['detail']}")
        return 1
    answer = response.json()
    for refusal in answer["refused"]:
        click.echo(f"{named(refusal)}: refused: {refusal['problem']}")
    short = len(answer["refused"])
    for analysis in answer["analyses"]:
        call = callback_of(service, analysis["id"])
        told = service.tenant.signer.verify(call.body, call.headers)["data"]
        if told["status"] == "succeeded":
            fit = service.tenant.get(analysis["report_url"])["fit"]
            outcome = f"{'converged' if fit['converged'] else 'NOT CONVERGED'}, fit {fit['seconds']:.2f} s"
        else:
            outcome = f"FAILED ({told['error']['code']})"
        short += not told.get("converged")
        click.echo(
            f"{named(analysis)}: {analysis['student_count']} students, "
            f"{analysis['model']}, {outcome}, callback after {call.at - sent_at:.2f} s"
        )
    return short


@main.command()
@click.option("--option", "options", multiple=True, metavar="NAME=VALUE", help="Such as model=goldin-5.1b.")
@click.option("--roster", type=click.Path(exists=True, dir_okay=False, path_type=Path), help="A CSV table.")
@click.argument("paths", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@part
def classes(service, options, roster, paths):
    """Sends each file, or each CSV file of a folder, by webhook. Name this part last.

    A file's assignments are fitted one after another, so the later ones' times include their wait.
    """
    given = dict(option.split("=", 1) for option in options)
    given |= {"roster": roster.read_text()} if roster else {}
    files = [file for path in paths for file in (sorted(path.glob("*.csv")) if path.is_dir() else [path])]
    if short := sum(send_file(service, file, given) for file in files):
        raise click.ClickException(f"{short} files or assignments gave no converged report.")


if __name__ == "__main__":
    main()

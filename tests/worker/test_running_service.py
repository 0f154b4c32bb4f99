"""Both set-ups as real processes, fitting with Stan, under each fault in turn."""

import signal
import subprocess
import sys
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

import psutil
import pytest

from tests.deployment import FIT_WORKER, WEB, Deployment, deployed, export
from tests.servers import is_alive
from tests.simulation.ratings import simulate_class
from tests.waiting import wait_until
from worker.store.analyses import get_analysis
from worker.store.deliveries import list_deliveries
from worker.store.jobs import MAX_ATTEMPTS

SEMINAR = simulate_class(12, criteria=2, seed=1)
QUICK = {"lease_seconds": 3, "shutdown_seconds": 1}
NUMBERS = count()

DIE_BETWEEN_COMMIT_AND_ENQUEUE = """
import os, sys
from schemas.reading.exports import read_export
from worker.settings import load_settings
from worker.store.database import Store
from worker.store.submissions import pack, submit

packed = pack(read_export(sys.stdin.buffer.read()).review_sets[0])
with Store(load_settings(), wake=lambda queue: os.kill(os.getpid(), 9)).writing() as session:
    print(submit(session, "school", packed, source="webhook").id, end="", flush=True)
"""


@pytest.fixture(scope="module")
def embedded(tmp_path_factory):
    with Deployment(tmp_path_factory.mktemp("embedded"), **QUICK) as deployment:
        yield deployment


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with deployed(tmp_path_factory.mktemp("cluster"), workers=2, **QUICK) as deployment:
        yield deployment


@pytest.fixture(params=["embedded", "cluster"])
def service(request):
    return request.getfixturevalue(request.param)


def send(service, simulated=SEMINAR):
    return service.tenant.send(export(simulated, f"hw{next(NUMBERS)}"))


def outcome(service, analysis_id):
    """The finished analysis, which has been announced exactly once."""
    analysis = service.tenant.finished(analysis_id)
    wait_until(lambda: service.callbacks(analysis_id))
    with service.store.reading() as session:
        assert len(list_deliveries(session, "school", analysis_id=analysis_id)) == 1
    return analysis


def worker_of(service, analysis_id, attempt=1):
    def started():
        wanted = {"message": "Job started", "job_id": analysis_id, "attempt": attempt}
        return [line["pid"] for line in service.log_lines() if line.items() >= wanted.items()]

    return psutil.Process(wait_until(started)[-1])


@contextmanager
def job_in_mid_fit(service):
    """A job, its worker and its fit process, which is frozen so that the test cannot come too late."""
    wait_until(lambda: len(service.fit_processes()) == max(len(service.workers), 1))
    frozen = service.fit_processes()
    try:
        for process in frozen:
            process.suspend()
        analysis_id = send(service)
        worker = worker_of(service, analysis_id)
        wait_until(lambda: service.tenant.analysis(analysis_id)["progress"]["stage"] != "starting")
        (fit,) = [process for process in frozen if process.ppid() == worker.pid]
        for process in set(frozen) - {fit}:
            process.resume()
        yield analysis_id, worker, fit
    finally:
        for process in frozen:
            with suppress(psutil.NoSuchProcess):
                process.resume()


@pytest.mark.parametrize(("example", "model"), [("class", "goldin-5.1b"), ("ranking", "bayerank")])
def test_the_papers_models_are_chosen_over_http(embedded, example, model):
    table = (Path(__file__).parents[2] / "examples" / f"{example}.csv").read_bytes()
    answer = embedded.tenant.request("POST", "/v1/analyses", params={"model": model}, data=table)
    analysis = outcome(embedded, answer.json()["analyses"][0]["id"])
    fit = embedded.tenant.get(analysis["report_url"])["fit"]
    assert (fit["model"], fit["converged"]) == (model, True)


def test_a_signed_webhook_ends_in_a_report_and_a_signed_callback(service):
    body = export(SEMINAR, "first")
    answer = service.tenant.post_webhook(body, "msg_1")
    analysis_id = answer.json()["analyses"][0]["id"]
    assert outcome(service, analysis_id)["status"] == "succeeded"

    call = service.callbacks(analysis_id)[0]
    assert service.tenant.signer.verify(call.body, call.headers)["type"] == "report.ready"
    report = service.tenant.current_report("biology", "first")
    assert report["fit"]["converged"]
    assert [student["id"] for student in report["students"]] == SEMINAR.students
    assert service.tenant.post_webhook(body, "msg_1").json() == answer.json()

    request_ids = {
        line["request_id"]
        for line in service.log_lines()
        if line.get("job_id") == analysis_id and "request_id" in line
    }
    assert request_ids == {answer.headers["X-Request-Id"]}
    log = service.log.read_text()
    assert [text for text in (*SEMINAR.students, service.tenant.api_key) if text in log] == []
    assert bool(service.serve.find(*FIT_WORKER)) == (not service.workers)


def test_a_killed_worker_loses_no_job_and_leaves_no_fit_behind(service):
    with job_in_mid_fit(service) as (analysis_id, worker, fit):
        below = worker.children(recursive=True)
        worker.kill()
        wait_until(lambda: not any(map(is_alive, below)))
    assert fit in below
    assert outcome(service, analysis_id)["status"] == "succeeded"


def test_a_killed_fit_is_tried_again(embedded):
    with job_in_mid_fit(embedded) as (analysis_id, worker, fit):
        fit.kill()
    assert outcome(embedded, analysis_id)["status"] == "succeeded"
    assert worker_of(embedded, analysis_id, attempt=2) == worker


def test_a_job_that_keeps_killing_its_worker_fails_and_blocks_nothing(cluster):
    poison = send(cluster, simulate_class(600))
    for attempt in range(1, MAX_ATTEMPTS + 1):
        worker_of(cluster, poison, attempt).kill()
    innocent = send(cluster)
    assert outcome(cluster, poison)["error"]["code"] == "worker_lost"
    assert outcome(cluster, innocent)["status"] == "succeeded"


def test_two_workers_with_the_same_job_make_one_report(cluster):
    with job_in_mid_fit(cluster) as (analysis_id, worker, _):
        worker.suspend()
        try:
            taken_over = cluster.tenant.finished(analysis_id)
        finally:
            worker.resume()
    wait_until(
        lambda: any(
            line["pid"] == worker.pid and "dropped" in line["message"] for line in cluster.log_lines()
        )
    )
    assert taken_over["status"] == "succeeded"
    assert outcome(cluster, analysis_id) == taken_over


def test_a_job_stored_by_a_process_that_died_before_its_message_still_runs(cluster):
    command = [sys.executable, "-c", DIE_BETWEEN_COMMIT_AND_ENQUEUE]
    died = subprocess.run(command, input=export(SEMINAR), env=cluster.environment, capture_output=True)
    assert died.returncode == -signal.SIGKILL
    for process in cluster.find(*WEB):
        process.kill()
    assert outcome(cluster, died.stdout.decode())["status"] == "succeeded"


def test_exports_are_accepted_while_redis_is_down_and_fitted_once_it_is_back_empty(cluster):
    redis = cluster.redis
    redis.stop(signal.SIGKILL)
    try:
        analysis_id = send(cluster)
        assert cluster.readiness() == 503
    finally:
        redis.start()
    assert outcome(cluster, analysis_id)["status"] == "succeeded"
    redis.execute("FLUSHALL")
    assert outcome(cluster, send(cluster))["status"] == "succeeded"


def test_a_fit_outlasts_a_restart_of_postgresql(cluster):
    postgres = cluster.postgres
    with job_in_mid_fit(cluster) as (analysis_id, _, fit):
        postgres.stop()
        try:
            fit.resume()
            assert cluster.tenant.post_webhook(export(SEMINAR)).status_code == 503
            assert cluster.readiness() == 503
            wait_until(lambda: "Waiting for the database" in cluster.log.read_text())
        finally:
            postgres.start()
    assert outcome(cluster, analysis_id)["status"] == "succeeded"


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux can limit another process")
def test_a_full_disk_refuses_new_exports_and_loses_no_accepted_one(embedded):
    used = embedded.find(*WEB)
    for process in used[1:]:  # their successors have yet to make their files of metrics
        process.kill()
    wait_until(lambda: len(set(embedded.find(*WEB)) - set(used)) == len(used[1:]))
    with job_in_mid_fit(embedded) as (analysis_id, _, fit), embedded.full_disk():
        fit.resume()
        assert embedded.tenant.post_webhook(export(SEMINAR), "msg_full").status_code == 503
        wait_until(lambda: embedded.readiness() == 503)
    assert outcome(embedded, analysis_id)["status"] == "succeeded"
    assert (
        embedded.tenant.finished(embedded.tenant.send(export(SEMINAR), "msg_full"))["status"] == "succeeded"
    )


def test_cancelling_stops_the_fit_and_callbacks_do_not_wait_behind_it(embedded):
    with job_in_mid_fit(embedded) as (running, _, fit):
        waiting = send(embedded)
        embedded.tenant.request("POST", f"/v1/analyses/{waiting}/cancel").raise_for_status()
        assert outcome(embedded, waiting)["error"]["code"] == "cancelled"
        assert embedded.tenant.analysis(running)["status"] == "running"

        embedded.tenant.request("POST", f"/v1/analyses/{running}/cancel").raise_for_status()
        wait_until(lambda: not is_alive(fit))
    assert outcome(embedded, running)["error"]["code"] == "cancelled"


def test_a_backup_taken_while_serving_restores_from_the_command_line(cluster, tmp_path):
    cluster.run("backup", tmp_path / "backup.db")
    key = (cluster.store.settings.data_dir / "secret.key").read_text()
    fresh = Deployment(tmp_path, secret_key=key)
    fresh.run("restore", tmp_path / "backup.db")
    with pytest.raises(subprocess.CalledProcessError) as again:
        fresh.run("restore", tmp_path / "backup.db")
    assert (again.value.returncode, "not empty" in again.value.stderr) == (2, True)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_stopping_the_service_hands_its_job_back_and_leaves_nothing_behind(embedded, number):
    with job_in_mid_fit(embedded) as (analysis_id, _, _):
        assert embedded.stop(number) == [0 if number == signal.SIGTERM else -number]
    with embedded.store.reading() as session:
        job = get_analysis(session, "school", analysis_id)
    left_behind = embedded.files_left()
    embedded.serve.start()
    embedded.wait_until_ready()

    assert (job.status, job.attempts, left_behind) == ("queued", 0, [])
    assert outcome(embedded, analysis_id)["status"] == "succeeded"

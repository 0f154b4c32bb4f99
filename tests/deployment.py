"""A whole running service with a tenant, driven from outside as a client and an operator would."""

import json
import os
import secrets
import signal
import subprocess
from contextlib import ExitStack, closing, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import quote

import psutil
import requests
from standardwebhooks import Webhook

from tests.servers import (
    Command,
    Endpoint,
    PostgresServer,
    RedisServer,
    environment_of,
    free_port,
    peerlens_command,
)
from tests.waiting import wait_until
from worker.process.connections import connect
from worker.settings import load_settings

FIT_WORKER = ("worker.process.main", "fits")
FIT_PROCESS = ("stan_models.runtime.fit_main",)
WEB = ("service.web.server",)


class Deployment(ExitStack):
    """`settings` are the PEERLENS_ variables in lower case. With `redis_url`, give it `workers`."""

    def __init__(self, folder, *, workers=0, **settings):
        super().__init__()
        self.scratch = folder / "tmp"
        self.scratch.mkdir(parents=True)
        self.log = folder / "log"
        inherited = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith("PEERLENS_") or name == "PEERLENS_CACHE_DIR"
        }
        settings = {"data_dir": folder / "data", **settings}
        ours = {f"PEERLENS_{name.upper()}": str(value) for name, value in settings.items()}
        self.environment = inherited | ours | {"TMPDIR": str(self.scratch)}
        port = free_port()
        self.url = f"http://127.0.0.1:{port}"
        self.serve = Command(["serve", "--port", str(port)], self.environment, self.log)
        self.workers = [Command(["worker"], self.environment, self.log) for _ in range(workers)]
        self.commands = [self.serve, *self.workers]

    def __enter__(self):
        with ExitStack() as started:
            self.endpoint = started.enter_context(Endpoint())
            # The default is Instructure's own server, which no test may call.
            self.environment.setdefault("PEERLENS_CANVAS_EVENT_KEYS_URL", f"{self.endpoint.url}/keys")
            for command in self.commands:  # together, on a database that has no tables yet
                started.enter_context(command)
            self.tenant = self.add_tenant("school")
            self.store = started.enter_context(closing(connect(load_settings(self.environment))))
            self.wait_until_ready()
            self.push(started.pop_all())
        return self

    def run(self, *arguments):
        command = [*peerlens_command(), *map(str, arguments)]
        return subprocess.run(
            command, env=self.environment, capture_output=True, text=True, check=True
        ).stdout

    def add_tenant(self, name):
        created = json.loads(
            self.run("tenant", "create", name, "--callback-url", f"{self.endpoint.url}/{name}")
        )
        return Client(self.url, **created)

    def readiness(self):
        with suppress(requests.ConnectionError):
            return requests.get(f"{self.url}/readyz", timeout=60).status_code

    def wait_until_ready(self):
        def ready():
            assert all(command.process.poll() is None for command in self.commands), self.log.read_text()
            return self.readiness() == 200

        wait_until(ready, pause_seconds=0.2)

    def callbacks(self, analysis_id):
        return [call for call in self.endpoint.received if call.json()["data"]["id"] == analysis_id]

    def find(self, *words):
        return [process for command in self.commands for process in command.find(*words)]

    def fit_processes(self):
        """Each leads the group of its chains."""
        leaders = []
        for process in self.find(*FIT_PROCESS):
            with suppress(ProcessLookupError):
                leaders += [process] if os.getpgid(process.pid) == process.pid else []
        return leaders

    @contextmanager
    def full_disk(self):
        """Every write to a file fails, as on a full disk, in all of the service's processes."""

        def limit_files(size):
            for process in self.find():
                with suppress(psutil.NoSuchProcess):
                    process.rlimit(psutil.RLIMIT_FSIZE, (size, psutil.RLIM_INFINITY))

        limit_files(0)
        try:
            yield
        finally:
            limit_files(psutil.RLIM_INFINITY)

    def log_lines(self):
        return [json.loads(line) for line in self.log.read_text().splitlines() if line.startswith("{")]

    def processes_left(self):
        """Found by the environment that they inherit, since an orphan is no longer below its command."""
        folder = self.environment["PEERLENS_DATA_DIR"]
        return [
            each for each in psutil.process_iter() if environment_of(each).get("PEERLENS_DATA_DIR") == folder
        ]

    def files_left(self):
        return [*self.scratch.iterdir(), *filter(Path.exists, self.serve.metrics_folders)]

    def stop(self, number=signal.SIGTERM):
        """Stops every command, and returns once nothing that they started is left."""
        for command in self.commands:
            command.descendants()
            command.process.send_signal(number)
        statuses = [command.process.wait(60) for command in self.commands]
        wait_until(lambda: not self.processes_left(), timeout_seconds=30)
        return statuses


@contextmanager
def deployed(folder, *, workers, **settings):
    """The embedded set-up or, with workers, one that has a `redis` and a `postgres` of its own."""
    with ExitStack() as stack:
        redis = postgres = None
        if workers:
            redis, postgres = (
                stack.enter_context(RedisServer()),
                stack.enter_context(PostgresServer(durable=True)),
            )
            settings |= {"redis_url": redis.url, "database_url": postgres.new_database()}
        service = stack.enter_context(Deployment(folder, workers=workers, **settings))
        service.redis, service.postgres = redis, postgres
        yield service


class Client:
    def __init__(self, url, tenant, api_key, webhook_secret):
        self.url, self.id, self.api_key, self.signer = url, tenant, api_key, Webhook(webhook_secret)

    def request(self, method, path, **options):
        headers = {"Authorization": f"Bearer {self.api_key}"}
        return requests.request(method, self.url + path, headers=headers, timeout=60, **options)

    def get(self, path):
        response = self.request("GET", path)
        response.raise_for_status()
        return response.json()

    def post_webhook(self, body, webhook_id=None):
        webhook_id, sent_at = webhook_id or secrets.token_hex(8), datetime.now(UTC).replace(microsecond=0)
        headers = {
            "webhook-id": webhook_id,
            "webhook-timestamp": str(int(sent_at.timestamp())),
            "webhook-signature": self.signer.sign(webhook_id, sent_at, body),
        }
        return requests.post(f"{self.url}/v1/webhooks/{self.id}", data=body, headers=headers, timeout=60)

    def send(self, body, webhook_id=None):
        """The id of the analysis."""
        response = self.post_webhook(body, webhook_id)
        assert response.status_code == 202, response.text
        return response.json()["analyses"][0]["id"]

    def analysis(self, analysis_id):
        return self.get(f"/v1/analyses/{analysis_id}")

    def finished(self, analysis_id):
        wait_until(
            lambda: self.analysis(analysis_id)["status"] in ("succeeded", "failed"), 600, pause_seconds=0.1
        )
        return self.analysis(analysis_id)

    def current_report(self, course, assignment):
        return self.get(
            f"/v1/courses/{quote(course, safe='')}/assignments/{quote(assignment, safe='')}/report"
        )


def export(simulated, assignment="hw1", course="biology", **options):
    return json.dumps(
        {"course": course, "assignment": assignment, "reviews": simulated.rows, **options}
    ).encode()

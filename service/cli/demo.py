"""`peerlens demo`."""

import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from base64 import b64encode
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib.resources import files
from pathlib import Path
from typing import Any

import click
from standardwebhooks import Webhook

from service.cli.progress_line import ProgressLine
from service.cli.report_run import print_report
from service.web.tenants import new_tenant
from worker.outbound.http_client import OutboundError, send
from worker.process.connections import open_store
from worker.settings import PREFIX, Settings
from worker.store.sign_in import invite
from worker.store.tables import FAILED, UNFINISHED

_POLL_SECONDS = 0.2


@click.command()
@click.option(
    "--keep-running",
    is_flag=True,
    help="Print a link that opens it in the browser, and serve it until Ctrl-C.",
)
def command(keep_running: bool) -> None:
    """Start the service, send it a simulated class by signed webhook, and show the report.

    It uses a temporary folder and a free port, and leaves only the compiled model behind.
    """
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that it too cleans up
    with tempfile.TemporaryDirectory(prefix="peerlens-demo-") as folder:
        settings = Settings(data_dir=Path(folder))
        with closing(open_store(settings)) as store, store.writing() as session:
            tenant = new_tenant(session, "demo")
            _, invitation = invite(session, tenant["tenant"])
        with _running_service(settings.data_dir) as url:
            client = _Client(settings, url, **tenant)
            click.echo(f"The service is running at {url}", err=True)
            analysis = client.post_signed(_example())
            click.echo(
                f"A simulated class was sent by signed webhook, and queued as {analysis['id']}", err=True
            )
            client.await_end(analysis)
            print_report(client.call("GET", analysis["report_url"]))
            if keep_running:
                click.echo(f"\nOpen it in your browser: {url}/invitations/{invitation}")
                click.echo(f"The page: {client.call('POST', analysis['url'] + '/links')['url']}")
                click.echo(f"The API:  {url}/docs, with the key {client.api_key}\nCtrl-C stops the service.")
                with suppress(KeyboardInterrupt):
                    signal.pause()
            else:
                program = _as_typed()
                click.echo(f"\nTo try this class in your browser:  {program} demo --keep-running")
                click.echo(f"To work on your own classes there:  {program} open")


def _as_typed() -> str:
    """`make demo` runs it from a virtual environment that is not on the PATH."""
    is_on_path = shutil.which("peerlens") == sys.argv[0]
    return "peerlens" if is_on_path or Path(sys.argv[0]).name != "peerlens" else shlex.quote(sys.argv[0])


def _example() -> bytes:
    table = (files(__package__) / "demo_simulated_class.csv").read_bytes()
    options = {"course": "simulated-writing-101", "assignment": "essay-1", "scale": "1:7"}
    return json.dumps(options | {"file": b64encode(table).decode()}).encode()


@contextmanager
def _running_service(folder: Path) -> Iterator[str]:
    """Its URL. The shell's settings are left out, so that it cannot touch a real database."""
    environment = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(PREFIX) or name == f"{PREFIX}CACHE_DIR"
    }
    environment |= {f"{PREFIX}DATA_DIR": str(folder), f"{PREFIX}LOG_LEVEL": "ERROR"}
    arguments = [sys.executable, "-P", "-m", __package__, "serve", "--port", "0"]
    with subprocess.Popen(arguments, env=environment, stdout=subprocess.PIPE, text=True) as service:
        try:
            announcement = service.stdout.readline() if service.stdout else ""
            if not announcement:
                raise click.ClickException("The service did not start.")
            yield announcement.split()[-1]
        finally:
            service.terminate()
            service.wait()


@dataclass(frozen=True)
class _Client:
    settings: Settings
    url: str
    tenant: str
    api_key: str
    webhook_secret: str

    def call(self, method: str, path: str, headers: dict[str, str] | None = None, body: bytes = b"") -> Any:
        headers = headers or {"Authorization": f"Bearer {self.api_key}"}
        try:
            reply = send(
                self.settings, method, self.url + path, headers=headers, data=body, named_by_operator=True
            )
        except OutboundError as error:
            raise click.ClickException(f"The service did not answer. {error}") from error
        if not reply.ok:
            raise click.ClickException(reply.json()["detail"])
        return reply.json()

    def post_signed(self, body: bytes) -> Any:
        message_id, sent_at = "msg_demo", datetime.now(UTC)
        headers = {
            "webhook-id": message_id,
            "webhook-timestamp": str(int(sent_at.timestamp())),
            "webhook-signature": Webhook(self.webhook_secret).sign(message_id, sent_at, body),
        }
        return self.call("POST", f"/v1/webhooks/{self.tenant}", headers, body)["analyses"][0]

    def await_end(self, analysis: dict[str, Any]) -> None:
        with ProgressLine(analysis["assignment"]) as progress:
            while analysis["status"] in UNFINISHED:
                progress(analysis["progress"]["stage"])
                time.sleep(_POLL_SECONDS)
                analysis = self.call("GET", analysis["url"])
        if analysis["status"] == FAILED:
            raise click.ClickException(analysis["error"]["message"])

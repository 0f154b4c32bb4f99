"""`peerlens serve`."""

import os
import socket
import tempfile
from pathlib import Path

import click

from service.cli.stored import checked_store
from worker.process.logs import configure_logging
from worker.process.supervisor import Child, supervise, worker_children

_MEMORY_FOLDER = Path("/dev/shm")


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option(
    "--port", default=8000, show_default=True, type=click.IntRange(0, 65535), help="0 picks a free one."
)
def command(host: str, port: int) -> None:
    """Run the HTTP service.

    With nothing configured this is the whole service: SQLite and a worker are built in.
    With PEERLENS_REDIS_URL, run `peerlens worker` as well.
    """
    with checked_store() as store:
        settings = store.settings
    configure_logging(settings.log_level)
    # Metrics are memory-mapped files, and writing to one on a full disk would kill the process.
    scratch_parent = _MEMORY_FOLDER if os.access(_MEMORY_FOLDER, os.W_OK) else None
    with (
        _listen(host, port) as listener,
        tempfile.TemporaryDirectory("", "peerlens-web-", scratch_parent) as scratch,
    ):
        url = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        descriptor = listener.fileno()
        children = [
            Child(
                ["service.web.server", str(descriptor)], {"PROMETHEUS_MULTIPROC_DIR": scratch}, [descriptor]
            )
        ]
        if settings.redis_url is None:
            knows_its_url = settings.public_url is None and host not in ("0.0.0.0", "::", "")
            children += worker_children({"PEERLENS_PUBLIC_URL": url} if knows_its_url else {})
        click.echo(f"Peerlens is listening on {url}")
        supervise(settings, children)


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise click.UsageError(f"Cannot listen on {host}:{port}: {error.strerror}.") from error

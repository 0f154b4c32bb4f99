"""`peerlens serve`."""

import os
import socket
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

import click

from service.cli.private_files import write_private
from service.cli.stored import checked_store
from worker.process.logs import configure_logging
from worker.process.supervisor import Child, supervise, worker_children
from worker.settings import Settings

_MEMORY_FOLDER = Path("/dev/shm")
_ADDRESS_FILE = "address"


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
    with listening(host, port) as (listener, url):
        own_url = None if host in ("0.0.0.0", "::", "") else url
        with _address_noted(settings, own_url):
            click.echo(f"Peerlens is listening on {url}")
            run_service(settings, listener, own_url, {})


@contextmanager
def listening(host: str, port: int) -> Iterator[tuple[socket.socket, str]]:
    """The socket and its URL."""
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        raise click.UsageError(f"Cannot listen on {host}:{port}: {error.strerror}.") from error
    with listener:
        yield listener, f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"


def run_service(
    settings: Settings, listener: socket.socket, own_url: str | None, environment: Mapping[str, str]
) -> None:
    """Until it is told to stop. `environment` is added to that of each of its processes."""
    configure_logging(settings.log_level)
    # Metrics are memory-mapped files, and writing to one on a full disk would kill the process.
    scratch_parent = _MEMORY_FOLDER if os.access(_MEMORY_FOLDER, os.W_OK) else None
    with tempfile.TemporaryDirectory("", "peerlens-web-", scratch_parent) as scratch:
        descriptor = listener.fileno()
        web_environment = {**environment, "PROMETHEUS_MULTIPROC_DIR": scratch}
        children = [Child(["service.web.server", str(descriptor)], web_environment, [descriptor])]
        if settings.redis_url is None:
            url = settings.public_url or own_url
            children += worker_children({**environment, **({"PEERLENS_PUBLIC_URL": url} if url else {})})
        supervise(settings, children)


def service_url(settings: Settings) -> str:
    """Where people reach the service, as far as a command beside it can tell; otherwise ''."""
    if settings.public_url:
        return settings.public_url
    try:
        return (settings.data_dir / _ADDRESS_FILE).read_text("utf-8")
    except OSError:
        return ""


@contextmanager
def _address_noted(settings: Settings, url: str | None) -> Iterator[None]:
    path = settings.data_dir / _ADDRESS_FILE
    with suppress(OSError):  # beside PostgreSQL the folder may be read-only
        path.unlink(missing_ok=True)
        if url and settings.data_dir.is_dir():
            write_private(path, url.encode())
    try:
        yield
    finally:
        with suppress(OSError):
            path.unlink()

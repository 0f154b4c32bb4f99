"""`peerlens worker`."""

import click

from service.cli.stored import checked_store
from worker.process.logs import configure_logging
from worker.process.supervisor import supervise, worker_children


@click.command()
def command() -> None:
    """Run a worker: it fits, sends callbacks and pulls from LMSs.

    Give it the same PEERLENS_ settings as `peerlens serve`. Run one for every two to four cores.
    """
    with checked_store() as store:
        settings = store.settings
    configure_logging(settings.log_level)
    supervise(settings, worker_children({}))

"""`peerlens rekey`."""

import click

from service.cli.stored import checked_store
from worker.store.sealed import reseal


@click.command()
def command() -> None:
    """Encrypt stored secrets with the first key in PEERLENS_SECRET_KEY, so that the others can be dropped."""
    with checked_store() as store, store.writing() as session:
        count = reseal(session)
    click.echo(f"Encrypted {count} secrets again.")

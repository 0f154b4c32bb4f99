"""`peerlens backup`."""

from pathlib import Path

import click

from service.cli.stored import checked_store
from worker.store.backup import back_up


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
def command(file: Path) -> None:
    """Copy the database to FILE, also while the service runs."""
    with checked_store() as store:
        back_up(store, file)
    click.echo(f"Wrote {file}. Restoring it needs the secret key, which is not in it.")

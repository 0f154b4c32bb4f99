"""`peerlens restore`."""

from pathlib import Path

import click

from service.cli.stored import checked_store
from worker.store.backup import restore


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def command(file: Path) -> None:
    """Fill an empty database from FILE, which `peerlens backup` wrote."""
    with checked_store() as store:
        restore(store, file)
    click.echo(f"Restored {file}.")

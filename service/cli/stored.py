"""For commands that work on the service's database."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

import click

from schemas.errors import InputError
from worker.process.connections import database_faults_explained, open_store
from worker.settings import SettingsError, load_settings
from worker.store.database import Store


class RefusalError(click.ClickException):
    exit_code = 2


@contextmanager
def checked_store() -> Iterator[Store]:
    """Bad settings, bad input and unusable files end the command with their cause and status 2."""
    try:
        with closing(open_store(load_settings())) as store, database_faults_explained():
            yield store
    except (SettingsError, InputError, OSError) as error:
        raise RefusalError(str(error)) from error

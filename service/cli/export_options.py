"""The FILE argument and the options as flags, for every command that reads an export."""

import functools
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from marshmallow import fields, validate

from schemas import limits
from schemas.errors import InputError
from schemas.options import OPTION_NAMES, OptionsSchema

if TYPE_CHECKING:
    from schemas.reading.exports import Export

Command = Callable[..., Any]

_FROM_FILE = ("rubric", "roster", "columns")
_METAVARS = {
    **dict.fromkeys(("scale", "instructor_scale"), "LOW:HIGH"),
    **dict.fromkeys(_FROM_FILE, "FILE|TEXT"),
    "seed": "INTEGER",
}


class BadInput(click.ClickException):
    exit_code = 2


@contextmanager
def bad_input_exits() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise BadInput(str(error)) from error


@dataclass(frozen=True)
class Flags:
    """The options given on the command line."""

    given: dict[str, Any]

    @property
    def paths(self) -> list[Path]:
        """The files that they name."""
        return [value for value in self.given.values() if isinstance(value, Path)]

    def overrides(self) -> dict[str, Any]:
        """For `read_export` or `load_options`."""
        return {
            name: _read(value) if isinstance(value, Path) else value for name, value in self.given.items()
        }

    def read(self, file: Path) -> "Export":
        # Imported late, so that a command can start the fit process first.
        from schemas.reading.exports import read_export

        return read_export(_read(file), overrides=self.overrides())


def option_flags(*leave_out: str) -> Callable[[Command], Command]:
    """Adds a flag per option, passed on as `flags`. An InputError in the command exits with status 2."""
    schema = OptionsSchema().fields
    names = [name for name in OPTION_NAMES if name not in leave_out]

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def with_flags(*args: Any, **kwargs: Any) -> Any:
            given = {name: _path_or_text(name, value) for name in names if (value := kwargs.pop(name))}
            with bad_input_exits():
                return command(*args, flags=Flags(given), **kwargs)

        for name in reversed(names):
            _flag(name, schema[name])(with_flags)
        return with_flags

    return decorate


def export_options(command: Command) -> Command:
    """Adds `file` (`-` for standard input) and `flags`; `flags.read(file)` gives the export."""
    path = click.Path(exists=True, dir_okay=False, allow_dash=True, path_type=Path)
    return click.argument("file", type=path)(option_flags()(command))


def _flag(name: str, field: fields.Field) -> Callable[[Command], Any]:
    flag, help_text = f"--{name.replace('_', '-')}", field.metadata["description"]
    if isinstance(field, fields.Boolean):
        return click.option(flag, is_flag=True, help=help_text)
    if isinstance(field.validate, validate.OneOf):
        return click.option(flag, type=click.Choice(list(field.validate.choices)), help=help_text)
    return click.option(*dict.fromkeys((flag, f"--{name}")), metavar=_METAVARS.get(name), help=help_text)


def _path_or_text(name: str, value: Any) -> Any:
    # Unlike Path.exists, os.path.exists accepts text that is too long for a file's name.
    names_file = name in _FROM_FILE and (os.path.exists(value) or not set(value) & set("[{=\n"))  # noqa: PTH110
    return Path(value) if names_file else value


def _read(path: Path) -> bytes:
    try:
        with click.open_file(path, "rb") as file:
            content: bytes = file.read(limits.MAX_BODY_BYTES + 1)
    except OSError as error:
        raise BadInput(f"Cannot read {click.format_filename(path)}: {error.strerror}.") from error
    limits.enforce(len(content), limits.MAX_BODY_BYTES, "bytes")
    return content

"""The FILE argument and the options as flags, for every command that reads an export."""

import functools
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from marshmallow import fields, validate

from schemas import limits
from schemas.errors import InputError, naming_file
from schemas.options import GOLDIN_MODELS, OPTION_NAMES, OptionsSchema, load_options
from service.cli.question_text import question_lines
from service.pages.wording import printable

if TYPE_CHECKING:
    from schemas.reading.exports import Export

Command = Callable[..., Any]

_FROM_FILE = ("rubric", "roster", "columns", "score_words", "joined_names")
_ADDING_UP = {"columns": ",", "score_words": ";", "joined_names": ";"}  # given twice, their texts are joined
_METAVARS = {
    **dict.fromkeys(("scale", "instructor_scale"), "LOW:HIGH"),
    **dict.fromkeys(_FROM_FILE, "FILE|TEXT"),
    "seed": "INTEGER",
    "out_of": "NUMBER",
}
_CORRECTIONS = {
    "grades": "The instructor's marks: a table of id, grade and optionally override.",
    "exclude": "Reviews to leave out: a table of author, reviewer and review.",
}


class BadInput(click.ClickException):
    exit_code = 2


@contextmanager
def bad_input_exits() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise BadInput(error_text(error)) from error


def error_text(error: InputError) -> str:
    """With the question that it asks, and the flags that answer it."""
    asked = question_lines(error.question) if error.question else ()
    return "\n".join(map(printable, (str(error), *asked)))


@dataclass(frozen=True)
class Flags:
    """The options given on the command line."""

    given: dict[str, Any]
    corrections: dict[str, Path] = field(default_factory=dict)  # by flag

    @property
    def paths(self) -> list[Path]:
        """The files that they name."""
        return [value for value in (self.given | self.corrections).values() if isinstance(value, Path)]

    def overrides(self) -> dict[str, Any]:
        """For `read_export` or `load_options`."""
        values = {
            name: _read(value) if isinstance(value, Path) else value for name, value in self.given.items()
        }
        for name in (name for name, value in values.items() if value == b""):
            with naming_file(_name(self.given[name])):
                raise InputError("The file is empty.", fix="Save it again with its rows.", code="empty")
        return values

    def read(self, file: Path, *, every_round: bool = False) -> "Export":
        """With the corrections applied."""
        # Imported late, so that a command can start the fit process first.
        from schemas.reading.exports import read_export

        overrides = self.overrides()
        # These models are refused without marks, which here come only after the export.
        needs_marks = "grades" in self.corrections and overrides.get("model") in GOLDIN_MODELS
        model = overrides.pop("model") if needs_marks else None
        try:
            with naming_file(_name(file)):
                export = read_export(_read(file), overrides=overrides, every_round=every_round)
        except InputError:
            self._refuse_bad_flags(overrides)
            raise
        if model:
            export = replace(
                export,
                review_sets=tuple(replace(one, model=model) for one in export.review_sets),
            )
        return self.corrected(export)

    def _refuse_bad_flags(self, overrides: dict[str, Any]) -> None:
        """So that a flag's fault is not laid at the export's door."""
        for name, value in overrides.items():
            try:
                load_options({name: value})
            except InputError as error:
                if isinstance(self.given[name], Path):
                    error.file = _name(self.given[name])
                raise

    def corrected(self, export: "Export") -> "Export":
        """With the marks of --grades and without the reviews of --exclude."""
        if not self.corrections:
            return export
        from schemas.correction_tables import with_correction_tables

        files = {flag: (_name(path), _read(path)) for flag, path in self.corrections.items()}
        return with_correction_tables(export, marks=files.get("grades"), exclusions=files.get("exclude"))


def option_flags(*leave_out: str, corrections: bool = False) -> Callable[[Command], Command]:
    """Adds a flag per option, passed on as `flags`. An InputError in the command exits with status 2.

    With `corrections`, also --grades and --exclude, which `flags.read` and `flags.corrected` apply.
    """
    schema = OptionsSchema().fields
    names = [name for name in OPTION_NAMES if name not in leave_out]
    tables = list(_CORRECTIONS) if corrections else []

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def with_flags(*args: Any, **kwargs: Any) -> Any:
            with bad_input_exits():
                given = {name: _one_value(name, typed) for name in names if (typed := kwargs.pop(name))}
                files = {
                    name: Path(_one_value(name, typed)) for name in tables if (typed := kwargs.pop(name))
                }
                return command(*args, flags=Flags(given, files), **kwargs)

        for name in reversed(tables):
            click.option(f"--{name}", metavar="FILE", multiple=True, help=_CORRECTIONS[name])(with_flags)
        for name in reversed(names):
            _flag(name, schema[name])(with_flags)
        return with_flags

    return decorate


def export_options(command: Command) -> Command:
    """Adds `file` (`-` for standard input) and `flags`; `flags.read(file)` gives the export."""
    path = click.Path(exists=True, dir_okay=False, allow_dash=True, path_type=Path)
    return click.argument("file", type=path)(option_flags(corrections=True)(command))


def _flag(name: str, option: fields.Field) -> Callable[[Command], Any]:
    flag, help_text = f"--{name.replace('_', '-')}", option.metadata["description"]
    if isinstance(option, fields.Boolean):
        return click.option(flag, is_flag=True, help=help_text)
    # Each takes several values, as click would otherwise drop all but the last without a word.
    if isinstance(option.validate, validate.OneOf):
        choices = click.Choice(list(option.validate.choices))
        return click.option(flag, type=choices, multiple=True, help=help_text)
    spellings = dict.fromkeys((flag, f"--{name}"))
    return click.option(*spellings, metavar=_METAVARS.get(name), multiple=True, help=help_text)


def _one_value(name: str, values: tuple[str, ...] | bool) -> Any:
    if isinstance(values, bool):
        return values
    flag = f"--{name.replace('_', '-')}"
    if "" in values:
        raise click.UsageError(f"{flag} is empty.")
    first, *others = given = [_path_or_text(name, value) for value in dict.fromkeys(values)]
    if not others:
        return first
    if name in _ADDING_UP and all(isinstance(value, str) for value in given):
        if not any(value.lstrip().startswith("{") for value in given):
            return _ADDING_UP[name].join(given)
        loaded = [getattr(load_options({name: value}), name) for value in given]
        return {
            key: list(held) if isinstance(held, tuple) else held
            for one in loaded
            for key, held in one.items()
        }
    raise click.UsageError(f"{flag} is given twice, with different values.")


def _name(path: Path) -> str:
    return "standard input" if str(path) == "-" else click.format_filename(path)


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
    with naming_file(_name(path)):
        limits.enforce(len(content), limits.MAX_BODY_BYTES, "bytes")
    return content

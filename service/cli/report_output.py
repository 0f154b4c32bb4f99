"""Where a command's reports go. Every path is settled and tried before anything is fitted."""

import functools
import json
import os
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from schemas.errors import InputError
from schemas.options import RANKING_MODELS
from schemas.report.gradebook import GRADEBOOK_LAYOUTS
from service.cli.private_files import check_writable, file_stems, write_private

if TYPE_CHECKING:
    from schemas.report.document import Report
    from schemas.review_set import ReviewSet

STANDARD_OUTPUT = "-"
_REPORT_FORMATS = {".json": "json", ".html": "html", ".csv": "csv"}
_STUDENT_PAGES = "student pages"
DRAWS = "draws"


@dataclass(frozen=True)
class Target:
    kind: str  # one of the report's formats, "gradebook", "reviews", DRAWS or _STUDENT_PAGES
    path: Path  # for students' pages, their directory
    gradebook_format: str = "peerlens"
    show_grades: bool = False  # on students' pages

    def write(self, report: "Report") -> None:
        """Raises InputError if the report gives no gradebook."""
        for path, content in self._files(report):
            write_private(path, content)

    def _files(self, report: "Report") -> Iterator[tuple[Path, bytes]]:
        # Jinja is loaded only for pages: it would add a tenth of a second to every other report.
        if self.kind == "json":
            yield self.path, report_json(report).encode()
        elif self.kind == "html":
            from service.pages.instructor import render_instructor_page
            from service.pages.layout import keep_compiled_templates

            keep_compiled_templates()
            yield self.path, render_instructor_page(report, made_at=datetime.now(UTC)).encode()
        elif self.kind == _STUDENT_PAGES:
            from service.pages.student import StudentPages

            pages = StudentPages(report, made_at=datetime.now(UTC), show_grade=self.show_grades)
            readers = pages.readers
            for reader, stem in zip(readers, file_stems([(reader,) for reader in readers]), strict=True):
                yield self.path / f"{stem}.html", pages.render(reader).encode()
        elif self.kind == "gradebook":
            from service.pages.gradebook import gradebook_csv

            yield self.path, gradebook_csv(report, self.gradebook_format)
        else:
            from service.pages.tables import report_csv, reviews_csv

            yield self.path, (report_csv if self.kind == "csv" else reviews_csv)(report)


def report_json(report: Mapping[str, Any]) -> str:
    return json.dumps(report, separators=(",", ":"), allow_nan=False) + "\n"


@dataclass(frozen=True)
class Destination:
    """The paths as typed, since a trailing slash asks for a directory."""

    output: str | None = None
    gradebook: str | None = None
    reviews: str | None = None
    student_pages: str | None = None
    draws: str | None = None
    gradebook_format: str | None = None
    show_grades: bool = False

    def plan(
        self, review_sets: Sequence["ReviewSet"], *, several: bool, inputs: Iterable[Path] = ()
    ) -> list[list[Target]]:
        """Each assignment's targets. Raises InputError if one is unwritable or would replace an input."""
        if self.reviews is not None and any(one.model in RANKING_MODELS for one in review_sets):
            raise InputError(
                "A report on rankings does not keep the single ranks.",
                fix="Leave out --reviews.",
                code="no_ratings",
            )
        stems = file_stems(
            [(one.course, one.assignment, one.round and f"round_{one.round}") for one in review_sets]
        )
        plans = [list(self._targets(stem, several)) for stem in stems]
        targets = [target for plan in plans for target in plan]
        pages = {target.path for target in targets if target.kind == _STUDENT_PAGES}
        check_targets([target.path for target in targets], inputs, pages)
        return plans

    def _targets(self, stem: str, several: bool) -> Iterator[Target]:
        if self.output is not None and self.output != STANDARD_OUTPUT:
            for extension, path in output_paths(
                self.output, stem, several, _REPORT_FORMATS, (".json", ".html")
            ):
                yield Target(_REPORT_FORMATS[extension], path)
        if self.student_pages is not None:
            directory = Path(self.student_pages, stem if several else "")
            yield Target(_STUDENT_PAGES, directory, show_grades=self.show_grades)
        if self.draws is not None:
            [(_, path)] = output_paths(self.draws, stem, several, [".nc"], [".nc"])
            yield Target(DRAWS, path)
        # The gradebook comes last, as it alone can be refused.
        for kind, typed in (("reviews", self.reviews), ("gradebook", self.gradebook)):
            if typed is not None:
                [(_, path)] = output_paths(typed, f"{stem}.{kind}", several, [".csv"], [".csv"])
                yield Target(kind, path, self.gradebook_format or "peerlens")


def output_paths(
    typed: str, stem: str, several: bool, extensions: Iterable[str], in_directory: Iterable[str]
) -> list[tuple[str, Path]]:
    """The files that a typed path stands for, each with its extension."""
    path = Path(typed)
    extension = path.suffix.lower()
    if typed.endswith(os.sep) or not extension or os.path.isdir(path):  # noqa: PTH112 - never raises
        return [(extension, path / f"{stem}{extension}") for extension in in_directory]
    if extension not in extensions:
        raise InputError(
            f"Peerlens does not write '{path.suffix}' files here.",
            fix=f"End the path in {' or '.join(extensions)}, or in a slash for a directory.",
            code="unknown_output_format",
        )
    return [(extension, path.with_suffix("") / f"{stem}{extension}" if several else path)]


def check_targets(paths: Iterable[Path], inputs: Iterable[Path], directories: Container[Path] = ()) -> None:
    """Raises InputError if one is unwritable, is given twice or would replace an input."""
    taken = dict.fromkeys(map(os.path.realpath, inputs), "one of the command's inputs")
    for path in paths:
        if use := taken.get(os.path.realpath(path)):
            raise _unusable(path, f"It is {use}")
        taken[os.path.realpath(path)] = "already another of the command's outputs"
        try:
            check_writable(path / "page" if path in directories else path)
        except OSError as error:
            raise _unusable(path, error.strerror) from error


def _unusable(path: Path, reason: str | None) -> InputError:
    return InputError(f"Cannot write {path}. {reason}.", fix="Choose another path.", code="unwritable_output")


gradebook_format_option = click.option(
    "--gradebook-format",
    type=click.Choice(GRADEBOOK_LAYOUTS),
    help="Lay the gradebook out for Canvas or Moodle to import as it is.",
)


def output_options(command: Callable[..., None]) -> Callable[..., None]:
    """Adds the flags that say where reports go, and passes them to `command` as one `destination`."""

    @click.option(
        "--output",
        "-o",
        metavar="PATH",
        help="Write the report instead of a summary: a .html, .json or .csv file, a directory for both page "
        "and JSON, or - for JSON on standard output. Several assignments go into a directory.",
    )
    @click.option("--gradebook", metavar="PATH", help="Also write one grade per student to this .csv file.")
    @gradebook_format_option
    @click.option("--reviews", metavar="PATH", help="Also write every score to this .csv file.")
    @click.option("--student-pages", metavar="DIRECTORY", help="Also write each student's own page.")
    @click.option("--show-grades", is_flag=True, help="Put each student's grade on their page.")
    @click.option("--draws", metavar="PATH", help="Also write the posterior to this .nc file, for ArviZ.")
    @functools.wraps(command)
    def with_destination(**given: Any) -> None:
        paths = {field.name: given.pop(field.name) for field in fields(Destination)}
        if "" in paths.values():
            raise click.UsageError("An output path is empty.")
        if any(path == STANDARD_OUTPUT for flag, path in paths.items() if flag != "output"):
            raise click.UsageError("Only --output can be - (standard output). Give the others a path.")
        for flag, needed in (("gradebook_format", "gradebook"), ("show_grades", "student_pages")):
            if paths[flag] and paths[needed] is None:
                raise click.UsageError(f"--{flag} needs --{needed}.".replace("_", "-"))
        command(destination=Destination(**paths), **given)

    return with_destination

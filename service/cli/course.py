"""`peerlens course`: the term's page and gradebook, with no server and no database."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import click

from schemas.errors import InputError, naming_file
from schemas.options import load_options
from schemas.report.document import Report, ReportSchema
from schemas.report.upgrade import upgrade_report
from schemas.report.validation import invalid_fields
from schemas.review_set import ReviewSet
from service.cli.export_options import Flags, option_flags
from service.cli.private_files import write_private
from service.cli.report_output import (
    STANDARD_OUTPUT,
    check_targets,
    gradebook_format_option,
    output_paths,
    report_json,
)
from stan_models.runtime.errors import FitError
from stan_models.runtime.fit_process import FitProcess

_GRADEBOOK = ".csv"


@click.command("course")
@click.argument(
    "files",
    metavar="FILE...",
    nargs=-1,
    required=True,
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
)
@option_flags("assignment")
@click.option(
    "--output",
    "-o",
    metavar="PATH",
    required=True,
    help="A .html file for the page, .csv for the term gradebook, .json, a directory for all three, "
    "or - for JSON on standard output.",
)
@click.option("--gradebook", metavar="PATH", help="Also write the term gradebook to this .csv file.")
@gradebook_format_option
def command(
    files: Sequence[Path], flags: Flags, output: str, gradebook: str | None, gradebook_format: str | None
) -> None:
    """Follow students and reviewers through a term. Give the files in the order of the term.

    Each FILE is an export, or a report that `peerlens report` saved as JSON.

    \b
    peerlens course essay.csv lab.csv talk.json --output term.html

    Exits with status 2 for bad input, and 1 if a fit or a write fails.
    """
    if "" in (output, gradebook):
        raise click.UsageError("An output path is empty.")
    kinds = (".json", ".html", _GRADEBOOK)
    targets = {} if output == STANDARD_OUTPUT else dict(output_paths(output, "course", False, kinds, kinds))
    if gradebook:
        targets |= output_paths(gradebook, "course", False, [_GRADEBOOK], [_GRADEBOOK])
    if gradebook_format and _GRADEBOOK not in targets:
        raise click.UsageError("--gradebook-format needs --gradebook.")
    check_targets(targets.values(), [*files, *flags.paths])
    with FitProcess() as process:
        process.start()
        rounds = [each for file in files for each in _rounds_in(file, flags)]
        _require_one_term(rounds)
        reports = _reports(rounds, flags, process)
    _write(reports, targets, gradebook_format or "peerlens", to_stdout=output == STANDARD_OUTPUT)


def _rounds_in(file: Path, flags: Flags) -> Iterator[ReviewSet | Report]:
    """Each assignment's rounds, the earliest first. An assignment with no name takes the file's."""
    from service.cli.report_run import tell

    with naming_file(str(file)):
        if saved := _saved_report(file):
            yield saved | {"assignment": saved["assignment"] or file.stem}
            return
        export = flags.read(file, every_round="round" not in flags.given)
    for refusal in export.refused:
        tell(f"Warning: {refusal.assignment} in {file} is left out. {refusal.error}")
    for latest in export.review_sets:
        others = [each for each in export.other_rounds if _place(each)[:2] == _place(latest)[:2]]
        for review_set in sorted(
            [latest, *others], key=lambda each: each.rounds.index(each.round) if others else 0
        ):
            yield replace(review_set, assignment=review_set.assignment or file.stem)


def _saved_report(file: Path) -> Report | None:
    document = None
    if file.suffix.lower() == ".json":
        with suppress(OSError, ValueError, RecursionError):  # the export's reader says what is wrong
            document = json.loads(file.read_bytes())
    if not (isinstance(document, dict) and "schema_version" in document):
        return None
    with suppress(AttributeError, TypeError):
        report = upgrade_report(document)
        if report["fit"] and report["students"] and not any(invalid_fields(ReportSchema(), [report])):
            return report
    raise InputError(
        "This report is damaged, or from a later release.",
        fix="Make it again with `peerlens report`.",
        code="bad_report",
    )


def _place(each: ReviewSet | Report) -> tuple[str | None, ...]:
    known = each if isinstance(each, dict) else vars(each)
    return known["course"], known["assignment"], known["round"]


def _require_one_term(rounds: Sequence[ReviewSet | Report]) -> None:
    places = [_place(each) for each in rounds]
    if len(courses := sorted({course for course, *_ in places if course})) > 1:
        raise InputError(
            f"The files hold several courses: {', '.join(courses)}.",
            fix="Give the files of one course, or choose it with --course.",
            code="several_courses",
        )
    names = [place[1:] for place in places]
    if twice := next((name for name in names if names.count(name) > 1), None):
        raise InputError(
            f"The assignment {twice[0]} is given twice.",
            fix="Give each assignment, or each of its rounds, once.",
            code="repeated_assignment",
        )


def _reports(rounds: Sequence[ReviewSet | Report], flags: Flags, process: FitProcess) -> list[Report]:
    from service.cli.report_run import fit_with_progress
    from worker.analysis.final_grades import with_final_grades

    options = load_options({name: flags.given[name] for name in ("weights", "out_of") if name in flags.given})
    weights = options.weights if "weights" in flags.given else None
    reports = []
    for each in rounds:
        if isinstance(each, dict):
            reports.append(with_final_grades(each, weights, options.out_of))
            continue
        subject = " / ".join(filter(None, _place(each)[1:]))
        try:
            reports.append(fit_with_progress(each, process, subject)[0])
        except FitError as error:
            raise click.ClickException(f"{subject}: {error}") from error
    return reports


def _write(reports: Sequence[Report], targets: dict[str, Path], layout: str, to_stdout: bool) -> None:
    from service.cli.report_run import tell
    from service.pages.course import render_course_page
    from service.pages.term_gradebook import term_gradebook_csv
    from worker.analysis.course import course_view

    view = course_view(reports)
    for assignment in view["assignments"]:
        if not assignment["converged"]:
            tell(f"Warning: {assignment['assignment']} did not converge, and is left out of the averages.")
    if to_stdout:
        click.echo(report_json(view), nl=False)
    writers = {
        ".json": lambda: report_json(view).encode(),
        ".html": lambda: render_course_page(view, made_at=datetime.now(UTC)).encode(),
        _GRADEBOOK: lambda: term_gradebook_csv(reports, layout),
    }
    for kind, path in targets.items():
        try:
            write_private(path, writers[kind]())
        except OSError as error:
            raise click.ClickException(f"Cannot write {path}. {error.strerror}.") from error
        tell(f"Wrote {path}")

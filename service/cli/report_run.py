"""From an export to summaries and files: the part that `report` and `pull` share."""

import io
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

import click

from schemas.errors import InputError
from schemas.reading.exports import Export
from schemas.report.document import Report
from schemas.review_set import ReviewSet
from service.cli.export_options import BadInput, bad_input_exits, error_text
from service.cli.private_files import write_private
from service.cli.progress_line import ProgressLine
from service.cli.question_text import question_lines
from service.cli.report_output import DRAWS, STANDARD_OUTPUT, Destination, Target, report_json
from service.pages.overview import NOT_CONVERGED
from service.pages.wording import printable
from stan_models.runtime.errors import FitError
from stan_models.runtime.fit_process import FitProcess
from worker.analysis.draws import Draws, netcdf
from worker.analysis.report import analyse_with_draws

FAILED = 1


def report_on(
    export: Export, destination: Destination, process: FitProcess, inputs: Iterable[Path] = ()
) -> None:
    """Report on every assignment, then exit with the worst one's status. `inputs` are never overwritten."""
    several = len(export.review_sets) + len(export.refused) > 1
    with bad_input_exits():
        plans = destination.plan(export.review_sets, several=several, inputs=inputs)
    status = 0
    for review_set, targets in zip(export.review_sets, plans, strict=True):
        subject = _subject(review_set.course, review_set.assignment)
        try:
            report, draws = fit_with_progress(review_set, process, subject)
            draws_file = netcdf(review_set, draws) if destination.draws else b""
            del draws  # a large class's take gigabytes
            is_whole = _deliver(report, draws_file, destination, targets, subject)
            status = status or (0 if is_whole else BadInput.exit_code)
            for question in review_set.questions:
                tell(*question_lines(question))
        except (FitError, _WriteError) as error:
            tell(f"Error: {subject}: {error}")
            status = FAILED
    for refusal in export.refused:
        subject = _subject(refusal.course, refusal.assignment)
        tell(*f"Error: {subject}: {error_text(refusal.error)}".splitlines())
        status = status or BadInput.exit_code
    if status:
        sys.exit(status)


class _WriteError(Exception):
    """A path that passed its trial failed later, as on a full disk."""


def _subject(course: str | None, assignment: str | None) -> str:
    return " / ".join(filter(None, (course, assignment))) or "Report"


def tell(*lines: str) -> None:
    click.echo("\n".join(map(printable, lines)), err=True)


def fit_with_progress(
    review_set: ReviewSet, process: FitProcess, subject: str
) -> tuple[Report, dict[str, Draws]]:
    with ProgressLine(subject) as progress, process.job(progress=progress) as sampler:
        return analyse_with_draws(review_set, sampler)


def _deliver(
    report: Report, draws_file: bytes, destination: Destination, targets: Sequence[Target], subject: str
) -> bool:
    """Whether every target was written: a report with an open question gives no gradebook."""
    outcomes, is_whole = [], True
    for target in targets:
        try:
            if target.kind == DRAWS:
                write_private(target.path, draws_file)
            else:
                target.write(report)
            outcomes.append(f"Wrote {target.path}")
        except InputError as error:
            outcomes.append(f"Error: {target.path} was not written. {error.problem} {error.fix}")
            is_whole = False
        except OSError as error:
            raise _WriteError(f"Cannot write {target.path}. {error.strerror}.") from error
    if destination.output is None:
        print_report(report)
    elif destination.output == STANDARD_OUTPUT:
        click.echo(report_json(report), nl=False)
    for outcome in outcomes:
        tell(outcome)
    if not report["fit"]["converged"]:
        tell(f"Warning: {subject}: {NOT_CONVERGED}")
    return is_whole


def print_report(report: Report) -> None:
    from rich.console import Console

    from service.pages.terminal import print_summary

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(
            errors="replace"
        )  # a name that the terminal cannot show must not cost the report
    print_summary(report, Console())

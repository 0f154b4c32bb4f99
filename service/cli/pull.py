"""`peerlens pull`: fetch a course's peer reviews once, and report on them."""

import os
import re
from collections.abc import Sequence

import click

from schemas.api.lms import PULL_OPTIONS, SYSTEMS, TOKEN_PATTERN
from schemas.errors import InputError
from schemas.options import OPTION_NAMES, Options, load_options
from schemas.reading.exports import Export, Refusal
from service.cli.export_options import BadInput, Flags, option_flags
from service.cli.report_output import Destination, output_options
from service.cli.report_run import report_on
from service.pages.wording import printable
from stan_models.runtime.fit_process import FitProcess
from worker.lms.pulling import COURSES, LmsCourse, read_bundle, site_address
from worker.lms.site import Record, RecordError, Site, SiteError
from worker.settings import SettingsError, load_settings

TOKEN_VARIABLE = "PEERLENS_LMS_TOKEN"


@click.command()
@click.argument("system", type=click.Choice(SYSTEMS))
@click.argument("site")
@click.option("--course", required=True, type=click.IntRange(1), help="The number in the course's address.")
@click.option(
    "--assignment",
    "wanted",
    multiple=True,
    help="The number in an assignment's address; can be repeated. By default, all with peer review.",
)
@option_flags(*(name for name in OPTION_NAMES if name not in PULL_OPTIONS), corrections=True)
@output_options
def command(
    system: str, site: str, course: int, wanted: Sequence[str], flags: Flags, destination: Destination
) -> None:
    """Fetch peer reviews from the Canvas or Moodle at SITE and report on them.

    The token of one of the course's teachers must be in PEERLENS_LMS_TOKEN: other users of a machine
    can read a command's arguments.
    """
    token = os.environ.pop(TOKEN_VARIABLE, "").strip()  # popped, or the fit process would inherit it
    if not re.match(TOKEN_PATTERN, token):
        raise BadInput(f"Put a teacher's API token, and nothing else, in {TOKEN_VARIABLE}.")
    options = load_options(flags.overrides())
    try:
        settings = load_settings()
        lms = Site(site_address(system, site, settings), settings, named_by_operator=True)
        export = _pull(COURSES[system](lms, token, str(course)), str(course), wanted, options)
    except SettingsError as error:
        raise BadInput(str(error)) from error
    except SiteError as error:
        raise click.ClickException(str(error)) from error
    with FitProcess() as process:
        report_on(flags.corrected(export), destination, process, inputs=flags.paths)


def _pull(course: LmsCourse, course_id: str, wanted: Sequence[str], options: Options) -> Export:
    review_sets, refused = [], []
    for assignment in _chosen(course.assignments(), wanted):
        click.echo(
            printable(f"Pulling {_describe(assignment)} as {course_id} / {assignment['id']}"), err=True
        )
        try:
            review_sets.append(read_bundle(course.complete(course.outline(assignment)), options))
        except RecordError as error:
            cause = InputError(str(error), fix="The assignment was skipped.", code=error.code)
            refused.append(Refusal(course_id, str(assignment["id"]), cause))
        except InputError as error:
            refused.append(Refusal(course_id, str(assignment["id"]), error))
    return Export(tuple(review_sets), tuple(refused), options)


def _chosen(listed: list[Record], wanted: Sequence[str]) -> list[Record]:
    if not listed:
        raise BadInput("The course has no assignment with peer review.")
    by_number = {_number(assignment): assignment for assignment in listed}
    for number in wanted:
        if number not in by_number:
            choices = "; ".join(map(_describe, listed))
            raise BadInput(
                printable(f"The course has no peer-reviewed assignment {number}. It has: {choices}.")
            )
    return [by_number[number] for number in dict.fromkeys(wanted or by_number)]


def _number(assignment: Record) -> str:
    """A Moodle page's address holds the course module's id, which is not the workshop's."""
    return str(assignment.get("coursemodule", assignment["id"]))


def _describe(assignment: Record) -> str:
    return f"{_number(assignment)} ({assignment.get('name')})"

"""`peerlens check`: how an export is understood, without fitting."""

import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from schemas.questions import Choice, Question
from schemas.reading.cells import listing, quoted
from schemas.reading.exports import dry_run
from service.cli.export_options import BadInput, Flags, export_options
from service.cli.question_text import question_lines
from service.pages.wording import printable

_MOST_COLUMNS = 60


@click.command()
@export_options
@click.option("--json", "as_json", is_flag=True, help="Print the account as JSON.")
def command(file: Path, flags: Flags, as_json: bool) -> None:
    """Show how FILE is understood and what is set aside, without fitting."""
    account = dry_run(lambda: flags.read(file))
    is_stopped = not account["assignments"]
    if as_json:
        click.echo(json.dumps(account, indent=2))
    else:
        sections = [*map(_understood, account["assignments"]), *map(_refused, account["refused"])]
        if account["columns"]:
            sections.insert(0, _columns(account["columns"]))
        click.echo("\n\n".join("\n".join(map(printable, lines)) for lines in sections), err=is_stopped)
    if is_stopped:
        raise click.exceptions.Exit(BadInput.exit_code)


def _columns(columns: list[dict[str, Any]]) -> Iterator[str]:
    names = [quoted(column["header"] or column["name"]) for column in columns[:_MOST_COLUMNS]]
    width = max(map(len, names))
    yield f"{'Column':<{width}}  {'Read as':<16}  Holds"
    for name, column in zip(names, columns, strict=False):
        yield f"{name:<{width}}  {column['role'] or '-':<16}  {', '.join(column['values'])}".rstrip()
    if len(columns) > _MOST_COLUMNS:
        yield f"and {len(columns) - _MOST_COLUMNS:,} more"


def _asked(question: dict[str, Any]) -> Iterator[str]:
    choices = tuple(Choice(**choice) for choice in question["choices"])
    asked = replace(Question(**question), choices=choices)
    return (f"  {line}" for line in question_lines(asked))


def _title(assignment: dict[str, Any]) -> str:
    return " / ".join(filter(None, (assignment["course"], assignment["assignment"]))) or "The export"


def _refused(refusal: dict[str, Any]) -> Iterator[str]:
    source = [refusal["file"], refusal["sheet"] and f"sheet {quoted(refusal['sheet'])}"]
    yield f"{', '.join(filter(None, source)) or _title(refusal)}: cannot be analysed"
    yield f"  {refusal['problem']} {refusal['fix']}"
    if refusal["question"]:
        yield from _asked(refusal["question"])


def _understood(assignment: dict[str, Any]) -> Iterator[str]:
    account, scale = assignment["input"], assignment["instructor_scale"]
    facts = {
        "Format": [account["format"]],
        "Columns": [
            name if headers == [name] else f"{name} from {listing(headers, 50)}"
            for name, headers in account["columns"].items()
        ],
        "Not read": [listing(account["ignored_columns"], 50)],
        "Round": [assignment["round"]],
        "Model": [assignment["model"]],
        "Counts": [
            f"{name.replace('_', ' ')} {count:,}" for name, count in account["counts"].items() if count
        ],
        "Grades": [scale and f"{scale['low']:g} to {scale['high']:g}"],
    }
    yield f"{_title(assignment)}: ready to analyse"
    for name, texts in facts.items():
        if any(texts):
            yield f"  {name:<11}{', '.join(texts)}"
    for criterion in assignment["rubric"]:
        bounds = f"{criterion['low']:g} to {criterion['high']:g}{' (inferred)' * criterion['inferred']}"
        yield f"  {'Criterion':<11}{criterion['label']}: {bounds}, weight {criterion['weight']:g}"
    for finding in assignment["findings"]:
        yield f"  {finding['severity'].title():<11}{finding['message']} {finding['action']}"
        if finding["rows"]:
            yield f"  {'':<11}Rows: {', '.join(map(str, finding['rows']))}"
        for whom in ("students", "reviewers"):
            if finding[whom]:
                yield f"  {'':<11}{whom.title()}: {listing(list(finding[whom]))}"
    for question in assignment["questions"]:
        yield f"  {'Question':<11}No gradebook is written until this is settled:"
        yield from _asked(question)

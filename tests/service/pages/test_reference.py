"""docs/report.md and docs/cli.md list exactly what the code has."""

import re
from pathlib import Path

from marshmallow import fields

from schemas.report.document import ReportSchema
from service.cli import COMMANDS
from service.cli.report import command
from service.pages.gradebook import gradebook_csv
from tests.service.pages.classes import csv_rows

DOCS = Path(__file__).parents[3] / "docs"


def tables_in(page):
    """Under each heading, the names that begin its table's rows."""
    sections = re.split(r"^#+ (.*)\n", (DOCS / page).read_text(encoding="utf-8"), flags=re.MULTILINE)
    return {
        heading: {
            name
            for cell in re.findall(r"^\| (`.*?) \|", text, re.MULTILINE)
            for name in re.findall("`(.*?)`", cell)
        }
        for heading, text in zip(sections[1::2], sections[2::2], strict=True)
    }


def objects_in(schema, path=""):
    yield path, schema.fields
    for name, field in schema.fields.items():
        inner, suffix = (field.inner, "[]") if isinstance(field, fields.List) else (field, "")
        if isinstance(inner, fields.Nested):
            yield from objects_in(inner.schema, f"{path}.{name}{suffix}".lstrip("."))


def test_the_reference_has_every_field_of_the_report_and_no_other():
    tables = tables_in("report.md")
    documented = {
        f"{path}.{name}"
        for heading, names in tables.items()
        for path in re.findall("`(.*?)`", heading)
        for name in names
    }
    documented |= {f".{name}" for name in tables["Top level"]}
    assert documented == {f"{path}.{name}" for path, names in objects_in(ReportSchema()) for name in names}


def test_the_reference_has_the_gradebooks_columns(tiny_report):
    assert tables_in("report.md")["The gradebook"] == set(csv_rows(gradebook_csv(tiny_report))[0])


def test_the_manual_has_every_command_and_every_flag_of_report():
    tables = tables_in("cli.md")
    assert {name.split()[1] for name in tables["Commands"]} == set(COMMANDS)
    flags = {name.split()[0] for name in tables["Options"] | tables["Outputs"]}
    assert flags == {parameter.opts[0] for parameter in command.params[1:]}

"""The docs list exactly what the code has. `python -m benchmarks.reference` rewrites the generated parts."""

import json
import re
from pathlib import Path

import pytest

from benchmarks.reference import SCHEMAS, field_tables
from schemas.report.document import ReportSchema
from schemas.report.upgrade import upgrade_report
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


@pytest.mark.parametrize("page", SCHEMAS)
def test_the_field_tables_are_those_of_the_schema(page):
    assert (DOCS / page).read_text(encoding="utf-8").endswith(field_tables(SCHEMAS[page]))


def test_the_example_report_has_todays_shape():
    example = json.loads((DOCS / "example-report.json").read_text(encoding="utf-8"))
    assert (ReportSchema().validate(example), upgrade_report(example)) == ({}, example)


def test_the_reference_has_the_gradebooks_columns(tiny_report):
    assert tables_in("gradebook.md")["Columns"] == set(csv_rows(gradebook_csv(tiny_report))[0])


def test_the_manual_has_every_command_and_every_flag_of_report():
    tables = tables_in("cli.md")
    assert {name.split()[1] for name in tables["Commands"]} == set(COMMANDS)
    flags = {name.split()[0] for name in tables["Options"] | tables["Corrections"] | tables["Outputs"]}
    assert flags == {parameter.opts[0] for parameter in command.params[1:]}

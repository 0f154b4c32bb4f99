"""Which reader an export needs: the one that `format` names, or the one that recognises its content."""

import re
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from schemas.errors import InputError
from schemas.findings import Finding
from schemas.options import Options, load_options
from schemas.reading.cells import clean, listing
from schemas.reading.files import XLS, is_binary
from schemas.reading.formats import (
    archive,
    canvas,
    expertiza,
    json_body,
    moodle_backup,
    moodle_replies,
    openedx,
    tabular,
    teammates,
    webpa,
)
from schemas.reading.grid import Grid, decode, parse_csv
from schemas.reading.json_text import parse_json
from schemas.reading.table import Table

_JSON_START = re.compile(rb'(\xef\xbb\xbf)?\s*+(\{|\[\s*+([][{"]|\Z))')  # and not a title such as [BIO 101]
_BY_HEADERS = (None, "table", "wide", "sword", "cpr", "forms", "matrix", "canvas")


@dataclass(frozen=True)
class RecognisedExport:
    format: str
    table: Table
    options: Options
    takes_encoding: bool = False  # it is a text file with no byte order mark


def read_content(
    content: bytes, defaults: Options, overrides: Mapping[str, Any], *, is_embedded: bool = False
) -> RecognisedExport:
    options = load_options(overrides, defaults)
    if is_binary(content):
        return _read_binary(content, options)
    # A JSON body is UTF-8 whatever the character set of the file that it carries.
    if not _JSON_START.match(content):
        text = decode(content, options.encoding)
        reading = _read_grid(parse_csv(text, expertiza.separator(text)), options)
        return replace(reading, takes_encoding=not content.startswith((BOM_UTF8, BOM_UTF16_LE, BOM_UTF16_BE)))
    body = json_body.unwrap(parse_json(decode(content)))
    for name, reader in (("canvas", canvas), ("moodle", moodle_replies)):
        if reader.recognises(body):
            return RecognisedExport(name, reader.read(body), options)
    options = load_options(overrides, load_options(json_body.body_options(body), defaults))
    if body.get("file") is None or is_embedded:
        return read_records(body.get("reviews"), options)
    return read_content(json_body.embedded_file(body), options, {}, is_embedded=True)


def read_records(records: Any, options: Options) -> RecognisedExport:
    return _read_grid(json_body.records_grid(records), options)


def _read_binary(content: bytes, options: Options) -> RecognisedExport:
    members = {} if content.startswith(XLS) else archive.read_members(content, moodle_backup.MEMBERS)
    if moodle_backup.MANIFEST in members:
        return RecognisedExport("moodle", moodle_backup.read(members), options)

    from schemas.reading.formats.workbook import read_sheets  # loads calamine

    return _read_sheets({name: grid for name, grid in read_sheets(content).items() if grid.top}, options)


def _read_sheets(grids: dict[str, Grid], options: Options) -> RecognisedExport:
    """Each sheet of reviews is an assignment. The rest are passed over, unless the largest is in doubt."""
    readings, errors = {}, {}
    for name, grid in grids.items():
        try:
            readings[name] = _read_grid(grid, options)
        except InputError as error:
            error.sheet = clean(name)[:80] if len(grids) > 1 else None
            if not error.question and error.code not in (*tabular.NOT_REVIEWS, "wrong_format"):
                raise
            errors[name] = error
    by_size = sorted(grids, key=lambda name: -grids[name].filled.sum())
    doubted = [name for name in by_size if name in errors and errors[name].code not in tabular.NOT_REVIEWS]
    if not readings:
        raise errors[(doubted or by_size)[0]] if errors else _empty()
    if doubted[:1] == by_size[:1] and errors[doubted[0]].question:
        raise errors[doubted[0]]
    message = f"These sheets were not read as reviews: {listing(list(errors))}."
    passed = Finding(
        "sheets_ignored", "warning" if doubted else "info", message, "If one holds reviews, send it alone."
    )
    tables = [
        reading.table
        if reading.table["assignment"].any() or len(readings) == 1
        else reading.table.filled(assignment=clean(name))
        for name, reading in readings.items()
    ]
    tables = [table.noting(passed) if errors else table for table in tables]
    return RecognisedExport(next(iter(readings.values())).format, Table.joined(tables), options)


def _read_grid(grid: Grid, options: Options) -> RecognisedExport:
    if not grid.top:
        raise _empty()
    if options.format in _BY_HEADERS and tabular.is_native(grid):
        return RecognisedExport(*tabular.read(grid, options), options)
    for name, recognises, read in (
        ("openedx", openedx.recognises, openedx.read),
        ("teammates", teammates.recognises, lambda grid: teammates.read(grid, options.values)),
        ("webpa", webpa.recognises, webpa.read),
        ("expertiza", expertiza.recognises, expertiza.read),
    ):
        if options.format in (None, name) and recognises(grid):
            return RecognisedExport(name, read(grid), options)
    if options.format not in _BY_HEADERS:
        raise InputError(
            f"The file is not laid out as the format '{options.format}' is.",
            fix="Leave the format option out, or export the file again.",
            code="wrong_format",
        )
    return RecognisedExport(*tabular.read(grid, options), options)


def _empty() -> InputError:
    return InputError("The export is empty.", fix="Send one row per score or rank.", code="empty")

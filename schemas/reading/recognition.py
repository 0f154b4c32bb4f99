"""Which reader an export needs: the one that `format` names, or the one that recognises its content."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from schemas.errors import InputError
from schemas.options import Options, load_options
from schemas.reading.cells import clean
from schemas.reading.formats import (
    archive,
    canvas,
    expertiza,
    json_body,
    matrix,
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

_XLS = b"\xd0\xcf\x11\xe0"
_JSON_START = re.compile(rb'(\xef\xbb\xbf)?\s*+(\{|\[\s*+([][{"]|\Z))')  # and not a title such as [BIO 101]
_BY_HEADERS = (None, "table", "wide", "sword", "cpr", "forms", "canvas")


@dataclass(frozen=True)
class RecognisedExport:
    format: str
    table: Table
    options: Options


def read_content(
    content: bytes, defaults: Options, overrides: Mapping[str, Any], *, is_embedded: bool = False
) -> RecognisedExport:
    options = load_options(overrides, defaults)
    if content.startswith((archive.ZIP, archive.GZIP, _XLS)):
        return _read_binary(content, options)
    # A JSON body is UTF-8 whatever the character set of the file that it carries.
    if not _JSON_START.match(content):
        text = decode(content, options.encoding)
        return _read_grid(parse_csv(text, expertiza.separator(text)), options)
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
    members = {} if content.startswith(_XLS) else archive.read_members(content, moodle_backup.MEMBERS)
    if moodle_backup.MANIFEST in members:
        return RecognisedExport("moodle", moodle_backup.read(members), options)

    from schemas.reading.formats.workbook import read_sheets  # loads calamine

    readings, errors = {}, []
    for name, grid in read_sheets(content).items():
        try:
            readings[name] = _read_grid(grid, options)
        except InputError as error:
            if error.code not in (*tabular.NOT_REVIEWS, "wrong_format"):
                raise
            errors.append((len(grid), error))
    if not readings:
        raise max(errors, key=lambda item: item[0])[1] if errors else _empty()
    first = next(iter(readings.values()))
    if len(readings) == 1:
        return first
    tables = [
        reading.table if reading.table["assignment"].any() else reading.table.filled(assignment=clean(name))
        for name, reading in readings.items()
    ]
    return RecognisedExport(first.format, Table.joined(tables), options)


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
    may_be_matrix = options.format == "matrix" or not (options.format or options.columns)
    if may_be_matrix and (found := matrix.find(grid, is_asked_for=bool(options.format))):
        return RecognisedExport("matrix", matrix.read(grid, found, options.values), options)
    if options.format not in _BY_HEADERS:
        raise InputError(
            f"The file is not laid out as the format '{options.format}' is.",
            fix="Leave the format option out, or export the file again.",
            code="wrong_format",
        )
    return RecognisedExport(*tabular.read(grid, options), options)


def _empty() -> InputError:
    return InputError("The export is empty.", fix="Send one row per score or rank.", code="empty")

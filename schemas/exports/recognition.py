"""Which reader an export needs."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from schemas.errors import InputError
from schemas.exports import json_body, long
from schemas.exports.headers import find_header
from schemas.grid import Grid, decode, parse_csv
from schemas.json_text import parse_json
from schemas.options import Options, load_options
from schemas.table import Table


@dataclass(frozen=True)
class Reading:
    format: str
    table: Table
    options: Options


def read_content(content: bytes, defaults: Options, overrides: Mapping[str, Any]) -> Reading:
    options = load_options(overrides, defaults)
    text = decode(content, options.encoding)
    if not text.lstrip().startswith(("{", "[")):
        return _read_grid(parse_csv(text), options)
    body = json_body.unwrap(parse_json(text))
    options = load_options(overrides, load_options(json_body.body_options(body), defaults))
    if body.get("file") is not None:
        return read_content(json_body.embedded_file(body), options, {})
    return read_records(body.get("reviews"), options)


def read_records(records: Any, options: Options) -> Reading:
    return _read_grid(json_body.records_grid(records), options)


def _read_grid(grid: Grid, options: Options) -> Reading:
    header = find_header(grid, options)
    if not header or "author" not in header.places or not {"score", "rank"} & header.places.keys():
        raise InputError("No author and score or rank columns.", fix="Add them.", code="missing_column")
    return Reading("table", long.read(grid, header), options)

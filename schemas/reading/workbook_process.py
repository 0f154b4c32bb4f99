"""Turns a workbook on standard input into JSON on standard output: each sheet's name and its CSV.

It is a process of its own because calamine allocates a sheet's whole rectangle, and aborts when it
cannot: two cells far apart in a 2 kB file would take gigabytes from whoever read it.
"""

import contextlib
import csv
import io
import json
import resource
import sys
from typing import Any

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from schemas import limits
from schemas.errors import LimitError
from schemas.reading.cells import as_text

TOO_LARGE = 3

Merge = tuple[tuple[int, int], tuple[int, int]]  # its first and last cell, as (row, column)


def _open_sheet(workbook: CalamineWorkbook, name: str) -> tuple[CalamineSheet, list[Merge]]:
    try:
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:  # ods
        return workbook.get_sheet_by_name(name, load_merged_cells=False), []
    return sheet, sheet.merged_cell_ranges


def _rows(sheet: CalamineSheet, merges: list[Merge]) -> list[list[Any]]:
    """A cell merged down a column, such as an author beside their reviews, holds for each of its rows."""
    rows = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, right) in merges:
        if left == right and top < len(rows) and left < len(rows[top]):
            for row in rows[top + 1 : bottom + 1]:
                row[left] = rows[top][left]
    return rows


def sheets_as_csv(content: bytes) -> dict[str, str]:
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
    limits.enforce(len(workbook.sheet_names), limits.MAX_ASSIGNMENTS, "sheets")
    sheets, cells, characters = {}, 0, 0
    for about in workbook.sheets_metadata:
        if about.typ != SheetTypeEnum.WorkSheet or about.visible != SheetVisibleEnum.Visible:
            continue
        sheet, merges = _open_sheet(workbook, about.name)
        last_row, last_column = sheet.end or (0, 0)
        cells += (last_row + 1) * (last_column + 1)
        limits.enforce(cells, limits.MAX_CELLS, "cells")
        text = io.StringIO()
        writer = csv.writer(text)
        for row in _rows(sheet, merges):
            characters += writer.writerow(map(as_text, row))
            limits.enforce(characters, limits.MAX_BODY_BYTES, "characters")
        sheets[about.name] = text.getvalue()
    return sheets


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # Refused on macOS, and where a lower cap is already in force.
    with contextlib.suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_AS, (limits.MAX_WORKBOOK_MEMORY_BYTES,) * 2)
    try:
        sys.stdout.write(json.dumps(sheets_as_csv(sys.stdin.buffer.read())))
    except (LimitError, MemoryError):
        sys.exit(TOO_LARGE)
    except CalamineError as error:
        sys.exit(TOO_LARGE if "limit exceeded" in str(error) else 1)

"""xlsx, xls and ods files."""

import json
import signal
import subprocess
import sys
from pathlib import Path

from schemas import limits
from schemas.errors import InputError, LimitError
from schemas.reading import workbook_process
from schemas.reading.grid import Grid, parse_csv

_TIMEOUT_SECONDS = 60


def read_sheets(content: bytes) -> dict[str, Grid]:
    too_large = LimitError(
        f"The workbook is too large: the limits are {limits.MAX_ASSIGNMENTS} sheets and "
        f"{limits.MAX_CELLS:,} cells, empty ones included.",
        fix="Delete stray cells far from the table, or save the sheet as CSV.",
        code="too_large",
    )
    try:
        done = subprocess.run(
            [sys.executable, "-m", workbook_process.__name__],
            input=content,
            capture_output=True,
            cwd=Path(workbook_process.__file__).parents[2],
            timeout=_TIMEOUT_SECONDS,
        )
    except subprocess.TimeoutExpired as error:
        raise too_large from error
    if done.returncode in (workbook_process.TOO_LARGE, -signal.SIGABRT):
        raise too_large
    if done.returncode:
        raise InputError(
            "The file is not a readable spreadsheet: it is damaged, has a password, or is something else.",
            fix="Save the reviews again as xlsx or CSV.",
            code="unreadable_file",
        )
    return {name: parse_csv(text, ",") for name, text in json.loads(done.stdout).items()}

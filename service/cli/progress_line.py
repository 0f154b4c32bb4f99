"""Progress on standard error: one line rewritten in a terminal, one line per stage in a log."""

import shutil
import sys
import time
from typing import Self

import click

from service.pages.wording import printable

_CLEAR_LINE = "\r\x1b[K"


class ProgressLine:
    def __init__(self, subject: str) -> None:
        self._subject = printable(subject)
        self._live = sys.stderr.isatty()
        self._started = time.monotonic()
        self._stage = ""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._live:
            click.echo(_CLEAR_LINE, err=True, nl=False)

    def __call__(self, stage: str) -> None:
        line = f"{self._subject}: {stage}"
        if self._live:
            line = f"[{time.monotonic() - self._started:3.0f} s] {line}"
            # A line that wrapped could not be rewritten.
            click.echo(_CLEAR_LINE + line[: shutil.get_terminal_size().columns - 1], err=True, nl=False)
        elif stage != self._stage:
            click.echo(line, err=True)
        self._stage = stage

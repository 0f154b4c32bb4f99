"""Values from a learning platform's replies and backups, which nothing has validated."""

import html
import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from schemas import limits
from schemas.errors import InputError
from schemas.reading.cells import as_text, clean


@contextmanager
def expecting(system: str) -> Iterator[None]:
    """Refuses data of the wrong shape. A schema would do so too, but would run once per rating."""
    try:
        yield
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
        raise InputError(
            f"The data is not laid out as {system} gives it.",
            fix=f"Fetch or export it from {system} again, and send it unchanged.",
            code="malformed_export",
        ) from error


def text_of(value: Any) -> str:
    return clean(as_text(value))[: limits.MAX_ID_LENGTH]


def number_of(value: Any) -> float | None:
    if value in (None, ""):
        return None
    if not math.isfinite(number := float(value)):
        raise ValueError("not a finite number")
    return number


def label_of(markup: Any) -> str | None:
    """A criterion's name from its HTML description."""
    text = " ".join(clean(html.unescape(re.sub(r"<[^<>]*>", " ", as_text(markup)[:5000]))).split())
    return (f"{text[:117]}..." if len(text) > 120 else text) or None

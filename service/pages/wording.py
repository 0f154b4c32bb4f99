"""Numbers and users' text as people read them. Light enough for the command line to import first."""

import math
import re
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any

UNKNOWN = "\N{EM DASH}"
MINUS = "\N{MINUS SIGN}"
# Control codes, the marks that reorder text, and halves of characters.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_OPTIONS_IN_WORDS = {
    "instructor_scale": "scale of your marks",
    "scale": "scale of the peers' scores",
    "score_words": "points that each answer is worth",
    "joined_names": "list of names that mean one student",
    "out_of": "gradebook's maximum",
    "roster": "class list",
    "rubric": "rubric",
    "columns": "choice of columns",
    "replace": "choice to replace the report",
}
_OPTION = re.compile(
    r"\b(?P<article>[Tt]he) `?(?P<phrased>[a-z_]+)`? option\b"
    r"|(?:\b[Tt]he )?(?:--|`|\b)"
    r"(?P<bare>instructor[_-]scale|score[_-]words|joined[_-]names|out_of|(?<=--)out-of)\b`?(?!=)"
)


def printable(text: str) -> str:
    """`text` with everything that a terminal would obey spelled out instead."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def in_words(message: str) -> str:
    """A message with its options named as the pages name them, for those who type no options."""

    def setting(match: re.Match[str]) -> str:
        name = (match["phrased"] or match["bare"]).replace("-", "_")
        words = _OPTIONS_IN_WORDS.get(name, f"setting for the {name.replace('_', ' ')}")
        return f"{match['article'] or 'the'} {words}"

    return _OPTION.sub(setting, message)


def decimals_for(span: float) -> int:
    """Enough decimals to tell apart a fiftieth of a scale of this length."""
    return max(1, 2 - math.floor(math.log10(2 * span))) if span > 0 else 1


def rounded(value: float, decimals: int) -> float:
    """Halves go away from zero, as by hand and in page.js."""
    return round(value + math.copysign(1e-9, value), decimals)


def number(value: float | None, decimals: int = 2, signed: bool = False) -> str:
    if value is None:
        return UNKNOWN
    value = rounded(value, decimals)
    sign = "+" if signed and value else "-"
    return f"{value:{sign}z,.{decimals}f}".replace("-", MINUS)


@lru_cache(maxsize=4096)
def plain(value: float | None) -> str:
    """A score as it was given, with no trailing zeros."""
    return number(value, 3).rstrip("0").rstrip(".")


def interval(estimate: Mapping[str, Any] | None, decimals: int = 2, signed: bool = False) -> str:
    if estimate is None:
        return UNKNOWN
    low, high = number(estimate["low"], decimals, signed), number(estimate["high"], decimals, signed)
    if low == high:
        return low
    return f"{low} to {high}" if signed or MINUS in low else f"{low}\N{EN DASH}{high}"


def estimate(value: Mapping[str, Any] | None, decimals: int = 2, signed: bool = False) -> str:
    """'4.2 (3.1-5.3)'."""
    if value is None:
        return UNKNOWN
    mean, spread = number(value["mean"], decimals, signed), interval(value, decimals, signed)
    return mean if mean == spread else f"{mean} ({spread})"


def percent(share: float | None) -> str:
    """Never rounded to all or nothing: a chance that no draw showed is still not zero."""
    if share is None:
        return UNKNOWN
    if share <= 0.005:
        return "<1%"
    return ">99%" if 0.995 <= share < 1 else f"{share:.0%}"


FILTERS: dict[str, Callable[..., str]] = {
    function.__name__: function for function in (number, plain, interval, estimate, percent, in_words)
}

"""Numbers and users' text as people read them. Light enough for the command line to import first."""

import math
import re
from collections.abc import Callable, Mapping

UNKNOWN = "\N{EM DASH}"
MINUS = "\N{MINUS SIGN}"
# Control codes, the marks that reorder text, and halves of characters.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """`text` with everything that a terminal would obey spelled out instead."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def decimals_for(span: float) -> int:
    """Enough decimals to tell apart a fiftieth of a scale of this length."""
    return max(1, 2 - math.floor(math.log10(2 * span))) if span > 0 else 1


def number(value: float | None, decimals: int = 2, signed: bool = False) -> str:
    if value is None:
        return UNKNOWN
    sign = "+" if signed and round(value, decimals) else "-"
    return f"{value:{sign}z,.{decimals}f}".replace("-", MINUS)


def plain(value: float | None) -> str:
    """A score as it was given, with no trailing zeros."""
    return number(value, 3).rstrip("0").rstrip(".")


def interval(estimate: Mapping[str, float] | None, decimals: int = 2, signed: bool = False) -> str:
    if estimate is None:
        return UNKNOWN
    low, high = number(estimate["low"], decimals, signed), number(estimate["high"], decimals, signed)
    if low == high:
        return low
    return f"{low} to {high}" if signed or MINUS in low else f"{low}\N{EN DASH}{high}"


def estimate(value: Mapping[str, float] | None, decimals: int = 2, signed: bool = False) -> str:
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
    function.__name__: function for function in (number, plain, interval, estimate, percent)
}

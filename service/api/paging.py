"""Paging by the last entry seen, which stays fast and stable however many entries there are."""

from collections.abc import Callable, Sequence
from typing import TypeVar
from urllib.parse import urlencode

from flask import request

Entry = TypeVar("Entry")


def page_of(
    found: Sequence[Entry], limit: int, cursor_of: Callable[[Entry], object]
) -> tuple[Sequence[Entry], str | None]:
    """The page and the path of the next. Fetch `limit + 1` entries, so that one shows there is a next."""
    if len(found) <= limit:
        return found, None
    query = urlencode(request.args.to_dict() | {"cursor": cursor_of(found[limit - 1])})
    return found[:limit], f"{request.script_root}{request.path}?{query}"

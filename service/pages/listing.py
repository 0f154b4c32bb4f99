"""A sortable, searchable table of people, each with details on demand."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any, Literal

import orjson
from markupsafe import Markup

from service.pages.columns import Column
from service.pages.people import Mention

_MOST_WITHOUT_SCRIPT = 500  # of a larger class, the server writes only the first page
_PAGE_SIZES = {"student": (25, 40), "reviewer": (10, 20)}  # the usual one, and the most that one page holds

Tag = tuple[str, str]  # severity and label


@dataclass(frozen=True)
class Part:
    """A piece of each person's details. Facts and steps take a line per column, and skip unknown values."""

    kind: Literal["facts", "steps", "table"]
    caption: str
    columns: Sequence[Column]
    starts: Sequence[int] | None = None  # of a table: where each person's rows begin, and the last's end
    fills: Mapping[str, Sequence[Any]] | None = None  # by row, for the caller's `review` pattern


def table_part(
    caption: str,
    columns: Sequence[Column],
    rows_by_person: Sequence[Sequence[Any]],
    fills: Mapping[str, Sequence[Any]] | None = None,
) -> Part:
    return Part("table", caption, columns, [0, *accumulate(map(len, rows_by_person))], fills)


@dataclass(frozen=True)
class Listing:
    noun: str
    ids: Sequence[str]
    people: Sequence[Mention]
    also: Sequence[str]  # what else a search finds each by
    tags: Sequence[Sequence[Tag]]
    columns: Sequence[Column]
    parts: Sequence[Part]
    urls: Sequence[str | None] = ()
    fills: Mapping[str, Sequence[Any]] = field(default_factory=dict)  # for the caller's `student` pattern

    @property
    def page_size(self) -> int:
        usual, most = _PAGE_SIZES[self.noun]
        return usual if len(self.ids) > most else most

    @property
    def written_rows(self) -> range:
        return range(len(self.ids) if len(self.ids) <= _MOST_WITHOUT_SCRIPT else self.page_size)

    @property
    def json(self) -> Markup:
        """For page.js, safe inside a script element."""
        content = orjson.dumps(self, default=tuple)  # named tuples become lists
        return Markup(content.replace(b"<", rb"\u003c").decode())

"""A sortable, searchable table of people, each with details on demand."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from service.pages.columns import Column

Details = dict[str, list[list[str]]]  # rows of text for each `data-part` of the listing's template


class Row(NamedTuple):
    anchor: str
    name: str
    also: str  # what else a search finds it by
    tags: Sequence[tuple[str, str]]  # severity and label
    details: Details


@dataclass(frozen=True)
class Listing:
    rows: Sequence[Row]
    columns: Sequence[Column]

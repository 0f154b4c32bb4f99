"""What Peerlens asks where a guess could change grades."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Choice:
    label: str  # in a teacher's words
    options: dict[str, Any]  # what to send to choose it, as `load_options` takes them


@dataclass(frozen=True)
class Question:
    code: str  # a stable name for programs
    text: str  # in a teacher's words, with no option names
    choices: tuple[Choice, ...] = ()  # the likeliest first
    option: str | None = None  # the option that takes a typed answer, where no choice fits


@dataclass(frozen=True)
class ColumnRole:
    """How one column of a file was understood. It is shown to whoever sent the file, and never stored."""

    header: str
    name: str  # what the columns option calls it: the header, or its position (#3) where that is not unique
    role: str | None  # a key of the columns option; None if it is not read
    values: tuple[str, ...]  # its first few different cells, shortened

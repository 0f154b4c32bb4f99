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
    words: tuple[str, ...] = ()  # the answers that score_words must give a value


# What a teacher can say that a column is: keys of the columns option.
ROLE_LABELS = {
    "author": "Whose work it is",
    "reviewer": "Who reviewed it",
    "criteria": "Scores for one criterion",
    "criterion": "The name of the criterion",
    "score": "The score",
    "rank": "The rank (1 is best)",
    "reviewers": "Scores from one reviewer",
    "authors": "Scores for one student or team",
    "winner": "The better of a pair",
    "loser": "The worse of a pair",
    "instructor_grade": "The instructor's mark",
    "self_rating": "The author's own rating",
    "role": "Peer, self or instructor",
    "round": "The draft or round",
    "assignment": "The assignment",
    "course": "The course",
    "review": "The review's id",
    "helpfulness": "How helpful the review was",
    "reference": "The staff's score for a sample",
    "time": "When it was submitted",
    "url": "The address of the work",
    "override": "Whether the mark is an override",
    "ignore": "Not read",
}


@dataclass(frozen=True)
class ColumnRole:
    """How one column of a file was understood. It is shown to whoever sent the file, and never stored."""

    header: str
    name: str  # what the columns option calls it: the header, or its position (#3) where that is not unique
    role: str | None  # a key of the columns option; None if it is not read
    values: tuple[str, ...]  # its first few different cells, shortened

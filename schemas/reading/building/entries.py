"""One assignment's rows as arrays."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from schemas.reading.cells import quoted
from schemas.review_set import Floats, Indexes, Mask

UNSTATED, PEER, SELF, INSTRUCTOR, CALIBRATION = range(5)
STAFF_WORDS = ("instructor", "teacher", "staff", "tutor", "ta", "lecturer", "professor", "teaching assistant")
MOST_LISTED = 200  # ids or rows in one finding


@dataclass(frozen=True)
class Entries:
    people: list[str]  # these three are sorted, with the blank first
    criteria: list[str]
    labels: list[str]
    author: Indexes  # [entry], into people
    reviewer: Indexes
    criterion: Indexes
    label: Indexes
    role: Indexes
    score: Floats  # NaN where blank, as are the next three
    rank: Floats
    reference: Floats
    helpfulness: Floats
    row: Indexes
    source: Indexes  # into the table

    def __len__(self) -> int:
        return len(self.row)

    def take(self, which: Mask | Indexes) -> "Entries":
        chosen = np.flatnonzero(which) if which.dtype == bool else which
        arrays: dict[str, Any] = {k: v[chosen] for k, v in vars(self).items() if isinstance(v, np.ndarray)}
        return replace(self, **arrays)

    @property
    def scored(self) -> Mask:
        return ~np.isnan(self.score)

    @property
    def ranked(self) -> Mask:
        return ~np.isnan(self.rank)

    def concerned(self) -> dict[str, tuple[str, ...]]:
        """Whom and what a finding about these entries concerns."""
        return {
            "students": named(self.people, self.author[self.role != CALIBRATION])[:MOST_LISTED],
            "reviewers": named(self.people, self.reviewer[self.role != INSTRUCTOR])[:MOST_LISTED],
            "criteria": named(self.criteria, self.criterion)[:MOST_LISTED],
        }


def named(names: list[str], index: Indexes) -> tuple[str, ...]:
    """The distinct names at `index`, sorted, without the blank."""
    return tuple(names[place] for place in np.flatnonzero(np.bincount(index)).tolist() if place)


def renamed(entries: Entries, authors: Mapping[str, str], reviewers: Mapping[str, str]) -> Entries:
    """With other ids for some authors and some reviewers."""
    if not (authors or reviewers):
        return entries
    sides = [(entries.author, authors), (entries.reviewer, reviewers)]
    people = sorted(
        {"", *(new.get(id_, id_) for index, new in sides for id_ in named(entries.people, index))}
    )
    place = {id_: number for number, id_ in enumerate(people)}
    author, reviewer = (
        np.array([place.get(new.get(id_, id_), 0) for id_ in entries.people], np.intp)[index]
        for index, new in sides
    )
    return replace(entries, people=people, author=author, reviewer=reviewer)


def group(*keys: Indexes) -> tuple[Indexes, Indexes]:
    """[entry]: its group, numbered in the order of the keys; and [group]: its first entry."""
    combined = np.zeros(len(keys[0]), np.int64)
    for key in keys:
        size = int(key.max(initial=0)) + 1
        if int(combined.max(initial=0)) * size > 2**62:
            combined = np.unique(combined, return_inverse=True)[1]
        combined = combined * size + key
    _, first, number = np.unique(combined, return_index=True, return_inverse=True)
    return number, first


def occurrence(*keys: Indexes) -> Indexes:
    """[entry]: how many earlier entries have the same keys."""
    number, _ = group(*keys)
    order = np.argsort(number, kind="stable")
    earlier = np.empty_like(number)
    earlier[order] = np.arange(len(number)) - np.searchsorted(number[order], number[order])
    return earlier


def ranker(entries: Entries, entry: int) -> str:
    reviewer = entries.people[entries.reviewer[entry]]
    return f"Reviewer {quoted(reviewer)}" if reviewer else "An unnamed reviewer"

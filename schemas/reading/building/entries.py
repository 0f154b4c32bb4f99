"""One assignment's rows as arrays."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from schemas import limits
from schemas.findings import count_of
from schemas.reading.building.reading_log import MOST_LISTED, ReadingLog
from schemas.reading.building.spellings import unify
from schemas.reading.cells import is_missing, quoted, words
from schemas.reading.table import Table
from schemas.review_set import Floats, Indexes, Mask

UNSTATED, PEER, SELF, INSTRUCTOR, CALIBRATION = range(5)
STAFF_WORDS = ("instructor", "teacher", "staff", "tutor", "ta", "lecturer", "professor", "teaching assistant")
_ROLES = {
    "": UNSTATED,
    **dict.fromkeys(("peer", "student", "review"), PEER),
    **dict.fromkeys(("self", "own"), SELF),
    **dict.fromkeys(STAFF_WORDS, INSTRUCTOR),
    **dict.fromkeys(("calibration", "training", "example"), CALIBRATION),
}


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


def read_roles(table: Table) -> Indexes:
    texts, index = table.distinct(table["role"])
    kinds = ("review", "assessment", "rating", "evaluation", "grade")
    names = [words(text).rstrip(" 0123456789") or text for text in texts]  # as in 'Calibration 2'
    names = [name.rpartition(" ")[0] if " " in name and name.endswith(kinds) else name for name in names]
    roles = np.array([_ROLES.get(name, -1) for name in names], np.intp)[index]
    for entry in np.flatnonzero(roles < 0)[:1]:
        problem = f"{quoted(texts[index[entry]])} is not a role."
        fix = "Use peer, self, instructor or calibration; or add ignore=HEADER to the columns option."
        raise table.error(entry, "role", problem, fix, "unknown_role")
    return roles


def read_entries(table: Table, log: ReadingLog) -> Entries:
    people, (author, reviewer), merged, apart = unify(table, ("author", "reviewer"))
    limits.enforce(len(people) - 1, limits.MAX_STUDENTS, "students in one assignment", "Split the class.")
    _note_spellings(merged, apart, log)
    criteria, (criterion,), _, _ = unify(table, ("criterion",), always=True)
    limits.enforce(len(criteria) - 1, limits.MAX_CRITERIA, "criteria", "Check the criterion column.")
    labels, (label,), _, _ = unify(table, ("review",))
    is_nobody = np.array(
        [id_.lower() == "anonymous" or (not id_.isalpha() and is_missing(id_)) for id_ in people]
    )
    entries = Entries(
        people,
        criteria,
        labels,
        np.where(is_nobody[author], 0, author),
        np.where(is_nobody[reviewer], 0, reviewer),
        criterion,
        label,
        read_roles(table),
        table.numbers("score"),
        table.numbers("rank"),
        table.numbers("reference"),
        table.numbers("helpfulness"),
        table.rows,
    )
    authorless = (entries.author == 0) & (entries.role != CALIBRATION)
    for entry in np.flatnonzero(authorless & (entries.scored | entries.ranked))[:1]:
        fix = "Say whose work was judged, or delete the row."
        raise table.error(entry, "author", "This row has no author.", fix, "missing_author")
    for entry in np.flatnonzero(np.abs(entries.helpfulness) > limits.MAX_SCORE)[:1]:
        raise table.error(entry, "helpfulness", "This rating is too large.", "Correct it.", "off_scale")
    for entry in np.flatnonzero(entries.rank < 1)[:1]:
        problem = f"{ranker(entries, entry)} gave the rank {entries.rank[entry]:g}."
        raise table.error(entry, "rank", problem, "Ranks start at 1, for the best.", "invalid_rank")
    return entries.take(~authorless)


def ranker(entries: Entries, entry: int) -> str:
    reviewer = entries.people[entries.reviewer[entry]]
    return f"Reviewer {quoted(reviewer)}" if reviewer else "An unnamed reviewer"


def _note_spellings(merged: list[str], apart: list[str], log: ReadingLog) -> None:
    if merged:
        log.note(
            "spellings_merged",
            "info",
            f"Spellings that differ in case or spacing were read as one, for {count_of(len(merged), 'id')}.",
            "If they are different people, give them clearly different ids.",
            students=tuple(merged[:MOST_LISTED]),
        )
    if apart:
        log.note(
            "similar_ids",
            "action",
            f"{count_of(len(apart), 'id')} differ only in case or spacing, yet were kept apart.",
            "If they are the same people, spell them alike.",
            students=tuple(apart[:MOST_LISTED]),
        )

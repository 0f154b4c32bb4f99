"""From the table's cells to entries."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from schemas import limits
from schemas.findings import count_of
from schemas.reading.building.entries import (
    CALIBRATION,
    INSTRUCTOR,
    MOST_LISTED,
    PEER,
    SELF,
    STAFF_WORDS,
    UNSTATED,
    Entries,
    ranker,
    renamed,
)
from schemas.reading.building.reading_log import ReadingLog
from schemas.reading.building.spellings import joins_among, unify
from schemas.reading.cells import is_missing, quoted, words
from schemas.reading.table import Table
from schemas.review_set import Indexes

_ROLES = {
    "": UNSTATED,
    **dict.fromkeys(("peer", "student", "review", "pa"), PEER),
    **dict.fromkeys(("self", "own", "sa"), SELF),
    **dict.fromkeys(STAFF_WORDS, INSTRUCTOR),
    **dict.fromkeys(("calibration", "training", "example"), CALIBRATION),
}


def read_roles(table: Table) -> Indexes:
    texts, index = table.distinct(table["role"])
    kinds = ("review", "assessment", "rating", "evaluation", "grade")
    names = [words(text).rstrip(" 0123456789") or text for text in texts]  # as in 'Calibration 2'
    names = [name.rpartition(" ")[0] if " " in name and name.endswith(kinds) else name for name in names]
    roles = np.array([_ROLES.get(name, -1) for name in names], np.intp)[index]
    for entry in np.flatnonzero(roles < 0)[:1]:
        problem = f"{quoted(texts[index[entry]])} is not a role."
        fix = "Use peer, self, instructor or calibration; or say that this column is not to be read."
        raise table.error(entry, "role", problem, fix, "unknown_role")
    return roles


def read_entries(table: Table, log: ReadingLog) -> Entries:
    people, (author, reviewer), merged, apart = unify(table, ("author", "reviewer"))
    limits.enforce(len(people) - 1, limits.MAX_STUDENTS, "students in one assignment", "Split the class.")
    _note_spellings(merged, apart, log)
    criteria, (criterion,), _, _ = unify(table, ("criterion",), always=True)
    labels, (label,), _, _ = unify(table, ("review",))
    is_nobody = np.array(
        [id_.lower() == "anonymous" or (not id_.isalnum() and is_missing(id_)) for id_ in people]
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
        np.arange(len(table)),
    )
    for entry in np.flatnonzero(np.abs(entries.helpfulness) > limits.MAX_SCORE)[:1]:
        raise table.error(entry, "helpfulness", "This rating is too large.", "Correct it.", "off_scale")
    for entry in np.flatnonzero(entries.rank < 1)[:1]:
        problem = f"{ranker(entries, entry)} gave the rank {entries.rank[entry]:g}."
        raise table.error(entry, "rank", problem, "Ranks start at 1, for the best.", "invalid_rank")
    return entries


def with_names_joined(entries: Entries, joined_names: Mapping[str, str], log: ReadingLog) -> Entries:
    """The names may be of people or of criteria."""
    if not joined_names:
        return entries
    people, criteria = (joins_among(names, joined_names) for names in (entries.people, entries.criteria))
    if not (people or criteria):
        message = "None of the names that were to be joined is in this file."
        log.note("option_unused", "info", message, "If one should be, spell it as the file does.")
    names = sorted({criteria.get(name, name) for name in entries.criteria})
    place = {name: number for number, name in enumerate(names)}
    criterion = np.array([place[criteria.get(name, name)] for name in entries.criteria], np.intp)
    return replace(renamed(entries, people, people), criteria=names, criterion=criterion[entries.criterion])


def with_authors(entries: Entries, log: ReadingLog) -> Entries:
    authorless = (entries.author == 0) & (entries.role != CALIBRATION)
    if not authorless.any():
        return entries
    lost = entries.take(authorless & (entries.scored | entries.ranked))
    log.discard(lost, "missing_author", "in rows that do not say whose work it is", "Fill in the author.")
    return entries.take(~authorless)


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

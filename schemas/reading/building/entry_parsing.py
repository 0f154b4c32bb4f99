"""From the table's cells to entries."""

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
)
from schemas.reading.building.reading_log import ReadingLog
from schemas.reading.building.spellings import unify
from schemas.reading.cells import is_missing, quoted, words
from schemas.reading.table import Table
from schemas.review_set import Indexes

_ROLES = {
    "": UNSTATED,
    **dict.fromkeys(("peer", "student", "review"), PEER),
    **dict.fromkeys(("self", "own"), SELF),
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

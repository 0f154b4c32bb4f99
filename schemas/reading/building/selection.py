"""Which rows belong together: courses, assignments and rounds."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from schemas import limits
from schemas.errors import InputError, UnfittableError
from schemas.findings import count_of
from schemas.options import Options
from schemas.reading.building.entries import CALIBRATION, INSTRUCTOR, PEER, UNSTATED, group, named
from schemas.reading.building.entry_parsing import read_roles
from schemas.reading.building.reading_log import ReadingLog, listed_rows
from schemas.reading.building.spellings import unify
from schemas.reading.cells import folded, listing, quoted, spelling_key
from schemas.reading.table import Table
from schemas.review_set import Indexes

_ORDINALS = {
    **{word: place for place, word in enumerate(("first", "second", "third", "fourth", "fifth"), 1)},
    **{word: place for place, word in enumerate(("one", "two", "three", "four", "five"), 1)},
    **{word: place for place, word in enumerate(("i", "ii", "iii", "iv", "v"), 1)},
}
_STAGES = {
    **dict.fromkeys(("outline", "rough", "initial", "pre"), -1),
    **dict.fromkeys(("revised", "revision", "rewrite", "post"), 1),
    **dict.fromkeys(("final", "last"), 2),
}


def assignments(table: Table, options: Options) -> Iterator[tuple[str | None, str | None, Table]]:
    """Each selected (course, assignment) with its rows."""
    renamed = {}
    for name, wanted in (("course", options.course), ("assignment", options.assignment)):
        if wanted:
            ids, index = _ids(table, name)
            # A reader's own name for a file's one assignment is no column, so the option replaces it.
            if len(ids) > 2 or (len(ids) == 2 and name in table.headers):
                table = table.take(index == _find(ids, wanted, name, InputError))
            else:
                renamed[name] = wanted
    courses, course = _ids(table, "course")
    names, assignment = _ids(table, "assignment")
    number, first = group(course, assignment)
    limits.enforce(len(first), limits.MAX_ASSIGNMENTS, "assignments", "Send fewer at a time.")
    order = np.argsort(number, kind="stable")
    for entry, entries in zip(first, np.split(order, np.cumsum(np.bincount(number))[:-1]), strict=True):
        name = names[assignment[entry]]
        yield (
            renamed.get("course", courses[course[entry]]) or None,
            renamed.get("assignment", name) or None,
            replace(table.take(entries), context=table.contexts.get(name, table.context)),
        )


def _ids(table: Table, name: str) -> tuple[list[str], Indexes]:
    ids, (index,), _, _ = unify(table, (name,))
    if len(ids) == 2:
        return ids, np.ones_like(index)
    for entry in np.flatnonzero((index == 0) & (len(ids) > 2))[:1]:
        problem = f"This row has no {name}, and the file has several."
        raise table.error(entry, name, problem, "Fill it in, or delete the row.", f"missing_{name}")
    return ids, index


def _find(ids: list[str], wanted: str, name: str, error: type[InputError]) -> int:
    alike = [place for place, id_ in enumerate(ids) if spelling_key(id_) == spelling_key(wanted)]
    if wanted not in ids and len(alike) != 1:
        raise error(
            f"The file has no {name} {quoted(wanted)}.",
            fix=f"Choose from {listing(ids[1:])}, or leave the {name} option out.",
            code=f"unknown_{name}",
        )
    return ids.index(wanted) if wanted in ids else alike[0]


def one_round(table: Table, wanted: str | None, log: ReadingLog) -> tuple[str | None, Table]:
    rounds, (index,), _, _ = unify(table, ("round",), always=True)
    if len(rounds) == 1:
        return wanted, table
    role = read_roles(table)
    is_judged = ~(np.isnan(table.numbers("score")) & np.isnan(table.numbers("rank")))
    reviewed = named(rounds, index[is_judged & np.isin(role, (UNSTATED, PEER))]) or rounds[1:]
    in_order = sorted(reviewed, key=_chronology)
    chosen = _find(rounds, wanted or in_order[-1], "round", UnfittableError)
    # A grade that names no round is for the finished work; calibration serves every round.
    timeless = (role == CALIBRATION) | ((role == INSTRUCTOR) & (rounds[chosen] == in_order[-1]))
    kept = (index == chosen) | ((index == 0) & (timeless | (len(rounds) == 2)))
    if len(rounds) > 2:
        log.note(
            "several_rounds",
            "info",
            f"The file has rounds {listing(sorted(rounds[1:], key=_chronology))}; "
            f"only {quoted(rounds[chosen])} is analysed.",
            "Choose another with the round option.",
        )
    if (stray := (index == 0) & ~kept & (role != INSTRUCTOR) & is_judged).any():
        log.note(
            "missing_round",
            "action",
            f"Set aside {count_of(int(stray.sum()), 'score')} with no round.",
            "Fill in the round.",
            rows=listed_rows(table.rows[stray]),
        )
    return rounds[chosen], table.take(kept)


def _chronology(name: str) -> tuple[int, list[int], str]:
    """Puts 'draft 2' before 'draft 10', 'first' before 'second', and 'final' after them all."""
    parts = re.findall(r"\d{1,18}|[^\W\d_]+", folded(name))
    stage = max((_STAGES[part] for part in parts if part in _STAGES), default=0)
    numbers = [_ORDINALS.get(part) or int(part) for part in parts if part.isdecimal() or part in _ORDINALS]
    return stage, numbers, name

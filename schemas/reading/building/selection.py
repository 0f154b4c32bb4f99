"""Which rows belong together: courses and assignments."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from schemas import limits
from schemas.errors import InputError
from schemas.options import Options
from schemas.reading.building.entries import group
from schemas.reading.building.spellings import unify
from schemas.reading.cells import listing, quoted, spelling_key
from schemas.reading.table import Table
from schemas.review_set import Indexes


def assignments(table: Table, options: Options) -> Iterator[tuple[str | None, str | None, Table]]:
    """Each selected (course, assignment) with its rows."""
    renamed = {}
    for name, wanted in (("course", options.course), ("assignment", options.assignment)):
        if wanted:
            ids, index = _ids(table, name)
            # A reader's own name for a file's one assignment is no column, so the option replaces it.
            if len(ids) > 2 or (len(ids) == 2 and name in table.headers):
                table = table.take(index == find_id(ids, wanted, name, InputError))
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


def find_id(ids: list[str], wanted: str, name: str, error: type[InputError]) -> int:
    alike = [place for place, id_ in enumerate(ids) if spelling_key(id_) == spelling_key(wanted)]
    if wanted not in ids and len(alike) != 1:
        raise error(
            f"The file has no {name} {quoted(wanted)}.",
            fix=f"Choose from {listing(ids[1:])}, or name no {name}.",
            code=f"unknown_{name}",
        )
    return ids.index(wanted) if wanted in ids else alike[0]

"""One id typed in several ways, such as 'Ann Lee' and 'ann lee'."""

from collections import defaultdict

import numpy as np

from schemas import limits
from schemas.cells import quoted, spelling_key
from schemas.review_set import Indexes
from schemas.table import Table

# Ids are opaque, so 'aB' and 'Ab' may be two students. A slip is this much rarer than the usual spelling.
_SLIP_SHARE = 0.5


def unify(
    table: Table, names: tuple[str, ...], *, always: bool = False
) -> tuple[list[str], list[Indexes], list[str], list[str]]:
    """The sorted ids of the named columns, each column as indexes into them, the ids that absorbed
    other spellings, and look-alikes that were kept apart."""
    ids, index = table.distinct(np.concatenate([table[name] for name in names]))
    columns = np.split(index, len(names))
    _check_lengths(table, names, ids, columns)
    alike = defaultdict(list)
    for place, text in enumerate(ids):
        alike[spelling_key(text)].append(place)
    uses = np.array([np.bincount(column, minlength=len(ids)) for column in columns])
    total = uses.sum(axis=0)
    target = np.arange(len(ids))
    merged, apart = set[str](), set[str]()
    for places in (places for places in alike.values() if len(places) > 1):
        usual, *others = sorted(places, key=lambda place: -total[place])
        for other in others:
            share_a_column = (uses[:, usual] * uses[:, other]).any()
            if always or not share_a_column or total[other] <= _SLIP_SHARE * total[usual]:
                target[other] = usual
                merged.add(ids[usual])
            else:
                apart |= {ids[usual], ids[other]}
    kept, target = np.unique(target, return_inverse=True)
    return (
        [ids[place] for place in kept],
        [target[column] for column in columns],
        sorted(merged),
        sorted(apart),
    )


def _check_lengths(table: Table, names: tuple[str, ...], ids: list[str], columns: list[Indexes]) -> None:
    too_long = [place for place, text in enumerate(ids) if len(text) > limits.MAX_ID_LENGTH]
    for name, column in zip(names, columns, strict=True):
        for entry in np.flatnonzero(np.isin(column, too_long))[:1]:
            problem = f"{quoted(ids[column[entry]])} is longer than {limits.MAX_ID_LENGTH} characters."
            fix = "Shorten it, and look for a stray quotation mark."
            raise table.error(entry, name, problem, fix, "id_too_long")

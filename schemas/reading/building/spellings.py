"""One id typed in several ways, such as 'Ann Lee' and 'ann lee'."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from schemas import limits
from schemas.reading.cells import NESTED, quoted, spelling_key
from schemas.reading.table import Table
from schemas.review_set import Indexes

# Ids are opaque, so 'aB' and 'Ab' may be two students. A slip is this much rarer than the usual spelling.
_SLIP_SHARE = 0.5
_LONGEST_CHAIN = 20
_ROUNDED_ID = re.compile(r"\d(?:[.,]\d+)?E\+\d\d")


def unify(
    table: Table, names: tuple[str, ...], *, always: bool = False
) -> tuple[list[str], list[Indexes], list[str], list[str]]:
    """The sorted ids of the named columns, each column as indexes into them, the ids that absorbed
    other spellings, and look-alikes that were kept apart."""
    ids, index = table.distinct(np.concatenate([table[name] for name in names]))
    columns = np.split(index, len(names))
    if len(ids) == 1:
        return ids, columns, [], []
    _check_ids(table, names, ids, columns)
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


def joins_among(ids: Sequence[str], joined_names: Mapping[str, str]) -> dict[str, str]:
    """Whom each of `ids` that `joined_names` lists means in the end, spelled as `ids` spell them."""
    spelled = {spelling_key(id_): id_ for id_ in ids} | {id_: id_ for id_ in ids}

    def as_spelled(name: str) -> str:
        return spelled.get(name) or spelled.get(spelling_key(name), name)

    means = {as_spelled(typed): as_spelled(meant) for typed, meant in joined_names.items()}
    joins = {}
    for typed in means.keys() & set(spelled.values()):
        chain = [typed]
        while (meant := means.get(chain[-1], chain[-1])) not in chain and len(chain) < _LONGEST_CHAIN:
            chain.append(meant)
        joins[typed] = min(chain[chain.index(meant) :]) if meant in chain else meant  # a circle is one person
    return joins


def _check_ids(table: Table, names: tuple[str, ...], ids: list[str], columns: list[Indexes]) -> None:
    for place, text in enumerate(ids):
        if len(text) > limits.MAX_ID_LENGTH:
            problem = f"{quoted(text)} is longer than {limits.MAX_ID_LENGTH} characters."
            fix, code = "Shorten it, and look for a stray quotation mark.", "id_too_long"
        elif _ROUNDED_ID.fullmatch(text):
            problem = f"A spreadsheet has rounded the id {quoted(text)}, so several ids may have become one."
            fix, code = "Use the original export, or format the column as text before saving.", "rounded_id"
        elif text == NESTED:
            problem, fix, code = "This is a list or an object.", "Give one id as text.", "malformed_json"
        else:
            continue
        which, entry = np.argwhere(np.array(columns) == place)[0]
        raise table.error(entry, names[which], problem, fix, code)

"""A whole ranking in one cell, as Microsoft Forms writes it: 'Team B;Team A;Team C;'."""

import re
from collections import Counter

import numpy as np

from schemas import limits
from schemas.reading.columns.blocks import is_rating
from schemas.reading.columns.column import Column
from schemas.reading.columns.hints import plain
from schemas.reading.columns.sheet import Sheet

_WORST_FIRST = re.compile(r"\b(worst|least|lowest|weakest) (\w+ ){0,3}to (the )?(best|most|highest|strong)")


def unfold(sheet: Sheet) -> bool:
    rankings = [column for column in sheet.columns if _holds_rankings(column)]
    given = [column for column in rankings if column.is_given]
    shared = [column for column in sheet.columns if column not in (given or rankings)]
    if not rankings or (not given and _has_other_reviews(shared)):
        return False
    is_named = any(
        c.filled.mean() > 0.9 and ("reviewer" in (c.role, c.party) or c.hint.key in ("email", "name"))
        for c in shared
    )
    blocks: list[list[Column | None]] = []
    kept = []
    for column in given or rankings:
        step = -1 if _WORST_FIRST.search(plain(column.header)) else 1
        lists = [_names(sheet.texts[code])[::step] for code in column.codes.tolist()]
        longest = max(map(len, lists))
        limits.enforce((len(blocks) + longest) * len(lists), limits.MAX_RATINGS, "ratings")
        # Someone's later ranking of the same names replaces their earlier one.
        labels = [str(sorted(names)) if is_named else str(row) for row, names in enumerate(lists)]
        numbers = {label: number for number, label in enumerate(sorted(set(labels)), 1)}
        review = sheet.made("ranking", sheet.coded([f"ranking-{numbers[label]}" for label in labels]))
        question = sheet.made("question", np.repeat(sheet.coded([column.name]), len(lists)))
        for place in range(longest):
            author = sheet.made("name", sheet.coded(["".join(names[place : place + 1]) for names in lists]))
            rank = sheet.made("rank", np.repeat(sheet.coded([str(place + 1)]), len(lists)))
            blocks.append([author, rank, review, question])
            kept.append(author.filled)
        column.tell("rank")
    stacked = sheet.stack(blocks, np.column_stack(kept), shared)
    for column, role in zip(stacked, ("author", "rank", "review", "criterion"), strict=True):
        column.role, column.is_given = role, True
    sheet.format = "forms"
    return True


def _names(cell: str) -> list[str]:
    return [name.strip() for name in cell.split(";") if name.strip()]


def _holds_rankings(column: Column) -> bool:
    """The same names in different orders. Ticked boxes give different names in the same order."""
    if column.role not in (None, "rank") or not any(";" in cell for cell in column.sample):
        return False
    lists = [tuple(_names(cell)) for cell in column.sample]
    orders = Counter(map(frozenset, set(lists)))
    return sum(len(names) > 2 and orders[frozenset(names)] > 1 for names in lists) > 0.6 * len(lists)


def _has_other_reviews(columns: list[Column]) -> bool:
    """Beside those, what is ranked may well be topics or criteria."""
    ratings = [c for c in columns if is_rating(c) and not (c.is_serial or c.is_named_as_no_rating)]
    return len(ratings) > 2 or any(
        c.role in ("author", "authors", "reviewers") or (ratings and c.party in ("author", "member", "peer"))
        for c in columns
    )

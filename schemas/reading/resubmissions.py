"""A later response by the same person about the same work replaces the earlier."""

import re
import warnings
from datetime import UTC, datetime

import numpy as np
from dateutil import parser

from schemas.reading.building.entries import CALIBRATION, group
from schemas.reading.building.entry_parsing import read_roles
from schemas.reading.building.spellings import unify
from schemas.reading.cells import is_missing
from schemas.reading.table import Table
from schemas.review_set import Floats, Indexes, Mask

_DAY_AND_MONTH = re.compile(r"(\d\d?)([/.-])(\d\d?)\b")
_SOME_DAY = datetime(2000, 1, 1, tzinfo=UTC)


def replaced_entries(table: Table) -> Mask:
    """Only where the file has a column of times, as a form's responses do."""
    replaced = np.zeros(len(table), bool)
    if not table["time"].any():
        return replaced
    people, (author, reviewer), _, _ = unify(table, ("author", "reviewer"))
    is_somebody = np.array([not (is_missing(id_) or id_.lower() == "anonymous") for id_ in people])
    role = read_roles(table)
    response = group(table.rows, author, reviewer)[0]
    is_answered = np.bincount(response, (table["score"] != 0) | (table["rank"] != 0))[response] > 0
    is_sample = (role == CALIBRATION) | (table["reference"] != 0)
    entries = np.flatnonzero(is_somebody[author] & is_somebody[reviewer] & is_answered & ~is_sample)
    keys = (
        author,
        reviewer,
        role,
        table["criterion"],
        table["round"],
        table["review"] * (table["rank"] != 0),
    )
    cell = group(*(key[entries] for key in keys))[0]
    entries = entries[np.bincount(cell)[cell] > 1] if len(entries) else entries
    if not len(entries):
        return replaced
    cell, rows = group(*(key[entries] for key in keys))[0], table.rows[entries]
    latest = np.zeros(cell.max() + 1, np.intp)
    # Where the dates do not show whether the day comes first, the file's order decides between the two.
    for times in _possible_times(table, entries):
        order = np.lexsort((rows, times, cell))
        latest = np.maximum(latest, rows[order][np.diff(cell[order], append=-1) != 0])
    replaced[entries] = rows != latest[cell]
    return replaced


def _possible_times(table: Table, entries: Indexes) -> list[Floats]:
    """[entry]: seconds, with the month first and with the day first, as far as the whole column allows."""
    dates = list(filter(None, map(_DAY_AND_MONTH.match, table.distinct(table["time"])[0])))
    may_be = {
        False: all(int(date[1]) <= 12 and date[2] != "." for date in dates),
        True: bool(dates) and all(int(date[3]) <= 12 for date in dates),
    }
    texts, index = table.distinct(table["time"][entries])
    try:
        with warnings.catch_warnings(action="ignore"):  # about time zones that it does not know
            seconds = [
                [
                    parser.parse(text[:60], default=_SOME_DAY, dayfirst=day_first, fuzzy=True).timestamp()
                    for text in texts[1:]
                ]
                for day_first in may_be
                if may_be[day_first]
            ]
    except (ValueError, OverflowError):
        seconds = []
    # A row with no time was added by hand, and so is the latest.
    return [np.array([np.inf, *each])[index] for each in seconds] or [np.zeros(len(entries))]

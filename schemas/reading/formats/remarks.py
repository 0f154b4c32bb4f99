"""Rows and columns that people add to a sheet about its reviews: averages, totals and notes."""

import re

import numpy as np

from schemas.reading.cells import words
from schemas.reading.grid import Grid
from schemas.review_set import Indexes

_STATISTIC = "totals?|subtotal|sum|average|avg|mean|median|maximum|minimum|count|st(d|andard)? ?dev(iation)?"
_SUMMARY = re.compile(
    rf"((class|overall|grand) )?({_STATISTIC}|max(?= ))( (score|rank|rating|points|mark)s?)?"
    r"|points possible|out of"
)
_ALSO_NAMES = ("max", "min", "sd")
_LONGEST_LABEL = 300


def is_summary(label: str) -> bool:
    return bool(_SUMMARY.fullmatch(words(label[:_LONGEST_LABEL])))


def without_summaries(grid: Grid, rows: Indexes, party_places: list[int]) -> Indexes:
    """A summary row is numbers after a label such as 'Average', or 'Ann Lee Total', and names nobody else."""
    filled = np.flatnonzero(grid.codes)
    labels = grid.codes[filled[np.searchsorted(filled, grid.starts[rows])]]
    unsigned = np.ones(len(rows), bool)
    for party in (grid.column(place, rows) for place in party_places):
        unsigned &= (party == 0) | (party == labels)
    unsigned[-1] |= (labels == labels[-1]).sum() == 1  # a closing total may add up numeric ids too
    times = np.bincount(labels[unsigned])
    names = {code: grid.texts[code].lower() for code in np.flatnonzero(times).tolist()}
    found = [code for code, name in names.items() if name[0].isalpha() and is_summary(name)]
    if found:
        found += [code for code, name in names.items() if name in _ALSO_NAMES and times[code] == 1]
    is_summed = unsigned & np.isin(labels, found)
    subtotals = [code for code, name in names.items() if name.endswith((" total", " average"))]
    for index in np.flatnonzero(unsigned & np.isin(labels, subtotals)):
        is_summed[index] |= names[labels[index]].rpartition(" ")[0] == grid.texts[labels[index - 1]].lower()
    for index in np.flatnonzero(is_summed):
        _, *others = filter(None, grid.row(rows[index]))
        is_summed[index] = not any(cell[0].isalpha() for cell in others)
    return rows.compress(~is_summed)


def without_footnotes(grid: Grid, rows: Indexes) -> Indexes:
    """A footnote is a sentence alone on a row below the table."""
    end = len(rows)
    while end and grid.filled[rows[end - 1]] == 1:
        text = "".join(grid.row(rows[end - 1]))
        if text.count(" ") < 3 and ": " not in text:
            break
        end -= 1
    may_be_cut_short = grid.ends_mid_line and end < len(rows) and grid.filled[rows[end] - 1] > 0
    return rows if may_be_cut_short else rows[:end]

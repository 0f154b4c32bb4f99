"""Ranks gathered into rankings."""

import numpy as np

from schemas.errors import InputError
from schemas.reading.building.entries import INSTRUCTOR, SELF, Entries, group, occurrence, ranker
from schemas.reading.building.people import Cohort
from schemas.reading.building.reading_log import ReadingLog
from schemas.reading.cells import quoted
from schemas.review_set import HIDDEN, Indexes, Rankings


def gather_rankings(entries: Entries, cohort: Cohort, log: ReadingLog) -> tuple[Rankings, Indexes]:
    """The rankings, and [reviewer] how many each left wholly blank."""
    ranking, first = group(entries.reviewer, entries.label, entries.criterion)
    size = np.bincount(ranking[entries.ranked], minlength=len(first))
    blank = cohort.reviewer_index[entries.reviewer[first[size == 0]]]
    entries, ranking = entries.take(entries.ranked), ranking[entries.ranked]
    for entry in np.flatnonzero(occurrence(ranking, entries.author))[:1]:
        author = quoted(entries.people[entries.author[entry]])
        raise InputError(
            f"{ranker(entries, entry)} ranks {author} twice in one ranking.",
            fix="Keep one row; if these are separate rankings, tell them apart with a review column.",
            code="ranked_twice",
            row=int(entries.row[entry]) or None,
            column="author",
        )
    alone = size[ranking] < 2
    reason = "that are the only place in their ranking"
    log.discard(entries.take(alone), "lone_rank", reason, "Rank at least two in each ranking.", "warning")

    order = np.lexsort((entries.author, entries.rank, ranking))
    order = order[~alone[order]]
    places = entries.take(order)
    rankings = Rankings(
        ranking=group(ranking[order])[0],
        author=cohort.author_index[places.author],
        reviewer=np.where(places.role == INSTRUCTOR, HIDDEN, cohort.reviewer_index[places.reviewer]),
        rank=places.rank,
        is_self=places.role == SELF,
        label=tuple(places.labels[place] for place in places.label.tolist()),
    )
    return rankings, np.bincount(blank[blank != HIDDEN], minlength=len(cohort.reviewers))

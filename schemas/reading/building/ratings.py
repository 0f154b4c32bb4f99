"""Scores gathered into reviews."""

import zlib
from collections import Counter
from dataclasses import replace

import numpy as np

from schemas import limits
from schemas.findings import Severity, count_of
from schemas.reading.building.entries import MOST_LISTED, Entries, group, occurrence
from schemas.reading.building.people import Cohort
from schemas.reading.building.reading_log import ReadingLog
from schemas.review_set import HIDDEN, Calibrations, Floats, Indexes, Mask, Reviews, ReviewSet

PAIRED_IN_ORDER = "anonymous_rows_paired"


def score_matrix(entries: Entries, review: Indexes, column: Indexes, columns: int, log: ReadingLog) -> Floats:
    """[review, column]. A score given twice counts once; scores that contradict each other are set aside."""
    reviews = int(review.max(initial=-1)) + 1
    limits.enforce(reviews * columns, limits.MAX_CELLS, "reviews times criteria")
    scored = np.flatnonzero(entries.scored)
    cell, score = review[scored] * columns + column[scored], entries.score[scored]
    scores = np.full(reviews * columns, np.nan)
    scores[cell] = score
    conflicting = np.isin(cell, cell[scores[cell] != score])
    scores[cell[conflicting]] = np.nan
    log.discard(
        entries.take(scored[conflicting]),
        "conflicting_duplicates",
        "that contradict each other: the same reviewer, work and criterion",
        "Keep one row of each, or add a round column if they are for different drafts.",
    )
    if (~conflicting).sum() > np.count_nonzero(~np.isnan(scores)):
        repeats = entries.take(scored[~conflicting & (occurrence(cell) > 0)])
        log.discard(repeats, "repeated_rows", "that repeat another row", "Each counts once.", "info")
    return scores.reshape(reviews, columns)


def pairing(entries: Entries, unidentified: Mask) -> Indexes:
    """[entry]: for rows that nothing groups, their turn among an author's scores for that criterion."""
    turn = np.zeros(len(entries), np.intp)
    keys = (entries.author, entries.reviewer, entries.label, entries.criterion)
    turn[unidentified] = occurrence(*(key[unidentified] for key in keys))
    return turn


def gather_reviews(
    entries: Entries, places: Indexes, criteria: int, cohort: Cohort, log: ReadingLog
) -> tuple[Reviews, Indexes]:
    """One role's reviews, and [reviewer] how many each left wholly blank."""
    hidden = entries.reviewer == 0
    unidentified = hidden & (entries.label == 0)
    turn = pairing(entries, unidentified)
    review, first = group(entries.author, entries.reviewer, entries.label * hidden, turn)
    if turn.any():
        log.note(
            PAIRED_IN_ORDER,
            "warning" if criteria > 1 else "info",
            "Rows with neither a reviewer nor a review were grouped into reviews in the order of the file.",
            "Add a review column if that order means nothing.",
        )
    scores = score_matrix(entries, review, places[entries.criterion], criteria, log)
    rated = ~np.isnan(entries.helpfulness)
    ratings = np.bincount(review[rated], minlength=len(first))
    sums = np.bincount(review[rated], entries.helpfulness[rated], len(first))
    helpfulness = np.round(sums / np.where(ratings, ratings, np.nan), 9)
    label = np.zeros(len(first), np.intp)
    np.maximum.at(label, review, entries.label)
    author, reviewer = (
        cohort.author_index[entries.author[first]],
        cohort.reviewer_index[entries.reviewer[first]],
    )

    order = np.lexsort((helpfulness, *scores.T[::-1], label, reviewer, author))
    order = order[~np.isnan(scores[order]).all(axis=1)]
    labels = tuple(entries.labels[place] for place in label[order].tolist())
    reviews = Reviews(author[order], reviewer[order], scores[order], helpfulness[order], labels)
    blank = (np.bincount(review[entries.scored], minlength=len(first)) == 0) & (reviewer != HIDDEN)
    return _labelled(reviews), np.bincount(reviewer[blank], minlength=len(cohort.reviewers))


def _labelled(reviews: Reviews) -> Reviews:
    """Names reviews that nothing else identifies by their scores, so an exclusion outlives a new export."""
    labels, seen = list(reviews.label), Counter[tuple[int, int]]()
    for index in np.flatnonzero(reviews.reviewer == HIDDEN).tolist():
        if not labels[index]:
            digest = zlib.crc32(reviews.scores[index].tobytes())
            seen[key := (reviews.author[index], digest)] += 1
            labels[index] = f"anonymous-{digest:08x}-{seen[key]}"
    return replace(reviews, label=tuple(labels))


def gather_calibrations(
    entries: Entries, places: Indexes, criteria: int, cohort: Cohort, log: ReadingLog
) -> Calibrations:
    # A reference stated once holds for everyone who rated that text.
    cell, first = group(entries.author, entries.criterion)
    lowest, highest = np.full((2, len(first)), np.nan)
    np.fmin.at(lowest, cell, entries.reference)
    np.fmax.at(highest, cell, entries.reference)
    shared = np.where((lowest == highest)[cell] & (entries.author != 0), lowest[cell], np.nan)
    entries = replace(entries, reference=np.where(np.isnan(entries.reference), shared, entries.reference))
    usable = ~np.isnan(entries.reference) & (entries.reviewer != 0)
    log.discard(
        entries.take(entries.scored & ~usable),
        "calibration_unusable",
        "of sample texts with no reviewer, or no reference on the scale",
        "Fill in the reviewer and the reference.",
        "warning",
    )
    entries = entries.take(entries.scored & usable)
    attempt = pairing(entries, np.ones(len(entries), bool))
    rating, first = group(entries.reviewer, entries.author, entries.label, attempt)
    limits.enforce(len(first) * criteria, limits.MAX_CELLS, "reviews times criteria")
    scores, reference = np.full((2, len(first), criteria), np.nan)
    scores[rating, places[entries.criterion]] = entries.score
    reference[rating, places[entries.criterion]] = entries.reference
    reviewer = cohort.reviewer_index[entries.reviewer[first]]
    order = np.lexsort((*scores.T, *reference.T, reviewer))
    return Calibrations(reviewer[order], scores[order], reference[order])


def note_odd_reviews(review_set: ReviewSet, log: ReadingLog) -> None:
    """Reviews that are analysed, but that are often a slip or an exporter's fault."""
    peer = review_set.peer
    if len(review_set.rubric) < 2:
        return

    def note(which: Mask, code: str, severity: Severity, message: str, action: str) -> None:
        if which.any():
            authors = np.unique(peer.author[which])[:MOST_LISTED]
            reviewers = np.unique(peer.reviewer[which & (peer.reviewer != HIDDEN)])[:MOST_LISTED]
            log.note(
                code,
                severity,
                message.format(count_of(int(which.sum()), "review")),
                action,
                students=tuple(review_set.authors[index] for index in authors),
                reviewers=tuple(review_set.reviewers[index] for index in reviewers),
            )

    blank = np.isnan(peer.scores)
    note(
        np.all(((peer.scores == 0) | blank) & (review_set.lows >= 0), axis=1),
        "all_zero_reviews",
        "action",
        "Every score is zero in {}, which can mean missing work or a rubric saved by mistake.",
        "Look at the work, and exclude any review that is a mistake.",
    )
    note(
        blank.sum(axis=1) > 0,
        "half_filled_reviews",
        "info",
        "Some criteria have no usable score in {}.",
        "Their other scores are used, and a blank is not counted as zero.",
    )
    if (peer.scores == peer.scores[0]).all():
        message = "Every review has exactly the same scores."
        log.note("identical_reviews", "action", message, "Check that the export did not repeat one review.")

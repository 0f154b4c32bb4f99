"""Each grade's arithmetic, from the totals received."""

from typing import Any

import numpy as np

from schemas.review_set import HIDDEN, ReviewSet
from worker.analysis.estimates import DECIMALS, numbers
from worker.analysis.grades.consensus import Consensus
from worker.analysis.grades.judging import Habit
from worker.analysis.grades.marks import Grades
from worker.analysis.grades.totals import divide
from worker.analysis.participation import peer_means

_CHANGES = ("peer_mean", "leniency", "weighting", "shrinkage", "calibration", "instructor")
_SLIGHT = 0.01  # of the scale
_BLANKS = " Its blanks take this work's other scores."


def explain(review_set: ReviewSet, consensus: Consensus, grades: Grades) -> list[dict[str, Any] | None]:
    author, count = review_set.peer.author, len(review_set.authors)
    received = np.bincount(author, minlength=count)
    # There is no peer mean where every reviewer left one criterion blank.
    start = peer_means(review_set)
    start = np.where(np.isnan(start), divide(np.bincount(author, consensus.totals, count), received), start)
    corrected = start + divide(np.bincount(author, consensus.corrections, count), received)
    stages = [
        start,
        corrected,
        consensus.weighted_mean,
        consensus.worth,
        grades.calibration.mark,
        grades.mean,
    ]
    by_author = dict(
        zip(_CHANGES, np.diff(np.round(stages, DECIMALS), axis=0, prepend=0) + 0.0, strict=True)
    ) | {
        "weighted_mean": consensus.weighted_mean,
        "after_pull": consensus.after_pull,
        "before_calibration": consensus.worth,
        "after_curve": grades.view.start if review_set.grade_curve else np.full(count, np.nan),
    }
    order, ends = np.argsort(author, kind="stable"), np.cumsum(received).tolist()
    by_review = {
        "review_totals": numbers(consensus.totals[order]),
        "review_corrections": numbers(consensus.corrections[order].round(DECIMALS) + 0.0),
        "review_reasons": _reasons(review_set, consensus)[order].tolist(),
        "review_shares": numbers(consensus.shares[order]),
    }
    columns: dict[str, list[Any]] = {
        name: [values[begin:end] for begin, end in zip([0, *ends], ends, strict=False)]
        for name, values in by_review.items()
    }
    columns |= {name: numbers(values) for name, values in by_author.items()}
    return [
        dict(zip(columns, row, strict=True)) if reviews else None
        for reviews, *row in zip(received.tolist(), *columns.values(), strict=True)
    ]


def _reasons(review_set: ReviewSet, consensus: Consensus) -> np.ndarray[Any, np.dtype[np.object_]]:
    """[review]. They say what was seen, and name nobody."""
    judged, slight = consensus.by_review, _SLIGHT * review_set.total_scale.span
    habit = judged.habits.argmax(axis=1)
    cases = {
        "": review_set.peer.reviewer == HIDDEN,
        "No other review shows how this reviewer scores.": judged.ratings == 0,
        "This reviewer gave all other work about the lowest score.": habit == Habit.LOWEST,
        "This reviewer's other scores were far from other reviewers'.": habit == Habit.RANDOM,
        "This reviewer was harsh on other work.": judged.leniency < -slight,
        "This reviewer was lenient on other work.": judged.leniency > slight,
        "This reviewer was close to the average on other work.": np.ones(len(habit), bool),
    }
    sentences = np.array([[each, (each + _BLANKS).strip()] for each in cases], dtype=object)
    has_blank = np.isnan(review_set.peer.scores[:, review_set.weights > 0]).any(axis=1)
    return np.asarray(sentences[np.argmax(list(cases.values()), axis=0), has_blank.astype(int)])

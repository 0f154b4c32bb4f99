"""How each grade came from the peer mean."""

from typing import Any

import numpy as np

from schemas.review_set import ReviewSet
from worker.analysis.estimates import DECIMALS, numbers
from worker.analysis.grades.consensus import Consensus
from worker.analysis.grades.marks import Grades
from worker.analysis.grades.totals import shares_by_author
from worker.analysis.participation import peer_means

_STEPS = ("peer_mean", "leniency", "weighting", "shrinkage", "calibration", "instructor")


def explain(review_set: ReviewSet, consensus: Consensus, grades: Grades) -> list[dict[str, Any] | None]:
    """[author]: the grade as it stands after each step, given as the changes between them."""
    author, ratings = review_set.peer.author, consensus.ratings
    count = len(review_set.authors)
    total, leniency = ratings.total[: len(author)], ratings.leniency[: len(author)]
    plain, shares = shares_by_author(author, ratings.filled[: len(author)]), consensus.shares
    # There is no peer mean where every reviewer left one criterion blank.
    start = peer_means(review_set)
    start = np.where(np.isnan(start), np.bincount(author, plain * total, count), start)
    corrected = start - np.bincount(author, plain * leniency, count)
    weighted = np.bincount(author, shares * (total - leniency), count) + consensus.emphasis
    # Allowing for the scale's ends and the class's spread can move a worth outwards, which is no shrinkage.
    worth = consensus.worth
    weighted = np.where((weighted - worth) * (weighted - np.nanmean(worth)) > 0, weighted, worth)
    stages = np.array([start, corrected, weighted, worth, grades.calibration.mark, grades.mean])
    steps = np.diff(stages.round(DECIMALS), axis=0, prepend=0)
    explanations: list[dict[str, Any]] = [
        dict(zip(_STEPS, values, strict=True), review_shares=[])
        for values in zip(*map(numbers, steps + 0.0), strict=True)
    ]
    for index, share in zip(author.tolist(), numbers(shares), strict=True):
        explanations[index]["review_shares"].append(share)
    known = ~np.isnan(steps.sum(axis=0))
    return [explanation if use else None for explanation, use in zip(explanations, known, strict=True)]

"""Criteria that say the same thing: in the work (redundancy), or in a reviewer's mind (halo)."""

from collections.abc import Iterator
from math import comb

import numpy as np

from schemas.findings import Finding
from schemas.review_set import HIDDEN, Floats, Mask, ReviewSet
from worker.analysis.estimates import estimates
from worker.analysis.parts import ReportPart
from worker.analysis.ratings.posterior import RatingPosterior
from worker.analysis.rubric.wording import SURE, ids_of, in_words, quoted

# A redundant pair is surely above the first correlation and probably above the second.
CLOSE_CORRELATION = 0.7
REDUNDANT_CORRELATION = 0.8
STRONG_HALO = 0.5


def _pairs(covariance: Floats, chosen: Mask) -> tuple[list[tuple[int, int]], Floats]:
    """The pairs among the `chosen` criteria, and their correlations [draw, pair]."""
    first, second = np.triu(np.outer(chosen, chosen), 1).nonzero()
    sd = np.sqrt(covariance.diagonal(axis1=1, axis2=2))
    correlation = covariance[:, first, second] / (sd[:, first] * sd[:, second])
    return list(zip(first.tolist(), second.tolist(), strict=True)), correlation.clip(-1, 1)


def correlations_part(review_set: ReviewSet, posterior: RatingPosterior, known: Mask) -> ReportPart:
    ids = [criterion.id for criterion in review_set.rubric]
    pairs, draws = _pairs(posterior.proficiency_covariance, known)
    table = [dict.fromkeys(other for other in ids if other != own) for own in ids]
    for (first, second), value in zip(pairs, estimates(draws), strict=True):
        table[first][ids[second]] = table[second][ids[first]] = value
    findings = list(_redundancy_findings(review_set, pairs, draws, posterior.fitted))
    return ReportPart(criteria={"correlations": table}, findings=findings)


def _redundancy_findings(
    review_set: ReviewSet, pairs: list[tuple[int, int]], draws: Floats, fitted: Mask
) -> Iterator[Finding]:
    mean = draws.mean(axis=0)
    close = ((draws > CLOSE_CORRELATION).mean(axis=0) >= SURE) & (mean >= REDUNDANT_CORRELATION)
    involved = np.zeros_like(fitted)
    named = []
    for index in np.argsort(-mean):
        first, second = pairs[index]
        if close[index] and fitted[first] and fitted[second]:  # a copy has its own finding
            involved[[first, second]] = True
            named.append(f"{quoted(review_set, first)} with {quoted(review_set, second)} ({mean[index]:.2f})")
    if named:
        yield Finding(
            "redundant_criteria",
            "warning" if len(named) == comb(int(fitted.sum()), 2) else "info",
            f"Some criteria are so closely correlated that they pick out nearly the same students: "
            f"{in_words(named)}.",
            "Merge them, or reword them so that each asks about something different.",
            criteria=ids_of(review_set, involved),
        )


def halo_draws(posterior: RatingPosterior, known: Mask) -> Floats:
    """[draw]; NaN without two criteria to compare."""
    pairs, draws = _pairs(posterior.error_covariance, known & posterior.fitted)
    return np.asarray(draws.mean(axis=1)) if pairs else np.full(len(draws), np.nan)


def halo_findings(review_set: ReviewSet, halo: Floats) -> Iterator[Finding]:
    if (halo > STRONG_HALO).mean() < SURE:
        return
    hidden = (review_set.peer.reviewer == HIDDEN).any()
    cause = "one overall impression" + (", or a hidden reviewer's leniency," if hidden else "")
    yield Finding(
        "halo",
        "info",
        f"A review that is too high on one criterion tends to be too high on the others (correlation "
        f"{halo.mean():.2f}), as if {cause} set all its scores.",
        "Ask reviewers to give a reason for each criterion before they score it.",
    )

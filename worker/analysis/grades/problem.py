"""A review set, laid out for belief propagation."""

from dataclasses import dataclass, replace

import numpy as np

from schemas.review_set import HIDDEN, Floats, Indexes, Mask, ReviewSet
from worker.analysis.grades.criteria import random_scores, scatter_evidence
from worker.analysis.grades.habits import HABIT_PRIOR, Habit, TotalScale
from worker.analysis.grades.propagation import ReviewGraph, normalised
from worker.analysis.grades.totals import Totals, complete_scores, filled_share, sample_totals
from worker.analysis.grades.traits import START_WEIGHT, ClassTraits
from worker.analysis.ratings.fit import leniency_can_be_told
from worker.analysis.ratings.posterior import RatingPosterior

_MOST_TOTALS = 160
_MOST_WORTHS = 121


@dataclass(frozen=True)
class Problem:
    """A hidden reviewer is a rater with one rating, and a sample text is a work of known worth."""

    scores: Floats  # [review, criterion], with blanks filled in
    ratings: Totals
    rater: Indexes  # [rating]
    graph: ReviewGraph
    reviewed: Mask  # [author]
    sample_priors: Floats  # [sample, worth], logs
    habit_evidence: Floats  # [rater, habit], log likelihoods that do not depend on any worth
    scale: TotalScale
    worths: Floats  # [worth], the grid


def pose(review_set: ReviewSet, posterior: RatingPosterior) -> tuple[Problem, ClassTraits]:
    peer, authors, named = review_set.peer, len(review_set.authors), len(review_set.reviewers)
    expected = posterior.criteria.mean(axis=0, dtype=float)[peer.author]
    scores = complete_scores(review_set, posterior, expected)
    reviews = Totals(peer.reviewer, scores @ review_set.weights, filled_share(review_set, peer.scores))
    samples, references = sample_totals(review_set)
    ratings = Totals(*map(np.concatenate, zip(vars(reviews).values(), vars(samples).values(), strict=True)))
    scale = _total_scale(review_set, reviews)
    start, worths = _start(review_set, posterior, ratings, scale)

    hidden = ratings.reviewer == HIDDEN
    rater, raters = (
        np.where(hidden, named + np.cumsum(hidden) - 1, ratings.reviewer),
        named + int(hidden.sum()),
    )
    sample_priors, sample = _sample_priors(samples, references, worths)
    work, total = np.concatenate([peer.author, authors + sample]), _rounded(ratings, scale.step)
    graph = ReviewGraph(work, rater, total, ratings.filled, (authors + len(sample_priors), raters))

    evidence = np.zeros((raters, len(Habit)))
    evidence[:, Habit.ONE_SCORE] = _one_score_evidence(rater, total, raters, scale)
    scatter = scatter_evidence(review_set, posterior, expected)
    evidence[:, Habit.RANDOM_CRITERIA] = np.bincount(rater[: len(peer)], scatter, raters)
    reviewed = np.bincount(peer.author, reviews.filled, authors) > 0
    return Problem(scores, ratings, rater, graph, reviewed, sample_priors, evidence, scale, worths), start


def _total_scale(review_set: ReviewSet, ratings: Totals) -> TotalScale:
    bounds = review_set.total_scale
    gaps = np.diff(np.unique(ratings.total[ratings.filled == 1].round(6)))
    step = float(np.median(gaps)) if len(gaps) else bounds.span / _MOST_TOTALS
    middle, variance = random_scores(review_set)
    weights = review_set.weights
    return TotalScale(
        bounds,
        step,
        float(ratings.total.mean()),
        float(weights @ middle),
        float(np.sqrt(weights**2 @ variance)),
    )


def _rounded(ratings: Totals, step: float) -> Floats:
    """Few distinct totals, as each costs a table. A guessed one joins a real one within half a step."""
    totals, real = ratings.total, np.unique(ratings.total[ratings.filled == 1])
    if len(real):
        nearest = real[np.searchsorted((real[1:] + real[:-1]) / 2, totals)]
        totals = np.where(np.abs(nearest - totals) <= step / 2, nearest, totals)
    if len(np.unique(totals.round(6))) <= _MOST_TOTALS:
        return totals.round(6)
    spacing = np.ptp(totals) / _MOST_TOTALS
    return np.asarray(totals.max() - np.rint((totals.max() - totals) / spacing) * spacing)


def _start(
    review_set: ReviewSet, posterior: RatingPosterior, ratings: Totals, scale: TotalScale
) -> tuple[ClassTraits, Floats]:
    """The rating model's view of the class, and a grid of worths fine enough for it."""
    weights = review_set.weights
    least = max(ratings.total.std() / 5, scale.step / 4)
    worth_sd, noise_sd = (
        max(float(np.sqrt(weights @ covariance.mean(axis=0) @ weights)), least)
        for covariance in (posterior.proficiency_covariance, posterior.error_covariance)
    )
    identified = leniency_can_be_told(review_set) or len(review_set.calibrations.reviewer) > 0
    leniency_sd = max(float(posterior.leniency_sd.mean()), least) if identified else 0.0
    low = max(scale.bounds.low, ratings.total.min() - worth_sd)
    high = min(scale.bounds.high, ratings.total.max() + worth_sd)
    spacing = noise_sd / np.sqrt(np.median(np.bincount(review_set.peer.author)[review_set.peer.author])) / 1.5
    worths = np.linspace(low, high, int(np.clip((high - low) / spacing, 25, _MOST_WORTHS)))
    flat = np.full(len(worths), 1 / len(worths))
    traits = ClassTraits(scale.usual, worth_sd, leniency_sd, noise_sd, normalised(HABIT_PRIOR), flat)
    return replace(traits, worth_shares=traits.bell(worths)), worths


def _sample_priors(samples: Totals, references: Floats, worths: Floats) -> tuple[Floats, Indexes]:
    """Log priors [sample, worth] at the staff's totals, and each rating's sample.

    What the whole class adds to the staff's totals is nobody's own leniency, so the totals move by it.
    """
    raters = len(np.unique(samples.reviewer))
    shift = np.mean(samples.total - references) * raters / (raters + START_WEIGHT) if raters else 0.0
    totals, sample = np.unique(references, return_inverse=True)
    return -(((worths - totals[:, None] - shift) / np.diff(worths)[0]) ** 2) / 2, sample


def _one_score_evidence(rater: Indexes, total: Floats, raters: int, scale: TotalScale) -> Floats:
    """[rater]: the log chance of their totals, if they picked one below the top and kept to it."""
    first = np.zeros(raters)
    first[rater] = total
    varies = np.bincount(rater, (total != first[rater]) | scale.is_top(total), raters) > 0
    return np.where(
        varies, -np.inf, np.where(np.bincount(rater, minlength=raters), np.log(scale.blind_chance), 0)
    )

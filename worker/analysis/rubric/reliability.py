"""Whether reviewers agree, and whether the reviews received are enough to tell students apart."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from schemas.findings import Finding
from schemas.review_set import Floats, Mask, ReviewSet
from worker.analysis.ratings.posterior import RatingPosterior
from worker.analysis.rubric.wording import SURE, ids_of, in_words, labels_of

TARGET_RELIABILITY = 0.8
POOR_RELIABILITY = 0.5
POOR_AGREEMENT = 0.2
FAR_BELOW_THE_REST = 2 / 3  # of the other criteria's median agreement
MORE_REVIEWS = (1, 2, 3)
MOST_REVIEWS_NEEDED = 100  # the number is unbounded as agreement nears zero


@dataclass(frozen=True)
class Reliability:
    """Columns are the criteria and then the total."""

    agreement: Floats  # [draw, column]
    reliability: Floats  # [draw, column]
    reviews_needed: Floats  # [draw, column]
    with_more: Floats  # [draw, one of MORE_REVIEWS], the total's reliability
    varies: Mask  # [column]
    repeated: Mask  # [column]; without two scores of one submission, noise and proficiency look the same

    @property
    def known(self) -> Mask:
        return self.varies & self.repeated


def ratings_received(review_set: ReviewSet) -> Floats:
    """[author, criterion]: how many peers scored it."""
    counts = np.zeros((len(review_set.authors), len(review_set.rubric)))
    np.add.at(counts, review_set.peer.author, ~np.isnan(review_set.peer.scores))
    return counts


def measure_reliability(review_set: ReviewSet, posterior: RatingPosterior) -> Reliability:
    """The intraclass correlation, stepped up to the reviews received by the Spearman-Brown formula."""
    weights = review_set.weights

    def variances(covariance: Floats) -> Floats:
        return np.column_stack([covariance.diagonal(axis1=1, axis2=2), covariance @ weights @ weights])

    signal = variances(posterior.proficiency_covariance)
    leniency = np.outer(posterior.leniency_sd, [*posterior.loading, 1])
    noise = variances(posterior.error_covariance) + leniency**2
    varies = signal.min(axis=0) > 0
    agreement = np.divide(signal, signal + noise, out=np.full_like(signal, np.nan), where=varies)

    counts = ratings_received(review_set)
    totalled = counts[:, (weights != 0) & varies[:-1]]
    # A half-filled review counts for half.
    counts = np.column_stack([counts, totalled.sum(axis=1) / max(totalled.shape[1], 1)])
    reliability = [_stepped_up(*column) for column in zip(agreement.T, counts.T, strict=True)]
    needed = TARGET_RELIABILITY / (1 - TARGET_RELIABILITY) * (1 - agreement) / agreement
    reviewed = counts[counts[:, -1] > 0, -1]
    return Reliability(
        agreement=agreement,
        reliability=np.column_stack(reliability),
        reviews_needed=needed.clip(1, MOST_REVIEWS_NEEDED),
        with_more=np.column_stack([_stepped_up(agreement[:, -1], reviewed + more) for more in MORE_REVIEWS]),
        varies=varies,
        repeated=np.append((counts[:, :-1] > 1).any(axis=0), (totalled > 1).any()),
    )


def _stepped_up(agreement: Floats, counts: Floats) -> Floats:
    """[draw]: the reliability of the mean of `counts` [author] scores, averaged over reviewed authors."""
    count, authors = np.unique(counts[counts > 0], return_counts=True)
    signal = np.outer(agreement, count)
    return np.asarray(signal / (signal + 1 - agreement[:, None]) @ (authors / authors.sum()))


def _poorly_anchored(agreement: Floats, known: Mask) -> Mask:
    """[criterion]: agreement is surely poor, or probably poor and surely far below the other criteria's."""
    poor = known & ((agreement < POOR_AGREEMENT).mean(axis=0) >= SURE)
    for index in np.flatnonzero(known & (agreement.mean(axis=0) < POOR_AGREEMENT) & (known.sum() > 1)):
        others = np.median(agreement[:, known & (np.arange(len(known)) != index)], axis=1)
        poor[index] |= (agreement[:, index] < FAR_BELOW_THE_REST * others).mean() >= SURE
    return np.asarray(poor)


def reliability_findings(review_set: ReviewSet, quality: Reliability, explained: Mask) -> Iterator[Finding]:
    """`explained` [criterion] marks those whose trouble another finding already names."""
    unknown = (quality.varies & ~quality.repeated)[:-1]
    if unknown.any():
        where = f" on {labels_of(review_set, unknown)}" if quality.repeated.any() else ""
        yield Finding(
            "agreement_unknown",
            "warning",
            f"No submission was scored by two peers{where}, so agreement, reliability and correlations "
            "cannot be told.",
            "Assign each submission to at least two reviewers.",
            criteria=ids_of(review_set, unknown),
        )
    poor = _poorly_anchored(quality.agreement[:, :-1], quality.known[:-1]) & ~explained
    if poor.any():
        yield Finding(
            "poorly_anchored",
            "warning",
            f"Two reviewers of the same work hardly agree on {labels_of(review_set, poor)} (a correlation "
            f"under {POOR_AGREEMENT}), so its scores may be little more than guesses.",
            "Describe each level more concretely, and show the class an example of each.",
            criteria=ids_of(review_set, poor),
        )
    total = quality.reliability[:, -1]
    if quality.known[-1] and (total.round(2) < TARGET_RELIABILITY).mean() >= SURE:
        with_more = in_words([f"{value:.2f}" for value in quality.with_more.mean(axis=0)])
        yield Finding(
            "low_reliability",
            "warning" if total.mean() < POOR_RELIABILITY else "info",
            f"The peers' total separates students with a reliability of {total.mean():.2f}; "
            f"one, two or three more reviews of each submission would bring {with_more}.",
            "Treat small differences between students as ties. Next time, assign more reviews or "
            "sharpen the criteria.",
        )

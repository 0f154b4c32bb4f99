"""Simulated classes as review sets, and the misbehaviour that can be planted in them."""

from dataclasses import replace

import numpy as np

from schemas.options import load_options
from schemas.reading.exports import read_rows
from schemas.review_set import Reviews, ReviewSet
from tests.simulation.ratings import simulate_class

SINGLE_SCORE = {"criteria": 1, "scale": (0, 10), "reviews": 3, "level": 7, "proficiency_sd": 1.4}
SINGLE_SCORE |= {
    "leniency_sd": 0.7,
    "error_sd": 1.1,
    "instructor_sd": 0.6,
    "self_bias": 0.8,
    "self_bias_sd": 0.7,
}
NEAR_THE_TOP = {"level": 6.2}


def simulated_review_set(students=60, **settings):
    """The review set, in which the instructor graded everyone, and the truth behind it."""
    simulated = simulate_class(students, **{"instructor_grades": students} | settings)
    low, high = settings.get("scale", (1, 7))
    return read_rows(simulated.rows, load_options({"scale": f"{low}:{high}"})).review_sets[0], simulated


def rescored(review_set: ReviewSet, changed, scores, role="peer") -> ReviewSet:
    """The reviews that are `changed` [review] take `scores`, cut to the scale. Blanks stay blank."""
    reviews = getattr(review_set, role)
    scores = np.clip(scores, review_set.lows, review_set.highs) + 0 * reviews.scores
    return replace(
        review_set, **{role: replace(reviews, scores=np.where(changed[:, None], scores, reviews.scores))}
    )


def by(review_set: ReviewSet, reviewers):
    """[review]: the peer reviews that these reviewers gave."""
    return np.isin(review_set.peer.reviewer, reviewers)


def without(review_set: ReviewSet, dropped) -> ReviewSet:
    peer, kept = review_set.peer, np.flatnonzero(~dropped)
    arrays = (values[kept] for values in (peer.author, peer.reviewer, peer.scores, peer.helpfulness))
    return replace(review_set, peer=Reviews(*arrays, tuple(peer.label[index] for index in kept)))


def with_favour(review_set: ReviewSet, first: int, second: int) -> ReviewSet:
    """Two students give each other the top score. Authors and reviewers must be the same list."""
    peer = review_set.peer
    pair = np.array([first, second])
    peer = without(review_set, np.isin(peer.author, pair) & np.isin(peer.reviewer, pair)).peer
    reviews = Reviews(
        np.append(peer.author, pair),
        np.append(peer.reviewer, pair[::-1]),
        np.vstack([peer.scores, review_set.highs, review_set.highs]),
        np.append(peer.helpfulness, [np.nan, np.nan]),
        (*peer.label, "", ""),
    )
    return replace(review_set, peer=reviews)

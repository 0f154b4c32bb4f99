"""Classes whose rating posterior is known exactly, so that the rubric's measures are tested without a fit."""

import numpy as np

from schemas.options import load_options
from schemas.reading.exports import read_rows
from worker.analysis.ratings.posterior import RatingPosterior

DRAWS = 400


def exchangeable(criteria, sd, correlation):
    return sd**2 * (correlation + (1 - correlation) * np.eye(criteria))


def review_set_of(scores, grades=(), **options):
    """From `scores` [author, review, criterion], with NaN for blanks, and the first authors' `grades`."""
    authors = len(scores)
    rows = [
        {
            "author": f"s{a:04}",
            "reviewer": f"s{(a + r + 1) % authors:04}",
            "criterion": f"c{c}",
            "score": score,
        }
        for (a, r, c), score in zip(np.ndindex(scores.shape), scores.ravel().tolist(), strict=True)
        if score == score
    ]
    rows += [{"author": f"s{a:04}", "role": "instructor", "score": float(g)} for a, g in enumerate(grades)]
    return read_rows(rows, load_options(options)).review_sets[0]


def known_class(
    level=(50, 50, 50), between=None, within=None, *, authors=60, reviews=4, slopes=None, graded=None,
    grade_sd=3.0, leniency_sd=0.0, seed=0, **options,
):  # fmt: skip
    """Gaussian scores on 0-100, and the exact posterior given the parameters that made them."""
    rng = np.random.default_rng(seed)
    level = np.array(level, dtype=float)
    criteria = len(level)
    between = exchangeable(criteria, 6, 0.3) if between is None else between
    within = exchangeable(criteria, 5, 0.2) if within is None else within
    truth = rng.multivariate_normal(level, between, authors)
    scores = truth[:, None] + rng.multivariate_normal(np.zeros(criteria), within, (authors, reviews))
    grades = ()
    if slopes is not None:
        grades = (500 + (truth - level) @ slopes + rng.normal(0, grade_sd, authors))[:graded]
        options["instructor_scale"] = "0:1000"
    review_set = review_set_of(scores.clip(0, 100), grades, scale="0:100", **options)

    gain = between @ np.linalg.pinv(between + within / reviews)
    spread = rng.multivariate_normal(np.zeros(criteria), between - gain @ between, (DRAWS, authors))
    draws = level + (scores.mean(axis=1) - level) @ gain.T + spread
    posterior = RatingPosterior(
        level=np.tile(level, (DRAWS, 1)),
        proficiency_covariance=np.tile(between, (DRAWS, 1, 1)),
        error_covariance=np.tile(within, (DRAWS, 1, 1)),
        leniency_sd=np.full(DRAWS, leniency_sd),
        loading=np.full(criteria, 1 / review_set.weights.sum()),
        criteria=draws.astype(np.float32),
        total=draws @ review_set.weights,
        leniency=np.zeros((DRAWS, len(review_set.reviewers))),
        fitted=between.diagonal() > 0,
    )
    return review_set, posterior


def findings_of(part):
    by_code = {finding.code: finding for finding in part.findings}
    assert len(by_code) == len(part.findings), "findings are merged per kind"
    return by_code


def means(column):
    return [estimate and estimate["mean"] for estimate in column]

"""Each student's results under one model."""

import numpy as np

from schemas.report.estimate import Estimate
from schemas.report.goldin import StudentMeanJson
from schemas.review_set import Floats, ReviewSet, Scale
from stan_models.goldin.fit import Posterior
from worker.analysis.estimates import estimates
from worker.analysis.goldin.ratings import ModelledRatings

ByCriterion = dict[str, Estimate | None]
_STREAM = 53


def _by_criterion(review_set: ReviewSet, ratings: ModelledRatings, points: Floats) -> list[ByCriterion]:
    """From `points` [draw, student, modelled criterion]."""
    criteria = [review_set.rubric[index] for index in ratings.criteria]
    columns = [
        estimates(points[:, :, index], within=Scale(criterion.low, criterion.high))
        for index, criterion in enumerate(criteria)
    ]
    ids = [criterion.id for criterion in criteria]
    return [dict(zip(ids, row, strict=True)) for row in zip(*columns, strict=True)]


def student_means(
    review_set: ReviewSet, ratings: ModelledRatings, posterior: Posterior
) -> list[StudentMeanJson]:
    """The paper's mu_p[IPR] and mu_ip[IPR], with the centring undone."""
    data = posterior.data
    scale = Scale(review_set.lows[ratings.criteria].min(), review_set.highs[ratings.criteria].max())
    entries: list[StudentMeanJson] = []
    for block, draws in posterior.students():
        means = estimates((data.centre + data.unit * draws.means).mean(axis=2), within=scale)
        criteria: list[ByCriterion] | list[None] = [None] * len(block)
        if posterior.model.by_criterion:
            criteria = _by_criterion(review_set, ratings, ratings.in_points(draws.means, data))
        entries += [
            {"id": review_set.authors[author], "mean": mean, "criteria": each}
            for author, mean, each in zip(ratings.authors[block], means, criteria, strict=True)
        ]
    return entries


def proficiency(
    review_set: ReviewSet, ratings: ModelledRatings, posterior: Posterior
) -> tuple[Floats, list[ByCriterion]]:
    """Draws of the total [draw, author], and estimates by criterion where the model has them."""
    weights, level = review_set.weights, np.nan_to_num(ratings.level)
    unmodelled = weights @ level - weights[ratings.criteria] @ level[ratings.criteria]
    constant = np.setdiff1d(np.flatnonzero(weights > 0), ratings.criteria)
    fixed = {review_set.rubric[index].id: estimates(ratings.level[None, [index]])[0] for index in constant}
    by_criterion: list[ByCriterion] = [
        dict.fromkeys(criterion.id for criterion in review_set.rubric) for _ in review_set.authors
    ]
    totals = np.empty((len(posterior.parameters.slope), len(review_set.authors)), dtype=np.float32)
    for block, draws in posterior.students():
        points = ratings.in_points(draws.means, posterior.data)
        totals[:, ratings.authors[block]] = unmodelled + points @ weights[ratings.criteria]
        if draws.means.shape[2] == len(ratings.criteria):
            for author, row in zip(
                ratings.authors[block], _by_criterion(review_set, ratings, points), strict=True
            ):
                by_criterion[author] |= fixed | row

    # An author without ratings could be like any classmate.
    unrated = np.setdiff1d(np.arange(len(review_set.authors)), ratings.authors)
    classmates = np.random.default_rng([review_set.seed, _STREAM]).choice(
        ratings.authors, (len(totals), len(unrated))
    )
    totals[:, unrated] = np.take_along_axis(totals, classmates, axis=1)
    return totals, by_criterion

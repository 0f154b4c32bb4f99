"""From a review set to the rating model's posterior."""

import numpy as np

from schemas.report.document import FitJson
from schemas.review_set import HIDDEN, Floats, Indexes, ReviewSet
from stan_models.ratings.draws import RatingDraws
from stan_models.ratings.sampling import sample_ratings
from stan_models.ratings.stan_input import Ratings
from stan_models.runtime.sampler import Sampler
from worker.analysis.parts import ReportPart, blank, fit_part
from worker.analysis.ratings.posterior import RatingPosterior

CONSTANT = -1
_DRAWS_WITHOUT_FIT = 1000


def criterion_sources(scores: Floats) -> Indexes:
    """For each criterion: itself if it is fitted, the earlier one that it copies, or CONSTANT."""
    first_with: dict[bytes, int] = {}
    return np.array(
        [
            first_with.setdefault(np.nan_to_num(column, nan=np.inf).tobytes(), index)
            if len(levels_used(column)) > 1
            else CONSTANT
            for index, column in enumerate(scores.T)
        ]
    )


def levels_used(scores: Floats) -> Floats:
    return np.unique(scores[~np.isnan(scores)])


def score_step(scores: Floats) -> float:
    """The smallest gap between the scores given on one criterion."""
    return float(np.diff(levels_used(scores)).min())


def leniency_can_be_told(review_set: ReviewSet) -> bool:
    """Only a reviewer's repeated reviews tell leniency from chance."""
    reviewer = review_set.peer.reviewer
    return bool(np.bincount(reviewer[reviewer != HIDDEN], minlength=1).max() > 1)


def fit_ratings(review_set: ReviewSet, sampler: Sampler) -> tuple[RatingPosterior, ReportPart]:
    """The posterior from the peers' ratings alone, and the report's `fit` section."""
    sources = criterion_sources(review_set.peer.scores)
    if (sources == CONSTANT).all():
        nothing_to_fit: FitJson = {
            **blank(FitJson),
            "model": "ratings",
            "sampler": "none",
            "converged": True,
            "seed": review_set.seed,
        }
        nothing_to_fit.update({"divergences": 0, "draws": 0, "attempts": 0, "seconds": 0.0})
        draws = _without_variation(review_set)
        return _in_rubric_order(review_set, draws, sources), ReportPart(sections={"fit": nothing_to_fit})
    fit = sample_ratings(ratings_to_fit(review_set), sampler, review_set.seed)
    section = fit_part(fit, model="ratings", sampler="NUTS (PyStan)", seed=review_set.seed)
    return _in_rubric_order(review_set, fit.draws, sources), section


def ratings_to_fit(review_set: ReviewSet) -> Ratings:
    peer = review_set.peer
    sources = criterion_sources(peer.scores)
    scores = peer.scores[:, sources == np.arange(len(sources))]
    usable = ~np.isnan(scores).all(axis=1)
    reviewer, reviewers = None, 0
    if leniency_can_be_told(review_set):
        # A hidden reviewer among named ones is lenient like anyone, but is never seen again.
        reviewer = peer.reviewer[usable]
        hidden = reviewer == HIDDEN
        reviewers = len(review_set.reviewers) + int(hidden.sum())
        reviewer[hidden] = np.arange(len(review_set.reviewers), reviewers)
    steps = np.array([score_step(column) for column in scores.T])
    return Ratings(peer.author[usable], reviewer, scores[usable], len(review_set.authors), reviewers, steps)


def _without_variation(review_set: ReviewSet) -> RatingDraws:
    nothing = np.zeros((_DRAWS_WITHOUT_FIT, 0))
    return RatingDraws(
        level=nothing,
        proficiency_covariance=nothing[:, :, None] * nothing[:, None],
        error_covariance=nothing[:, :, None] * nothing[:, None],
        leniency_sd=np.zeros(_DRAWS_WITHOUT_FIT),
        loading=np.zeros(0),
        proficiency=np.zeros((_DRAWS_WITHOUT_FIT, len(review_set.authors), 0), dtype=np.float32),
        leniency=nothing,
    )


def _in_rubric_order(review_set: ReviewSet, draws: RatingDraws, sources: Indexes) -> RatingPosterior:
    """Put constant and copied criteria back, and leniency into points of the total."""
    fitted = sources == np.arange(len(sources))
    spread_out = (np.flatnonzero(fitted)[:, None] == sources).astype(float)  # [fitted, criterion]
    constant = np.where(sources == CONSTANT, np.fmax.reduce(review_set.peer.scores, axis=0), 0.0)
    criteria = draws.proficiency
    if not fitted.all():
        criteria = criteria @ spread_out.astype(np.float32)
        criteria += constant
    loading = draws.loading @ spread_out
    total_per_unit = float(review_set.weights @ loading)
    named = draws.leniency[:, : len(review_set.reviewers)]
    return RatingPosterior(
        level=draws.level @ spread_out + constant,
        proficiency_covariance=spread_out.T @ draws.proficiency_covariance @ spread_out,
        error_covariance=spread_out.T @ draws.error_covariance @ spread_out,
        leniency_sd=draws.leniency_sd * total_per_unit,
        loading=loading / (total_per_unit or 1.0),
        criteria=criteria,
        total=criteria @ review_set.weights.astype(np.float32),
        leniency=named * total_per_unit if named.size else np.zeros((len(named), len(review_set.reviewers))),
        fitted=fitted,
    )

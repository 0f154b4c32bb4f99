"""How noisy the rankers are."""

import numpy as np

from schemas.findings import Finding, count_of
from schemas.review_set import HIDDEN, Floats, Indexes, ReviewSet
from stan_models.bayesrank.design import NOISE_FLOOR, NOISE_MEAN, NOISE_SD
from worker.analysis.estimates import estimate, estimates
from worker.analysis.parts import ReportPart
from worker.analysis.rankings.fits import RankingPosterior

_NOISY_MULTIPLE = 2.0
_NOISY_CERTAINTY = 0.9


def rankers_part(review_set: ReviewSet, posterior: RankingPosterior) -> ReportPart:
    typical = NOISE_FLOOR + np.exp(posterior.class_level[:, NOISE_MEAN])
    several = np.count_nonzero(~np.isnan(posterior.noise[0])) > 1
    section = {
        "noise": estimate(typical),
        "noise_spread": estimate(posterior.class_level[:, NOISE_SD]) if several else None,
    }
    return ReportPart(
        reviewers={"noise": estimates(posterior.noise)},
        sections={"ranking": section},
        findings=[*_noisy(review_set, posterior.noise, typical), *_all_tied(review_set)],
    )


def _ids(review_set: ReviewSet, reviewers: Indexes) -> tuple[str, ...]:
    return tuple(review_set.reviewers[each] for each in np.unique(reviewers) if each != HIDDEN)


def _noisy(review_set: ReviewSet, noise: Floats, typical: Floats) -> list[Finding]:
    noisy = np.flatnonzero((noise > _NOISY_MULTIPLE * typical[:, None]).mean(axis=0) >= _NOISY_CERTAINTY)
    if not len(noisy):
        return []
    message = (
        f"The rankings of {count_of(len(noisy), 'reviewer')} are over twice as noisy as is typical in this "
        "class, so they count for less."
    )
    action = "Check that they took 1 to be the best. A different view is no fault in itself."
    return [Finding("noisy_rankers", "warning", message, action, reviewers=_ids(review_set, noisy))]


def _all_tied(review_set: ReviewSet) -> list[Finding]:
    rankings = review_set.rankings
    first = np.unique(rankings.ranking, return_index=True)[1]
    last = np.append(first[1:], len(rankings)) - 1
    tied = first[rankings.rank[first] == rankings.rank[last]]
    if not len(tied):
        return []
    message = f"In {count_of(len(tied), 'ranking')} all the places are tied, which says nothing of the order."
    action = "Ask reviewers to choose, even between works that are close."
    reviewers = _ids(review_set, rankings.reviewer[tied])
    return [Finding("all_places_tied", "info", message, action, reviewers=reviewers)]

"""How noisy the rankers are."""

from collections import defaultdict

import numpy as np

from schemas.findings import Finding, count_of
from schemas.report.ranking import ClassNoiseFields
from schemas.review_set import HIDDEN, Floats, Indexes, ReviewSet
from stan_models.bayesrank.design import NOISE_FLOOR, NOISE_MEAN, NOISE_SD
from worker.analysis.draws import Draws
from worker.analysis.estimates import estimate, estimates
from worker.analysis.parts import ReportPart
from worker.analysis.rankings.fits import RankingPosterior

_NOISY_MULTIPLE = 2.0
_NOISY_CERTAINTY = 0.9
_PLACES_UNLIKELY_TO_MATCH = 10


def rankers_part(review_set: ReviewSet, posterior: RankingPosterior) -> tuple[ReportPart, ClassNoiseFields]:
    typical = NOISE_FLOOR + np.exp(posterior.class_level[:, NOISE_MEAN])
    several = np.count_nonzero(~np.isnan(posterior.noise[0])) > 1
    section: ClassNoiseFields = {
        "noise": estimate(typical),
        "noise_spread": estimate(posterior.class_level[:, NOISE_SD]) if several else None,
    }
    part = ReportPart(
        reviewers={"noise": estimates(posterior.noise)},
        draws={
            "noise": Draws(posterior.noise, ("reviewer",)),
            "typical_noise": Draws(typical),
            "noise_spread": Draws(posterior.class_level[:, NOISE_SD]),
        },
        findings=[
            *_noisy(review_set, posterior.noise, typical),
            *_all_tied(review_set),
            *_identical(review_set),
        ],
    )
    return part, section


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


def _identical(review_set: ReviewSet) -> list[Finding]:
    """The model takes rankers to err independently, so it reads copies as proof of accuracy."""
    rankings = review_set.rankings
    sizes = np.bincount(rankings.ranking)
    long = sizes >= _PLACES_UNLIKELY_TO_MATCH
    by_order = defaultdict(list)
    for stop, size in zip(np.cumsum(sizes)[long], sizes[long], strict=True):
        places = slice(stop - size, stop)
        if len(np.unique(rankings.rank[places])) >= _PLACES_UNLIKELY_TO_MATCH:
            by_order[rankings.author[places].tobytes()].append(rankings.reviewer[stop - 1])
    copies = np.array([reviewer for same in by_order.values() if len(same) > 1 for reviewer in same])
    if not len(copies):
        return []
    message = f"{len(copies):,} long rankings each match another in every place, which is rare by chance."
    action = "If they were copied, or left in the form's own order, remove them: they count as agreement."
    return [Finding("identical_rankings", "warning", message, action, reviewers=_ids(review_set, copies))]

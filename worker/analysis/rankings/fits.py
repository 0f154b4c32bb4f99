"""The three fits of a class: with self-bias corrected, without self ranks, and with them at face value."""

import time
from dataclasses import dataclass, replace

import numpy as np

from schemas.review_set import HIDDEN, Floats, Indexes, Mask, Rankings, ReviewSet
from stan_models.bayesrank.design import Design, arrange
from stan_models.bayesrank.fit import compile_sampler, fit_proficiency, fit_rankings
from stan_models.runtime.convergence import Fit
from stan_models.runtime.sampler import Sampler
from worker.analysis.participation import reviews_received

# A shorter anonymous ranking says next to nothing of its ranker, so all such share one noise.
_PLACES_FOR_OWN_NOISE = 5


@dataclass(frozen=True)
class RankingPosterior:
    """Draws come first in every array but `group`. NaN marks those of whom a fit knows nothing."""

    class_level: Floats
    proficiency: Floats  # [draw, author]
    peers_only: Floats  # the same without self ranks
    uncorrected: Floats | None  # the same with self ranks at face value; None if self-bias is not modelled
    noise: Floats  # [draw, reviewer]
    self_bias: Floats  # [draw, reviewer]
    group: Indexes  # [author]; authors whom rankings connect share a number, and the unranked have -1


def peer_places(rankings: Rankings) -> Mask:
    """The places that are still compared with another once the self ranks are gone."""
    by_peer = ~rankings.is_self
    return np.asarray(by_peer & (np.bincount(rankings.ranking, by_peer)[rankings.ranking] > 1))


def fit_class(review_set: ReviewSet, sampler: Sampler) -> Fit[RankingPosterior]:
    """The diagnostics are the reported model's, but it counts as converged only if the others did too."""
    compile_sampler(sampler)
    started = time.perf_counter()
    rankings, seed = review_set.rankings, review_set.seed
    reviewed = reviews_received(review_set) > 0
    everything = np.ones(len(rankings), bool)
    corrects = review_set.model == "bayesrank" and bool(rankings.is_self.any())

    design = _design(review_set, everything, corrects)
    identified = np.unique(rankings.reviewer[rankings.reviewer != HIDDEN])
    fit = fit_rankings(sampler, design, seed=seed, rankers_kept=len(identified))
    fits = [(fit.diagnostics, fit.attempts)]

    def by_author(draws: Floats, places: Mask) -> Floats:
        spread = _spread(draws, np.unique(rankings.author[places]), len(reviewed))
        spread[:, ~reviewed] = np.nan  # a self rank alone gives no result
        return spread

    def refit(places: Mask) -> Floats:
        if not places.any():
            return np.full_like(proficiency, np.nan)
        other = fit_proficiency(sampler, _design(review_set, places, corrects=False), seed=seed)
        fits.append((other.diagnostics, other.attempts))
        return by_author(other.draws.proficiency, places)

    proficiency = by_author(fit.draws.proficiency, everything)
    # A ranker with several works of their own has a bias for each, and the first stands for them.
    biased, first = np.unique(design.bias_ranker[design.bias_ranker < len(identified)], return_index=True)
    group = np.full(len(reviewed), -1)
    group[np.unique(rankings.author)] = design.group
    posterior = RankingPosterior(
        class_level=np.concatenate(fit.draws.class_level),
        proficiency=proficiency,
        peers_only=refit(peer_places(rankings)) if rankings.is_self.any() else proficiency,
        uncorrected=refit(everything) if corrects else None,
        noise=_spread(fit.draws.noise, identified, len(review_set.reviewers)),
        self_bias=_spread(fit.draws.self_bias[..., first], identified[biased], len(review_set.reviewers)),
        group=np.where(reviewed, group, -1),
    )
    diagnostics = replace(fit.diagnostics, people_mixed=all(each.people_mixed for each, _ in fits))
    return Fit(posterior, diagnostics, max(attempts for _, attempts in fits), time.perf_counter() - started)


def _design(review_set: ReviewSet, places: Mask, corrects: bool) -> Design:
    """Identified rankers are numbered first, in the review set's order."""
    rankings = review_set.rankings
    ranking, reviewer = rankings.ranking[places], rankings.reviewer[places]
    is_long = np.bincount(ranking)[ranking] >= _PLACES_FOR_OWN_NOISE
    anonymous = len(review_set.reviewers) + np.where(is_long, 1 + ranking, 0)
    return arrange(
        ranking,
        np.unique(rankings.author[places], return_inverse=True)[1],
        np.unique(np.where(reviewer == HIDDEN, anonymous, reviewer), return_inverse=True)[1],
        rankings.rank[places],
        rankings.is_self[places] & corrects,
    )


def _spread(draws: Floats, columns: Indexes, width: int) -> Floats:
    """From [chain, draw, column] to [draw, width], with NaN in the other columns."""
    count = draws.shape[0] * draws.shape[1]
    spread = np.full((count, width), np.nan, np.float32)
    spread[:, columns] = draws.reshape(count, len(columns))
    return spread

from dataclasses import replace

import numpy as np
import pytest

from benchmarks.grades.posteriors import consensus_of
from benchmarks.grades.simulated import with_top_givers
from schemas.review_set import Calibrations
from tests.simulation.review_sets import by, rescored, simulated_review_set, without
from tests.worker.analysis.grades.fitted import fit, fit_rows, rmse, simulated, table
from worker.analysis.participation import peer_means


def test_with_honest_reviews_it_beats_the_peer_mean_by_as_much_as_it_says(sampler):
    honest = simulated(sampler)
    truth = honest.truth.proficiency.sum(axis=1)
    error = rmse(honest.consensus.worth, truth)
    assert error < 0.9 * rmse(peer_means(honest.review_set), truth)
    assert np.sqrt(honest.consensus.variance.mean()) == pytest.approx(error, rel=0.2)


def test_random_reviewers_are_discounted(sampler):
    mixed = simulated(sampler, random_reviewers=0.15)
    truth, peer = mixed.truth.proficiency.sum(axis=1), mixed.review_set.peer
    assert rmse(mixed.consensus.worth, truth) < 0.87 * rmse(peer_means(mixed.review_set), truth)
    is_random = mixed.truth.random_reviewer[peer.reviewer]
    assert mixed.consensus.shares[is_random].mean() < 0.6 * mixed.consensus.shares[~is_random].mean()


def test_top_scores_that_the_work_earned_are_believed(sampler):
    rng = np.random.default_rng(0)
    worth = np.where(np.arange(60) % 4, 10, rng.integers(3, 9, 60))
    rows = [
        {"author": f"s{author:02}", "reviewer": f"s{(author + shift) % 60:02}", "score": int(worth[author])}
        for author in range(60)
        for shift in (1, 4, 16)
    ]
    np.testing.assert_allclose(fit_rows(rows, sampler, scale="0:10").consensus.worth, worth, atol=0.3)


def test_a_blank_is_not_a_low_score(sampler):
    honest = simulated(sampler)
    review_set = honest.review_set
    blanked = np.where(np.arange(5) < 2, np.nan, review_set.peer.scores)
    whole = ~np.isnan(review_set.peer.scores).any(axis=1) & (review_set.peer.author < 40)
    changes = (
        consensus_of(rescored(review_set, whole, blanked), honest.posterior).worth - honest.consensus.worth
    )
    assert abs(changes[:40].mean()) < 0.4


def test_sample_texts_reveal_a_harsh_reviewer_and_an_offset_shared_by_all_is_nobodys(sampler):
    honest = simulated(sampler)
    review_set, reviewer = honest.review_set, np.repeat(np.arange(200), 3)
    reference = np.tile([[3.0], [4], [5]], (200, 5))
    scores = (
        reference
        + honest.truth.leniency[reviewer, None] / 5
        + np.random.default_rng(0).normal(0, 0.5, (600, 1))
    )

    def with_samples(reference):
        changed = replace(review_set, calibrations=Calibrations(reviewer, scores, reference))
        return replace(honest, review_set=changed, consensus=consensus_of(changed, honest.posterior))

    def leniency_error(fitted):
        return rmse(table(fitted.reviewers().reviewers["leniency"])[0], honest.truth.leniency)

    informed, truth = with_samples(reference), honest.truth.proficiency.sum(axis=1)
    assert rmse(informed.consensus.worth, truth) < rmse(honest.consensus.worth, truth)
    assert leniency_error(informed) < 0.9 * rmse(
        honest.posterior.leniency.mean(axis=0), honest.truth.leniency
    )
    assert rmse(with_samples(reference - 1).consensus.worth, informed.consensus.worth) < 0.1
    gaps = (scores - reference).sum(axis=1)[:3]
    expected = {"ratings": 3, "offset": gaps.mean(), "error": np.sqrt(np.mean(gaps**2))}
    assert informed.reviewers().reviewers["calibration"][0] == pytest.approx(expected, abs=1e-3)


def test_a_self_rating_moves_nothing(sampler):
    _, truth = simulated_review_set(20)

    def grades(own):
        rows = [
            row | {"score": own} if row["role"] == "self" and row["author"] == "s01" else row
            for row in truth.rows
        ]
        return fit_rows(rows, sampler, scale="1:7").grades().students["grade"]

    assert grades(1) == grades(7)


@pytest.mark.parametrize("strategy", [lambda class_, own: rescored(class_, own, class_.lows), without])
def test_marking_others_down_or_skipping_reviews_earns_next_to_nothing(sampler, strategy):
    honest = simulated(sampler)
    cheats = np.arange(0, 200, 25)
    own = by(honest.review_set, cheats)
    changes = (fit(strategy(honest.review_set, own), sampler).consensus.worth - honest.consensus.worth) / 30
    assert changes[cheats].mean() - changes.mean() < 0.005
    assert changes[honest.review_set.peer.author[own]].mean() > -0.015


def test_those_who_always_give_the_top_score_are_corrected(sampler):
    lazy = fit(with_top_givers(0), sampler)
    marks = lazy.review_set.instructor_grades
    assert rmse(lazy.consensus.worth, marks) < 0.85 * rmse(peer_means(lazy.review_set), marks)


def test_a_criterion_that_no_reviewer_of_a_work_scored_keeps_full_marks_full(sampler):
    honest = simulated(sampler)
    scores = np.where(np.arange(5) < 2, np.nan, honest.review_set.highs)
    changed = honest.with_reviews(rescored(honest.review_set, honest.review_set.peer.author == 0, scores))
    assert changed.consensus.worth[0] == pytest.approx(35)

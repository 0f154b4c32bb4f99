from dataclasses import replace

import numpy as np
import pytest

from benchmarks.grades.flags import PLANTED, planted
from schemas.report.grading import FLAG_CODES
from tests.simulation.review_sets import SINGLE_SCORE, by, rescored, simulated_review_set
from tests.worker.analysis.grades.fitted import codes, fit, fit_rows, simulated, table
from worker.analysis.grades.consensus import find_consensus


def flagged(part, code):
    return {
        index for index, flags in enumerate(part.reviewers["flags"]) for flag in flags if flag["code"] == code
    }


def test_few_honest_reviewers_are_flagged(sampler):
    classes = [simulated(sampler), simulated(sampler, 600, **SINGLE_SCORE)]
    assert np.mean([bool(flags) for each in classes for flags in each.reviewers().reviewers["flags"]]) <= 0.02


def test_planted_cases_are_flagged_and_become_findings(sampler):
    plain = {"reviews": 8, "missing": 0, "level": 3.5, "proficiency_sd": 0.4, "error_sd": 0.5}
    review_set, _ = simulated_review_set(leniency_sd=0.2, self_bias_sd=0.2, **plain)
    part = fit(planted(review_set, np.random.default_rng(0)), sampler).reviewers()
    for code in FLAG_CODES:
        assert set(PLANTED[code]) <= flagged(part, code), code
        (finding,) = (each for each in part.findings if each.code == f"reviewer_{code}")
        assert finding.reviewers == tuple(
            review_set.reviewers[index] for index in sorted(flagged(part, code))
        )
    assert [flag["partner"] for flag in part.reviewers["flags"][5]] == [review_set.reviewers[6]]
    assert sum(map(bool, part.reviewers["flags"][7:])) <= 2


def test_favours_between_teams_name_the_two_members(sampler):
    rng = np.random.default_rng(0)
    roster = [{"id": f"s{index:02}", "team": f"t{index // 3}"} for index in range(24)]
    scores = np.rint(rng.normal(40, 5, 8) + rng.normal(0, 4, (24, 8)))
    scores[0, 1] = scores[4, 0] = scores[9, 5] = 80  # the last is not returned
    rows = [
        {"author": f"t{team}", "reviewer": roster[index]["id"], "score": score}
        for (index, team), score in np.ndenumerate(scores)
    ]
    assert flagged(fit_rows(rows, sampler, scale="0:100", roster=roster).reviewers(), "mutual_favour") == {
        0,
        4,
    }


def test_one_score_throughout_half_the_class_is_a_finding_and_not_flags(sampler):
    review_set, _ = simulated_review_set(**SINGLE_SCORE | {"level": 9, "missing": 0})
    part = fit(rescored(review_set, by(review_set, range(28)), review_set.highs), sampler).reviewers()
    assert "one_score_common" in codes(part)
    assert all(part.reviewers["one_score"][:28])
    assert sum(map(bool, part.reviewers["flags"])) <= 3


def test_consistency_matches_the_simulated_share_of_signal(sampler):
    honest = simulated(sampler)
    signal, noise = 0.64 * (5 + 20 * 0.6), 0.64 * (5 + 20 * 0.3) + 5 / 12
    mean, low, high = table(honest.reviewers().reviewers["consistency"])
    assert np.nanmean(mean) == pytest.approx(signal / (signal + noise), abs=0.08)
    assert np.mean((low < signal / (signal + noise)) & (high > signal / (signal + noise))) > 0.85


def test_quality_falls_with_randomness_and_with_leniency(sampler):
    mixed = simulated(sampler, random_reviewers=0.15)
    quality, is_random = table(mixed.reviewers().reviewers["review_quality"])[0], mixed.truth.random_reviewer
    assert np.nanmean(quality[is_random]) < np.nanmean(quality[~is_random]) / 2
    assert np.corrcoef(quality[~is_random], np.abs(mixed.truth.leniency[~is_random]))[0, 1] < -0.2


def test_giving_every_work_the_class_average_does_not_buy_quality(sampler):
    honest = simulated(sampler)
    review_set = rescored(honest.review_set, by(honest.review_set, range(8)), np.full(5, 4.0))
    changed = replace(honest, review_set=review_set, consensus=find_consensus(review_set, honest.posterior))
    quality = table(changed.reviewers().reviewers["review_quality"])[0]
    assert np.median(quality[:8]) < np.median(quality[8:]) / 2


def test_helpfulness_is_the_mean_of_the_ratings_given_and_stays_out_of_quality(sampler):
    honest = simulated(sampler)
    peer = honest.review_set.peer
    helpfulness = np.full(len(peer), np.nan)
    helpfulness[np.flatnonzero(peer.reviewer == 0)[:2]] = 2, 5
    rated = replace(
        honest, review_set=replace(honest.review_set, peer=replace(peer, helpfulness=helpfulness))
    )
    columns = rated.reviewers().reviewers
    assert columns["helpfulness"][:2] == [3.5, None]
    assert columns["review_quality"] == honest.reviewers().reviewers["review_quality"]

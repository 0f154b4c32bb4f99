from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.grades.flags import PLANTED, planted
from benchmarks.grades.review_quality import quality_by_strategy
from schemas.report.grading import FLAG_CODES
from schemas.review_set import Scale
from tests.simulation.review_sets import SINGLE_SCORE, by, rescored, simulated_review_set
from tests.worker.analysis.grades.fitted import codes, fit, fit_rows, simulated, table


def flagged(part, code):
    return {
        index for index, flags in enumerate(part.reviewers["flags"]) for flag in flags if flag["code"] == code
    }


def test_few_honest_reviewers_are_flagged(sampler):
    classes = [simulated(sampler), simulated(sampler, 600, **SINGLE_SCORE)]
    assert (
        np.mean([bool(flags) for each in classes for flags in each.reviewers().reviewers["flags"]]) <= 0.025
    )


def test_planted_cases_are_flagged_and_become_findings(sampler):
    plain = {"reviews": 8, "missing": 0, "level": 3.5, "proficiency_sd": 0.4, "error_sd": 0.5}
    review_set, _ = simulated_review_set(leniency_sd=0.2, self_bias_sd=0.2, **plain)
    part = fit(planted(review_set, np.random.default_rng(0)), sampler).reviewers()
    for code in FLAG_CODES:
        assert set(PLANTED[code]) <= flagged(part, code), code
        (finding,) = (each for each in part.findings if each.code == f"reviewer_{code}")
        sizes = {
            id_: flag["size"]
            for id_, flags in zip(review_set.reviewers, part.reviewers["flags"], strict=True)
            for flag in flags
            if flag["code"] == code
        }
        assert [sizes[id_] for id_ in finding.reviewers] == sorted(sizes.values(), reverse=True)
    (inflated,) = part.reviewers["flags"][4]
    assert inflated["size"] == pytest.approx(part.reviewers["self_bias"][4]["mean"] / 30, abs=1e-4)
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


@pytest.mark.parametrize("kind", [{}, SINGLE_SCORE])
def test_careful_reviewing_beats_the_top_score_the_average_and_random_scores(sampler, kind):
    honest = simulated(sampler, 600 if kind else 200, **kind)
    careful, *lazy = quality_by_strategy(
        honest.review_set, lambda _: honest.posterior, np.random.default_rng(0)
    )
    assert careful > max(lazy)


def test_matching_the_instructor_is_full_quality_whatever_the_other_peers_gave(sampler):
    honest = simulated(sampler, 600, **SINGLE_SCORE)
    review_set, marks = honest.review_set, honest.review_set.instructor_grades
    exact = honest.with_reviews(
        rescored(review_set, by(review_set, range(20)), marks[review_set.peer.author, None])
    )
    assert np.nanmin(table(exact.reviewers(marks).reviewers["review_quality"])[0, :20]) == 1
    in_percent = exact.reviewers(40 + 5 * marks, instructor_scale=Scale(0, 100))
    assert np.nanmean(table(in_percent.reviewers["review_quality"])[0, :20]) > 0.93


@settings(max_examples=15)
@given(st.integers(0, 59), st.sampled_from([1, 7]))
def test_one_review_however_wild_flags_no_careful_reviewer(sampler, reviewer, score):
    careful = simulated(sampler, 60, leniency_sd=0.1, error_sd=0.4, missing=0, self_ratings=False)
    peer = careful.review_set.peer
    wild = np.arange(len(peer)) == np.argmax(peer.reviewer == reviewer)
    changed = careful.with_reviews(rescored(careful.review_set, wild, np.full(5, score)))
    assert changed.reviewers().reviewers["flags"][reviewer] == []


def test_the_reviewer_behind_several_disagreements_is_named(sampler):
    review_set = simulated(
        sampler, 60, leniency_sd=0.1, error_sd=0.4, missing=0, self_ratings=False
    ).review_set
    two = np.isin(np.arange(len(review_set.peer)), np.flatnonzero(review_set.peer.reviewer == 7)[:2])
    part = fit(rescored(review_set, two, review_set.lows), sampler).reviewers()
    assert [(each.code, each.reviewers) for each in part.findings] == [("reviewer_harsh", ("s08",))]
    assert "on 2 of 4 submissions" in part.reviewers["flags"][7][0]["message"]

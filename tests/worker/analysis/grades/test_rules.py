"""The rules of a grade in docs/grades.md, for any reviews and any variances that a fit could give."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from schemas.review_set import HIDDEN, Scale
from tests.simulation.review_sets import by, rescored, simulated_review_set, without
from tests.worker.analysis.grades.fitted import simulated, table
from worker.analysis.grades import rating_grades_part
from worker.analysis.grades.class_model import ClassModel
from worker.analysis.grades.consensus import find_consensus
from worker.analysis.grades.marks import rating_grades

EXACT = 1e-7
seeds = st.integers(0, 10**6)
quickly = settings(max_examples=40)


def any_class(seed, half_filled=0.2):
    """Of 4 to 24 students, some of whom score at random, give the lowest or top score, or are hidden."""
    rng = np.random.default_rng(seed)
    criteria = int(rng.choice([1, 3]))
    review_set, _ = simulated_review_set(
        int(rng.integers(4, 25)),
        seed=seed,
        reviews=3,
        criteria=criteria,
        level=rng.uniform(3, 7),
        random_reviewers=0.2,
        half_filled=half_filled,
        instructor_grades=0,
    )
    review_set = rescored(review_set, by(review_set, range(rng.integers(3))), review_set.lows)
    review_set = rescored(review_set, by(review_set, [rng.integers(3, 9)]), review_set.highs)
    peer = review_set.peer
    reviewer = np.where(rng.random(len(peer)) < rng.choice([0, 0, 0.2, 1]), HIDDEN, peer.reviewer)
    levels = np.nanmean(peer.scores, axis=0)
    variances = criteria**2 * np.exp(rng.normal(-0.5, 1, 3))
    model = ClassModel(levels, np.eye(criteria) + 0.5, np.ones(criteria, bool), levels.sum(), *variances)
    return replace(review_set, peer=replace(peer, reviewer=reviewer)), model, rng


def raised(review_set, review, criterion, points):
    scores = review_set.peer.scores + points * (np.arange(len(review_set.rubric)) == criterion)
    return rescored(review_set, np.arange(len(scores)) == review, scores)


def some_marks(review_set, consensus, rng, count):
    """Within a tenth of the scale of the peers' view, and never zero."""
    scale = review_set.total_scale
    marks = (consensus.worth + rng.uniform(-0.1, 0.1, len(consensus.worth)) * scale.span).clip(
        scale.low, scale.high
    )
    return np.where(rng.permutation(len(marks)) < count, marks, np.nan)


@quickly
@given(seeds, st.sampled_from([0.01, 1, 6]))
def test_raising_a_score_never_lowers_that_grade(seed, points):
    review_set, model, rng = any_class(seed)
    before = find_consensus(review_set, model).worth
    for review in rng.permutation(len(review_set.peer))[:8]:
        changed = raised(review_set, review, rng.integers(len(review_set.rubric)), points)
        author = review_set.peer.author[review]
        assert find_consensus(changed, model).worth[author] >= before[author] - EXACT


@quickly
@given(seeds)
def test_a_small_change_in_a_score_makes_a_small_change_in_every_grade(seed):
    review_set, model, rng = any_class(seed)
    marks = np.where(
        rng.random(len(review_set.authors)) < 0.3, rng.uniform(1, 7) * len(review_set.rubric), np.nan
    )
    review_set = replace(review_set, instructor_grades=marks)
    changed = raised(review_set, rng.integers(len(review_set.peer)), 0, 0.001)
    before, after = (rating_grades(each, find_consensus(each, model)).mean for each in (review_set, changed))
    assert np.nanmax(np.abs(after - before)) < 0.02


@quickly
@given(seeds)
def test_a_grade_stays_within_the_totals_received_unless_its_reviewers_were_harsh(seed):
    review_set, model, _ = any_class(seed, half_filled=0)
    consensus, peer = find_consensus(review_set, model), review_set.peer
    for author in np.unique(peer.author):
        totals = peer.scores[peer.author == author].sum(axis=1)
        harshness = max(0, -consensus.by_review.leniency[peer.author == author].min())
        assert totals.min() - EXACT <= consensus.worth[author] <= totals.max() + harshness + EXACT


@quickly
@given(seeds)
def test_unanimous_full_marks_are_full_marks(seed):
    review_set, model, rng = any_class(seed)
    author = rng.choice(review_set.peer.author)
    changed = rescored(review_set, review_set.peer.author == author, review_set.highs)
    assert find_consensus(changed, model).worth[author] == pytest.approx(review_set.total_scale.high)


@quickly
@given(seeds)
def test_reviewers_are_judged_without_the_work_and_none_counts_over_three_times_another(seed):
    review_set, model, rng = any_class(seed)
    peer = review_set.peer
    received = peer.author == rng.choice(peer.author)
    before = find_consensus(review_set, model)
    after = find_consensus(rescored(review_set, received, rng.uniform(1, 7, peer.scores.shape)), model)
    np.testing.assert_allclose(after.shares[received], before.shares[received], atol=EXACT)
    np.testing.assert_allclose(
        after.by_review.leniency[received], before.by_review.leniency[received], atol=EXACT
    )
    assert before.shares[received].max() <= 3 * before.shares[received].min() + EXACT


@quickly
@given(seeds, st.integers(0, 6), st.booleans())
def test_the_explanation_can_be_redone_by_hand_and_calibration_is_one_rising_line(seed, marked, in_percent):
    review_set, model, rng = any_class(seed)
    consensus = find_consensus(review_set, model)
    marks = some_marks(review_set, consensus, rng, marked) * (
        100 / review_set.total_scale.high if in_percent else 1
    )
    review_set = replace(
        review_set, instructor_grades=marks, instructor_scale=Scale(0, 100) if in_percent else None
    )
    part = rating_grades_part(review_set, consensus, rating_grades(review_set, consensus))
    grading, changes = (
        part.sections["grading"],
        ("peer_mean", "leniency", "weighting", "shrinkage", "calibration", "instructor"),
    )
    assert grading["slope"] > 0
    for steps, grade, mark in zip(
        part.students["grade_explanation"], part.students["grade"], marks, strict=True
    ):
        if steps is None:
            continue
        totals = steps["review_totals"]
        mean = np.add(totals, steps["review_corrections"]) @ steps["review_shares"]
        pulled = mean + grading["pull"] * (grading["class_mean"] - mean)
        kept = np.clip(pulled, min(totals), max(*totals, mean))
        shown = [steps[name] for name in ("weighted_mean", "after_pull", "before_calibration")]
        assert shown == pytest.approx([mean, pulled, kept], abs=0.005)
        line = np.clip(grading["intercept"] + grading["slope"] * shown[-1], grading["low"], grading["high"])
        assert grade["mean"] == pytest.approx(line if np.isnan(mark) else mark, abs=0.005)
        assert sum(steps[name] for name in changes) == pytest.approx(grade["mean"], abs=0.001)
        for correction, reason in zip(steps["review_corrections"], steps["review_reasons"], strict=True):
            assert reason or not correction


@quickly
@given(seeds)
def test_self_ratings_never_count(seed):
    review_set, model, rng = any_class(seed)
    own = review_set.own
    changed = rescored(review_set, np.ones(len(own), bool), rng.integers(1, 8, own.scores.shape), "own")
    before, after = (rating_grades(each, find_consensus(each, model)).mean for each in (review_set, changed))
    np.testing.assert_array_equal(after, before)


@settings(max_examples=6)
@given(seeds, st.sampled_from(["skips", "gives the lowest score", "takes a point off"]))
def test_skipping_reviews_or_marking_others_down_does_not_pay(sampler, seed, strategy):
    honest = simulated(sampler)
    review_set, gains = honest.review_set, []
    for student in np.random.default_rng(seed).permutation(200)[:12]:
        own = by(review_set, student)
        scores = review_set.lows if strategy == "gives the lowest score" else review_set.peer.scores - 1
        played = without(review_set, own) if strategy == "skips" else rescored(review_set, own, scores)
        gains.append(
            find_consensus(played, honest.consensus.model).worth[student] - honest.consensus.worth[student]
        )
    assert np.mean(gains) < 0.001 * review_set.total_scale.span


@quickly
@given(seeds, st.integers(0, 20), st.sampled_from(["zero", "penalty", "slip", "override"]), st.booleans())
def test_a_zero_a_penalty_a_slip_or_an_override_stands_and_moves_nobody_else(
    sampler, seed, marked, kind, in_percent
):
    honest, rng = simulated(sampler), np.random.default_rng(seed)
    unit = 100 / 35 if in_percent else 1
    fair = some_marks(honest.review_set, honest.consensus, rng, marked) * unit
    student = rng.choice(np.flatnonzero(np.isnan(fair) & (honest.consensus.worth > 24)))
    deserved, marks = honest.consensus.worth[student] * unit, fair.copy()
    marks[student] = {
        "zero": 0,
        "penalty": deserved - 15 * unit,
        "slip": deserved / 10,
        "override": deserved - 3,
    }[kind]
    id_, scale = honest.review_set.authors[student], Scale(0, 100) if in_percent else None
    before = honest.grades(fair, instructor_scale=scale)
    after = honest.grades(marks, instructor_scale=scale, overrides=(id_,) * (kind == "override"))
    shares = [table(part.students["grade"])[0] / part.sections["grading"]["high"] for part in (before, after)]
    assert np.flatnonzero(np.abs(shares[1] - shares[0]) > 1e-5).tolist() == [student]
    assert after.students["grade"][student]["mean"] == pytest.approx(marks[student], abs=1e-4)
    assert after.sections["grading"]["marks_set_aside"] == [id_]
    named = [each.students for each in after.findings if each.code == "marks_set_aside"]
    assert named == ([] if kind == "override" else [(id_,)])

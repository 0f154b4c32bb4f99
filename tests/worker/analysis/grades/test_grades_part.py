from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.grades.posteriors import consensus_of
from schemas.reading.exports import read_rows
from schemas.report.grading import GradingJson
from schemas.report.typed_schemas import schema_of
from schemas.review_set import Scale
from tests.simulation.review_sets import rescored, without
from tests.worker.analysis.grades.fitted import codes, fit, fit_rows, rmse, simulated, table
from worker.analysis.grades import ranking_grades_part
from worker.analysis.participation import peer_means


@pytest.fixture
def honest(sampler):
    return simulated(sampler)


def coverage(part, marks, hidden=slice(10, None)):
    _, low, high = table(part.students["grade"])
    return ((low <= marks) & (marks <= high))[hidden].mean()


def test_without_marks_grades_are_uncalibrated_and_on_the_rubrics_scale(honest):
    part = honest.grades(instructor_scale=Scale(0, 100))
    grading = part.sections["grading"]
    assert (grading["calibrated"], grading["low"], grading["high"], grading["offset"]) == (False, 5, 35, None)
    assert set(part.students["grade_source"]) == {"uncalibrated"}
    assert codes(part) == ["read_first"]
    assert coverage(part, honest.review_set.instructor_grades) > 0.88


def test_marks_are_kept_and_calibrate_the_rest(honest):
    marks = np.maximum(honest.review_set.instructor_grades - 4, 5)
    part = honest.grades(np.where(np.arange(200) < 10, marks, np.nan))
    grades, grading = table(part.students["grade"]), part.sections["grading"]
    np.testing.assert_array_equal(grades[:, :10], [marks[:10]] * 3)
    assert part.students["grade_source"] == ["instructor"] * 10 + ["calibrated"] * 190
    assert grading["offset"]["high"] < -2
    assert rmse(grades[0, 10:], marks[10:]) == pytest.approx(grading["expected_error"], rel=0.3)
    assert rmse(grades[0, 10:], marks[10:]) < 0.7 * rmse(peer_means(honest.review_set), marks)


def test_intervals_hold_the_hidden_marks_over_many_reveals(honest):
    marks, rng = honest.review_set.instructor_grades, np.random.default_rng(0)
    hidden = [rng.permutation(200) >= 10 for _ in range(30)]
    held = [coverage(honest.grades(np.where(each, np.nan, marks)), marks, each) for each in hidden]
    assert 0.85 < np.mean(held) < 0.95


def test_an_instructors_own_scale_is_learned_from_the_marks(honest):
    marks = 60 + honest.review_set.instructor_grades
    part = honest.grades(60 + honest.first_marks(10), instructor_scale=Scale(0, 100))
    assert (part.sections["grading"]["high"], part.sections["grading"]["offset"]) == (100, None)
    assert rmse(table(part.students["grade"])[0], marks) < 0.8 * marks.std()
    assert coverage(part, marks) > 0.8


def test_marks_that_oppose_the_peers_are_reported_and_do_not_reverse_the_order(honest):
    part = honest.grades(40 - honest.first_marks(30))
    assert "grades_disagree" in codes(part)
    assert np.corrcoef(table(part.students["grade"])[0, 30:], honest.consensus.worth[30:])[0, 1] > 0.99


@pytest.mark.parametrize(("count", "finding"), [(2, "marks_set_aside"), (3, "marks_move_class"), (10, None)])
def test_a_few_marks_far_below_the_peers_never_move_the_class_unnoticed(honest, count, finding):
    part = honest.grades(np.where(np.arange(200) < count, honest.consensus.worth - 11, np.nan))
    named = {each.code: each.students for each in part.findings if each.code.startswith("marks_")}
    assert named == ({finding: honest.review_set.authors[:count]} if finding else {})
    assert part.sections["grading"]["calibrated"] == (count > 2)


def test_a_student_nobody_reviewed_has_only_the_instructors_grade(honest):
    review_set = without(honest.review_set, honest.review_set.peer.author < 2)
    unreviewed = replace(honest, review_set=review_set, consensus=consensus_of(review_set, honest.posterior))
    part = unreviewed.grades(honest.first_marks(1))
    assert part.students["grade_source"][:3] == ["instructor", "none", "uncalibrated"]
    assert part.students["grade"][0]["mean"] == review_set.instructor_grades[0]
    assert (part.students["grade"][1], part.students["grade_explanation"][:2]) == (None, [None, None])


def test_identical_scores_give_that_grade_and_judge_no_reviewer(sampler):
    rows = [
        {"author": f"s{a}", "reviewer": f"s{r}", "score": 8} for a in range(6) for r in range(6) if a != r
    ]
    same = fit_rows(rows, sampler, scale="0:10")
    mean, low, high = table(same.grades().students["grade"])
    assert (mean == 8).all()
    assert (high - low > 1).all()
    assert same.reviewers().reviewers["consistency"] == [None] * 6
    assert same.reviewers().reviewers["flags"] == [[]] * 6


def test_the_unit_of_the_scale_does_not_matter(sampler):
    small = simulated(sampler, 20)
    review_set = small.review_set
    rubric = tuple(
        replace(each, low=each.low * 50 - 400, high=each.high * 50 - 400) for each in review_set.rubric
    )
    peer = replace(review_set.peer, scores=review_set.peer.scores * 50 - 400)
    large = fit(replace(review_set, rubric=rubric, peer=peer), sampler)
    expected = table(small.grades(small.first_marks(4)).students["grade"])
    grades = table(large.grades(small.first_marks(4) * 50 - 2000).students["grade"])
    np.testing.assert_allclose((grades + 2000) / 50, expected, atol=0.1)


@settings(max_examples=10)
@given(st.integers(0, 10**6), st.integers(3, 7), st.sampled_from([1, 2, 10]), st.booleans())
def test_any_small_class_gets_grades_inside_the_scale(sampler, seed, students, top, hidden):
    rng = np.random.default_rng(seed)
    rows = [
        {
            "author": f"s{author}",
            "reviewer": "" if hidden else f"s{(author + shift) % students}",
            "criterion": name,
        }
        | {"review": f"{author}-{shift}", "score": int(rng.integers(top + 1))}
        for author in range(students)
        for shift in range(1, rng.integers(2, 4))
        for name in "ab"[: 1 + (author == 0 or rng.random() < 0.8)]
    ]
    fitted = fit_rows(rows, sampler, scale=f"0:{top}")
    part = fitted.grades(
        np.where(rng.random(students) < 0.3, rng.integers(2 * top + 1, size=students), np.nan)
    )
    mean, low, high = table(part.students["grade"])
    assert ((low >= 0) & (low <= mean) & (mean <= high) & (high <= 2 * top)).all()
    assert schema_of(GradingJson)().validate(part.sections["grading"]) == {}
    quality = table(fitted.reviewers().reviewers["review_quality"])
    assert not ((quality < 0) | (quality > 1)).any()


class TestRankings:
    @pytest.fixture
    def ranked(self):
        rows = [
            {"author": f"s{a:02}", "reviewer": f"r{r}", "rank": 40 - a} for a in range(40) for r in range(3)
        ]
        rng = np.random.default_rng(0)
        latent = np.sort(rng.normal(size=40))
        return read_rows(rows).review_sets[0], latent + rng.normal(0, 0.3, (500, 40)), 80 + 5 * latent

    def test_they_have_no_grades_without_marks(self, ranked):
        part = ranking_grades_part(*ranked[:2])
        assert (part.sections.get("grading"), part.students["grade"], codes(part)) == (
            None,
            [None] * 40,
            ["no_grades"],
        )

    def test_the_first_marks_asked_for_span_the_order(self, ranked):
        review_set, _, marks = ranked
        [finding] = ranking_grades_part(review_set, marks + np.array([[-1], [1]])).findings
        assert finding.students == tuple(f"s{place:02}" for place in range(37, 0, -4))

    def test_a_few_marks_put_them_on_the_instructors_scale(self, ranked):
        review_set, draws, marks = ranked
        shown = np.where(np.arange(40) % 7, np.nan, marks)
        part = ranking_grades_part(
            replace(review_set, instructor_grades=shown, instructor_scale=Scale(0, 100)), draws
        )
        assert rmse(table(part.students["grade"])[0], marks) < 1
        assert set(part.students["grade_source"]) == {"instructor", "calibrated"}


def test_the_source_systems_table_of_grades_applies_without_marks(honest):
    curve = ((0, 0), (0.5, 0.2), (1, 1))
    part = honest.grades(grade_curve=curve, instructor_scale=Scale(0, 80))
    share = (honest.consensus.worth - 5) / 30
    expected = 80 * np.where(share < 0.5, 0.4 * share, 0.2 + 1.6 * (share - 0.5))
    np.testing.assert_allclose(table(part.students["grade"])[0], expected, atol=1e-4)
    np.testing.assert_allclose(
        [each["after_curve"] for each in part.students["grade_explanation"]], expected, atol=1e-4
    )


def test_on_a_scale_of_pass_and_fail_a_zero_is_an_ordinary_mark(sampler):
    fitted = simulated(sampler, 30, criteria=1, scale=(0, 1), level=0.6, proficiency_sd=0.4, error_sd=0.3)
    marks = np.where(fitted.consensus.worth < 0.3, 0, np.nan)
    grading = fitted.grades(marks).sections["grading"]
    assert (grading["calibrated"], grading["marks_set_aside"]) == (True, [])


class TestReadingList:
    @staticmethod
    def listed(part):
        return [each["student"] for each in part.sections["grading"]["read_first"]]

    def test_the_sharpest_disagreement_comes_first(self, honest):
        review_set, author = honest.review_set, honest.review_set.peer.author
        best = int(np.argmax(honest.consensus.worth * (np.bincount(author) == 4)))
        lone = np.arange(len(author)) == np.argmax(author == best)
        part = honest.with_reviews(rescored(review_set, lone, review_set.lows)).grades()
        first, *rest = part.sections["grading"]["read_first"]
        assert (first["student"], first["reason"]) == (review_set.authors[best], "disagreement")
        assert first["message"].startswith("Its 4 reviewers gave from 5 to ")
        assert first["message"].endswith(", out of 35.")
        assert [each["reason"] for each in rest].count("calibration") == 3
        assert part.findings[0].students == tuple(self.listed(part))

    def test_it_only_shrinks_and_then_says_to_stop(self, honest):
        authors, marks = honest.review_set.authors, honest.review_set.instructor_grades
        before = honest.grades()
        listed = self.listed(before)
        assert len(set(listed)) == 10
        for read in (4, 10):
            part = honest.grades(np.where(np.isin(authors, listed[:read]), marks, np.nan))
            assert self.listed(part) == listed[read:]
        assert "enough_read" in codes(part)
        assert part.sections["grading"]["gradebook_error"] < before.sections["grading"]["gradebook_error"]

    def test_a_small_class_has_fewer(self, sampler):
        assert len(self.listed(simulated(sampler, 20).grades())) == 5

    def test_work_whose_mark_is_held_was_read_already(self, honest):
        first, *rest = self.listed(honest.grades())
        assert self.listed(honest.grades(held_marks={first: 850})) == rest

import numpy as np
import pytest

from tests.worker.analysis.rubric.known_posterior import exchangeable, findings_of, known_class, means
from worker.analysis.rubric import rubric_part


def test_a_sound_rubric_gets_no_complaint():
    assert not rubric_part(*known_class()).findings


def test_agreement_and_reliability_match_what_the_scores_show():
    review_set, posterior = known_class(authors=1500, reviews=2, within=np.diag([9.0, 36, 100]))
    part = rubric_part(review_set, posterior)
    scores = review_set.peer.scores.reshape(1500, 2, 3)
    seen = [np.corrcoef(scores[:, :, criterion].T)[0, 1] for criterion in range(3)]
    assert means(part.criteria["agreement"]) == pytest.approx(seen, abs=0.05)
    # Reliability is also the share of the class's variance that the posterior explains.
    explained = 1 - posterior.criteria.var(axis=0).mean(axis=0) / 36
    assert np.all(means(part.criteria["reliability"]) <= explained + 0.01)
    assert means(part.criteria["reliability"]) == pytest.approx([8 / 9, 2 / 3, 36 / 86], abs=1e-3)


def test_the_reviews_needed_give_a_reliability_of_point_eight():
    spreads = {"between": exchangeable(3, 4, 0), "within": exchangeable(3, 6, 0)}
    assert rubric_part(*known_class(**spreads)).sections["rubric_quality"]["reviews_needed"]["mean"] == 9
    enough = rubric_part(*known_class(**spreads, reviews=9))
    assert enough.sections["rubric_quality"]["reliability"]["mean"] == 0.8


def test_it_says_what_more_reviews_would_buy():
    bought = rubric_part(*known_class(reviews=3)).sections["rubric_quality"]["reliability_with_more"]
    assert bought == [
        rubric_part(*known_class(reviews=n)).sections["rubric_quality"]["reliability"] for n in (4, 5, 6)
    ]


@pytest.mark.parametrize("signs", [(1, 1, 1, 1, -1), (-1, 1, 1, 1, 1), (1, -1, 1, -1, 1), (1, 1, 1, 1, 1)])
def test_criteria_that_run_against_the_rest_are_named(signs):
    between = exchangeable(5, 6, 0.7) * np.outer(signs, signs)
    finding = findings_of(rubric_part(*known_class((50,) * 5, between))).get("reversed_criterion")
    assert (finding.criteria if finding else ()) == tuple(f"c{c}" for c, sign in enumerate(signs) if sign < 0)


def test_leniency_counts_as_disagreement():
    part = rubric_part(*known_class((50,), np.eye(1) * 25, np.eye(1) * 9, leniency_sd=4.0))
    assert means(part.criteria["agreement"]) == [0.5]


def test_the_total_follows_the_rubrics_weights():
    rubric = [{"id": "c0", "weight": 2}, {"id": "c1", "weight": 0}, {"id": "c2", "weight": 0}]
    part = rubric_part(*known_class(within=np.diag([9.0, 36, 100]), rubric=rubric))
    assert part.sections["rubric_quality"]["reliability"] == part.criteria["reliability"][0]


def test_criteria_that_reviewers_cannot_agree_on_share_one_finding():
    part = rubric_part(*known_class(between=np.diag([36.0, 4, 4]), within=np.diag([25.0, 100, 100])))
    findings = findings_of(part)
    assert findings["poorly_anchored"].criteria == ("c1", "c2")
    assert "would bring 0.49, 0.54 and 0.58" in findings["low_reliability"].message  # 44 n / (44 n + 225)


def test_with_one_review_each_nothing_is_said_about_agreement():
    part = rubric_part(*known_class(reviews=1, within=exchangeable(3, 15, 0.9)))
    assert set(findings_of(part)) == {"agreement_unknown"}
    assert part.criteria["agreement"] == part.criteria["reliability"] == [None] * 3
    assert part.criteria["correlations"][0] == {"c1": None, "c2": None}
    assert not any(part.sections["rubric_quality"].values())


def test_a_constant_criterion_is_null_and_leaves_the_others_alone():
    part = rubric_part(*known_class((50, 50, 100), np.diag([36.0, 36, 0]), np.diag([25.0, 25, 0])))
    assert [value is None for value in part.criteria["reliability"]] == [False, False, True]
    assert part.criteria["correlations"][0]["c2"] is None
    assert not part.findings


def test_identical_scores_everywhere_give_only_nulls():
    part = rubric_part(*known_class((70, 70), np.zeros((2, 2)), np.zeros((2, 2))))
    assert means(part.criteria["difficulty"]) == [30, 30]
    assert not any(part.sections["rubric_quality"].values())
    assert not part.findings

from dataclasses import replace

import numpy as np
import pytest

from tests.worker.analysis.rubric.known_posterior import exchangeable, findings_of, known_class, means
from worker.analysis.rubric.grade_weights import grade_weight_draws, grade_weights_part


def weighed(review_set, posterior):
    return grade_weights_part(review_set, grade_weight_draws(review_set, posterior))


def test_noisy_peers_do_not_flatten_the_weights():
    noisy = known_class(within=exchangeable(3, 12, 0.2), authors=1500, slopes=[2, 1, 0])
    part = weighed(*noisy)
    assert means(part.criteria["grade_weight"]) == pytest.approx([2, 1, 0], abs=0.2)
    assert findings_of(part)["grade_weights"].criteria == ("c0", "c1")


def test_intervals_cover_the_true_weights_and_a_zero_weight_is_seldom_called_negative():
    slopes, covered, alarms = [1.0, 0.5, 0.0], [], 0
    for seed in range(100):
        part = weighed(*known_class(authors=25, slopes=slopes, graded=20, seed=seed))
        weights = part.criteria["grade_weight"]
        covered += [w["low"] <= slope <= w["high"] for w, slope in zip(weights, slopes, strict=True)]
        alarms += "inconsistent_signs" in findings_of(part)
    assert 0.86 <= np.mean(covered) <= 0.96
    assert alarms <= 5


def test_a_criterion_that_the_instructor_marks_down_is_a_warning():
    finding = findings_of(weighed(*known_class(slopes=[1, -1, 1])))["inconsistent_signs"]
    assert (finding.severity, finding.criteria) == ("warning", ("c1",))


def test_too_few_grades_give_null():
    part = weighed(*known_class(slopes=[1, 1, 1], graded=6))
    assert part.criteria["grade_weight"] == [None] * 3
    assert not part.findings


def test_equal_grades_give_null():
    review_set, posterior = known_class()
    part = weighed(replace(review_set, instructor_grades=np.full(60, 150.0)), posterior)
    assert part.criteria["grade_weight"] == [None] * 3


@pytest.mark.parametrize(("slope", "trend"), [(1, "rises with"), (-1, "falls with")])
def test_criteria_that_move_together_still_give_the_overall_direction(slope, trend):
    collinear = known_class(between=exchangeable(3, 6, 0.999), slopes=[slope] * 3)
    assert trend in findings_of(weighed(*collinear))["grade_weights_unclear"].message

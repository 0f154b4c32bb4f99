from dataclasses import replace

import numpy as np

from tests.worker.analysis.rubric.known_posterior import exchangeable, findings_of, known_class
from worker.analysis.rubric import rubric_part

TWINS = 36 * np.array([[1, 0.2, 0.95], [0.2, 1, 0.2], [0.95, 0.2, 1]])


def test_only_the_redundant_pair_is_named():
    part = rubric_part(*known_class(between=TWINS))
    assert part.criteria["correlations"][2]["c0"]["mean"] == 0.95
    assert part.criteria["correlations"][0]["c1"]["mean"] == 0.2
    assert findings_of(part)["redundant_criteria"].criteria == ("c0", "c2")


def test_a_doubtful_correlation_is_no_finding():
    review_set, posterior = known_class(between=TWINS)
    posterior.proficiency_covariance[::10] = exchangeable(3, 6, 0.2)
    assert "redundant_criteria" not in findings_of(rubric_part(review_set, posterior))


def test_a_copy_is_not_reported_twice():
    review_set, posterior = known_class(between=TWINS)
    copied = replace(posterior, fitted=np.array([True, True, False]))
    assert "redundant_criteria" not in findings_of(rubric_part(review_set, copied))


def test_many_redundant_pairs_stay_one_short_sentence():
    finding = findings_of(rubric_part(*known_class([50] * 6, exchangeable(6, 6, 0.9))))["redundant_criteria"]
    assert finding.message.endswith("and 12 more.")
    assert (len(finding.criteria), finding.severity) == (6, "warning")


def test_halo_is_the_correlation_of_errors_and_not_of_proficiency():
    part = rubric_part(*known_class(within=exchangeable(3, 5, 0.7)))
    assert part.sections["rubric_quality"]["halo"]["mean"] == 0.7
    assert "halo" in findings_of(part)
    assert "redundant_criteria" not in findings_of(part)


def test_one_criterion_has_no_halo_and_says_so():
    part = rubric_part(*known_class((50,)))
    assert part.sections["rubric_quality"]["halo"] is None
    assert part.criteria["correlations"] == [{}]
    assert part.sections["rubric_quality"]["halo"] is None

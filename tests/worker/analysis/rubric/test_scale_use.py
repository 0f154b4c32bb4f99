import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from tests.worker.analysis.rubric.known_posterior import findings_of, known_class, means, review_set_of
from worker.analysis.rubric import rubric_part, scale_use_part


def scale_use(*columns, scale="1:5"):
    """Each column's scores are repeated to fill 120 reviews."""
    scores = np.stack([np.resize(np.array(column, dtype=float), (40, 3)) for column in columns], axis=2)
    return scale_use_part(review_set_of(scores, scale=scale))


def test_the_hardest_and_easiest_criteria_are_named():
    part = rubric_part(*known_class((50, 35, 65)))
    assert means(part.criteria["difficulty"]) == [50, 65, 35]
    assert findings_of(part)["criteria_differ_in_difficulty"].criteria == ("c1", "c2")


def test_difficulty_is_compared_as_a_share_of_each_scale():
    rubric = [{"id": "c0", "low": 0, "high": 50}, {"id": "c1", "low": 0, "high": 100}]
    assert "criteria_differ_in_difficulty" not in findings_of(
        rubric_part(*known_class((25, 50), rubric=rubric))
    )


def test_ceiling_floor_and_unused_levels_each_name_their_criteria():
    part = scale_use([5, 5, 5, 4], [1, 1, 1, 1, 2], [2, 3, 4], [1, 2, 3, 4, 5], [2, 3, 4, 5])
    assert {code: finding.criteria for code, finding in findings_of(part).items()} == {
        "ceiling": ("c0",),
        "floor": ("c1",),
        "unused_levels": ("c2",),
    }
    assert "no peer gave 1 or 5 on 'c2'" in findings_of(part)["unused_levels"].message
    assert part.criteria["ceiling_share"] == [0.75, 0, 0, 0.2, 0.25]
    assert part.criteria["unused_levels"] == [[1, 2, 3], [3, 4, 5], [1, 5], [], [1]]
    assert [level["count"] for level in part.criteria["distribution"][0]] == [0, 0, 0, 30, 90]


@pytest.mark.parametrize(("scores", "codes"), [([1, 1, 1, 0], set()), ([1] * 19 + [0], {"ceiling"})])
def test_a_yes_or_no_criterion_needs_a_larger_majority(scores, codes):
    assert set(findings_of(scale_use(scores, scale="0:1"))) == codes


def test_a_long_scale_has_no_unused_levels():
    part = scale_use([60, 70, 85], scale="0:100")
    assert part.criteria["unused_levels"] == [None]
    assert not part.findings


@given(arrays(float, (6, 5, 2), elements=st.integers(0, 1000).map(lambda n: n / 10), fill=st.nothing()))
def test_a_distribution_is_short_ordered_and_counts_every_rating(scores):
    review_set = review_set_of(scores, scale="0:100")
    for distribution in scale_use_part(review_set).criteria["distribution"]:
        levels = [level["score"] for level in distribution]
        assert levels == sorted(set(levels))
        assert (levels[0], levels[-1]) == (0, 100)
        assert len(levels) <= 21
        assert sum(level["count"] for level in distribution) == len(review_set.peer)

import numpy as np
import pytest

from schemas.review_set import Scale
from worker.analysis.grades.intervals import between, normal_estimates


def test_an_interval_holds_its_mean_and_nan_is_null():
    mean, low, high = np.array([[1, np.nan], [2, 0], [3, 1]])
    assert between(mean, low, high) == [{"mean": 1, "low": 1, "high": 3}, None]


def test_a_normal_interval_is_cut_to_the_scale():
    (estimate,) = normal_estimates(np.array([2.0]), np.array([4.0]), Scale(0, 10))
    assert estimate == pytest.approx({"mean": 2, "low": 0, "high": 2 + 2 * 1.645}, abs=0.001)

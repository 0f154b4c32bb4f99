import numpy as np
import pytest

from worker.analysis.grades.intervals import between, grid_estimates
from worker.analysis.grades.propagation import normalised


def test_a_shuffled_grid_gives_the_normal_interval():
    values = np.random.default_rng(0).permutation(np.linspace(-3, 7, 61))
    (estimate,) = grid_estimates(normalised(np.exp(-((values[None] - 2) ** 2) / 2)), values)
    assert estimate == pytest.approx({"mean": 2, "low": 2 - 1.645, "high": 2 + 1.645}, abs=0.01)


def test_an_interval_holds_its_mean_and_nan_is_null():
    mean, low, high = np.array([[1, np.nan], [2, 0], [3, 1]])
    assert between(mean, low, high) == [{"mean": 1, "low": 1, "high": 3}, None]

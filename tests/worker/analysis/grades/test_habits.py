import numpy as np

from schemas.review_set import Scale
from worker.analysis.grades.habits import Styles, TotalScale


def test_a_markers_average_total_is_that_of_simulated_marks_cut_to_the_scale():
    scale, worths = TotalScale(Scale(0, 10), 1, 7.5, 5, 3.5), np.array([0, 1, 5, 9, 10.0])
    marker = Styles(np.zeros(1, int), np.zeros(1), np.array([1.2]), np.ones(1))
    marks = np.random.default_rng(0).normal(*scale.reading(worths, marker), (5, 200_000)).clip(0, 10)
    np.testing.assert_allclose(scale.average_total(worths, 1.2), marks.mean(axis=1), atol=0.01)

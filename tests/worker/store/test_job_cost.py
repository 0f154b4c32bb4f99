from dataclasses import replace

import pytest

from tests.simulation.review_sets import simulated_review_set
from worker.store.job_cost import is_large


@pytest.mark.parametrize(
    ("students", "criteria", "model", "large"),
    [
        (8, 5, "ratings", False),
        (300, 5, "ratings", False),
        (30, 50, "ratings", True),
        (2000, 5, "ratings", True),
        (60, 5, "goldin", True),
    ],
)
def test_the_queue_follows_the_expected_cost_and_not_the_class_size(students, criteria, model, large):
    review_set, _ = simulated_review_set(students, criteria=criteria)
    assert is_large(replace(review_set, model=model)) is large

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from schemas.review_set import Scale
from worker.analysis.grades.calibration import OWN_SCALE, SAME_SCALE, calibrate, ordinary_marks

SCALE = Scale(0, 100)


def test_the_grid_agrees_with_importance_sampling_from_the_documented_prior():
    rng = np.random.default_rng(0)
    worth, variance = np.array([50, 58, 66, 74, 45, 79.0]), np.array([16, 25, 9, 16, 20, 30.0])
    marks, draws = np.array([40, 55, 61, 75, np.nan, np.nan]), 400_000
    logs = rng.normal(size=(2, draws)) * [[0.15], [0.55]] / np.sqrt(rng.chisquare(6, draws) / 6)
    slope, scatter = np.exp(logs)[:, :, None]
    offset = rng.normal(0, 6, (draws, 1))
    mean, sd = worth.mean() + offset + slope * (worth - worth.mean()), scatter * np.sqrt(variance)
    weights = np.exp(np.nansum((-(((marks - mean) / sd) ** 2) / 2 - np.log(sd))[:, :4], axis=1))
    expected = np.average(mean, axis=0, weights=weights)

    result = calibrate(worth, variance, marks, SCALE, SAME_SCALE)
    np.testing.assert_allclose(result.mark, expected, atol=0.25)
    held = np.abs(rng.normal(mean, sd) - result.mark) < 1.645 * np.sqrt(result.variance)
    np.testing.assert_allclose(np.average(held, axis=0, weights=weights), 0.9, atol=0.012)


@pytest.mark.parametrize("expectation", [SAME_SCALE, OWN_SCALE])
@pytest.mark.parametrize(("offset", "slope", "noise"), [(-20, 0.4, 1), (10, 1.8, 6)])
def test_many_marks_overrule_the_prior(expectation, offset, slope, noise):
    rng = np.random.default_rng(1)
    worth = rng.normal(50, 5, 400)
    truth = 50 + offset + slope * (worth - 50)
    result = calibrate(worth, np.full(400, 9.0), truth + rng.normal(0, noise, 400), SCALE, expectation)
    assert np.abs(result.mark - truth).mean() < 0.2 * noise
    assert np.sqrt(result.variance.mean()) == pytest.approx(noise, rel=0.1)


@pytest.mark.parametrize(
    ("gaps", "trusted"),
    [
        ([-21], 0),
        ([-36, -35], 0),
        ([-12, -10], 2),
        ([-36, -35, -30], 3),
        ([-5, -2, -7, -4, 0, -6, -9, -3, -26], 8),
        ([-5, 12, -17, -14, 8, -6, -19, 3, -26], 9),
    ],
)
def test_a_mark_is_far_by_how_closely_the_other_marks_agree(gaps, trusted):
    trust = ordinary_marks(np.array(gaps, float), np.full(len(gaps), 50.0), SCALE.span)
    assert trust.tolist() == [1] * trusted + [0] * (len(gaps) - trusted)


def test_without_marks_the_worth_stays_and_the_interval_allows_for_an_unknown_offset():
    worth = np.array([60.0, 70, 80])
    result = calibrate(worth, np.full(3, 1e-6), np.full(3, np.nan), SCALE, SAME_SCALE)
    np.testing.assert_allclose(result.mark, worth)
    assert result.variance.min() > 6**2 - 0.01


@given(
    st.lists(st.tuples(st.floats(0, 100), st.floats(0, 100) | st.just(np.nan)), min_size=3, max_size=30),
    st.sampled_from([SAME_SCALE, OWN_SCALE]),
)
def test_any_marks_keep_grades_in_the_scale_and_in_the_peers_order(students, expectation):
    worth, marks = np.array(sorted(students, key=lambda student: student[0])).T
    result = calibrate(worth, np.full(len(worth), 4.0), marks, SCALE, expectation)
    assert ((result.mark >= 0) & (result.mark <= 100) & (result.variance > 0)).all()
    assert (np.diff(result.mark) >= 0).all()

"""Teams whose members rate each other, with known contributions, and WebPA's formula to compare with."""

from typing import NamedTuple

import numpy as np


class Teams(NamedTuple):
    totals: np.ndarray  # [team, rater, member], self-ratings included; NaN where not given
    truth: np.ndarray  # [team, member], averaging 1 in each team
    silent: np.ndarray  # [team, member]
    victim: np.ndarray  # [team, member]


def simulate_teams(count=200, size=4, silent=0.0, hostile=False, seed=0):
    """Three criteria from 1 to 5. One member in twelve rides free, and most overrate themselves.

    With `hostile`, the first member of each team gives the second the bottom score.
    """
    rng = np.random.default_rng(seed)
    effort = rng.normal(1, 0.1, (count, size))
    effort = np.where(rng.random((count, size)) < 1 / 12, rng.uniform(0.3, 0.7, (count, size)), effort)
    generosity = rng.normal(3.8, 0.4, (count, size, 1))
    impression = generosity * effort[:, None, :] + rng.normal(0, 0.3, (count, size, size))
    impression += np.eye(size) * rng.normal(0.5, 0.4, (count, size, 1))
    scores = np.rint(impression[..., None] + rng.normal(0, 0.4, (count, size, size, 3))).clip(1, 5)
    totals = scores.sum(axis=3)
    is_silent, victim = rng.random((count, size)) < silent, np.zeros((count, size), bool)
    if hostile:
        totals[:, 0, 1], victim[:, 1], is_silent[:, 0] = 3, True, False
    totals[is_silent] = np.nan
    return Teams(totals, effort / effort.mean(axis=1, keepdims=True), is_silent, victim)


def webpa_factors(totals, peers_only=False):
    """Each rater's shares, summed and scaled up for those who did not respond.

    Without self-ratings, WebPA counts a non-responder as having given everyone the same.
    """
    size = totals.shape[1]
    responded = ~np.isnan(totals).all(axis=2)
    if peers_only:
        totals = np.where(responded[:, :, None], totals, 1.0) * (1 - np.eye(size))
        responded = np.ones_like(responded)
    shares = np.nan_to_num(totals / totals.sum(axis=2, keepdims=True))
    submitters = responded.sum(axis=1, keepdims=True)
    return np.where(submitters > 0, shares.sum(axis=1) * size / np.maximum(submitters, 1), 1.0)

"""Chooses the factors, by what a factor analysis with the ones chosen so far leaves unexplained."""

from dataclasses import dataclass

import numpy as np

from stan_models.runtime.sampler import Array

MOST_BROAD_FACTORS = 5
MOST_PAIRS = 10
# In a large class even trifles are significant.
_LEAST_PAIR_CORRELATION = 0.2
_LEAST_EXCESS_VARIANCE = 1.25
_FEWEST_OBSERVATIONS = 8
_EM_STEPS = 30
_LEAST_OWN_VARIANCE = 0.02


@dataclass(frozen=True)
class Factors:
    broad: Array  # [factor, criterion], the orthonormal directions of those that load on every criterion
    pairs: Array  # [pair, criterion], 1 at each pair's two criteria


def choose_factors(rows: Array, freedom: int) -> Factors:
    """From centred `rows` [row, criterion], which hold `freedom` independent observations.

    There is always one broad factor. Another is added while it would lower the deviance by more than the best
    candidate does by chance: about 2 log(pairs) for a pair, and 2 for each criterion for a broad factor
    (the Marchenko-Pastur edge).
    """
    criteria = rows.shape[1]
    broad: Array = np.full((1, criteria), 0.5)
    pairs: Array = np.zeros((0, criteria))
    products = rows.T @ rows + 1e-9 * np.eye(criteria)
    correlation = products / np.sqrt(np.outer(products.diagonal(), products.diagonal()))
    while freedom >= _FEWEST_OBSERVATIONS:
        loadings, own_variance = _factor_analysis(correlation, np.vstack([broad, pairs]))
        broad, pairs = loadings[: len(broad)], loadings[len(broad) :]
        fitted = loadings.T @ loadings + np.diag(own_variance)
        broad_gain, broad_loading = _best_broad_factor(correlation, fitted)
        pair_gain, pair = _best_pair(correlation, fitted, pairs)
        broad_lead = freedom * broad_gain - (2 * criteria + 10) if len(broad) < MOST_BROAD_FACTORS else 0
        pair_lead = freedom * pair_gain - (2 * np.log(criteria**2 / 2) + 1) if len(pairs) < MOST_PAIRS else 0
        if max(broad_lead, pair_lead) <= 0:
            break
        if broad_lead > pair_lead:
            broad = np.vstack([broad, broad_loading])
        else:
            pairs = np.vstack([pairs, pair * np.sqrt(own_variance / 2)])
    return Factors(np.linalg.svd(broad, full_matrices=False)[2], (pairs != 0).astype(float))


def _factor_analysis(correlation: Array, loadings: Array) -> tuple[Array, Array]:
    """Loadings and own variances by EM (Rubin and Thayer 1982). A loading of 0 stays there."""
    free, identity = (loadings != 0).T, np.eye(len(loadings))  # [criterion, factor]
    own_variance = (1 - (loadings**2).sum(axis=0)).clip(min=0.2)
    for _ in range(_EM_STEPS):
        to_factors = loadings @ np.linalg.inv(loadings.T @ loadings + np.diag(own_variance))
        with_scores = to_factors @ correlation
        second_moment = identity - to_factors @ loadings.T + with_scores @ to_factors.T
        among_free = np.where(free[:, :, None] & free[:, None], second_moment, identity)
        loadings = np.linalg.solve(among_free, (with_scores.T * free)[:, :, None])[:, :, 0].T
        own_variance = (1 - (loadings * with_scores).sum(axis=0)).clip(min=_LEAST_OWN_VARIANCE)
    return loadings, own_variance


def _best_broad_factor(correlation: Array, fitted: Array) -> tuple[float, Array]:
    """The deviance saved per observation in the direction whose variance is most underfitted; its loading."""
    root = np.linalg.cholesky(fitted)
    whitener = np.linalg.inv(root)
    ratios, directions = np.linalg.eigh(whitener @ correlation @ whitener.T)
    ratio = float(ratios[-1])
    gain = ratio - 1 - np.log(ratio) if ratio > _LEAST_EXCESS_VARIANCE else 0.0
    return gain, root @ directions[:, -1] * np.sqrt(max(ratio - 1, 0))


def _best_pair(correlation: Array, fitted: Array, pairs: Array) -> tuple[float, Array]:
    """The same for the new pair whose residuals correlate most; 1 marks its two criteria."""
    precision = np.linalg.inv(fitted)
    residual = precision @ (correlation - fitted) @ precision
    residual /= np.sqrt(np.outer(precision.diagonal(), precision.diagonal()))
    candidates = np.triu(residual, 1) * (pairs.T @ pairs == 0)
    best = np.unravel_index(candidates.argmax(), candidates.shape)
    strength = min(float(candidates[best]), 0.99)
    gain = -np.log(1 - strength**2) if strength > _LEAST_PAIR_CORRELATION else 0.0
    return gain, np.isin(np.arange(len(fitted)), best).astype(float)

"""The three models: their Stan programs, priors and data, and their draws in one common form."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import betaincinv

from stan_models.goldin.data import ClassData
from stan_models.runtime.sampler import Array


@dataclass(frozen=True)
class Priors:
    """For standardised ratings and grades. The paper states only the first."""

    vague_variance: float = 1000.0
    effect_sd: float = 2.5  # a slope per standard deviation of the class is at most about 1
    sd_shape: float = 2.0  # a gamma that vanishes at zero, where the slopes and the deviance are undefined
    sd_rate: float = 1.0
    variance_shape: float = 2.0  # proper, for a student whose ratings are all equal
    variance_scale: float = 1.0


PRIORS = Priors()
INTERCEPT_SHARE_SHAPE = 2.0  # of the symmetric beta prior on sigma_alpha^2 / (sigma^2 + sigma_alpha^2)


@dataclass(frozen=True)
class Model:
    name: str
    description: str
    pooled: bool
    by_criterion: bool

    @property
    def program(self) -> Path:
        return Path(__file__).with_name(f"model_{self.name.replace('.', '_')}.stan")


UNPOOLED = Model("5.1a", "each student alone, criteria averaged", pooled=False, by_criterion=False)
POOLED = Model("5.1b", "students pooled, criteria averaged", pooled=True, by_criterion=False)
BY_CRITERION = Model("5.2b", "students pooled, criteria apart", pooled=True, by_criterion=True)
MODELS = (UNPOOLED, POOLED, BY_CRITERION)


@dataclass(frozen=True)
class Parameters:
    """Draws for the form that all three models share:

    grade ~ N(alpha_p + slope @ mu_p, residual_variance), with alpha_p ~ N(intercept, intercept_variance)
    rating ~ N(mu_p, rating_variance), with mu_p ~ N(class_mean, class_variance)
    """

    intercept: Array  # [draw, 1]
    intercept_variance: Array  # [draw, 1]
    residual_variance: Array  # [draw, 1]
    slope: Array  # [draw, 1, dimension]
    class_mean: Array  # [draw, 1, dimension]
    class_variance: Array  # [draw, 1, dimension]
    rating_variance: Array  # [draw, student, dimension]


def stan_data(model: Model, data: ClassData) -> dict[str, Any]:
    graded = data.graded
    shared = {**asdict(PRIORS), "grades": len(graded), "grade": data.grade[graded]}
    if not model.by_criterion:
        return shared | {
            "students": len(data.count),
            "rating_count": data.count[:, 0],
            "rating_mean": data.mean[:, 0],
            "rating_scatter": data.scatter[:, 0],
            "graded": graded + 1,
        }
    rated = data.count > 0
    keys = np.column_stack([rated.nonzero()[1], data.count[rated].astype(int)])
    groups, group, size = np.unique(keys, axis=0, return_inverse=True, return_counts=True)
    group, means = group.ravel(), data.mean[rated]
    group_mean = np.bincount(group, means) / size
    return shared | {
        "criteria": data.count.shape[1],
        "within_freedom": (data.count - rated).sum(axis=0),
        "within_scatter": data.scatter.sum(axis=0),
        "groups": len(groups),
        "group_criterion": groups[:, 0] + 1,
        "group_count": groups[:, 1],
        "group_size": size,
        "group_mean": group_mean,
        "group_scatter": np.bincount(group, (means - group_mean[group]) ** 2),
        "rating_count": data.count[graded].T,
        "rating_mean": data.mean[graded].T,
    }


def starting_point(model: Model, data: ClassData, rng: np.random.Generator) -> dict[str, Any]:
    """Scattered about the moments: Stan's own starts are far enough out to waste a short warm-up."""
    over = 0 if model.by_criterion else 1
    freedom, scatter = (data.count - 1).clip(min=0).sum(axis=over), data.scatter.sum(axis=over)
    variance = (2 * PRIORS.variance_scale + scatter) / (2 * PRIORS.variance_shape + freedom)
    shape = variance.shape if model.by_criterion else ()
    point = {
        "rating_variance": variance * rng.lognormal(0, 0.2, len(variance)),
        "residual_sd": rng.uniform(0.5, 1),
    }
    if not model.pooled:
        return point | {"slope": rng.normal()}
    return point | {
        "average_grade": rng.normal(0, 0.1),
        "effect": rng.normal(0, 0.2, shape).tolist(),
        "class_mean": rng.normal(0, 0.1, shape).tolist(),
        "class_sd": rng.uniform(0.3, 0.8, shape).tolist(),
    }


def parameters_of(
    model: Model, values: Mapping[str, Array], students: int, rng: np.random.Generator
) -> Parameters:
    """From Stan's `values` [chain, draw, ...]; the chains follow one another."""
    count = values["residual_sd"].size
    flat = {name: value.reshape(count, 1, -1) for name, value in values.items()}
    unexplained = flat["residual_sd"][:, 0] ** 2
    if model.by_criterion:
        rating_variance = np.broadcast_to(flat["rating_variance"], (count, students, flat["slope"].shape[2]))
    else:
        rating_variance = flat["rating_variance"].mT.astype(np.float32)
    if not model.pooled:
        zero, vague = np.zeros((count, 1, 1)), np.full((count, 1, 1), PRIORS.vague_variance)
        return Parameters(zero[:, 0], vague[:, 0], unexplained, flat["slope"], zero, vague, rating_variance)
    share = np.zeros((count, 1)) if model.by_criterion else _intercept_shares(count, rng)
    return Parameters(
        intercept=flat["intercept"][:, 0],
        intercept_variance=unexplained * share,
        residual_variance=unexplained * (1 - share),
        slope=flat["slope"],
        class_mean=flat["class_mean"],
        class_variance=flat["class_sd"] ** 2,
        rating_variance=rating_variance,
    )


def _intercept_shares(count: int, rng: np.random.Generator) -> Array:
    """[draw, 1]. The data cannot move this prior. Its shuffled quantiles add no noise to the DIC."""
    quantiles = (rng.permutation(count)[:, None] + 0.5) / count
    return np.asarray(betaincinv(INTERCEPT_SHARE_SHAPE, INTERCEPT_SHARE_SHAPE, quantiles))

"""One chain's unknowns."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.special import ndtri

from stan_models.bayesrank.design import (
    BIAS_MEAN,
    BIAS_SD,
    BIAS_SLOPE,
    CLASS_LEVEL,
    NOISE_FLOOR,
    NOISE_MEAN,
    NOISE_SD,
    PEER,
    Design,
)
from stan_models.bayesrank.gibbs.compiled import compiled
from stan_models.runtime.sampler import Array

SCALE = len(CLASS_LEVEL)  # State.step has this one move more than there are class-level parameters


class State(NamedTuple):
    """Latent scores are kept in units of their ranker's noise, so that every error is standard normal."""

    latent: Array  # [place]
    top: Array  # [level], its highest latent score
    bottom: Array  # [level]
    proficiency: Array  # [author]
    own_bias: Array  # [bias], the self-bias less the slope's part
    log_noise: Array  # [ranker], of the noise above the floor
    sharpness: Array  # [ranker], 1 / noise
    class_level: Array
    usual_noise: Array  # [1], where noise_mean lay in the warm-up
    step: Array  # [move], of each Metropolis walk


def starting_state(rng: Generator, design: Design) -> State:
    """Scattered widely about the normal scores of the ranks, so that R-hat can expose a stuck chain."""
    first_place = design.level_start[design.ranking_start[design.ranking]]
    middle = (design.level_start[design.level] + design.level_start[design.level + 1]) / 2 - first_place
    latent = -ndtri(middle / design.size[design.ranking])
    mean_score = np.bincount(design.author, latent) / np.bincount(design.author)
    class_level = rng.uniform([-0.7, 0.1, -1.0, -0.5, 0.2], [0.7, 0.8, 2.0, 0.5, 1.5])
    log_noise = rng.normal(class_level[NOISE_MEAN], class_level[NOISE_SD], design.rankers)
    return State(
        latent=latent,
        top=latent[design.level_start[:-1]],
        bottom=latent[design.level_start[:-1]],
        proficiency=mean_score + rng.normal(0, 0.5, len(mean_score)),
        own_bias=rng.normal(class_level[BIAS_MEAN], class_level[BIAS_SD], len(design.bias_ranker)),
        log_noise=log_noise,
        sharpness=1 / (NOISE_FLOOR + np.exp(log_noise)),
        class_level=class_level,
        usual_noise=np.zeros(1),
        step=np.full(SCALE + 1, 1 / np.sqrt(design.rankers)),
    )


@compiled
def expected_scores(design: Design, state: State) -> Array:
    """[place]: the latent score without its error, in standard deviations of the class."""
    expected = np.empty(len(design.author))
    for place in range(len(expected)):
        expected[place] = state.proficiency[design.author[place]]
        if design.bias[place] != PEER:
            expected[place] *= 1.0 + state.class_level[BIAS_SLOPE]
            expected[place] += state.own_bias[design.bias[place]]
    return expected


@compiled
def errors(design: Design, state: State) -> tuple[Array, Array]:
    """Each place's error, and each ranking's total of them."""
    error, total = expected_scores(design, state), np.zeros(len(design.size))
    for place in range(len(error)):
        ranking = design.ranking[place]
        error[place] = state.latent[place] - state.sharpness[design.ranker[ranking]] * error[place]
        total[ranking] += error[place]
    return error, total

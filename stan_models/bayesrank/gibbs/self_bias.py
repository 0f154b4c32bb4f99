"""The class's self-bias, its slope and spread, and each ranker's own."""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from stan_models.bayesrank.design import BIAS_MEAN, BIAS_SD, BIAS_SLOPE, Design, Priors
from stan_models.bayesrank.gibbs.compiled import compiled
from stan_models.bayesrank.gibbs.metropolis import accepts, stride
from stan_models.bayesrank.gibbs.state import State
from stan_models.bayesrank.gibbs.truncated_normal import normal_above
from stan_models.runtime.sampler import Array


class Evidence(NamedTuple):
    """What the self ranks say of each self-bias. All are [bias]."""

    excess: Array  # their mean latent score over the author's proficiency; if censored, the bound on it
    side: Array  # 1 if the excess is only known to be higher, -1 if lower, and otherwise 0
    variance: Array  # of the excess, from the ranker's noise
    proficiency: Array


@compiled
def _evidence(design: Design, state: State) -> Evidence:
    count = len(state.own_bias)
    seen = Evidence(np.zeros(count), np.zeros(count), np.zeros(count), np.zeros(count))
    places = np.zeros(count)
    for place in design.self_places:
        seen.excess[design.bias[place]] += state.latent[place]
        places[design.bias[place]] += 1.0
    for bias in range(count):
        place = design.censored_place[bias]
        if place >= 0:
            level = design.level[place]
            is_first = level == design.ranking_start[design.ranking[place]]
            seen.side[bias] = 1.0 if is_first else -1.0
            seen.excess[bias] = state.top[level + 1] if is_first else state.bottom[level - 1]
        noise = 1.0 / state.sharpness[design.bias_ranker[bias]]
        seen.proficiency[bias] = state.proficiency[design.bias_author[bias]]
        seen.excess[bias] = noise * seen.excess[bias] / places[bias] - seen.proficiency[bias]
        seen.variance[bias] = noise * noise / places[bias]
    return seen


@compiled
def _log_density(seen: Evidence, priors: Priors, class_level: Array) -> float:
    """A censored regression on proficiency, with the rankers' own biases integrated out."""
    mean, slope, sd = class_level[BIAS_MEAN], class_level[BIAS_SLOPE], class_level[BIAS_SD]
    if sd <= 0.0:
        return -math.inf
    total = -0.5 * ((mean / priors.bias_mean) ** 2 + (slope / priors.bias_slope) ** 2)
    total -= 0.5 * (sd / priors.bias_sd) ** 2
    for bias in range(len(seen.excess)):
        variance = sd * sd + seen.variance[bias]
        distance = seen.excess[bias] - mean - slope * seen.proficiency[bias]
        if seen.side[bias] == 0.0:
            total -= 0.5 * (distance * distance / variance + math.log(variance))
        else:
            total += math.log(math.erfc(seen.side[bias] * distance / math.sqrt(2.0 * variance)))
    return float(total)


@compiled
def draw_self_bias(
    rng: Generator, design: Design, state: State, priors: Priors, repeats: int, tuning: float
) -> None:
    """Most rankers put themselves first, which bounds their score only from below: integrate it out too."""
    seen, class_level = _evidence(design, state), state.class_level
    density = _log_density(seen, priors, class_level)
    for _ in range(repeats):
        for move in range(BIAS_MEAN, BIAS_SD + 1):
            before = class_level[move]
            class_level[move] += stride(rng, state.step, move)
            proposed = _log_density(seen, priors, class_level)
            if accepts(rng, proposed - density, state.step, move, tuning):
                density = proposed
            else:
                class_level[move] = before

    spread = class_level[BIAS_SD] ** 2
    for bias in range(len(state.own_bias)):
        expected = class_level[BIAS_MEAN] + class_level[BIAS_SLOPE] * seen.proficiency[bias]
        surprise, variance = seen.excess[bias] - expected, spread + seen.variance[bias]
        if seen.side[bias] != 0.0:
            outwards = seen.side[bias] * math.sqrt(variance)
            surprise = outwards * normal_above(rng, surprise / outwards)
            score = seen.proficiency[bias] + expected + surprise
            state.latent[design.censored_place[bias]] = score * state.sharpness[design.bias_ranker[bias]]
        share = spread / variance
        scatter = math.sqrt(share * seen.variance[bias])
        state.own_bias[bias] = class_level[BIAS_MEAN] + share * surprise + scatter * rng.standard_normal()

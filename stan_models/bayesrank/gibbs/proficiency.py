"""Each author's proficiency."""

import math

import numpy as np
from numpy.random import Generator

from stan_models.bayesrank.design import BIAS_SLOPE, PEER, Design
from stan_models.bayesrank.gibbs.compiled import compiled
from stan_models.bayesrank.gibbs.latent import extremes
from stan_models.bayesrank.gibbs.state import State, errors
from stan_models.bayesrank.gibbs.truncated_normal import normal_between
from stan_models.runtime.sampler import Array

_ROOM_WORTH_A_SLIDE = 0.1


@compiled
def _loadings(design: Design, state: State) -> Array:
    """[place]: how far its latent score is expected to move with the author's proficiency."""
    loading = np.empty(len(design.author))
    for place in range(len(loading)):
        loading[place] = state.sharpness[design.ranker[design.ranking[place]]]
        if design.bias[place] != PEER:
            loading[place] *= 1.0 + state.class_level[BIAS_SLOPE]
    return loading


@compiled
def slide_proficiency(rng: Generator, design: Design, state: State) -> None:
    """Move each author together with their latent scores, as far as every ranking's order allows.

    Without this, an author whom all put first would be held in place by their own latent scores.
    """
    latent, top, bottom = state.latent, state.top, state.bottom
    loading = _loadings(design, state)
    for author in range(len(state.proficiency)):
        start, stop = design.author_start[author], design.author_start[author + 1]
        low, high = -math.inf, math.inf
        for index in range(start, stop):
            place = design.by_author[index]
            level, ranking = design.level[place], design.ranking[place]
            ceiling = bottom[level - 1] if level > design.ranking_start[ranking] else math.inf
            floor = top[level + 1] if level + 1 < design.ranking_start[ranking + 1] else -math.inf
            down, up = (floor - latent[place]) / loading[place], (ceiling - latent[place]) / loading[place]
            low, high = max(low, min(down, up)), min(high, max(down, up))
            if high - low < _ROOM_WORTH_A_SLIDE:
                break
        else:  # the slide leaves the room as it is, so skipping tight ones biases nothing
            now = state.proficiency[author]
            state.proficiency[author] = normal_between(rng, now + low, now + high)
            for index in range(start, stop):
                place = design.by_author[index]
                level, before = design.level[place], latent[place]
                latent[place] += loading[place] * (state.proficiency[author] - now)
                if bottom[level] < min(before, latent[place]) and max(before, latent[place]) < top[level]:
                    continue
                bottom[level], top[level] = extremes(
                    latent, design.level_start[level], design.level_start[level + 1]
                )


@compiled
def draw_proficiency(rng: Generator, design: Design, state: State, overrelaxation: float) -> None:
    """The poster's normal conditional, with each ranking's shift integrated out.

    Overrelaxation (Adler 1981), from 0 to 1, draws on the far side of the mean, so that slow trends go on.
    """
    error, total = errors(design, state)
    loading = _loadings(design, state)
    for author in range(len(state.proficiency)):
        start, stop = design.author_start[author], design.author_start[author + 1]
        precision, pull = 1.0, -state.proficiency[author]
        for index in range(start, stop):
            place = design.by_author[index]
            share = 1.0 / design.size[design.ranking[place]]
            precision += loading[place] ** 2 * (1.0 - share)
            pull += loading[place] * (error[place] - total[design.ranking[place]] * share)
        change = (1.0 + overrelaxation) * pull / precision
        change += rng.standard_normal() * math.sqrt((1.0 - overrelaxation**2) / precision)
        state.proficiency[author] += change
        for index in range(start, stop):
            place = design.by_author[index]
            total[design.ranking[place]] -= loading[place] * change


@compiled
def shift_groups(rng: Generator, design: Design, state: State) -> None:
    """Move each connected group of authors as one, and their latent scores with them.

    Only the prior, and the slope's part in self ranks, say where a group lies.
    """
    precision, pull = np.zeros(len(design.group)), np.zeros(len(design.group))
    for author in range(len(design.group)):
        precision[design.group[author]] += 1.0
        pull[design.group[author]] -= state.proficiency[author]
    error, _ = errors(design, state)
    for place in design.self_places:
        group = design.group[design.author[place]]
        loading = state.sharpness[design.ranker[design.ranking[place]]] * state.class_level[BIAS_SLOPE]
        precision[group] += loading * loading
        pull[group] += loading * error[place]
    shift = np.zeros(len(precision))
    for group in range(len(precision)):
        if precision[group] > 0.0:
            scatter = rng.standard_normal() / math.sqrt(precision[group])
            shift[group] = pull[group] / precision[group] + scatter
    for author in range(len(design.group)):
        state.proficiency[author] += shift[design.group[author]]
    for place in range(len(design.author)):
        sharpness = state.sharpness[design.ranker[design.ranking[place]]]
        state.latent[place] += sharpness * shift[design.group[design.author[place]]]

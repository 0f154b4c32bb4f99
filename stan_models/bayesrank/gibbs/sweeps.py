"""The order of the updates, and the draws kept from them."""

from numpy.random import Generator

from stan_models.bayesrank.design import BIAS_SLOPE, Design, Draws, Priors
from stan_models.bayesrank.gibbs.compiled import compiled, compiled_entry
from stan_models.bayesrank.gibbs.latent import draw_latent_scores, draw_tied_scores
from stan_models.bayesrank.gibbs.noise import draw_pooling, draw_rankers, draw_scale
from stan_models.bayesrank.gibbs.noise_likelihood import stretch_latent_scores, summarise
from stan_models.bayesrank.gibbs.proficiency import draw_proficiency, shift_groups, slide_proficiency
from stan_models.bayesrank.gibbs.self_bias import draw_self_bias
from stan_models.bayesrank.gibbs.state import State

_OVERRELAXATION = 0.8


@compiled
def _sweep(rng: Generator, design: Design, state: State, priors: Priors, phase: int, tuning: float) -> None:
    """Of the sweeps between two kept draws, the first makes every move afresh. The rest are overrelaxed,
    and leave out the moves that mix quickly anyway.
    """
    fresh = phase == 0
    overrelaxation = 0.0 if fresh else _OVERRELAXATION
    # A Metropolis step costs one term for each ranker: with long rankings, several come almost free.
    repeats = max(1, min(6, len(design.author) // (6 * len(state.log_noise))))

    draw_latent_scores(rng, design, state, not fresh)
    draw_tied_scores(rng, design, state)
    if fresh:
        slide_proficiency(rng, design, state)
    if phase % 2 == 0:
        draw_self_bias(rng, design, state, priors, repeats, tuning)
    if fresh:
        shift_groups(rng, design, state)

    # From here on each ranking's shift is integrated out. The next sweep starts by drawing it.
    draw_proficiency(rng, design, state, overrelaxation)
    sums = summarise(design, state)
    draw_rankers(rng, state, sums, repeats if fresh else repeats - 1, overrelaxation)
    draw_pooling(rng, state, priors, sums, max(2, repeats), tuning)
    scale = draw_scale(rng, state, priors, sums, repeats, tuning) if fresh else 1.0
    stretch_latent_scores(design, state, sums, scale)


@compiled_entry
def run_chain(
    rng: Generator, design: Design, state: State, priors: Priors, warmup: int, thin: int, kept: Draws
) -> None:
    """Advance `state`, and fill the arrays of `kept` [draw, quantity]."""
    for sweep in range(-warmup, thin * len(kept.class_level)):
        tuning = 3.0 / (10.0 + sweep + warmup) ** 0.7 if sweep < 0 else 0.0
        _sweep(rng, design, state, priors, sweep % (2 if sweep < 0 else thin), tuning)
        if sweep < 0 or (sweep + 1) % thin:
            continue
        draw = sweep // thin
        for index in range(len(state.class_level)):
            kept.class_level[draw, index] = state.class_level[index]
        for author in range(len(state.proficiency)):
            kept.proficiency[draw, author] = state.proficiency[author]
        for ranker in range(kept.noise.shape[1]):
            kept.noise[draw, ranker] = 1.0 / state.sharpness[ranker]
        for bias in range(kept.self_bias.shape[1]):
            slope_part = state.class_level[BIAS_SLOPE] * state.proficiency[design.bias_author[bias]]
            kept.self_bias[draw, bias] = state.own_bias[bias] + slope_part

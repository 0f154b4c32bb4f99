"""Compresses a class into the quadratic form that Stan takes, whose size does not grow with it.

Leniency, the levels and the blank scores are Gaussian unknowns, too many to integrate out at every gradient.
But over the plausible variances their posterior mean moves in only a few directions. Those are integrated
exactly. The others contribute only a determinant, which is taken as that of their family's average. The
result is a lower bound on the marginal density, so it has no false peaks. It touches the density at the
centre, and equals it when every direction is kept.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from stan_models.ratings.conditional import Conditional, Variances
from stan_models.ratings.design import Design, multiply
from stan_models.ratings.moments import plausible_variances
from stan_models.ratings.stan_input import Covariances, StanInput
from stan_models.runtime.sampler import Array

KEEP_ALL_UP_TO = 12  # reviewers, blanks, or authors for each level
# Dropping a direction that moves by this many posterior variances narrows an interval by half that share.
_SMALLEST_MOVEMENT = 0.04
_FEWEST_DIRECTIONS = 6
_SNAPSHOTS = 64
_PROBES = 48

Linear = Callable[[Array], Array]


@dataclass(frozen=True)
class _Family:
    """One kind of unknown. Vectors are [unknown, column]."""

    residuals: Linear  # the scores that a vector adds, [review, column, criterion]
    precision: Linear  # a vector times the posterior precision at the centre
    noise: Array  # with the posterior covariance
    directions: Array  # worth keeping; orthonormal in that precision
    movement: Array  # [direction], in posterior variances


def compress(
    stan_input: StanInput,
    covariances: Covariances,
    centre: Variances,
    rng: np.random.Generator,
    keep_all_up_to: int = KEEP_ALL_UP_TO,
) -> dict[str, object]:
    """The likelihood's data for Stan, which is exact at `centre`."""
    design, scores, rotation = stan_input.design, stan_input.scores, covariances.rotation
    at_centre = Conditional(design, centre)
    estimate = at_centre.leniency(scores[:, None])
    plausible = covariances.parameters(plausible_variances(design, centre, rng, _SNAPSHOTS))
    movements = _movements(at_centre, scores, covariances.variances(plausible))
    families = _families(at_centre, movements, estimate, rng, keep_all_up_to)
    unexplained = _less_level(at_centre, scores[:, None] - design.on_reviews(estimate))
    received, authors = np.unique(design.received[design.received > 0], return_counts=True)
    # A triangle of precisions within authors, one for each group's means, and leniency's one precision.
    triangle = design.criteria * (design.criteria + 1) // 2
    terms = triangle * (1 + len(received)) + 1

    kept = _most_moving(families, covariances.most_numbers / terms)
    residuals = [family.residuals(vectors) for family, vectors in zip(families, kept, strict=True)]
    directions = np.concatenate([*residuals, unexplained], axis=1)
    order = directions.shape[1]
    leniency = np.zeros((design.reviewers, order))
    leniency[:, : kept[0].shape[1]], leniency[:, -1:] = kept[0], -estimate
    form = np.dstack([*map(_products, _strata(design, directions @ rotation.T)), leniency.T @ leniency])

    def average_form(family: _Family, vectors: Array) -> Array:
        """Of the family's directions apart from the kept ones."""
        others = len(vectors) - vectors.shape[1]
        if not others:
            return np.eye(1, terms, terms - 1).ravel()  # any positive value: it is raised to the power 0
        probes = _apart_from(vectors, family.noise, family.precision)
        total = np.zeros(terms - 1)
        for block in design.blocks(probes.shape[1]):
            strata = _strata(design, family.residuals(probes[:, block]) @ rotation.T)
            total += np.concatenate(
                [_products(rows.reshape(-1, 1, design.criteria))[0, 0] for rows in strata]
            )
        prior = (probes**2).sum() if family is families[0] else 0.0
        return np.asarray(np.append(total, prior) / (probes.shape[1] * others))

    return {
        "criteria": design.criteria,
        "reviewers": design.reviewers,
        "groups": len(received),
        "received": received,
        "authors": authors,
        "order": order,
        "terms": terms,
        "form": form[np.tril_indices(order)],
        "families": len(families),
        "family_size": [len(vectors) - vectors.shape[1] for vectors in kept],
        "family_form": list(map(average_form, families, kept)),
    }


def _most_moving(families: Sequence[_Family], most_rows: float) -> list[Array]:
    """Each family's directions that are among those that move most, as many as the form has rows for."""
    # The form has a row for each pair among the directions and the scores: about (directions + 1)^2 / 2.
    directions = max(_FEWEST_DIRECTIONS, int(np.sqrt(2 * most_rows)) - 1)
    ascending = np.sort(np.concatenate([family.movement for family in families]))
    least_kept = ascending[-directions:].min(initial=np.inf)
    return [family.directions[:, family.movement >= least_kept] for family in families]


def _families(
    at_centre: Conditional,
    movements: tuple[Array, Array, Array],
    estimate: Array,
    rng: np.random.Generator,
    keep_all_up_to: int,
) -> tuple[_Family, _Family, _Family]:
    """Leniency, levels and blanks. Each one's residuals carry the later ones along, which uncouples them."""
    design = at_centre.design
    blanks_known = Conditional(design.without_blanks(), at_centre.variances)

    def from_leniency(leniency: Array) -> Array:
        return _less_level(at_centre, design.on_reviews(leniency).repeat(design.criteria, axis=2))

    def from_levels(levels: Array) -> Array:
        return at_centre.completed(np.broadcast_to(levels.T, (design.reviews, *levels.T.shape)))

    def level_precision(levels: Array) -> Array:
        return np.asarray(at_centre.level_precision[0] @ levels)

    def from_blanks(values: Array) -> Array:
        residual = np.zeros((design.reviews, values.shape[1], design.criteria))
        residual.transpose(0, 2, 1)[~design.observed] = values
        return residual

    def blank_precision(values: Array) -> Array:
        pulls = (blanks_known.pull(from_blanks(values[:, each])) for each in design.blocks(values.shape[1]))
        return np.hstack([values[:, :0], *(_blanks(design, pull) for pull in pulls)])

    leniency_moves, level_moves, blank_moves = movements
    leniency_noise, blank_noise = _posterior_noise(at_centre, rng)
    level_noise = _every_direction(level_precision, design.criteria) * np.sqrt(design.criteria)
    # The estimate itself, and the shift that trades leniency against the level, are always kept.
    anchors = np.column_stack([estimate, np.ones(design.reviewers)])
    few_authors = np.count_nonzero(design.received) < keep_all_up_to * design.criteria
    precision = at_centre.leniency_precision
    leniency = _directions(precision, leniency_moves, design.reviewers <= keep_all_up_to, anchors)
    levels = _directions(level_precision, level_moves, few_authors)
    blanks = _directions(blank_precision, blank_moves, len(blank_moves) <= keep_all_up_to)
    return (
        _Family(from_leniency, precision, leniency_noise, *leniency),
        _Family(from_levels, level_precision, level_noise, *levels),
        _Family(from_blanks, blank_precision, blank_noise, *blanks),
    )


def _less_level(at_centre: Conditional, residual: Array) -> Array:
    return at_centre.completed(residual - at_centre.level(residual))


def _blanks(design: Design, residual: Array) -> Array:
    """[blank, column]"""
    return residual.transpose(0, 2, 1)[~design.observed]


def _movements(at_centre: Conditional, scores: Array, variances: Variances) -> tuple[Array, Array, Array]:
    """Leniency's posterior mean at plausible variances, and how far the levels' and blanks' move there."""
    design = at_centre.design
    leniency, levels, blanks = [], [], []
    for block in design.blocks(len(variances.leniency)):
        conditional = Conditional(design, variances[block])
        residual = scores[:, None].repeat(block.stop - block.start, axis=1)
        leniency.append(conditional.leniency(residual))
        residual -= design.on_reviews(leniency[-1])
        residual -= conditional.level(residual)
        levels.append(at_centre.level(residual).T)
        blanks.append(_blanks(design, conditional.completed(residual) - at_centre.completed(residual)))
    return np.hstack(leniency), np.hstack(levels), np.hstack(blanks)


def _posterior_noise(at_centre: Conditional, rng: np.random.Generator) -> tuple[Array, Array]:
    """Posterior draws less their means: of leniency, and of the blanks given the rest."""
    design = at_centre.design
    leniency, blanks = [], []
    for block in design.blocks(_PROBES):
        _, true_leniency, residual = at_centre.simulate(rng, block.stop - block.start)
        leniency.append(true_leniency - at_centre.leniency(residual + design.on_reviews(true_leniency)))
        blanks.append(_blanks(design, residual - at_centre.completed(residual)))
    return np.hstack(leniency), np.hstack(blanks)


def _every_direction(precision: Linear, unknowns: int) -> Array:
    """A basis that is orthonormal in the precision."""
    return np.linalg.inv(np.linalg.cholesky(precision(np.eye(unknowns)))).T


def _apart_from(basis: Array, vectors: Array, precision: Linear) -> Array:
    """`vectors` less their projection on an orthonormal `basis`."""
    return vectors - basis @ (precision(basis).T @ vectors)


def _directions(
    precision: Linear, moves: Array, keep_all: bool, anchors: Array | None = None
) -> tuple[Array, Array]:
    """The anchors and the principal directions of `moves` [unknown, snapshot], and each one's movement.

    A movement is the mean square of the snapshots along a direction, in posterior variances. An anchor's
    is infinite, so that it is kept whatever the room.
    """
    moves = moves / np.sqrt(moves.shape[1])  # sums of squares become means
    if keep_all:  # by adding to every direction twice the movement that it needs to be chosen
        moves = np.hstack([moves, _every_direction(precision, len(moves)) * np.sqrt(2 * _SMALLEST_MOVEMENT)])
    anchored, _ = _principal(moves[:, :0] if anchors is None else anchors, precision, least=1e-6)
    moving, movement = _principal(_apart_from(anchored, moves, precision), precision, _SMALLEST_MOVEMENT)
    return np.hstack([anchored, moving]), np.append(np.full(anchored.shape[1], np.inf), movement)


def _principal(vectors: Array, precision: Linear, least: float) -> tuple[Array, Array]:
    """The principal directions of `vectors` with a sum of squares over `least`, and those sums.

    With V' P V = E diag(s) E', the columns of V E / sqrt(s) are orthonormal in the precision P. Their
    eigenproblem is only as large as the number of vectors.
    """
    sizes, combinations = np.linalg.eigh(vectors.T @ precision(vectors))
    chosen = sizes > least
    return vectors @ (combinations[:, chosen] / np.sqrt(sizes[chosen])), sizes[chosen]


def _strata(design: Design, residual: Array) -> Iterator[Array]:
    """Independent rows: departures from the author's mean, then the scaled means by number of reviews."""
    means = multiply(design.by_author, residual) / design.received.clip(min=1)[:, None, None]
    yield residual - means[design.author]
    for received in np.unique(design.received[design.received > 0]):
        yield np.sqrt(received) * means[design.received == received]


def _products(rows: Array) -> Array:
    """[direction, direction, entry]: what multiplies each entry of a precision's lower triangle."""
    _, directions, criteria = rows.shape
    flat = rows.reshape(len(rows), -1)
    products = (flat.T @ flat).reshape(directions, criteria, directions, criteria).transpose(0, 2, 1, 3)
    first, second = np.tril_indices(criteria)
    # An entry below the diagonal stands for its mirror image too; one on it must not count twice.
    return np.asarray((products + products.mT)[..., first, second] / (1 + (first == second)))

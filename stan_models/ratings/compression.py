"""Compresses a class into the quadratic form that ratings.stan takes, whose size does not grow with it.

Leniency and the blank scores are Gaussian unknowns, too many to integrate out at every gradient. But over the
plausible variances their posterior mean moves in only a few directions. Those are integrated exactly. The
others contribute only a determinant, which is taken as that of their average. The result is a lower bound
on the marginal density that touches it at the moment estimates, and equals it when every direction is kept.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from stan_models.ratings.conditional import Conditional, Variances
from stan_models.ratings.design import Design, multiply
from stan_models.ratings.moments import plausible_values
from stan_models.sampler import Array

KEEP_ALL_UP_TO = 12  # unknowns of one kind
# Dropping a direction that moves by this many posterior variances narrows an interval by half that share.
_SMALLEST_MOVEMENT = 0.04
_MOST_DIRECTIONS = 40
_SNAPSHOTS = 64
_PROBES = 48


@dataclass(frozen=True)
class _Family:
    """One kind of unknown."""

    kept: Array  # [unknown, direction]
    probes: Array  # [unknown, probe], random among the other directions

    @property
    def others(self) -> int:
        return len(self.kept) - int(self.kept.shape[1])


def compress(
    design: Design,
    scores: Array,
    centre: Variances,
    rotation: Array,
    rng: np.random.Generator,
    keep_all_up_to: int = KEEP_ALL_UP_TO,
) -> dict[str, object]:
    """The likelihood's data for ratings.stan, from standardised scores [review, criterion]."""
    at_centre = Conditional(design, centre)
    blanks_known = Conditional(design.without_blanks(), centre)

    def from_leniency(leniency: Array) -> Array:
        return at_centre.completed(design.on_reviews(leniency).repeat(design.criteria, axis=2))

    def from_blanks(values: Array) -> Array:
        residual = np.zeros((design.reviews, values.shape[1], design.criteria))
        residual.transpose(0, 2, 1)[~design.observed] = values
        return residual

    def blank_precision(values: Array) -> Array:
        blocks = design.blocks(values.shape[1])
        return np.hstack(
            [_blanks(design, blanks_known.pull(from_blanks(values[:, each]))) for each in blocks]
        )

    leniency_moves, blank_moves = _movements(at_centre, scores, rng)
    leniency_probes, blank_probes = _posterior_noise(at_centre, rng)
    # The estimate itself, and the shift that trades leniency against the level, are always kept.
    anchors = np.column_stack([at_centre.leniency(scores[:, None]), np.ones(design.reviewers)])
    leniency = _split(at_centre.leniency_precision, anchors, leniency_moves, leniency_probes, keep_all_up_to)
    blanks = _split(blank_precision, blank_moves[:, :0], blank_moves, blank_probes, keep_all_up_to)

    levels = np.broadcast_to(rotation, (design.reviews, *rotation.shape))
    fixed = at_centre.completed(np.concatenate([levels, scores[:, None]], axis=1))
    directions = np.concatenate([from_leniency(leniency.kept), from_blanks(blanks.kept), fixed], axis=1)
    order = directions.shape[1]
    prior = np.zeros((order, order))
    prior[: leniency.kept.shape[1], : leniency.kept.shape[1]] = leniency.kept.T @ leniency.kept
    form = np.dstack([*map(_products, _strata(design, directions @ rotation.T)), prior])

    def average_form(family: _Family, residuals: Callable[[Array], Array], prior: float) -> Array:
        if not family.others:
            return np.eye(form.shape[2])[-1]  # any positive value: it is raised to the power 0
        total = np.zeros(form.shape[2] - 1)
        for block in design.blocks(_PROBES):
            strata = _strata(design, residuals(family.probes[:, block]) @ rotation.T)
            total += np.concatenate(
                [_products(rows.reshape(-1, 1, design.criteria))[0, 0] for rows in strata]
            )
        return np.append(total, prior) / (_PROBES * family.others)

    received, authors = np.unique(design.received[design.received > 0], return_counts=True)
    return {
        "criteria": design.criteria,
        "reviewers": design.reviewers,
        "groups": len(received),
        "received": received,
        "authors": authors,
        "order": order,
        "terms": form.shape[2],
        "form": form[np.tril_indices(order)],
        "families": 2,
        "family_size": [leniency.others, blanks.others],
        "family_form": [
            average_form(leniency, from_leniency, float((leniency.probes**2).sum())),
            average_form(blanks, from_blanks, 0.0),
        ],
    }


def _blanks(design: Design, residual: Array) -> Array:
    """[blank, column]"""
    return residual.transpose(0, 2, 1)[~design.observed]


def _movements(at_centre: Conditional, scores: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    """Leniency's posterior mean at plausible variances, and how far the blanks' means move there."""
    design = at_centre.design
    variances, levels = plausible_values(design, at_centre.variances, rng, _SNAPSHOTS)
    leniency, blanks = [], []
    for block in design.blocks(_SNAPSHOTS):
        conditional = Conditional(design, variances[block])
        residual = scores[:, None] - levels[block]
        leniency.append(conditional.leniency(residual))
        residual -= design.on_reviews(leniency[-1])
        blanks.append(_blanks(design, conditional.completed(residual) - at_centre.completed(residual)))
    return np.hstack(leniency), np.hstack(blanks)


def _posterior_noise(at_centre: Conditional, rng: np.random.Generator) -> tuple[Array, Array]:
    """Posterior draws less their means: of leniency, and of the blanks given leniency."""
    design = at_centre.design
    leniency, blanks = [], []
    for block in design.blocks(_PROBES):
        _, true_leniency, residual = at_centre.simulate(rng, block.stop - block.start)
        leniency.append(true_leniency - at_centre.leniency(residual + design.on_reviews(true_leniency)))
        blanks.append(_blanks(design, residual - at_centre.completed(residual)))
    return np.hstack(leniency), np.hstack(blanks)


def _split(
    precision: Callable[[Array], Array], anchors: Array, moves: Array, noise: Array, keep_all_up_to: int
) -> _Family:
    """Keep the anchors and the principal directions of `moves`, as measured by the posterior precision."""
    if len(moves) <= keep_all_up_to:
        return _Family(np.eye(len(moves)), noise)

    def principal(vectors: Array, least: float) -> Array:
        if not vectors.size:
            return vectors
        sizes, combinations = np.linalg.eigh(vectors.T @ precision(vectors))
        chosen = np.flatnonzero(sizes > least)[-_MOST_DIRECTIONS:]
        return np.asarray(vectors @ (combinations[:, chosen] / np.sqrt(sizes[chosen])))

    def apart_from(basis: Array, vectors: Array) -> Array:
        return vectors - basis @ (basis.T @ precision(vectors))

    anchored = principal(anchors, 1e-6)
    kept = np.hstack([anchored, principal(apart_from(anchored, moves), _SMALLEST_MOVEMENT * moves.shape[1])])
    return _Family(kept, apart_from(kept, noise))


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
    return np.asarray((products + products.mT)[..., first, second] / (1 + (first == second)))

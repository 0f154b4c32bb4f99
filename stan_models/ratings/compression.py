"""Compresses a class into the quadratic form that ratings.stan takes, whose size does not grow with it.

Leniency, the levels and the blank scores are Gaussian unknowns, too many to integrate out at every gradient.
But over the plausible variances their posterior mean moves in only a few directions, which are integrated
jointly. The others contribute only a determinant, which is taken as that of their family's average. The
result touches the marginal density at the centre, and equals it when every direction is kept.

With many criteria even that is too much to send. All directions are uncoupled at the centre, so those that
do not fit are integrated one by one, with an error of the third order.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from stan_models.ratings.conditional import Conditional, Variances
from stan_models.ratings.design import Design, multiply
from stan_models.ratings.moments import plausible_variances
from stan_models.sampler import Array

KEEP_ALL_UP_TO = 12  # unknowns of one family
MOST_NUMBERS = 5_000  # in the joint form: PyStan spends 10 µs on each, and every gradient reads them all
# Dropping a direction that moves by this many posterior variances narrows an interval by half that share.
_SMALLEST_MOVEMENT = 0.04
_MOST_DIRECTIONS = 40
_LEAST_JOINT_DIRECTIONS = 6
_SNAPSHOTS = 64
_PROBES = 48

Linear = Callable[[Array], Array]


@dataclass(frozen=True)
class _Family:
    """One kind of unknown. Vectors are [unknown, column]."""

    residuals: Linear  # the scores that a vector adds, [review, column, criterion]
    precision: Linear  # a vector times the posterior precision at the centre
    kept: Array  # orthonormal in that precision, those that move most first
    noise: Array  # with the posterior covariance


def compress(
    design: Design,
    scores: Array,
    centre: Variances,
    rotation: Array,
    rng: np.random.Generator,
    keep_all_up_to: int = KEEP_ALL_UP_TO,
    most_numbers: int = MOST_NUMBERS,
) -> dict[str, object]:
    """The likelihood's data for ratings.stan, from standardised scores [review, criterion]."""
    at_centre = Conditional(design, centre)
    estimate = at_centre.leniency(scores[:, None])
    families = _families(at_centre, scores, estimate, rng, keep_all_up_to)
    unexplained = _less_level(at_centre, scores[:, None] - design.on_reviews(estimate))
    received, authors = np.unique(design.received[design.received > 0], return_counts=True)
    terms = (len(received) + 1) * design.criteria * (design.criteria + 1) // 2 + 1

    def form(left: Array, right: Array, prior: Array) -> Array:
        """[left's direction, right's direction, term]"""
        strata = zip(_strata(design, left @ rotation.T), _strata(design, right @ rotation.T), strict=True)
        return np.dstack([*(_products(*rows) for rows in strata), prior])

    def average_form(family: _Family, joint: Array) -> Array:
        """Of the directions apart from the `joint` ones."""
        if len(joint) == joint.shape[1]:
            return np.eye(terms)[-1]  # any positive value: it is raised to the power 0
        probes = _apart_from(joint, family.noise, family.precision)
        total = np.zeros(terms - 1)
        for block in design.blocks(probes.shape[1]):
            strata = _strata(design, family.residuals(probes[:, block]) @ rotation.T)
            pooled = (rows.reshape(-1, 1, design.criteria) for rows in strata)
            total += np.concatenate([_products(rows, rows)[0, 0] for rows in pooled])
        prior = (as_leniency(family, probes) ** 2).sum()
        return np.append(total, prior) / (probes.shape[1] * (len(joint) - joint.shape[1]))

    def as_leniency(family: _Family, vectors: Array) -> Array:
        return vectors if family is families[0] else np.zeros((design.reviewers, vectors.shape[1]))

    room = max(_LEAST_JOINT_DIRECTIONS, int(np.sqrt(2 * most_numbers / terms)) - 1)
    joint = []
    pull_form, pull_family = [np.empty((0, terms))], []
    for number, family in enumerate(families, start=1):
        together, singly = family.kept[:, :room], family.kept[:, room:]
        room -= together.shape[1]
        joint.append((family, together))
        if singly.size:
            prior = as_leniency(family, singly).T @ -estimate
            pull_form.append(form(family.residuals(singly), unexplained, prior)[:, 0])
            pull_family += [number] * singly.shape[1]

    directions = np.concatenate([*(family.residuals(kept) for family, kept in joint), unexplained], axis=1)
    leniency = np.hstack([*(as_leniency(*each) for each in joint), -estimate])
    order = directions.shape[1]
    return {
        "criteria": design.criteria,
        "reviewers": design.reviewers,
        "groups": len(received),
        "received": received,
        "authors": authors,
        "order": order,
        "terms": terms,
        "form": form(directions, directions, leniency.T @ leniency)[np.tril_indices(order)],
        "families": len(joint),
        "family_size": [len(kept) - kept.shape[1] for _, kept in joint],
        "family_form": [average_form(family, kept) for family, kept in joint],
        "pulls": len(pull_family),
        "pull_family": pull_family,
        "pull_form": np.vstack(pull_form),
    }


def _families(
    at_centre: Conditional, scores: Array, estimate: Array, rng: np.random.Generator, keep_all_up_to: int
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

    leniency_moves, blank_moves = _movements(at_centre, scores, rng)
    leniency_noise, blank_noise = _posterior_noise(at_centre, rng)
    # The estimate itself, and the shift that trades leniency against the level, are always kept.
    anchors = np.column_stack([estimate, np.ones(design.reviewers)])
    leniency = _directions(at_centre.leniency_precision, anchors, leniency_moves, keep_all_up_to)
    levels = _every_direction(level_precision, design.criteria)
    blanks = _directions(blank_precision, blank_moves[:, :0], blank_moves, keep_all_up_to)
    return (
        _Family(from_leniency, at_centre.leniency_precision, leniency, leniency_noise),
        _Family(from_levels, level_precision, levels, levels * np.sqrt(design.criteria)),
        _Family(from_blanks, blank_precision, blanks, blank_noise),
    )


def _less_level(at_centre: Conditional, residual: Array) -> Array:
    return at_centre.completed(residual - at_centre.level(residual))


def _blanks(design: Design, residual: Array) -> Array:
    """[blank, column]"""
    return residual.transpose(0, 2, 1)[~design.observed]


def _movements(at_centre: Conditional, scores: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    """Leniency's posterior mean at plausible variances, and how far the blanks' means move there."""
    design = at_centre.design
    variances = plausible_variances(design, at_centre.variances, rng, _SNAPSHOTS)
    leniency, blanks = [], []
    for block in design.blocks(_SNAPSHOTS):
        conditional = Conditional(design, variances[block])
        residual = scores[:, None].repeat(block.stop - block.start, axis=1)
        leniency.append(conditional.leniency(residual))
        residual -= design.on_reviews(leniency[-1])
        residual -= conditional.level(residual)
        blanks.append(_blanks(design, conditional.completed(residual) - at_centre.completed(residual)))
    return np.hstack(leniency), np.hstack(blanks)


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
    return np.linalg.inv(np.linalg.cholesky(precision(np.eye(unknowns)))).T


def _apart_from(basis: Array, vectors: Array, precision: Linear) -> Array:
    return vectors - basis @ (precision(basis).T @ vectors)


def _directions(precision: Linear, anchors: Array, moves: Array, keep_all_up_to: int) -> Array:
    """The anchors and the principal directions of `moves`, as measured by the posterior precision."""
    if len(moves) <= keep_all_up_to:
        return _every_direction(precision, len(moves))

    def principal(vectors: Array, least: float) -> Array:
        sizes, combinations = np.linalg.eigh(vectors.T @ precision(vectors))
        chosen = np.flatnonzero(sizes > least)[::-1][:_MOST_DIRECTIONS]
        return np.asarray(vectors @ (combinations[:, chosen] / np.sqrt(sizes[chosen])))

    anchored = principal(anchors, 1e-6)
    moving = principal(_apart_from(anchored, moves, precision), _SMALLEST_MOVEMENT * moves.shape[1])
    return np.hstack([anchored, moving])


def _strata(design: Design, residual: Array) -> Iterator[Array]:
    """Independent rows: departures from the author's mean, then the scaled means by number of reviews."""
    means = multiply(design.by_author, residual) / design.received.clip(min=1)[:, None, None]
    yield residual - means[design.author]
    for received in np.unique(design.received[design.received > 0]):
        yield np.sqrt(received) * means[design.received == received]


def _products(left: Array, right: Array) -> Array:
    """[left's direction, right's direction, entry]: what multiplies each entry of a precision's triangle."""
    rows, _, criteria = left.shape
    flat = left.reshape(rows, -1).T @ right.reshape(rows, -1)
    products = flat.reshape(left.shape[1], criteria, right.shape[1], criteria).transpose(0, 2, 1, 3)
    first, second = np.tril_indices(criteria)
    return np.asarray((products + products.mT)[..., first, second] / (1 + (first == second)))

"""Given the class's variances the model is Gaussian: exact means and draws for every person."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from stan_models.ratings.design import Design, multiply, transform
from stan_models.runtime.errors import FitError
from stan_models.runtime.sampler import Array

_TOLERANCE = 1e-3  # of the squared error summed over all reviewers, in posterior standard deviations


@dataclass(frozen=True)
class Variances:
    """Values of the class-level parameters, in standardised scores."""

    proficiency: Array  # [column, criterion, criterion]
    error: Array  # [column, criterion, criterion]
    leniency: Array  # [column]

    def __getitem__(self, columns: slice) -> "Variances":
        return Variances(self.proficiency[columns], self.error[columns], self.leniency[columns])

    def mean(self) -> "Variances":
        return Variances(*(values.mean(axis=0, keepdims=True) for values in vars(self).values()))


class Conditional:
    """Works on residuals [review, column, criterion], whose blank cells may hold any number.

    Each column has its own variances, or all share one set. The level has a flat prior.
    """

    def __init__(self, design: Design, variances: Variances) -> None:
        self.design, self.variances = design, variances
        filled = (design.masks[:, :, None] & design.masks[:, None, :])[:, None]
        padded = np.where(filled, variances.error, np.eye(design.criteria))
        self._review_precision = np.linalg.inv(padded) * filled  # [mask, column, k, k]
        evidence = multiply(design.pattern_masks, self._review_precision)
        self._prior_precision = np.linalg.inv(variances.proficiency)
        self._author_covariance = np.linalg.inv(self._prior_precision + evidence)  # [pattern, column, k, k]
        self._shrinkage = self._author_covariance @ self._prior_precision
        self.level_precision = np.tensordot(design.pattern_authors, evidence @ self._shrinkage, 1)
        self._level_covariance = np.linalg.inv(self.level_precision)  # [column, k, k], given leniency

    def proficiency(self, residual: Array) -> Array:
        """Its mean [author, column, criterion], given scores less level and leniency."""
        evidence = multiply(self.design.by_author, self._weigh(residual))
        return self.design.pattern_groups.transform(evidence, self._author_covariance)

    def level(self, residual: Array) -> Array:
        """Its mean [column, criterion], given scores less leniency."""
        return self._level_behind(self.proficiency(residual))

    def pull(self, residual: Array) -> Array:
        """The residual times its precision, with proficiency integrated out."""
        return self._weigh(residual - self.proficiency(residual)[self.design.author])

    def completed(self, residual: Array) -> Array:
        """The residual with each blank cell at its expected value."""
        if self.design.observed.all():
            return residual
        expected = self.proficiency(residual)[self.design.author]
        return expected + transform(self._weigh(residual - expected), self.variances.error)

    def leniency(self, residual: Array) -> Array:
        """Its mean [reviewer, column], given the scores: conjugate gradients on every column at once."""
        pull = self.pull(residual)
        remainder = multiply(self.design.by_reviewer, pull @ np.ones(self.design.criteria))
        remainder -= self._taken_by_level(pull.sum(axis=0))
        diagonal, _ = self._leniency_terms
        solution, direction = np.zeros(remainder.shape), remainder / diagonal
        error = np.einsum("rc,rc->c", remainder, direction)
        for _ in range(100 + 2 * self.design.reviewers):
            if error.max() < _TOLERANCE:
                return solution
            pushed = self.leniency_precision(direction)
            step = error / np.einsum("rc,rc->c", direction, pushed).clip(min=1e-300)
            solution += step * direction
            remainder -= step * pushed
            scaled = remainder / diagonal
            previous, error = error, np.einsum("rc,rc->c", remainder, scaled)
            direction = scaled + error / previous.clip(min=1e-300) * direction
        raise FitError("The reviewers' leniency could not be solved for.")

    def leniency_precision(self, leniency: Array) -> Array:
        """Leniency [reviewer, column] times its posterior precision."""
        diagonal, coupling = self._leniency_terms
        shared = coupling * multiply(self.design.from_reviewers, leniency)
        by_kind = multiply(self.design.kind_reviewers, leniency)
        on_level = np.einsum("pc,pck->ck", by_kind, self._level_coupling)
        return (
            diagonal * leniency - multiply(self.design.to_reviewers, shared) - self._taken_by_level(on_level)
        )

    def simulate(self, rng: np.random.Generator, columns: int) -> tuple[Array, Array, Array]:
        """Proficiency, leniency and the scores less level and leniency, from the prior."""
        design = self.design

        def normal(rows: int, covariance: Array) -> Array:
            white = rng.standard_normal((rows, columns, design.criteria))
            return transform(white, np.linalg.cholesky(covariance).mT)

        proficiency = normal(design.authors, self.variances.proficiency)
        leniency = rng.standard_normal((design.reviewers, columns)) * np.sqrt(self.variances.leniency)
        return (
            proficiency,
            leniency,
            proficiency[design.author] + normal(design.reviews, self.variances.error),
        )

    def draw(self, scores: Array, rng: np.random.Generator) -> tuple[Array, Array, Array]:
        """Level, proficiency (level included) and leniency from their joint posterior.

        Matheron's rule: a prior draw, plus the posterior mean for what that draw leaves unexplained.
        """
        proficiency, leniency, simulated = self.simulate(rng, len(self.variances.leniency))
        unexplained = scores[:, None] - simulated - self.design.on_reviews(leniency)
        if self.design.reviewers:
            correction = self.leniency(unexplained)
            leniency += correction
            unexplained -= self.design.on_reviews(correction)
        at_level_zero = self.proficiency(unexplained)
        level = self._level_behind(at_level_zero)
        towards_level = np.einsum("pckl,cl->pck", self._shrinkage, level)[self.design.pattern_groups.label]
        return level, proficiency + at_level_zero + towards_level, leniency

    def _level_behind(self, proficiency: Array) -> Array:
        """The level's mean, from what proficiency's would be at a level of 0."""
        gain = self._level_covariance @ self._prior_precision
        return np.asarray(np.einsum("ckl,cl->ck", gain, proficiency.sum(axis=0)))

    def _taken_by_level(self, pull: Array) -> Array:
        """How much less the scores pull on leniency once the level has yielded to `pull` [column, k]."""
        level = np.einsum("ckl,cl->ck", self._level_covariance, pull)
        return multiply(self.design.reviewer_kinds, np.einsum("pck,ck->pc", self._level_coupling, level))

    def _weigh(self, residual: Array) -> Array:
        return self.design.mask_groups.transform(residual, self._review_precision)

    @cached_property
    def _level_coupling(self) -> Array:
        """[kind of review, column, k]: the joint precision of its reviewer's leniency and the level."""
        pattern, mask = self.design.review_kinds
        evidence = self._review_precision.sum(axis=-1)[mask]
        return np.asarray(np.einsum("pck,pckl->pcl", evidence, self._shrinkage[pattern]))

    @cached_property
    def _leniency_terms(self) -> tuple[Array, Array]:
        """Leniency's precision if proficiency were known, and what each pair of cells takes from it."""
        design = self.design
        evidence = self._review_precision.sum(axis=-1)
        diagonal = 1 / self.variances.leniency + multiply(design.reviewer_masks, evidence.sum(axis=-1))
        pattern, left, right = design.pair_kinds.T
        spread = np.einsum("pckl,pcl->pck", self._author_covariance[pattern], evidence[right])
        return diagonal, np.einsum("pck,pck->pc", evidence[left], spread)[design.pair_kind]

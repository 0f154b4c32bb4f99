"""Belief propagation between the works that were rated and the reviewers who rated them."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array

from schemas.review_set import Floats, Indexes


@dataclass(frozen=True)
class Beliefs:
    worth: Floats  # [work, worth]
    style: Floats  # [rater, style]


def normalised(weights: Floats) -> Floats:
    return np.asarray(weights / weights.sum(axis=-1, keepdims=True))


def moments(chances: Floats, values: Floats) -> tuple[Floats, Floats]:
    """The mean and variance of `values` [value] under each row of `chances` [..., value]."""
    centred = values - values.mean()
    mean = chances @ centred
    return mean + values.mean(), np.maximum(chances @ centred**2 - mean**2, 0)


class ReviewGraph:
    """Ratings as edges. Each carries what it says about its work, and what it says about its rater."""

    def __init__(self, work: Indexes, rater: Indexes, total: Floats, filled: Floats, sizes: tuple[int, int]):
        # Ratings of one total share a likelihood, so a pass is one matrix product per total.
        order = np.argsort(total, kind="stable")
        self.totals, starts = np.unique(total[order], return_index=True)
        self._groups = [slice(*ends) for ends in pairwise([*starts.tolist(), len(total)])]
        self._place = np.argsort(order)
        self._work, self._rater = work[order], rater[order]
        self._partial = np.flatnonzero(filled[order] < 1)
        self._power = filled[order][self._partial, None]
        edges, ones = np.arange(len(total)), np.ones(len(total))
        self._by_work = csr_array((ones, (self._work, edges)), shape=(sizes[0], len(total)))
        self._by_rater = csr_array((ones, (self._rater, edges)), shape=(sizes[1], len(total)))
        self._about_work: Floats = ones[:, None]
        self._about_rater: Floats = ones[:, None]

    def update(self, likelihood: Floats, log_worth_prior: Floats, log_style_prior: Floats) -> Beliefs:
        """One pass each way. The arrays are [total, worth, style], [work, worth] and [rater, style]."""
        style = _belief(log_style_prior, self._by_rater, self._about_rater)
        self._about_work = self._send(style[self._rater] / self._about_rater, likelihood.transpose(0, 2, 1))
        worth = _belief(log_worth_prior, self._by_work, self._about_work)
        self._about_rater = self._send(worth[self._work] / self._about_work, likelihood)
        return Beliefs(worth, style)

    def worth_without(self, beliefs: Beliefs) -> Floats:
        """[rating, worth]: the belief about its work, leaving the rating itself out."""
        return normalised(beliefs.worth[self._work] / self._about_work)[self._place]

    def _send(self, others: Floats, likelihood: Floats) -> Floats:
        messages = np.empty((len(others), likelihood.shape[2]))
        for group, table in zip(self._groups, likelihood, strict=True):
            np.matmul(others[group], table, out=messages[group])
        messages[self._partial] **= self._power  # half a review is half the evidence
        messages /= messages.sum(axis=1, keepdims=True)
        return messages


def _belief(log_prior: Floats, incidence: csr_array, messages: Floats) -> Floats:
    logs = log_prior + incidence @ np.log(messages)
    return normalised(np.exp(np.maximum(logs - logs.max(axis=1, keepdims=True), -200)))

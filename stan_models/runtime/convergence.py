"""The rule for trusting a fit, and sampling harder until it is met."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

import numpy as np

from stan_models.runtime.diagnostics import bulk_ess, rhat
from stan_models.runtime.effort import CHAINS, FULL_DEPTH, Effort
from stan_models.runtime.sampler import Array

__all__ = ["CHAINS", "Diagnostics", "Effort", "Fit", "diagnose", "people_mixed", "until_converged"]

MAX_RHAT = 1.01
MIN_ESS = 400
MOST_PEOPLE_RHAT = 1.02  # for 99% of them
EVERY_PERSON_RHAT = 1.05
MAX_DIVERGENT_SHARE = 0.002
PEOPLE_CHECKED = 400
MAX_ATTEMPTS = 4

Draws = TypeVar("Draws")


@dataclass(frozen=True)
class Diagnostics:
    max_rhat: float  # among class-level parameters
    min_ess: float
    people_mixed: bool
    divergences: int
    draws: int

    @property
    def diverged(self) -> bool:
        return self.divergences > MAX_DIVERGENT_SHARE * self.draws

    @property
    def converged(self) -> bool:
        mixed = self.max_rhat <= MAX_RHAT and self.min_ess >= MIN_ESS and self.people_mixed
        return mixed and not self.diverged


@dataclass(frozen=True)
class Fit(Generic[Draws]):
    draws: Draws
    diagnostics: Diagnostics
    attempts: int
    seconds: float


def _varying(draws: Array) -> Array:
    return draws[:, :, np.ptp(draws, axis=(0, 1)) > 0]


def diagnose(class_level: Array, per_person: Array | None = None, divergences: int = 0) -> Diagnostics:
    """Both arrays are [chain, draw, quantity]. Constants are exempt; a large class is sampled."""
    count = class_level.shape[0] * class_level.shape[1]
    moving = _varying(class_level)
    if not (np.isfinite(class_level).all() and moving.size):
        return Diagnostics(math.inf, 0.0, False, divergences, count)
    mixed = per_person is None or people_mixed(per_person)
    return Diagnostics(float(rhat(moving).max()), float(bulk_ess(moving).min()), mixed, divergences, count)


def people_mixed(draws: Array) -> bool:
    checked = draws[:, :, np.random.default_rng(0).permutation(draws.shape[2])[:PEOPLE_CHECKED]]
    if not np.isfinite(checked).all():
        return False
    moving = _varying(checked)
    if not moving.size:
        return True
    rhats = rhat(moving)
    return bool((rhats <= MOST_PEOPLE_RHAT).mean() >= 0.99 and rhats.max() <= EVERY_PERSON_RHAT)


def harder(effort: Effort, diagnostics: Diagnostics, most_times: float = 4.0) -> Effort:
    """Run longer, thinning so that memory stays the same, and with smaller steps after divergences."""
    longer = math.ceil(min(most_times, max(2.0, 1.5 * MIN_ESS / max(diagnostics.min_ess, 1.0))))
    rejection = (1 - effort.target_acceptance) / (4 if diagnostics.diverged else 1)
    return replace(
        effort,
        warmup=2 * effort.warmup,
        thin=longer * effort.thin,
        target_acceptance=1 - rejection,
        max_depth=FULL_DEPTH,
    )


def until_converged(
    attempt: Callable[[Effort], tuple[Draws, Diagnostics]],
    effort: Effort,
    escalate: Callable[[Effort, Diagnostics], Effort] = harder,
    enough: Callable[[Diagnostics], bool] = lambda diagnostics: diagnostics.converged,
) -> Fit[Draws]:
    """Repeat `attempt` with more effort, up to a cap. The last fit is returned, converged or not."""
    started = time.perf_counter()
    attempts = 1
    draws, diagnostics = attempt(effort)
    while not enough(diagnostics) and attempts < MAX_ATTEMPTS:
        del draws  # a large class's draws must not be held twice
        effort = escalate(effort, diagnostics)
        draws, diagnostics = attempt(effort)
        attempts += 1
    return Fit(draws, diagnostics, attempts, time.perf_counter() - started)

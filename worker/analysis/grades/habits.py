"""The ways in which a reviewer may score, and how likely each makes a total.

A careful reviewer gives the work's worth, plus their leniency, plus noise, cut off at the ends of the scale.
The other habits say little or nothing about the work.
"""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from scipy.special import ndtr, ndtri

from schemas.review_set import Floats, Indexes, Mask, Scale


class Habit(IntEnum):
    CAREFUL = 0
    OFTEN_TOP = 1  # careful in half of their reviews, and gives the top score in the rest
    ALWAYS_TOP = 2
    ONE_SCORE = 3  # any other total, always the same
    RANDOM_TOTAL = 4
    RANDOM_CRITERIA = 5


# Imaginary reviewers of each habit, who keep a small class from finding habits in noise.
HABIT_PRIOR = np.array([12, 0.3, 0.3, 0.1, 0.1, 0.1])
# In class standard deviations. The far ones let one very harsh reviewer be corrected in full.
_LENIENCIES = np.array([-6, -4.2, -3, -2.1, -1.3, -0.62, 0, 0.62, 1.3, 2.1, 3, 4.2, 6])
_LOG_NOISES = np.array([-0.7, -0.25, 0.25, 0.7])  # about the class's
_NOISE_SPREAD = 0.3
LENIENCY_FREEDOM = 10
_FAULT_POWER = 0.5
_LEAST_FAULTS = 0.05  # of the scale: reviewers differ a little even over flawless work
_SLIP = 1e-5  # no total is impossible


@dataclass(frozen=True)
class Styles:
    """A grid of reviewers: each habit, and for those who read, each leniency and noise."""

    habit: Indexes  # [style]
    leniency: Floats  # [style], in points of the total
    noise: Floats  # [style], a standard deviation in those points
    width: Floats  # [style], the stretch of leniencies that it stands for

    @classmethod
    def around(cls, leniency_sd: float, noise_sd: float) -> "Styles":
        """With a `leniency_sd` of 0, nobody is lenient."""
        steps = _LENIENCIES if leniency_sd else np.zeros(1)
        widths = np.gradient(steps) if leniency_sd else np.ones(1)
        readers = [
            (habit, step * leniency_sd, noise_sd * np.exp(log_noise), width)
            for habit, log_noises in ((Habit.CAREFUL, _LOG_NOISES), (Habit.OFTEN_TOP, [0.0]))
            for log_noise in log_noises
            for step, width in zip(steps, widths, strict=True)
        ]
        others = [(habit, 0.0, noise_sd, 1.0) for habit in Habit if habit > Habit.OFTEN_TOP]
        habit, leniency, noise, width = np.array(readers + others).T
        return cls(habit.astype(np.intp), leniency, noise, width)

    @property
    def reads(self) -> Mask:
        return self.habit <= Habit.OFTEN_TOP

    def prior(self, habit_shares: Floats, leniency_sd: float, noise_sd: float) -> Floats:
        """[style]: Student's t for leniency and a log-normal for noise, within each habit's share."""
        squares = (self.leniency / (leniency_sd or 1)) ** 2
        density = self.width * (1 + squares / LENIENCY_FREEDOM) ** (-(LENIENCY_FREEDOM + 1) / 2)
        density *= np.exp(-((np.log(self.noise / noise_sd) / _NOISE_SPREAD) ** 2) / 2)
        return np.asarray(density * (habit_shares / np.bincount(self.habit, density))[self.habit])

    def leniency_size(self, leniency_sd: float) -> Floats:
        """[style]: the bounded square whose average estimates the scale of that t distribution."""
        return np.asarray(self.leniency**2 / (LENIENCY_FREEDOM + (self.leniency / leniency_sd) ** 2))

    def precisions(self) -> Floats:
        """[style, 2]: the weight of a total below the top, and of a top total."""
        follows = np.column_stack([self.reads, self.habit == Habit.CAREFUL])
        return np.asarray(follows / self.noise[:, None] ** 2)


@dataclass(frozen=True)
class StyleRecords:
    """How each style would do if it reviewed the whole class. Those that do not read score 0."""

    totals: Floats  # [worth, style], the mean total given
    consistency: Floats  # [style], the squared correlation of total and worth
    quality: Floats  # [style], their concordance (Lin 1989), which leniency lowers too


@dataclass(frozen=True)
class TotalScale:
    """The totals that reviewers can give."""

    bounds: Scale
    step: float  # between neighbouring totals
    usual: float  # the class's mean total
    random_mean: float  # of the total when each criterion is picked blindly
    random_sd: float

    def is_top(self, totals: Floats) -> Mask:
        return totals > self.bounds.high - self.step / 2

    def chance(self, totals: Floats, mean: Floats | float, sd: Floats | float) -> Floats:
        """That a normal variable rounds to each total; the ends of the scale take all that lies beyond."""
        upper = np.where(self.is_top(totals), np.inf, totals + self.step / 2)
        lower = np.where(totals < self.bounds.low + self.step / 2, -np.inf, totals - self.step / 2)
        return np.asarray(ndtr((upper - mean) / sd) - ndtr((lower - mean) / sd))

    def reading(self, worths: Floats, styles: Styles) -> tuple[Floats, Floats]:
        """The mean and standard deviation [worth, style] of a total, before it is cut off.

        Reviewers deduct for faults, so they differ more over work that has more to deduct for.
        """
        room = self._room_to_differ(worths)[:, None]
        return worths[:, None] + styles.leniency * room, styles.noise * np.sqrt(room)

    def average_total(self, worths: Floats, noise_sd: float) -> Floats:
        """Of a marker without leniency. Near the top it is below the worth, as slips only take points off."""
        sd = noise_sd * np.sqrt(self._room_to_differ(worths))
        reach = np.array([worths - self.bounds.low, self.bounds.high - worths]) / sd
        cut_below, cut_above = sd * (np.exp(-(reach**2) / 2) / np.sqrt(2 * np.pi) - reach * ndtr(-reach))
        return np.asarray(worths + cut_below - cut_above)

    def _room_to_differ(self, worths: Floats) -> Floats:
        top = self.bounds.high + _LEAST_FAULTS * self.bounds.span
        return np.asarray(((top - worths) / (top - self.usual)) ** _FAULT_POWER)

    def likelihood(self, totals: Floats, worths: Floats, styles: Styles) -> Floats:
        """[total, worth, style]. Whether a reviewer keeps to one score is judged elsewhere."""
        table = self.chance(totals[:, None, None], *self.reading(worths, styles))
        top = self.is_top(totals)[:, None, None]
        often = styles.habit == Habit.OFTEN_TOP
        table[:, :, often] = (table[:, :, often] + top) / 2
        table[:, :, styles.habit == Habit.ALWAYS_TOP] = top
        table[:, :, styles.habit == Habit.ONE_SCORE] = 1
        table[:, :, styles.habit == Habit.RANDOM_TOTAL] = self.blind_chance
        blind = self.chance(totals, self.random_mean, self.random_sd)
        table[:, :, styles.habit == Habit.RANDOM_CRITERIA] = blind[:, None, None]
        return table + _SLIP * self.blind_chance

    def records(self, styles: Styles, worths: Floats, shares: Floats) -> StyleRecords:
        """For a class with these `shares` [worth] of `worths` [worth]."""
        mean, sd = self.reading(worths, styles)
        errors = ndtri((np.arange(32) + 0.5) / 32)[:, None, None]
        totals = np.clip(mean + sd * errors, self.bounds.low, self.bounds.high)
        totals = np.concatenate([totals, np.where(styles.habit == Habit.OFTEN_TOP, self.bounds.high, totals)])
        centre, means = shares @ worths, totals.mean(axis=0)
        centred, offset = worths - centre, shares @ means - centre
        square = shares @ ((totals - centre) ** 2).mean(axis=0)
        covariance = (shares * centred) @ means * styles.reads
        variance = shares @ centred**2
        consistency = covariance**2 / (variance * np.maximum(square - offset**2, 1e-9 * variance))
        return StyleRecords(means, consistency, np.maximum(2 * covariance / (variance + square), 0))

    @property
    def blind_chance(self) -> float:
        return self.step / (self.bounds.span + self.step)

"""The class's distributions of worth and of reviewing styles, learned from the class itself."""

from dataclasses import dataclass

import numpy as np

from schemas.review_set import Floats
from worker.analysis.grades.habits import HABIT_PRIOR, LENIENCY_FREEDOM, Styles
from worker.analysis.grades.propagation import moments, normalised

START_WEIGHT = 4  # imaginary students who hold the spreads near the rating model's
_BELL_WEIGHT = 100  # and those who hold the class's distribution near a bell curve


@dataclass
class ClassTraits:
    """The class's distributions, each moved by matching its moments to the current beliefs."""

    worth_mean: float
    worth_sd: float
    leniency_sd: float
    noise_sd: float
    habit_shares: Floats
    worth_shares: Floats

    @property
    def leniency_variance(self) -> float:
        return self.leniency_sd**2 * LENIENCY_FREEDOM / (LENIENCY_FREEDOM - 2)

    def bell(self, worths: Floats) -> Floats:
        squares = ((worths - self.worth_mean) / self.worth_sd) ** 2
        return normalised(np.exp((squares.min() - squares) / 2) + 1e-9)

    def style_prior(self, styles: Styles) -> Floats:
        return styles.prior(self.habit_shares, self.leniency_sd, self.noise_sd)

    def learn_worths(self, worths: Floats, counts: Floats, start_sd: float) -> None:
        mean, variance = moments(normalised(counts), worths)
        bell_mean, bell_variance = moments(self.bell(worths), worths)
        variance = (counts.sum() * variance + START_WEIGHT * start_sd**2) / (counts.sum() + START_WEIGHT)
        self.worth_mean += float(mean - bell_mean)
        ratio = np.clip(variance / bell_variance, 0.5, 2)
        self.worth_sd = float(np.clip(self.worth_sd * np.sqrt(ratio), np.diff(worths)[0], np.ptp(worths)))
        self.worth_shares = normalised(counts + _BELL_WEIGHT * self.bell(worths))

    def learn_styles(self, styles: Styles, counts: Floats, start: "ClassTraits", least_noise: float) -> None:
        prior = self.style_prior(styles)
        seen, expected = counts * styles.reads, normalised(prior * styles.reads)
        trust = seen.sum() / (seen.sum() + START_WEIGHT)
        seen = normalised(seen + 1e-12 * expected)
        if self.leniency_sd:
            size = styles.leniency_size(self.leniency_sd)
            variance = self.leniency_sd**2 * (seen @ size) / (expected @ size)
            self.leniency_sd = float(np.sqrt(trust * variance + (1 - trust) * start.leniency_sd**2))
        self.noise_sd = max(
            float(self.noise_sd * np.exp((seen - expected) @ np.log(styles.noise))), least_noise
        )
        self.habit_shares = normalised(np.bincount(styles.habit, counts) + HABIT_PRIOR)

"""Hide the instructor's grades, reveal a few, and score every method on the rest."""

from dataclasses import dataclass, replace

import numpy as np

from benchmarks.grades.baselines import baseline_grades
from schemas.review_set import ReviewSet
from worker.analysis.grades.consensus import Consensus
from worker.analysis.grades.marks import rating_grades
from worker.analysis.grades.reading import choose_readings
from worker.analysis.participation import peer_means

OURS, UNCORRECTED = "Peerlens", "uncorrected mean"
_RESAMPLES = 1000


@dataclass(frozen=True)
class Errors:
    """For each graded and reviewed student, averaged over the reveals that left them hidden."""

    squared: dict  # method: [student]
    covered: np.ndarray  # [student], by our 90% interval
    announced: np.ndarray  # [student], the square of the report's expected error

    @classmethod
    def pooled(cls, parts):
        squared = {
            method: np.concatenate([part.squared[method] for part in parts]) for method in parts[0].squared
        }
        return cls(
            squared, np.concatenate([p.covered for p in parts]), np.concatenate([p.announced for p in parts])
        )

    def rmse(self, method):
        return np.sqrt(self.squared[method].mean())

    def ratios(self, method, reference, rng):
        return rmse_ratios(self.squared[method], self.squared[reference], rng)


def rmse_ratios(squared, reference, rng):
    """The ratio of two RMSEs from squared errors [student], and then the same for each resampling."""
    count = len(squared)
    samples = np.vstack([np.arange(count), rng.integers(count, size=(_RESAMPLES, count))])
    return np.sqrt(squared[samples].sum(axis=1) / reference[samples].sum(axis=1))


def with_interval(ratios):
    low, high = np.quantile(ratios[1:], [0.05, 0.95])
    return f"{ratios[0]:.2f} ({low:.2f}-{high:.2f})"


def revealing(review_set: ReviewSet, authors) -> ReviewSet:
    """The class with the instructor's grades of these authors alone."""
    marks = review_set.instructor_grades
    return replace(
        review_set, instructor_grades=np.where(np.isin(np.arange(len(marks)), authors), marks, np.nan)
    )


def following_the_list(review_set: ReviewSet, consensus: Consensus, reveals: int, rng):
    """Squared errors [3, student]: the mean's, ours with the reading list graded, and with as many others."""
    marks, mean = review_set.instructor_grades, peer_means(review_set)
    scored, ungraded = np.flatnonzero(~np.isnan(marks + mean)), revealing(review_set, [])
    listed = [
        each.author for each in choose_readings(ungraded, rating_grades(ungraded, consensus), consensus)
    ]
    choices = [listed, *(rng.permutation(scored)[: len(listed)] for _ in range(reveals))]
    ours = [(rating_grades(revealing(review_set, shown), consensus).mean - marks) ** 2 for shown in choices]
    return np.array([(mean - marks) ** 2, ours[0], np.mean(ours[1:], axis=0)])[:, scored]


def headline(classes, reveals: int):
    """One data set's RMSE over the peer mean's: with no marks, ten at random, and the reading list.

    Then the share of hidden marks inside their intervals, with ten at random.
    """
    rng = np.random.default_rng(0)
    none, ten = (
        Errors.pooled([score(*each, revealed, reveals, rng, baselines=False) for each in classes])
        for revealed in (0, 10)
    )
    mean, listed, _ = np.hstack([following_the_list(*each, 1, rng) for each in classes]).mean(axis=1)
    ratios = [errors.rmse(OURS) / errors.rmse(UNCORRECTED) for errors in (none, ten)]
    return np.array([*ratios, np.sqrt(listed / mean), ten.covered.mean()])


def with_hindsight(review_set: ReviewSet, consensus: Consensus):
    """Squared errors [2, student]: the mean's, and the best line's from our worths to all the marks."""
    values = np.array([review_set.instructor_grades, peer_means(review_set), consensus.worth])
    marks, mean, worth = values[:, ~np.isnan(values).any(axis=0)]
    return (np.array([mean, np.polyval(np.polyfit(worth, marks, 1), worth)]) - marks) ** 2


def score(
    review_set: ReviewSet, consensus: Consensus, revealed: int, reveals: int, rng, baselines=True
) -> Errors:
    """The baselines add the mean gap on the revealed grades, and stay inside the scale."""
    marks, scale = review_set.instructor_grades, review_set.total_scale
    others = baseline_grades(review_set) if baselines else {"mean": peer_means(review_set)}
    scored = np.flatnonzero(~np.isnan(marks + others["mean"]))
    sums, times = 0, np.zeros(len(marks))
    for _ in range(reveals if revealed else 1):
        shown = rng.permutation(scored)[:revealed]
        is_shown = np.isin(np.arange(len(marks)), shown)
        ours = rating_grades(revealing(review_set, shown), consensus)
        grades = {OURS: ours.mean, UNCORRECTED: others["mean"]}
        for name, values in others.items():
            offset = np.mean((marks - values)[shown]) if revealed else 0
            grades[name] = np.clip(values + offset, scale.low, scale.high)
        low, high = ours.interval
        checks = [(low <= marks) & (marks <= high), np.full(len(marks), ours.expected_error**2)]
        sums = sums + np.array([*((values - marks) ** 2 for values in grades.values()), *checks]) * ~is_shown
        times += ~is_shown
    scored = scored[times[scored] > 0]
    *squared, covered, announced = sums[:, scored] / times[scored]
    return Errors(dict(zip(grades, squared, strict=True)), covered, announced)

"""Simulated classes with their real fits, shared by the tests of grades and of reviewers."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from schemas.options import load_options
from schemas.reading.exports import read_rows
from tests.simulation.review_sets import simulated_review_set
from worker.analysis.grades import rating_grades_part
from worker.analysis.grades.consensus import find_consensus
from worker.analysis.ratings.fit import fit_ratings
from worker.analysis.ratings.self_bias import self_bias_part
from worker.analysis.reviewers import reviewer_quality_part


@dataclass
class Fitted:
    review_set: object
    posterior: object
    consensus: object
    truth: object = None

    def grades(self, marks=None, **changes):
        """The grades' part, with these instructor grades [author] and no others."""
        marks = np.full(len(self.review_set.authors), np.nan) if marks is None else marks
        return rating_grades_part(
            replace(self.review_set, instructor_grades=marks, **changes), self.consensus
        )

    def reviewers(self):
        self_bias = self_bias_part(self.review_set, self.posterior)[1]
        return reviewer_quality_part(self.review_set, self.consensus, self.posterior, self_bias)

    def first_marks(self, count):
        marks = self.review_set.instructor_grades
        return np.where(np.arange(len(marks)) < count, marks, np.nan)


def fit(review_set, sampler, truth=None):
    posterior = fit_ratings(review_set, sampler)[0]
    return Fitted(review_set, posterior, find_consensus(review_set, posterior), truth)


def fit_rows(rows, sampler, **options):
    return fit(read_rows(rows, load_options(options)).review_sets[0], sampler)


@cache
def simulated(sampler, students=200, **settings):
    review_set, truth = simulated_review_set(students, **settings)
    return fit(review_set, sampler, truth)


def table(estimates):
    """Means, lows and highs; NaN for None."""
    return np.array(
        [[each[key] if each else np.nan for each in estimates] for key in ("mean", "low", "high")]
    )


def rmse(values, truth):
    return np.sqrt(np.nanmean((values - truth) ** 2))


def codes(part):
    return [finding.code for finding in part.findings]

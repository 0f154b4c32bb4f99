"""Simulated classes with their real fits, shared by the tests of grades and of reviewers."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from benchmarks.grades.posteriors import consensus_of
from schemas.options import load_options
from schemas.reading.exports import read_rows
from tests.simulation.review_sets import simulated_review_set
from worker.analysis.grades import rating_grades_part
from worker.analysis.grades.marks import rating_grades
from worker.analysis.parts import merge
from worker.analysis.ratings.fit import fit_ratings
from worker.analysis.ratings.people import class_part
from worker.analysis.ratings.self_bias import self_bias_part
from worker.analysis.reviewers import flags_part, reviewer_quality_part
from worker.analysis.reviewers.flags import rating_flags
from worker.analysis.reviewers.self_flags import inflated_self_ratings


@dataclass
class Fitted:
    review_set: object
    posterior: object
    consensus: object
    truth: object = None

    def marked(self, marks=None, **changes):
        """The class with these instructor grades [author] and no others, its consensus and its grades."""
        marks = np.full(len(self.review_set.authors), np.nan) if marks is None else marks
        review_set = replace(self.review_set, instructor_grades=marks, **changes)
        return review_set, self.consensus, rating_grades(review_set, self.consensus)

    def grades(self, marks=None, **changes):
        return rating_grades_part(*self.marked(marks, **changes))

    def reviewers(self, marks=None, **changes):
        self_bias, draws = self_bias_part(self.review_set, self.posterior, self.consensus.worth)
        flags = rating_flags(self.review_set, self.consensus)
        flags += inflated_self_ratings(self.review_set, draws, self_bias.reviewers["self_bias"])
        return merge(
            self_bias,
            class_part(self.review_set, self.posterior, self.consensus),
            reviewer_quality_part(*self.marked(marks, **changes)),
            flags_part(self.review_set, flags),
        )

    def with_reviews(self, review_set):
        """Other reviews under the same fit."""
        return replace(self, review_set=review_set, consensus=consensus_of(review_set, self.posterior))

    def first_marks(self, count):
        marks = self.review_set.instructor_grades
        return np.where(np.arange(len(marks)) < count, marks, np.nan)


def fit(review_set, sampler, truth=None):
    posterior = fit_ratings(review_set, sampler)[0]
    return Fitted(review_set, posterior, consensus_of(review_set, posterior), truth)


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

"""Between a review set and the paper's models, which know no rubric weights or blank criteria."""

from dataclasses import dataclass

import numpy as np

from schemas.review_set import Floats, Indexes, ReviewSet
from stan_models.goldin.data import ClassData, summarise


@dataclass(frozen=True)
class ModelledRatings:
    """The peer ratings that all three models see; their DICs can be compared only on the same data."""

    criteria: Indexes  # those that vary and count towards the total
    authors: Indexes  # those with a rating on any of them
    student: Indexes  # [review], into `authors`
    scores: Floats  # [review, modelled criterion], stretched about their mean by `stretch`
    stretch: Floats  # [modelled criterion], its weight over the average weight; 1 in the paper
    level: Floats  # [criterion], the mean peer rating of each of the rubric's; NaN if there is none
    grades: Floats  # [modelled author]

    def summary(self, *, by_criterion: bool) -> ClassData:
        return summarise(self.student, self.scores, self.grades, by_criterion=by_criterion)

    def in_points(self, means: Floats, data: ClassData) -> Floats:
        """[..., modelled criterion] from a model's `means` [..., dimension]."""
        stretch = self.stretch if means.shape[-1] > 1 else 1
        return np.asarray(self.level[self.criteria] + means * data.unit / stretch)


def modelled_ratings(review_set: ReviewSet) -> ModelledRatings:
    peer = review_set.peer
    given = [column[~np.isnan(column)] for column in peer.scores.T]
    level = np.array([scores.mean() if len(scores) else np.nan for scores in given])
    criteria = np.flatnonzero((review_set.weights > 0) & [len(np.unique(scores)) > 1 for scores in given])
    weights = review_set.weights[criteria]
    stretch = weights * len(weights) / weights.sum()
    scores = peer.scores[:, criteria]
    rated = ~np.isnan(scores).all(axis=1)
    authors, student = np.unique(peer.author[rated], return_inverse=True)
    return ModelledRatings(
        criteria=criteria,
        authors=authors,
        student=student,
        scores=level[criteria] + stretch * (scores[rated] - level[criteria]),
        stretch=stretch,
        level=level,
        grades=review_set.instructor_grades[authors],
    )

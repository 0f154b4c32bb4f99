"""What the grades take from the Stan fit: the class's level and its variances."""

from dataclasses import dataclass

import numpy as np

from schemas.review_set import Floats, Mask, ReviewSet
from worker.analysis.ratings.posterior import RatingPosterior

_LEAST_SD = 0.01  # of the scale, so that a class without variation divides by nothing worse
_UNFITTED_LENIENCY = 0.25  # of the noise's variance, where only sample texts can show leniency


@dataclass(frozen=True)
class ClassModel:
    """Posterior means. The variances are of the total."""

    levels: Floats  # [criterion], the class's average score
    score_covariance: Floats  # [criterion, criterion], of a review of any work, leniency aside
    varying: Mask  # [criterion], False for constant and copied criteria
    mean: float
    work_variance: float
    noise_variance: float
    leniency_variance: float

    @classmethod
    def of(cls, review_set: ReviewSet, posterior: RatingPosterior) -> "ClassModel":
        weights, levels = review_set.weights, posterior.level.mean(axis=0)
        between, within = (
            posterior.proficiency_covariance.mean(axis=0),
            posterior.error_covariance.mean(axis=0),
        )
        least = (_LEAST_SD * review_set.total_scale.span) ** 2
        work, noise = (max(float(weights @ each @ weights), least) for each in (between, within))
        leniency = float(np.mean(posterior.leniency_sd**2)) or _UNFITTED_LENIENCY * noise
        return cls(levels, between + within, posterior.fitted, float(weights @ levels), work, noise, leniency)

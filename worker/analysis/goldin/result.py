"""One fitted model with its scores: a row of the paper's Tables 1 and 2."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from schemas.report.estimate import Estimate
from schemas.review_set import ReviewSet
from stan_models.goldin.cross_validation import cross_validated_rmse
from stan_models.goldin.deviance import Dic
from stan_models.goldin.fit import Posterior, fit_model
from stan_models.goldin.models import Model
from stan_models.runtime.convergence import Fit
from stan_models.runtime.sampler import Sampler
from worker.analysis.estimates import estimate, estimates, numbers
from worker.analysis.goldin.ratings import ModelledRatings

PAPER_LEVEL = 0.95


@dataclass(frozen=True)
class ModelResult:
    fit: Fit[Posterior]
    dic: Dic
    rmse: float  # cross-validated, or NaN
    slopes: list[Estimate | None]  # [dimension], grade points per rating point

    @property
    def posterior(self) -> Posterior:
        return self.fit.draws

    @property
    def name(self) -> str:
        return f"goldin-{self.posterior.model.name}"

    def section(self, review_set: ReviewSet, ratings: ModelledRatings) -> dict[str, Any]:
        model, data = self.posterior.model, self.posterior.data
        criteria = (
            [review_set.rubric[index].id for index in ratings.criteria] if model.by_criterion else [None]
        )
        intercept = data.grade_centre + data.grade_unit * self.posterior.parameters.intercept[:, 0]
        return {
            "model": self.name,
            "description": model.description,
            "converged": self.fit.diagnostics.converged,
            "intercept": estimate(intercept, level=PAPER_LEVEL) if model.pooled else None,
            "slopes": [
                {"criterion": criterion, "estimate": slope, "significant": slope and sign_of(slope) != 0}
                for criterion, slope in zip(criteria, self.slopes, strict=True)
            ],
            "dic": round(self.dic.total, 2),
            "dic_ratings": round(self.dic.ratings, 2),
            "dic_grades": round(self.dic.grades, 2),
            "effective_parameters": round(self.dic.effective_parameters, 2),
            "cross_validated_rmse": numbers(np.array([self.rmse]))[0],
        }


def sign_of(slope: Estimate | None) -> int:
    """0 unless the interval excludes zero."""
    return 0 if slope is None else (slope["low"] > 0) - (slope["high"] < 0)


def fit_and_score(model: Model, ratings: ModelledRatings, sampler: Sampler, seed: int) -> ModelResult:
    sampler.progress(f"sampling model {model.name}")
    data = ratings.summary(by_criterion=model.by_criterion)
    fit = fit_model(model, data, sampler, seed)
    per_point = data.grade_unit / data.unit * (ratings.stretch if model.by_criterion else 1)
    known = np.full(len(per_point), len(data.graded) > 0)
    slopes = estimates(fit.draws.parameters.slope[:, 0] * per_point, known, level=PAPER_LEVEL)
    sampler.progress(f"cross-validating model {model.name}")
    return ModelResult(fit, fit.draws.dic(), cross_validated_rmse(fit.draws, sampler), slopes)

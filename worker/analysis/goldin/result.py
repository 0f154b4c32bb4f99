"""One fitted model with its scores: a row of the paper's Tables 1 and 2."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from schemas.report.estimate import Estimate
from schemas.report.goldin import GoldinModelJson
from schemas.review_set import Floats, ReviewSet
from stan_models.goldin.cross_validation import cross_validated_rmse
from stan_models.goldin.deviance import Dic
from stan_models.goldin.fit import Posterior, fit_model
from stan_models.goldin.models import Model
from stan_models.runtime.convergence import Fit
from stan_models.runtime.sampler import Sampler
from worker.analysis.draws import Draws
from worker.analysis.estimates import estimate, estimates, numbers
from worker.analysis.goldin.ratings import ModelledRatings
from worker.analysis.goldin.students import student_means

PAPER_LEVEL = 0.95


@dataclass(frozen=True)
class ModelResult:
    fit: Fit[Posterior]
    dic: Dic
    rmse: float  # cross-validated, or NaN
    slope_draws: Floats  # [draw, dimension], grade points per rating point; NaN if no grades differ

    @property
    def posterior(self) -> Posterior:
        return self.fit.draws

    @property
    def name(self) -> str:
        return f"goldin-{self.posterior.model.name}"

    @cached_property
    def slopes(self) -> list[Estimate | None]:
        return estimates(self.slope_draws, level=PAPER_LEVEL)

    @property
    def intercept_draws(self) -> Floats:
        """[draw], in grade points."""
        data = self.posterior.data
        return data.grade_centre + data.grade_unit * self.posterior.parameters.intercept[:, 0]

    def draws(self, review_set: ReviewSet, ratings: ModelledRatings) -> dict[str, Draws]:
        """Slopes by criterion are in the rubric's order, and NaN for a criterion that is not modelled."""
        model, slope = self.posterior.model, Draws(self.slope_draws[:, 0])
        if model.by_criterion:
            slope = Draws(np.full((len(self.slope_draws), len(review_set.rubric)), np.nan), ("criterion",))
            slope.values[:, ratings.criteria] = self.slope_draws
        return {"slope": slope} | ({"intercept": Draws(self.intercept_draws)} if model.pooled else {})

    def section(self, review_set: ReviewSet, ratings: ModelledRatings) -> GoldinModelJson:
        model = self.posterior.model
        criteria = (
            [review_set.rubric[index].id for index in ratings.criteria] if model.by_criterion else [None]
        )
        return {
            "model": self.name,
            "description": model.description,
            "converged": self.fit.diagnostics.converged,
            "intercept": estimate(self.intercept_draws, level=PAPER_LEVEL) if model.pooled else None,
            "slopes": [
                {
                    "criterion": criterion,
                    "estimate": slope,
                    "significant": sign_of(slope) != 0 if slope else None,
                }
                for criterion, slope in zip(criteria, self.slopes, strict=True)
            ],
            "dic": round(self.dic.total, 2),
            "dic_ratings": round(self.dic.ratings, 2),
            "dic_grades": round(self.dic.grades, 2),
            "effective_parameters": round(self.dic.effective_parameters, 2),
            "cross_validated_rmse": numbers(np.array([self.rmse]))[0],
            "students": student_means(review_set, ratings, self.posterior),
        }


def sign_of(slope: Estimate | None) -> int:
    """0 unless the interval excludes zero."""
    return 0 if slope is None else (slope["low"] > 0) - (slope["high"] < 0)


def fit_and_score(model: Model, ratings: ModelledRatings, sampler: Sampler, seed: int) -> ModelResult:
    sampler.progress(f"sampling model {model.name}")
    data = ratings.summary(by_criterion=model.by_criterion)
    fit = fit_model(model, data, sampler, seed)
    per_point = data.grade_unit / data.unit * (ratings.stretch if model.by_criterion else 1)
    slopes = fit.draws.parameters.slope[:, 0] * (per_point if len(data.graded) else np.nan)
    sampler.progress(f"cross-validating model {model.name}")
    return ModelResult(fit, fit.draws.dic(), cross_validated_rmse(fit.draws, sampler), slopes)

"""Which model the data supports, and what that means for the rubric, in words."""

from collections.abc import Sequence

import numpy as np

from schemas.review_set import Floats, ReviewSet
from stan_models.goldin.cross_validation import FEWEST_GRADES
from stan_models.goldin.data import summarise
from stan_models.goldin.deviance import Dic
from stan_models.goldin.models import POOLED
from worker.analysis.goldin.ratings import ModelledRatings
from worker.analysis.goldin.result import ModelResult, sign_of
from worker.analysis.rubric.wording import TRENDS, in_words, quoted

CLEAR_LEAD = 10.0  # in DIC; Spiegelhalter et al. rule a model out at about this distance
CLEAR_GAIN = 0.1  # as a share of the cross-validated error


def supported_model(results: Sequence[ModelResult]) -> ModelResult:
    """The lowest DIC, but 5.1b, which has the fewest parameters, unless another leads it clearly."""
    return min(results, key=lambda result: result.dic.total - CLEAR_LEAD * (result.posterior.model is POOLED))


def conclusion(
    review_set: ReviewSet, ratings: ModelledRatings, results: Sequence[ModelResult], baseline_rmse: float
) -> str:
    if unconverged := [each.posterior.model.name for each in results if not each.fit.diagnostics.converged]:
        return f"No conclusion can be drawn, as the fit of {in_words(unconverged)} did not converge."
    pooled = [result for result in results if result.posterior.model.pooled]
    sentences = [_comparison(results), _meaning(ratings, *pooled)] if len(results) > 1 else []
    if not pooled:
        sentences.append(
            "Model 5.1a gives every student an intercept of their own, so it can neither estimate a slope "
            "nor predict a grade; it is a baseline for the other two."
        )
    elif not len(pooled[0].posterior.data.graded):
        sentences.append("Your grades are all the same, so they cannot be related to the peers' ratings.")
    else:
        sentences += [_slopes(review_set, ratings, result) for result in pooled]
        sentences.append(_prediction(pooled, baseline_rmse))
    return " ".join(sentences)


def _comparison(results: Sequence[ModelResult]) -> str:
    dic = {result.posterior.model: result.dic.total for result in results}
    model = supported_model(results).posterior.model
    rival = min((other for other in dic if other is not model), key=dic.__getitem__)
    lead = dic[rival] - dic[model]
    if lead >= CLEAR_LEAD:
        return (
            f"The data supports model {model.name} ({model.description}): its DIC is {lead:,.0f} below "
            f"{rival.name}'s."
        )
    return (
        f"The data does not clearly separate models {model.name} and {rival.name}, whose DICs differ by "
        f"{abs(lead):.0f}; the results are those of {model.name} ({model.description})."
    )


def criteria_are_distinct(ratings: ModelledRatings, pooled: Dic, apart: Dic) -> bool:
    """By the ratings' part of the DIC alone, and beyond what 5.2b gains from its own centring."""
    return pooled.ratings - apart.ratings - _gain_from_scales(ratings) >= CLEAR_LEAD


def _leads(result: ModelResult, rival: ModelResult) -> bool:
    return result.dic.total < rival.dic.total - CLEAR_LEAD


def _meaning(ratings: ModelledRatings, pooled: ModelResult, apart: ModelResult) -> str:
    if len(ratings.criteria) == 1:
        return "With one criterion, 5.1b and 5.2b differ mainly in how they pool the ratings' variance."
    if apart.posterior.data.count.max() < 2:
        return "With one review of each submission, differences between criteria cannot be told from noise."
    if criteria_are_distinct(ratings, pooled.dic, apart.dic):
        return (
            f"{'Students' if _leads(apart, pooled) else 'By the ratings alone, though, students'} who are "
            "strong on one criterion need not be strong on another, so keep the criteria apart."
        )
    if apart.rmse < (1 - CLEAR_GAIN) * pooled.rmse:
        return "The criteria predict your grades better one by one than averaged, so keep them apart."
    if _leads(apart, pooled):
        return (
            "That lead does not show that the criteria measure different things: allowing for their "
            "different averages and spreads, telling them apart fits the ratings no better."
        )
    return (
        "Telling the criteria apart brings no clear gain, so peers may be using them as one overall "
        "judgement: consider fewer criteria, or more distinct ones."
    )


def _gain_from_scales(ratings: ModelledRatings) -> float:
    """The deviance that 5.1b would save, roughly, if each criterion were centred and scaled on its own."""

    def deviance(scores: Floats) -> float:
        data = summarise(ratings.student, scores, ratings.grades, by_criterion=False)
        # One spare sum of squares keeps this finite when each student's ratings are all equal.
        return float(data.count.sum() * np.log((data.scatter.sum() + 1) * data.unit[0] ** 2))

    apart = ratings.summary(by_criterion=True)
    rescaling = 2 * float(apart.count.sum(axis=0) @ np.log(apart.unit))
    return deviance(ratings.scores) - deviance((ratings.scores - apart.centre) / apart.unit) - rescaling


def _slopes(review_set: ReviewSet, ratings: ModelledRatings, result: ModelResult) -> str:
    signs = np.array([sign_of(slope) for slope in result.slopes])
    model = result.posterior.model
    if not model.by_criterion:
        return f"In 5.1b your grade {TRENDS[int(signs[0])]} the peers' average rating."
    names = {
        sign: [quoted(review_set, index) for index in ratings.criteria[signs == sign]] for sign in (1, -1)
    }
    trends = [f"{TRENDS[sign]} {in_words(named)}" for sign, named in names.items() if named]
    if not trends:
        return "In 5.2b no criterion has a clear weight of its own in your grade."
    hint = "; a falling slope hints that criteria overlap, or that you and the peers use different rubrics"
    return f"In 5.2b your grade {', and '.join(trends)}{hint if names[-1] else ''}."


def _prediction(results: Sequence[ModelResult], baseline_rmse: float) -> str:
    if np.isnan(baseline_rmse):
        return f"Checking how well the ratings predict your grades takes at least {FEWEST_GRADES} grades."
    scored = [result for result in results if not np.isnan(result.rmse)]
    if not scored:
        return "The error in predicting your grades is not known, as the fits without them did not converge."
    errors = in_words([f"{result.rmse:.2f} points with {result.posterior.model.name}" for result in scored])
    helps = min(result.rmse for result in scored) < (1 - CLEAR_GAIN) * baseline_rmse
    return (
        f"A grade that the model has not seen is missed by about {errors}, against {baseline_rmse:.2f} for "
        f"guessing your average{'' if helps else ', so the ratings add little to that guess'}."
    )

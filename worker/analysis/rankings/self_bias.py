"""How far rankers favour their own work, and whether that goes with competence."""

from schemas.findings import Finding
from schemas.report.estimate import INTERVAL_LEVEL, Estimate
from schemas.report.ranking import ClassSelfBiasFields
from schemas.review_set import Floats, ReviewSet
from stan_models.bayesrank.design import BIAS_MEAN, BIAS_SD, BIAS_SLOPE
from worker.analysis.draws import Draws
from worker.analysis.estimates import estimate, estimates
from worker.analysis.parts import ReportPart
from worker.analysis.rankings.fits import RankingPosterior

# Stricter than the report's intervals: one class in ten with no link should not be told of one.
_LINK_CERTAINTY = 0.975
_CLASS_LEVEL = {"class_self_bias": BIAS_MEAN, "self_bias_slope": BIAS_SLOPE, "self_bias_spread": BIAS_SD}


def shows_link(slope: Floats) -> bool:
    """Whether the draws of the slope are clearly on one side of zero."""
    return bool(max((slope < 0).mean(), (slope > 0).mean()) >= _LINK_CERTAINTY)


def self_bias_part(
    review_set: ReviewSet, posterior: RankingPosterior
) -> tuple[ReportPart, ClassSelfBiasFields]:
    mean, slope, spread = (
        None if posterior.uncorrected is None else estimate(posterior.class_level[:, index])
        for index in _CLASS_LEVEL.values()
    )
    draws = {}
    if mean is None:
        findings = [_not_estimated(review_set)]
    else:
        findings = [_class_bias(mean), _competence(posterior.class_level[:, BIAS_SLOPE])]
        draws = {name: Draws(posterior.class_level[:, index]) for name, index in _CLASS_LEVEL.items()}
        draws["self_bias"] = Draws(posterior.self_bias, ("reviewer",))
    part = ReportPart(
        reviewers={"self_bias": estimates(posterior.self_bias)},
        sections={"self_bias": mean},
        findings=findings,
        draws=draws,
    )
    return part, {"self_bias_slope": slope, "self_bias_spread": spread}


def _not_estimated(review_set: ReviewSet) -> Finding:
    if review_set.rankings.is_self.any():
        message = "The model bayerank takes self ranks at face value, so self-bias is left in the ranking."
        return Finding("self_bias_not_modelled", "warning", message, "Use bayesrank to correct for it.")
    message = "No reviewer is known to have ranked their own work, so self-bias cannot be estimated."
    action = "To measure it, ask students to include their own work; for teams, give a roster."
    return Finding("self_bias_unknown", "info", message, action)


def _class_bias(bias: Estimate) -> Finding:
    size = (
        f"{bias['mean']:+.2f} standard deviations of the class "
        f"({INTERVAL_LEVEL:.0%} interval {bias['low']:+.2f} to {bias['high']:+.2f})"
    )
    if bias["low"] <= 0 <= bias["high"]:
        message = f"The class shows no clear self-bias: on average it is {size}."
    else:
        side = "above" if bias["mean"] > 0 else "below"
        message = f"Students place their own work {side} where their peers do, on average by {size}."
    action = "Nothing to do: the ranking is already corrected for self-bias."
    return Finding("class_self_bias", "info", message, action)


def _competence(slope: Floats) -> Finding:
    """From the model's slope. Correlating the estimates would invent a link, as they share their errors."""
    weaker_more = float((slope < 0).mean())
    action = "Take it as a pattern of the class, not as a judgement of any student."
    if not shows_link(slope):
        message = (
            "These rankings show no clear link between self-bias and competence: the probability that "
            f"weaker students favour themselves more is {weaker_more:.0%}."
        )
        action = "Do not take self-bias as a sign of weak work. Small classes seldom show even a real link."
    else:
        message = (
            f"{'Weaker' if weaker_more > 0.5 else 'Stronger'} students favour themselves more: self-bias "
            f"changes by {slope.mean():+.2f} for each standard deviation of proficiency."
        )
    return Finding("self_bias_and_competence", "info", message, action)

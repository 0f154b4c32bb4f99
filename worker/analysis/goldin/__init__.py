"""Goldin and Ashley's models in the report: one of them, or all three compared."""

from dataclasses import replace

import numpy as np

from schemas.findings import Finding
from schemas.report.goldin import GoldinJson
from schemas.review_set import Floats, ReviewSet
from stan_models.goldin.cross_validation import baseline_rmse
from stan_models.goldin.fit import Posterior
from stan_models.goldin.models import MODELS
from stan_models.runtime.convergence import CHAINS, Fit
from stan_models.runtime.sampler import Sampler
from worker.analysis.estimates import numbers
from worker.analysis.goldin.conclusion import conclusion, supported_model
from worker.analysis.goldin.ratings import ModelledRatings, modelled_ratings
from worker.analysis.goldin.result import ModelResult, fit_and_score
from worker.analysis.goldin.students import proficiency
from worker.analysis.parts import ReportPart, blank, fit_part, merge
from worker.analysis.rubric.wording import ids_of, labels_of


def analyse_goldin(review_set: ReviewSet, sampler: Sampler) -> tuple[ReportPart, Floats]:
    """The report's part, and proficiency [draw, author] in points of the total, by the supported model."""
    ratings = modelled_ratings(review_set)
    if not len(ratings.criteria):
        text = "Every peer gave the same scores, so there is nothing to set against your grades."
        total = np.nan_to_num(ratings.level) @ review_set.weights
        section: GoldinJson = {**blank(GoldinJson), "conclusion": text}
        return ReportPart(sections={"goldin": section}), np.full((CHAINS, len(review_set.authors)), total)

    models = [model for model in MODELS if review_set.model in ("goldin", f"goldin-{model.name}")]
    results = [fit_and_score(model, ratings, sampler, review_set.seed) for model in models]
    chosen = supported_model(results)
    fit = _together([result.fit for result in results])
    totals, by_criterion = proficiency(review_set, ratings, chosen.posterior)
    baseline = baseline_rmse(chosen.posterior)
    most_detailed = results[-1]
    part = ReportPart(
        students={"criteria": by_criterion},
        sections={
            "goldin": {
                "models": [result.section(review_set, ratings) for result in results],
                "instructor_grades": len(chosen.posterior.data.graded),
                "baseline_rmse": numbers(np.array([baseline]))[0],
                "supported": chosen.name if len(results) > 1 and fit.diagnostics.converged else None,
                "conclusion": conclusion(review_set, ratings, results, baseline),
            }
        },
        findings=_findings(review_set, ratings, chosen),
        draws=most_detailed.draws(review_set, ratings),
    )
    diagnostics = fit_part(
        fit,
        model=review_set.model,
        sampler="NUTS (PyStan)",
        seed=review_set.seed,
        dic=round(chosen.dic.total, 2),
    )
    return merge(part, diagnostics), totals


def _together(fits: list[Fit[Posterior]]) -> Fit[None]:
    """The worst of each diagnostic: a comparison is only as sound as its weakest fit."""
    each = [fit.diagnostics for fit in fits]
    most_divergent = max(each, key=lambda one: one.divergences / one.draws)
    worst = replace(
        most_divergent,
        max_rhat=max(one.max_rhat for one in each),
        min_ess=min(one.min_ess for one in each),
        people_mixed=all(one.people_mixed for one in each),
    )
    return Fit(None, worst, max(fit.attempts for fit in fits), sum(fit.seconds for fit in fits))


def _findings(review_set: ReviewSet, ratings: ModelledRatings, chosen: ModelResult) -> list[Finding]:
    findings = []
    left_out = ~np.isin(np.arange(len(review_set.rubric)), ratings.criteria)
    if left_out.any():
        findings.append(
            Finding(
                "criteria_not_modelled",
                "info",
                f"Goldin and Ashley's models were fitted without {labels_of(review_set, left_out)}, as they "
                "take only criteria that vary and count towards the total.",
                "To include a criterion that varies, give it a weight above 0.",
                criteria=ids_of(review_set, left_out),
            )
        )
    if not chosen.posterior.model.by_criterion and len(ratings.criteria) > 1:
        findings.append(
            Finding(
                "criteria_averaged",
                "info",
                f"Model {chosen.posterior.model.name} averages the criteria, so students have a total but no "
                "result by criterion.",
                "For results by criterion, use the model goldin-5.2b or the default model.",
            )
        )
    if not len(chosen.posterior.data.graded):
        findings.append(
            Finding(
                "slopes_unknown",
                "warning",
                "Your grades are all the same or set aside, so their slopes on the peers' ratings "
                "cannot be told.",
                "Grade some stronger and some weaker submissions.",
            )
        )
    return findings

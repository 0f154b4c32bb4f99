"""The report of a class that ranked one another's work."""

from schemas.review_set import Floats, ReviewSet
from stan_models.runtime.sampler import Sampler
from worker.analysis.parts import ReportPart, fit_part, merge
from worker.analysis.rankings.fits import fit_class
from worker.analysis.rankings.instructor import instructor_agreement
from worker.analysis.rankings.rankers import rankers_part
from worker.analysis.rankings.self_bias import self_bias_part
from worker.analysis.rankings.self_ranks import self_ranks_part
from worker.analysis.rankings.standings import Standing, standings_part


def analyse_rankings(review_set: ReviewSet, sampler: Sampler) -> tuple[ReportPart, Floats, Floats]:
    """The part, the draws of proficiency, and the same from the peers' ranks alone, for grades.

    Draws are [draw, author], and NaN for an author of whom that fit knows nothing.
    """
    fit = fit_class(review_set, sampler)
    posterior = fit.draws
    standing = Standing.of(posterior.proficiency)
    rankers, noise = rankers_part(review_set, posterior)
    self_bias, class_self_bias = self_bias_part(review_set, posterior)
    self_ranks, their_effect = self_ranks_part(review_set, posterior, standing)
    agreement = instructor_agreement(review_set, standing)
    section = ReportPart(
        sections={"ranking": {**noise, **class_self_bias, **their_effect, "instructor": agreement}}
    )
    diagnostics = fit_part(fit, model=review_set.model, sampler="Gibbs (Numba)", seed=review_set.seed)
    part = merge(standings_part(posterior, standing), rankers, self_bias, self_ranks, section, diagnostics)
    return part, posterior.proficiency, posterior.peers_only

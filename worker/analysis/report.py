"""From a review set to its report: the one function that the command line and the worker both call."""

from dataclasses import asdict, replace
from importlib.metadata import version
from typing import cast

from threadpoolctl import threadpool_limits

from schemas.findings import SEVERITIES
from schemas.options import GOLDIN_MODELS, RANKING_MODELS
from schemas.report.account import AccountJson
from schemas.report.document import (
    SCHEMA_VERSION,
    CriterionJson,
    Report,
    ReportSchema,
    ReviewerJson,
    RubricEntryJson,
    ScaleJson,
    StudentJson,
)
from schemas.report.estimate import INTERVAL_LEVEL
from schemas.report.gradebook import GradeWeightsJson
from schemas.report.questions import QuestionSchema
from schemas.report.validation import invalid_fields
from schemas.review_set import Floats, ReviewSet, Scale
from stan_models.runtime.sampler import Sampler
from worker.analysis.draws import Draws
from worker.analysis.estimates import estimates, rank_draws
from worker.analysis.final_grades import with_final_grades
from worker.analysis.goldin import analyse_goldin
from worker.analysis.grades import ranking_grades_part, rating_grades_part
from worker.analysis.grades.class_model import ClassModel
from worker.analysis.grades.consensus import Consensus, find_consensus
from worker.analysis.grades.marks import Grades, rating_grades, without_marks_set_aside
from worker.analysis.participation import participation_part, reviews_received
from worker.analysis.parts import Columns, Json, ReportPart, blank, finding_json, merge
from worker.analysis.rankings import analyse_rankings
from worker.analysis.ratings.fit import fit_ratings
from worker.analysis.ratings.fit_check import fit_check_part
from worker.analysis.ratings.people import centre_on_grades, class_part
from worker.analysis.ratings.posterior import RatingPosterior
from worker.analysis.ratings.self_bias import self_bias_part
from worker.analysis.reviewers import flags_part, reviewer_quality_part
from worker.analysis.reviewers.flags import rating_flags
from worker.analysis.reviewers.self_flags import inflated_self_ranks, inflated_self_ratings
from worker.analysis.rubric import rubric_part
from worker.analysis.teams import with_contributions

SUMMARISING = "summarising"


def analyse(review_set: ReviewSet, sampler: Sampler) -> Report:
    """Raises FitError if the sampler fails or runs out of time."""
    return analyse_with_draws(review_set, sampler)[0]


def analyse_with_draws(review_set: ReviewSet, sampler: Sampler) -> tuple[Report, dict[str, Draws]]:
    """The report, and the draws that it summarises, by name."""
    # The matrices are small: more threads only compete with the chains, and make sums depend on the cores.
    with threadpool_limits(1):
        if review_set.model in RANKING_MODELS:
            modelled = _by_rankings(review_set, sampler)
        elif review_set.model in GOLDIN_MODELS:
            modelled = _by_goldin(review_set, sampler)
        else:
            modelled = _by_ratings(review_set, sampler)
    report = _assemble(review_set, merge(participation_part(review_set), modelled))
    report = with_final_grades(with_contributions(report, review_set))
    if errors := list(invalid_fields(ReportSchema(), [report])):
        raise ValueError(f"The report breaks its own schema in: {', '.join(errors)}.")
    return report, modelled.draws


def _by_ratings(review_set: ReviewSet, sampler: Sampler) -> ReportPart:
    posterior, fit = fit_ratings(review_set, sampler)
    sampler.progress(SUMMARISING)
    consensus = find_consensus(review_set, ClassModel.of(review_set, posterior))
    grades = rating_grades(review_set, consensus)
    common = _grades_reviewers_and_rubric(review_set, posterior, consensus, grades)
    people = centre_on_grades(review_set, posterior, consensus)
    return merge(fit, common, people, _rank_part(review_set, posterior.total))


def _grades_reviewers_and_rubric(
    review_set: ReviewSet,
    posterior: RatingPosterior,
    consensus: Consensus,
    grades: Grades,
    slopes: Floats | None = None,
) -> ReportPart:
    self_bias, self_bias_draws = self_bias_part(review_set, posterior, consensus.worth)
    flags = [
        *rating_flags(review_set, consensus),
        *inflated_self_ratings(review_set, self_bias_draws, self_bias.reviewers["self_bias"]),
    ]
    return merge(
        class_part(review_set, posterior, consensus),
        self_bias,
        rating_grades_part(review_set, consensus, grades),
        reviewer_quality_part(review_set, consensus, grades),
        flags_part(review_set, flags),
        rubric_part(without_marks_set_aside(review_set, grades), posterior, slopes),
        fit_check_part(review_set, posterior),
    )


def _by_rankings(review_set: ReviewSet, sampler: Sampler) -> ReportPart:
    ranking, proficiency, without_self_ranks = analyse_rankings(review_set, sampler)
    sampler.progress(SUMMARISING)
    return merge(
        ranking,
        _standing_part(review_set, proficiency, None),
        ranking_grades_part(review_set, without_self_ranks),
        flags_part(review_set, inflated_self_ranks(review_set)),
    )


def _by_goldin(review_set: ReviewSet, sampler: Sampler) -> ReportPart:
    """The paper's models say nothing of reviewers, and have seen the grades they would be calibrated to.

    So reviewers, rubric and grades still come from the rating model.
    """
    posterior, rating_fit = fit_ratings(review_set, sampler)
    consensus = find_consensus(review_set, ClassModel.of(review_set, posterior))
    grades = rating_grades(review_set, consensus)
    goldin, proficiency = analyse_goldin(without_marks_set_aside(review_set, grades), sampler)
    sampler.progress(SUMMARISING)
    slope = goldin.draws.get("slope")
    slopes = slope.values if slope and slope.dimensions else None
    common = replace(_grades_reviewers_and_rubric(review_set, posterior, consensus, grades, slopes), draws={})
    part = merge(common, goldin, _standing_part(review_set, proficiency, review_set.total_scale))
    # Where no score varies, the paper's models are not fitted at all.
    fit = part.sections.setdefault("fit", rating_fit.sections["fit"])
    if fit["converged"] and not rating_fit.sections["fit"]["converged"]:
        fit["converged"] = False
        return merge(ReportPart(findings=rating_fit.findings), part)
    return part


def _standing_part(review_set: ReviewSet, proficiency: Floats, scale: Scale | None) -> ReportPart:
    summary = estimates(proficiency, reviews_received(review_set) > 0, within=scale)
    return merge(ReportPart(students={"proficiency": summary}), _rank_part(review_set, proficiency))


def _rank_part(review_set: ReviewSet, proficiency: Floats) -> ReportPart:
    reviewed = reviews_received(review_set) > 0
    separable = bool(proficiency[0, reviewed].min() < proficiency[0, reviewed].max())
    return ReportPart(
        students={"rank": estimates(rank_draws(proficiency, reviewed & separable))},
        draws={"proficiency": Draws(proficiency, ("student",))},
    )


def _assemble(review_set: ReviewSet, part: ReportPart) -> Report:
    findings = sorted(
        [*review_set.findings, *part.findings], key=lambda each: SEVERITIES.index(each.severity)
    )
    sections = part.sections
    return {
        "schema_version": SCHEMA_VERSION,
        "peerlens_version": version("peerlens"),
        "course": review_set.course,
        "assignment": review_set.assignment,
        "title": review_set.title,
        "round": review_set.round,
        "interval_level": INTERVAL_LEVEL,
        "rubric": [cast(RubricEntryJson, asdict(criterion)) for criterion in review_set.rubric],
        "total_scale": cast(ScaleJson, asdict(review_set.total_scale)) if review_set.rubric else None,
        "findings": [finding_json(finding) for finding in findings],
        "questions": QuestionSchema(many=True).dump(review_set.questions),
        "students": _rows(StudentJson, part.students),
        "criteria": _rows(CriterionJson, part.criteria),
        "reviewers": _rows(ReviewerJson, part.reviewers),
        "self_bias": sections.get("self_bias"),
        "grading": sections.get("grading"),
        "gradebook": {
            "out_of": review_set.out_of,
            "weights": cast(GradeWeightsJson, asdict(review_set.grade_weights)),
        },
        "rubric_quality": sections.get("rubric_quality"),
        "ranking": sections.get("ranking"),
        "goldin": sections.get("goldin"),
        "input": cast(AccountJson, review_set.account),
        "fit_check": sections.get("fit_check"),
        "fit": sections["fit"],
    }


def _rows(kind: type[Json], columns: Columns) -> list[Json]:
    unfilled = blank(kind)
    rows = zip(*columns.values(), strict=True)
    return [cast(Json, {**unfilled, **dict(zip(columns, row, strict=True))}) for row in rows]

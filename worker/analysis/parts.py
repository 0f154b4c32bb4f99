"""What each step of the analysis hands to the report."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypedDict, TypeVar, cast

from marshmallow import fields

from schemas.findings import Finding
from schemas.report.document import FindingJson, FitJson
from schemas.report.estimate import Estimate
from schemas.report.fit_check import FitCheckJson
from schemas.report.goldin import GoldinJson
from schemas.report.grading import GradingJson
from schemas.report.ranking import RankingJson
from schemas.report.rubric_quality import RubricQualityJson
from schemas.report.typed_schemas import schema_of
from stan_models.runtime.convergence import Fit
from worker.analysis.draws import Draws

Json = TypeVar("Json", bound=Mapping[str, Any])
# By field of a student, a criterion or a reviewer: its values, in the order of the review set's ids.
Columns = dict[str, Sequence[Any]]


class Sections(TypedDict, total=False):
    """The report's top-level fields that come from a fit."""

    self_bias: Estimate | None
    grading: GradingJson
    rubric_quality: RubricQualityJson
    ranking: RankingJson
    goldin: GoldinJson
    fit_check: FitCheckJson
    fit: FitJson


@dataclass(frozen=True)
class ReportPart:
    students: Columns = field(default_factory=dict)
    criteria: Columns = field(default_factory=dict)
    reviewers: Columns = field(default_factory=dict)
    sections: Sections = field(default_factory=lambda: Sections())
    findings: Sequence[Finding] = ()
    draws: dict[str, Draws] = field(default_factory=dict)  # what its estimates summarise, for --draws


def blank(kind: type[Json]) -> Json:
    """Every field null or empty, so that all models' reports have one shape. The id leads, for readers."""
    declared = sorted(schema_of(kind)().fields.items(), key=lambda item: item[0] != "id")
    return cast(Json, {name: [] if isinstance(each, fields.List) else None for name, each in declared})


def finding_json(finding: Finding) -> FindingJson:
    listed = {
        name: list(value) if isinstance(value, tuple) else value for name, value in vars(finding).items()
    }
    return cast(FindingJson, listed)


def fit_part(fit: Fit[Any], *, model: str, sampler: str, seed: int, dic: float | None = None) -> ReportPart:
    """The `fit` section, and a finding if the fit cannot be trusted."""
    diagnostics = fit.diagnostics
    section: FitJson = {
        "model": model,
        "sampler": sampler,
        "converged": diagnostics.converged,
        "max_rhat": round(diagnostics.max_rhat, 4) if math.isfinite(diagnostics.max_rhat) else None,
        "min_ess": round(diagnostics.min_ess, 1),
        "divergences": diagnostics.divergences,
        "draws": diagnostics.draws,
        "attempts": fit.attempts,
        "seed": seed,
        "seconds": round(fit.seconds, 3),
        "dic": dic,
    }
    unconverged = Finding(
        "not_converged",
        "action",
        f"The model did not converge in {fit.attempts} attempts, so these estimates cannot be trusted.",
        "Do not use them for grades. Check the other findings for faults in the data, or try another seed.",
    )
    return ReportPart(sections={"fit": section}, findings=[] if diagnostics.converged else [unconverged])


def merge(*parts: ReportPart) -> ReportPart:
    """One part from several. Every field has one source, so none may come twice."""
    return ReportPart(
        students=_united(part.students for part in parts),
        criteria=_united(part.criteria for part in parts),
        reviewers=_united(part.reviewers for part in parts),
        sections=cast(Sections, _united(part.sections for part in parts)),
        findings=[finding for part in parts for finding in part.findings],
        draws=_united(part.draws for part in parts),
    )


def _united(groups: Iterable[Mapping[str, Any]]) -> dict[str, Any]:
    united: dict[str, Any] = {}
    for group in groups:
        if twice := united.keys() & group.keys():
            raise ValueError(f"Two parts of the analysis give {', '.join(sorted(twice))}.")
        united |= group
    return united

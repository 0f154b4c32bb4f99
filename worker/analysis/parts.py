"""What each step of the analysis hands to the report."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from schemas.findings import Finding
from stan_models.runtime.convergence import Fit
from worker.analysis.draws import Draws

Columns = dict[str, Sequence[Any]]


@dataclass(frozen=True)
class ReportPart:
    """Report fields as columns of JSON values, in the order of the review set's ids."""

    students: Columns = field(default_factory=dict)
    criteria: Columns = field(default_factory=dict)
    reviewers: Columns = field(default_factory=dict)
    sections: dict[str, Any] = field(default_factory=dict)  # top-level fields
    findings: Sequence[Finding] = ()
    draws: dict[str, Draws] = field(default_factory=dict)  # what its estimates summarise, for --draws


def fit_part(fit: Fit[Any], *, model: str, sampler: str, seed: int, dic: float | None = None) -> ReportPart:
    """The `fit` section, and a finding if the fit cannot be trusted."""
    diagnostics = fit.diagnostics
    section = {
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
    """One part from several. Where two give the same field, the later one wins."""
    merged = ReportPart(findings=[finding for part in parts for finding in part.findings])
    for part in parts:
        merged.students.update(part.students)
        merged.criteria.update(part.criteria)
        merged.reviewers.update(part.reviewers)
        merged.sections.update(part.sections)
        merged.draws.update(part.draws)
    return merged

"""The aggregate ranking, and each author's chance of the top."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from schemas.findings import Finding
from schemas.review_set import Floats
from worker.analysis.estimates import numbers, rank_draws
from worker.analysis.parts import ReportPart
from worker.analysis.rankings.fits import RankingPosterior

_LEAST_RELIABILITY = 0.3


@dataclass(frozen=True)
class Standing:
    """Summaries of the rank. All are [author], and NaN for an author without one."""

    mean: Floats
    sd: Floats
    chance_first: Floats
    chance_top_three: Floats

    @classmethod
    def of(cls, proficiency: Floats) -> Self:
        known = ~np.isnan(proficiency[0])
        ranks = rank_draws(proficiency, known)
        first, top_three = (np.where(known, (ranks <= place).mean(axis=0), np.nan) for place in (1, 3))
        return cls(ranks.mean(axis=0, dtype=float), ranks.std(axis=0), first, top_three)


def standings_part(posterior: RankingPosterior, standing: Standing) -> ReportPart:
    known = ~np.isnan(standing.mean)
    places = 1 + np.argsort(np.argsort(standing.mean, kind="stable"))
    groups = np.searchsorted(np.unique(posterior.group[known]), posterior.group) + 1
    separate = known & (groups[known].max() > 1)
    return ReportPart(
        students={
            "place": np.where(known, places.astype(object), np.array(None)).tolist(),
            "chance_first": numbers(standing.chance_first),
            "chance_top_three": numbers(standing.chance_top_three),
            "comparison_group": np.where(separate, groups.astype(object), np.array(None)).tolist(),
        },
        findings=_little_agreement(standing.mean[known], standing.sd[known]),
    )


def _little_agreement(mean: Floats, sd: Floats) -> list[Finding]:
    """Reliability is the share of the ranks' variance that lies between authors and not within."""
    if mean.var() >= _LEAST_RELIABILITY * (mean.var() + (sd**2).mean()):
        return []
    message = "The rankings agree too little, or are too few, to put the class in a dependable order."
    action = "Do not grade by these places. Collect more rankings, or agree on what makes the work good."
    return [Finding("weak_ranking", "warning", message, action)]

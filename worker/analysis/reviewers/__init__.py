"""How well each reviewer reviewed, and reasons to look at their work."""

from typing import Any

import numpy as np

from schemas.findings import Finding, count_of
from schemas.review_set import Mask, ReviewSet
from worker.analysis.estimates import DECIMALS, numbers
from worker.analysis.grades.consensus import Consensus
from worker.analysis.grades.marks import Grades
from worker.analysis.grades.totals import by_reviewer, divide, sample_totals
from worker.analysis.parts import ReportPart
from worker.analysis.reviewers.flags import FEWEST_FOR_ONE_SCORE, Flag, one_score
from worker.analysis.reviewers.quality import consistency, review_quality

_COMMON_HABIT = 0.2  # the share of reviewers from which giving one score is the class's habit
_ALLOWED_FOR = "Grades already allow for it. Read the reviews, and exclude any that are unfair."
_FLAG_FINDINGS = {
    "harsh": ("scored far below others who reviewed the same work", _ALLOWED_FOR),
    "lenient": ("scored far above others who reviewed the same work", _ALLOWED_FOR),
    "same_score": ("gave every submission the same scores", _ALLOWED_FOR),
    "erratic": ("scored far from others who reviewed the same work, now above and now below", _ALLOWED_FOR),
    "inflated_self_assessment": (
        "overrated their own work far more than classmates did",
        "Their view of their own work never affects a grade. It may help to go through the rubric with them.",
    ),
    "mutual_favour": (
        "exchanged unexpectedly high scores with a classmate",
        "This can be chance. Read the submissions, and exclude the reviews if they are unfair.",
    ),
}


def reviewer_quality_part(review_set: ReviewSet, consensus: Consensus, grades: Grades) -> ReportPart:
    peer, count = review_set.peer, len(review_set.reviewers)
    rated = by_reviewer(peer.reviewer, ~np.isnan(peer.helpfulness), count)
    constant, done = one_score(review_set)
    comparable = done >= FEWEST_FOR_ONE_SCORE
    columns = {
        "consistency": consistency(review_set, consensus),
        "review_quality": review_quality(review_set, consensus, grades),
        "helpfulness": numbers(
            divide(by_reviewer(peer.reviewer, np.nan_to_num(peer.helpfulness), count), rated)
        ),
        "calibration": _calibration_records(review_set),
        "one_score": np.where(comparable, constant, np.array(None)).tolist(),
    }
    return ReportPart(reviewers=columns, findings=_one_score_findings(constant[comparable]))


def flags_part(review_set: ReviewSet, flags: list[Flag]) -> ReportPart:
    """Each reviewer's flags, the findings, and the reviewers within each, all run from the largest down."""
    ids = review_set.reviewers
    listed: list[list[dict[str, Any]]] = [[] for _ in ids]
    flagged: dict[str, dict[str, None]] = {}
    for flag in sorted(flags, key=lambda flag: -flag.size):
        partner = None if flag.partner is None else ids[flag.partner]
        listed[flag.reviewer].append(
            {
                "code": flag.code,
                "message": flag.message,
                "size": round(flag.size, DECIMALS),
                "partner": partner,
            }
        )
        flagged.setdefault(flag.code, {})[ids[flag.reviewer]] = None
    findings = []
    for code, reviewers in flagged.items():
        seen, action = _FLAG_FINDINGS[code]
        message = f"{count_of(len(reviewers), 'reviewer')} {seen}."
        findings.append(Finding(f"reviewer_{code}", "warning", message, action, reviewers=tuple(reviewers)))
    return ReportPart(reviewers={"flags": listed}, findings=findings)


def _calibration_records(review_set: ReviewSet) -> list[dict[str, Any] | None]:
    samples = sample_totals(review_set)
    gap = samples.total - samples.reference
    done, gaps, squares = (
        by_reviewer(samples.reviewer, gap**power, len(review_set.reviewers)) for power in range(3)
    )
    offsets, errors = numbers(gaps / np.maximum(done, 1)), numbers(np.sqrt(squares / np.maximum(done, 1)))
    return [
        {"ratings": int(count), "offset": offset, "error": error} if count else None
        for count, offset, error in zip(done, offsets, errors, strict=True)
    ]


def _one_score_findings(constant: Mask) -> list[Finding]:
    if constant.sum() < max(3, _COMMON_HABIT * len(constant)):
        return []
    return [
        Finding(
            "one_score_common",
            "warning",
            f"{constant.mean():.0%} of the reviewers with three or more reviews gave the same scores in all "
            "of them, so their reviews do little to tell submissions apart.",
            "Next time, show examples of each level, or ask for a reason with each score.",
        )
    ]

"""How well each reviewer reviewed, and reasons to look at their work."""

from typing import Any

import numpy as np

from schemas.findings import Finding, count_of
from schemas.review_set import Floats, Mask, ReviewSet
from worker.analysis.estimates import estimates, numbers
from worker.analysis.grades.consensus import Consensus
from worker.analysis.grades.intervals import grid_estimates
from worker.analysis.grades.totals import FEWEST_FOR_ONE_SCORE, sample_totals
from worker.analysis.parts import ReportPart
from worker.analysis.ratings.posterior import RatingPosterior
from worker.analysis.reviewers.flags import Flag, by_reviewer, find_flags, one_score

_COMMON_HABIT = 0.2  # the share of reviewers from which giving one score is the class's habit
_ALLOWED_FOR = "Grades already allow for it. Read the reviews, and exclude any that are unfair."
_FLAG_FINDINGS = {
    "harsh": ("scored far below others who reviewed the same work", _ALLOWED_FOR),
    "lenient": ("scored far above others who reviewed the same work", _ALLOWED_FOR),
    "same_score": ("gave every submission the same scores", _ALLOWED_FOR),
    "erratic": ("gave scores that seem unrelated to the work", _ALLOWED_FOR),
    "inflated_self_assessment": (
        "overrated their own work far more than classmates did",
        "Self-ratings never affect grades. It may help to go through the rubric with them.",
    ),
    "mutual_favour": (
        "exchanged unexpectedly high scores with a classmate",
        "This can be chance. Read the submissions, and exclude the reviews if they are unfair.",
    ),
}


def reviewer_quality_part(
    review_set: ReviewSet, consensus: Consensus, posterior: RatingPosterior, self_bias_draws: Floats
) -> ReportPart:
    """`self_bias_draws` is [draw, reviewer], NaN without a self-rating."""
    ids, peer, ratings = review_set.reviewers, review_set.peer, consensus.ratings
    # Where every total is the same, nothing shows who follows the work.
    judged = (by_reviewer(ratings.reviewer, ratings.filled, len(ids)) > 0) & (np.ptp(ratings.total) > 0)

    def estimated(values: Floats) -> list[Any]:
        every = grid_estimates(consensus.style_chances, values)
        return [estimate if known else None for estimate, known in zip(every, judged, strict=True)]

    flags = find_flags(review_set, consensus, self_bias_draws)
    listed: list[list[dict[str, Any]]] = [[] for _ in ids]
    for flag in flags:
        partner = None if flag.partner is None else ids[flag.partner]
        listed[flag.reviewer].append({"code": flag.code, "message": flag.message, "partner": partner})
    rated = by_reviewer(peer.reviewer, ~np.isnan(peer.helpfulness), len(ids))
    helpfulness = by_reviewer(peer.reviewer, np.nan_to_num(peer.helpfulness), len(ids))
    constant, done = one_score(review_set)
    comparable = done >= FEWEST_FOR_ONE_SCORE
    columns = {
        "consistency": estimated(consensus.style_records.consistency),
        "review_quality": estimated(consensus.style_records.quality),
        "helpfulness": numbers(helpfulness / np.where(rated > 0, rated, np.nan)),
        "calibration": _calibration_records(review_set),
        "one_score": np.where(comparable, constant, np.array(None)).tolist(),
        "flags": listed,
    }
    if len(ratings.total) > len(peer) and posterior.leniency_sd.any():
        columns["leniency"] = estimates(
            _leniency_with_samples(review_set, consensus, posterior.leniency), judged
        )
    findings = [*_flag_findings(ids, flags), *_one_score_findings(constant[comparable])]
    return ReportPart(reviewers=columns, findings=findings)


def _leniency_with_samples(review_set: ReviewSet, consensus: Consensus, draws: Floats) -> Floats:
    """The rating model's draws [draw, reviewer], after a normal update by the ratings of sample texts."""
    ratings, samples = consensus.ratings, slice(len(review_set.peer), None)
    reviewer, weight = ratings.reviewer[samples], ratings.filled[samples] / consensus.traits.noise_sd**2
    mean, variance = draws.mean(axis=0), draws.var(axis=0)
    kept = 1 / (1 + variance * by_reviewer(reviewer, weight, len(mean)))
    evidence = by_reviewer(reviewer, weight * ratings.residual[samples], len(mean))
    return np.asarray(kept * (mean + variance * evidence) + np.sqrt(kept) * (draws - mean))


def _calibration_records(review_set: ReviewSet) -> list[dict[str, Any] | None]:
    samples, references = sample_totals(review_set)
    gap = samples.total - references
    done, gaps, squares = (
        by_reviewer(samples.reviewer, gap**power, len(review_set.reviewers)) for power in range(3)
    )
    offsets, errors = numbers(gaps / np.maximum(done, 1)), numbers(np.sqrt(squares / np.maximum(done, 1)))
    return [
        {"ratings": int(count), "offset": offset, "error": error} if count else None
        for count, offset, error in zip(done, offsets, errors, strict=True)
    ]


def _flag_findings(ids: tuple[str, ...], flags: list[Flag]) -> list[Finding]:
    findings = []
    for code, (seen, action) in _FLAG_FINDINGS.items():
        flagged = tuple(sorted({ids[flag.reviewer] for flag in flags if flag.code == code}))
        if flagged:
            message = f"{count_of(len(flagged), 'reviewer')} {seen}."
            findings.append(Finding(f"reviewer_{code}", "warning", message, action, reviewers=flagged))
    return findings


def _one_score_findings(constant: Mask) -> list[Finding]:
    if constant.sum() < max(3, _COMMON_HABIT * len(constant)):
        return []
    return [
        Finding(
            "one_score_common",
            "warning",
            f"{constant.mean():.0%} of the reviewers with three or more reviews gave the same scores in all "
            "of them, so their reviews do little to tell submissions apart.",
            "Such reviews count for less where others disagree. Next time, show examples of each level, "
            "or ask for a reason with each score.",
        )
    ]

"""The instructor's grade for each author: the mean of complete staff totals."""

from dataclasses import dataclass

import numpy as np

from schemas.findings import Finding
from schemas.reading.building.entries import Entries, group, named
from schemas.reading.building.people import Cohort
from schemas.reading.building.ratings import pairing, score_matrix
from schemas.reading.building.reading_log import ReadingLog
from schemas.reading.building.scales import infer_grade_scale
from schemas.review_set import Floats, Indexes, Mask, ReviewSet, Scale


@dataclass(frozen=True)
class _Totals:
    grades: Floats  # [author]
    scale: Scale | None
    used: Entries


def instructor_grades(
    staff: Entries, places: Indexes, review_set: ReviewSet, cohort: Cohort, log: ReadingLog
) -> tuple[Floats, Scale | None]:
    """[author] grades, and their scale: as stated in `review_set`, or None for the rubric's total."""
    staff = staff.take(staff.scored)
    overall = (places[staff.criterion] if len(review_set.rubric) == 1 else staff.criterion) == 0
    on_rubric = ~overall & (places[staff.criterion] >= 0)
    # Criteria that no peer used are the instructor's own rubric, which counts if nothing else is there.
    own_rubric = ~overall & ~on_rubric
    kinds = []
    if overall.any():
        kinds.append(_totals(staff.take(overall), None, review_set, cohort, log))
    if on_rubric.any():
        kinds.append(_totals(staff.take(on_rubric), places, review_set, cohort, log))
    if kinds:
        reason = "by staff on a criterion that peers did not score"
        action = "Leave the criterion blank if it is an overall grade."
        log.discard(staff.take(own_rubric), "unknown_criterion", reason, action, "warning")
    elif own_rubric.any():
        kinds.append(_totals(staff, None, review_set, cohort, log))
    else:
        return review_set.instructor_grades, review_set.instructor_scale

    chosen = kinds[0]
    grades = chosen.grades
    if len(kinds) == 2 and kinds[0].scale == kinds[1].scale:
        grades = np.where(np.isnan(grades), kinds[1].grades, grades)
    elif len(kinds) == 2:
        chosen, other = sorted(kinds, key=lambda kind: int(np.isnan(kind.grades).sum()))
        grades = chosen.grades
        reason = "by staff on another scale than most of their grades"
        log.discard(
            other.used, "mixed_instructor_scales", reason, "Give every grade in the same way.", "warning"
        )
    if chosen.scale and not review_set.instructor_scale:
        log.findings.append(inferred_scale_finding(chosen.scale))
    return grades, chosen.scale


def inferred_scale_finding(scale: Scale) -> Finding:
    return Finding(
        "instructor_scale_inferred",
        "info",
        f"The instructor's grades have their own scale, inferred to be {scale.low:g} to {scale.high:g}.",
        "If that is wrong, give the instructor_scale option.",
    )


def _totals(
    staff: Entries, places: Indexes | None, review_set: ReviewSet, cohort: Cohort, log: ReadingLog
) -> _Totals:
    """With `places`, the scores are by the peers' criteria; without, they simply add up."""
    weights: Floats = review_set.weights
    on_peer_scale = False
    if places is None:
        column, first = group(staff.criterion * (len(named(staff.criteria, staff.criterion)) > 1))
        weights = np.ones(len(first))
    else:
        column = places[staff.criterion]
        on_peer_scale = (staff.score > review_set.highs[column]).sum() < max(2, len(staff) / 8)
    if on_peer_scale:
        lows, highs = _tolerated(review_set)
        within = (staff.score >= lows[column]) & (staff.score <= highs[column])
        _discard_off_scale(staff.take(~within), log)
        staff, column = staff.take(within), column[within]

    turn = pairing(staff, (staff.reviewer == 0) & (staff.label == 0))
    review, first = group(staff.author, staff.reviewer, staff.label, turn)
    scores = score_matrix(staff, review, column, len(weights), log).clip(-1e12, 1e12)
    totals = scores[:, weights > 0] @ weights[weights > 0]
    author, complete = cohort.author_index[staff.author[first]], ~np.isnan(totals)
    if len(weights) > 1:
        reason = "by staff from reviews that lack a criterion, and so have no total"
        log.discard(staff.take(~complete[review]), "incomplete_grade", reason, "Fill them in.", "warning")

    scale = review_set.instructor_scale
    if on_peer_scale:
        if scale and not 2 / 3 < scale.high / (review_set.total_scale.high or 1) < 3 / 2:
            totals, finding = converted(totals, scale, review_set)
            log.findings.append(finding)
    elif 2 * (totals > scale.high).sum() > complete.sum() if scale else places is not None:
        totals = totals / weights.sum()  # each criterion, not their sum, is on the instructor's scale
    if not (scale or on_peer_scale):
        may_be_total = places is None
        scale = scale_of_grades(totals[complete], author[complete], review_set, may_be_total)
    fits = fit_scale(totals, scale, review_set)
    _discard_off_scale(staff.take((complete & ~fits)[review]), log)
    counts = np.bincount(author[fits], minlength=len(cohort.authors))
    grades = np.bincount(author[fits], totals[fits], len(counts)) / np.where(counts, counts, np.nan)
    if scale is None:
        grades = grades * sole_weight(review_set)
    return _Totals(np.round(grades, 9), scale, staff.take(fits[review]))


def converted(totals: Floats, scale: Scale, review_set: ReviewSet) -> tuple[Floats, Finding]:
    """Totals of the rubric, stretched over `scale`."""
    total = review_set.total_scale
    message = f"The instructor's totals on the rubric were stretched over {scale.low:g} to {scale.high:g}."
    finding = Finding(
        "grades_converted", "warning", message, "Give overall grades to convert them otherwise."
    )
    return scale.low + scale.span * ((totals - total.low) / total.span).clip(0, 1), finding


def sole_weight(review_set: ReviewSet) -> float:
    """With one criterion, a grade is given on that criterion's scale, which its weight then multiplies."""
    return review_set.rubric[0].weight if len(review_set.rubric) == 1 else 1.0


def scale_of_grades(
    grades: Floats, author: Indexes, review_set: ReviewSet, on_total: bool = True
) -> Scale | None:
    """The scale that overall grades seem to be on; None for the rubric's total, if that is possible."""
    if not (review_set.rubric and on_total):
        return infer_grade_scale(grades, None, 0.0)
    weights = review_set.weights / sole_weight(review_set)
    total = Scale(float(weights @ review_set.lows), float(weights @ review_set.highs))
    peer_totals = review_set.peer.scores[np.isin(review_set.peer.author, author)] @ weights
    known = peer_totals[~np.isnan(peer_totals)]
    return infer_grade_scale(grades, total, float(known.mean()) if len(known) else 0.0)


def fit_scale(grades: Floats, scale: Scale | None, review_set: ReviewSet) -> Mask:
    if scale is None:
        low, high = (ends @ review_set.weights / sole_weight(review_set) for ends in _tolerated(review_set))
        scale = Scale(float(low) - 1e-6, float(high) + 1e-6)
    return (grades >= scale.low) & (grades <= scale.high)


def _tolerated(review_set: ReviewSet) -> tuple[Floats, Floats]:
    """[criterion] lows and highs for staff, who may use an end of an inferred scale that no peer did."""
    lows, highs = review_set.lows, review_set.highs
    leeway = np.maximum(1, (highs - lows) / 10) * [criterion.inferred for criterion in review_set.rubric]
    return np.maximum(lows - leeway, np.where(lows < 0, -np.inf, 0)), highs + leeway


def _discard_off_scale(staff: Entries, log: ReadingLog) -> None:
    action = "Correct them; if they are right, give the instructor_scale option."
    log.discard(staff, "off_scale", "by staff outside their scale", action)

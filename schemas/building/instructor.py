"""The instructor's grade for each author: the mean of complete staff totals."""

from dataclasses import dataclass

import numpy as np

from schemas.building.entries import Entries, group, named
from schemas.building.ledger import Ledger
from schemas.building.people import Cohort
from schemas.building.ratings import pairing, score_matrix
from schemas.building.scales import infer_grade_scale
from schemas.findings import Finding
from schemas.review_set import Floats, Indexes, Mask, ReviewSet, Scale

# Staff may use an end of the scale that no peer did. This share of an inferred range is allowed for it.
_LEEWAY = 0.34


@dataclass(frozen=True)
class _Totals:
    grades: Floats  # [author]
    scale: Scale | None
    used: Entries


def instructor_grades(
    staff: Entries, places: Indexes, review_set: ReviewSet, cohort: Cohort, ledger: Ledger
) -> tuple[Floats, Scale | None]:
    """[author] grades, and their scale: as stated in `review_set`, or None for the rubric's total."""
    staff = staff.take(staff.scored)
    if len(review_set.rubric) == 1:
        overall = places[staff.criterion] == 0
    else:
        overall = staff.criterion == 0
    on_rubric = ~overall & (places[staff.criterion] >= 0)
    # Criteria that no peer used are the instructor's own rubric, which counts if nothing else is there.
    own_rubric = ~overall & ~on_rubric
    kinds = []
    if overall.any():
        kinds.append(_totals(staff.take(overall), None, review_set, cohort, ledger))
    if on_rubric.any():
        kinds.append(_totals(staff.take(on_rubric), places, review_set, cohort, ledger))
    if kinds:
        reason = "by staff on a criterion that peers did not score"
        action = "Leave the criterion blank if it is an overall grade."
        ledger.discard(staff.take(own_rubric), "unknown_criterion", reason, action, "warning")
    elif own_rubric.any():
        kinds.append(_totals(staff, None, review_set, cohort, ledger))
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
        ledger.discard(
            other.used, "mixed_instructor_scales", reason, "Give every grade in the same way.", "warning"
        )
    if chosen.scale and not review_set.instructor_scale:
        ledger.findings.append(inferred_scale_finding(chosen.scale))
    return grades, chosen.scale


def inferred_scale_finding(scale: Scale) -> Finding:
    return Finding(
        "instructor_scale_inferred",
        "info",
        f"The instructor's grades are on a scale of their own, inferred to be {scale.low:g} to {scale.high:g}.",
        "If that is wrong, give the instructor_scale option.",
    )


def _totals(
    staff: Entries, places: Indexes | None, review_set: ReviewSet, cohort: Cohort, ledger: Ledger
) -> _Totals:
    """With `places`, the scores are by the peers' criteria; without, they simply add up."""
    scale = review_set.instructor_scale
    within = np.ones(len(staff), bool)
    if places is None:
        is_sole = len(named(staff.criteria, staff.criterion)) < 2
        column, first = group(staff.criterion * (not is_sole))
        weights = np.ones(len(first))
    else:
        column, weights = places[staff.criterion], review_set.weights
        within = _within(staff.score, review_set.lows[column], review_set.highs[column], review_set)
    uses_peer_scale = places is not None and within.mean() > 0.8
    if uses_peer_scale:
        _discard_off_scale(staff.take(~within), ledger)
        staff, column = staff.take(within), column[within]

    turn = pairing(staff, (staff.reviewer == 0) & (staff.label == 0))
    review, first = group(staff.author, staff.reviewer, staff.label, turn)
    totals = score_matrix(staff, review, column, len(weights), ledger)[:, weights > 0].clip(-1e12, 1e12)
    totals = totals @ weights[weights > 0]
    author = cohort.author_index[staff.author[first]]
    complete = ~np.isnan(totals)
    reason = "by staff from reviews that lack a criterion, and so have no total"
    if len(weights) > 1:
        ledger.discard(staff.take(~complete[review]), "incomplete_grade", reason, "Fill them in.", "warning")

    is_by_criterion = len(weights) > 1 and (scale is not None or not uses_peer_scale)
    if is_by_criterion and (
        2 * (totals > scale.high).sum() > complete.sum() if scale else places is not None
    ):
        totals = totals / weights.sum()  # each criterion, not their sum, is on the instructor's scale
    if scale is None and not uses_peer_scale:
        scale = scale_of_grades(totals[complete], author[complete], review_set, on_total=places is None)
    fits = complete if uses_peer_scale and scale is None else fit_scale(totals, scale, review_set)
    _discard_off_scale(staff.take((complete & ~fits)[review]), ledger)
    counts = np.bincount(author[fits], minlength=len(cohort.authors))
    grades = np.bincount(author[fits], totals[fits], len(counts)) / np.where(counts, counts, np.nan)
    if scale is None and places is None:
        grades = grades * sole_weight(review_set)
    return _Totals(np.round(grades, 9), scale, staff.take(fits[review]))


def sole_weight(review_set: ReviewSet) -> float:
    """With one criterion, a grade is given on that criterion's scale, which its weight then multiplies."""
    return review_set.rubric[0].weight if len(review_set.rubric) == 1 else 1.0


def scale_of_grades(
    grades: Floats, author: Indexes, review_set: ReviewSet, on_total: bool = True
) -> Scale | None:
    """The scale that overall grades seem to be on; None for the rubric's total, if that is possible."""
    if not (review_set.rubric and on_total):
        return infer_grade_scale(grades, None, 0.0)
    weights, total = review_set.weights / sole_weight(review_set), _unweighted_total(review_set)
    peer_totals = review_set.peer.scores[np.isin(review_set.peer.author, author)] @ weights
    known = peer_totals[~np.isnan(peer_totals)]
    return infer_grade_scale(grades, total, float(known.mean()) if len(known) else 0.0)


def _unweighted_total(review_set: ReviewSet) -> Scale:
    total, weight = review_set.total_scale, sole_weight(review_set)
    return Scale(total.low / weight, total.high / weight)


def fit_scale(grades: Floats, scale: Scale | None, review_set: ReviewSet) -> Mask:
    if scale:
        return (grades >= scale.low) & (grades <= scale.high)
    total = _unweighted_total(review_set)
    return _within(grades, np.array(total.low), np.array(total.high), review_set)


def _within(scores: Floats, lows: Floats, highs: Floats, review_set: ReviewSet) -> Mask:
    leeway = _LEEWAY * (highs - lows) * any(criterion.inferred for criterion in review_set.rubric) + 1e-9
    floor = np.where(lows >= 0, np.maximum(lows - leeway, 0), lows - leeway)
    within: Mask = (scores >= floor) & (scores <= highs + leeway)
    return within


def _discard_off_scale(staff: Entries, ledger: Ledger) -> None:
    action = "Correct them; if they are right, give the instructor_scale option."
    ledger.discard(staff, "off_scale", "by staff outside their scale", action)

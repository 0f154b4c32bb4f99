"""The instructor's mark for each author or team: the mean of complete staff totals."""

import re
from dataclasses import asdict, dataclass

import numpy as np

from schemas.marks import BONUS, is_on_scale, rubric_scale, sole_weight
from schemas.option_fields import RubricEntry
from schemas.questions import Choice, Question
from schemas.reading.building.entries import Entries, group, named
from schemas.reading.building.mark_scales import (
    OFF_SCALE,
    PERCENT,
    STAFF_CRITERIA,
    Basis,
    infer_basis,
    stretched,
    stretched_finding,
)
from schemas.reading.building.ratings import pairing, score_matrix
from schemas.reading.building.reading_log import ReadingLog
from schemas.reading.cells import listing, spelling_key, words
from schemas.review_set import Floats, Indexes, Mask, ReviewSet, Scale

_WHOLE_MARK = re.compile(r"\b(overall|total|final|grade|mark|score|rating|points|result|holistic)s?\b")


@dataclass(frozen=True)
class _Totals:
    """Staff's complete reviews of one kind."""

    entries: Entries
    review: Indexes  # [entry]
    author: Indexes  # [review], into Entries.people
    total: Floats  # [review]

    @property
    def ids(self) -> list[str]:
        return [self.entries.people[author] for author in self.author.tolist()]


@dataclass(frozen=True)
class StaffMarks:
    marks: dict[str, float]  # by author or team, whether on the scale or not
    basis: Basis
    used: Entries


def staff_marks(
    staff: Entries,
    places: Indexes,
    review_set: ReviewSet,
    exported_scale: Scale | None,
    rubric: tuple[RubricEntry, ...],
    log: ReadingLog,
) -> StaffMarks:
    """`exported_scale` is the one that overall marks are known to be on, and `rubric` is the option."""
    unwanted = {spelling_key(entry.id) for entry in rubric if entry.weight == 0}
    is_unwanted = np.array([spelling_key(name) in unwanted for name in staff.criteria]) & (places < 0)
    staff = staff.take(staff.scored & ~is_unwanted[staff.criterion])
    overall = (places[staff.criterion] if len(review_set.rubric) == 1 else staff.criterion) == 0
    on_rubric = ~overall & (places[staff.criterion] >= 0)
    kinds = []
    if overall.any():
        kinds.append(_overall(staff.take(overall), review_set, exported_scale, log))
    if on_rubric.any():
        kinds.append(_on_rubric(staff.take(on_rubric), places, review_set, log))
    if not kinds:
        if len(staff):
            return _own_rubric(staff, review_set, exported_scale, rubric, log)
        return StaffMarks({}, Basis(review_set.instructor_scale), staff)
    reason = "by staff on a criterion that peers did not score"
    action = "Leave the criterion blank if it is an overall mark."
    log.discard(staff.take(~overall & ~on_rubric), "unknown_criterion", reason, action, "warning")
    if len(kinds) == 1:
        return kinds[0]
    if kinds[0].basis.question or kinds[0].basis.scale == kinds[1].basis.scale:
        basis = kinds[0].basis if kinds[0].basis.question else kinds[1].basis
        return StaffMarks(kinds[1].marks | kinds[0].marks, basis, staff)
    chosen, other = sorted(kinds, key=lambda kind: -len(kind.marks))
    reason = "by staff on another scale than most of their marks"
    log.discard(other.used, "mixed_instructor_scales", reason, "Give every mark in the same way.")
    return chosen


def _overall(staff: Entries, review_set: ReviewSet, exported: Scale | None, log: ReadingLog) -> StaffMarks:
    totals = _totals(staff, np.zeros(len(staff), np.intp), np.ones(1), log)
    given, scale = totals.total, review_set.instructor_scale
    if exported and scale and scale != exported:
        given = stretched(given, exported, scale)
    return _averaged(totals, given, _basis(totals, given, review_set), review_set, log)


def _on_rubric(staff: Entries, places: Indexes, review_set: ReviewSet, log: ReadingLog) -> StaffMarks:
    column, scale = places[staff.criterion], review_set.instructor_scale
    if (staff.score > review_set.highs[column]).sum() >= max(2, len(staff) / 8):
        # Each criterion is marked on a scale of the instructor's own, unless their sum fits the stated one.
        totals = _totals(staff, column, review_set.weights, log)
        given = totals.total if _sum_fits(totals, scale) else totals.total / review_set.weights.sum()
        return _averaged(totals, given, _basis(totals, given, review_set), review_set, log)
    lows, highs = _tolerated(review_set)
    within = (staff.score >= lows[column]) & (staff.score <= highs[column])
    _discard_off_scale(staff.take(~within), log)
    totals = _totals(staff.take(within), column[within], review_set.weights, log)
    given = totals.total
    if scale and not 2 / 3 < scale.high / (review_set.total_scale.high or 1) < 3 / 2:
        given = stretched(given, review_set.total_scale, scale)
        log.findings.append(stretched_finding(scale))
    return _averaged(totals, given / (1 if scale else sole_weight(review_set)), Basis(scale), review_set, log)


def _own_rubric(
    staff: Entries,
    review_set: ReviewSet,
    exported: Scale | None,
    rubric: tuple[RubricEntry, ...],
    log: ReadingLog,
) -> StaffMarks:
    """Criteria that no peer used: the whole grade under another name, or another part of it."""
    names, scale = list(named(staff.criteria, staff.criterion)), review_set.instructor_scale
    if len(names) == 1 and (scale or not review_set.rubric or _WHOLE_MARK.search(words(names[0]))):
        return _overall(staff, review_set, exported, log)
    totals = _totals(staff, group(staff.criterion)[0], np.ones(len(names)), log)
    given = totals.total if scale is None or _sum_fits(totals, scale) else totals.total / len(names)
    basis = _basis(totals, given, review_set)
    if review_set.rubric and scale is None and len(given):
        basis = Basis(None, question=_which_part(names, basis, review_set, rubric))
    elif review_set.rubric:
        message = f"The instructor's marks for {listing(names)} were taken as the whole grade."
        log.note("staff_criteria_as_grade", "warning", message, "Peers' scores are not added to them.")
    return _averaged(totals, given, basis, review_set, log)


def _which_part(
    names: list[str], basis: Basis, review_set: ReviewSet, stated: tuple[RubricEntry, ...]
) -> Question:
    listed = [entry for entry in stated if entry.id not in names]
    entries = [*(listed or (RubricEntry(each.id) for each in review_set.rubric))]
    entries += [RubricEntry(name, weight=0) for name in names]
    rubric = [{key: held for key, held in asdict(entry).items() if held is not None} for entry in entries]
    top = (basis.scale or rubric_scale(review_set) or PERCENT).high
    scales = basis.question.choices if basis.question else ()
    return Question(
        STAFF_CRITERIA,
        f"Staff scored {listing(names)}, and peers {listing([each.label for each in review_set.rubric])}. "
        "Which part should the grades stand for?",
        (
            Choice("The peers' part: I will add the staff's myself", {"rubric": rubric}),
            *(
                Choice(f"The staff's total is the whole grade, {choice.label.lower()}", choice.options)
                for choice in scales or [Choice(f"Out of {top:g}", {"instructor_scale": f"0:{top:g}"})]
            ),
        ),
        option="instructor_scale",
    )


def _sum_fits(totals: _Totals, scale: Scale | None) -> bool:
    return scale is not None and 2 * int((totals.total > scale.high).sum()) <= len(totals.total)


def _basis(totals: _Totals, given: Floats, review_set: ReviewSet) -> Basis:
    scale = review_set.instructor_scale
    return Basis(scale) if scale else infer_basis(totals.ids, given, review_set)


def _totals(staff: Entries, column: Indexes, weights: Floats, log: ReadingLog) -> _Totals:
    turn = pairing(staff, (staff.reviewer == 0) & (staff.label == 0))
    review, first = group(staff.author, staff.reviewer, staff.label, turn)
    scores = score_matrix(staff, review, column, len(weights), log).clip(-1e12, 1e12)
    totals = scores[:, weights > 0] @ weights[weights > 0]
    complete = ~np.isnan(totals)
    if len(weights) > 1:
        reason = "by staff from reviews that lack a criterion, and so have no total"
        log.discard(staff.take(~complete[review]), "incomplete_grade", reason, "Fill them in.", "warning")
    kept = complete[review]
    return _Totals(
        staff.take(kept),
        (np.cumsum(complete) - 1)[review[kept]],
        staff.author[first][complete],
        totals[complete],
    )


def _averaged(
    totals: _Totals, given: Floats, basis: Basis, review_set: ReviewSet, log: ReadingLog
) -> StaffMarks:
    """A total off the scale is dropped beside one that is on it, and else kept to be held and named."""
    scale = basis.scale or rubric_scale(review_set) or PERCENT
    fits: Mask = np.array([bool(basis.question) or is_on_scale(mark, scale) for mark in given.tolist()], bool)
    is_held = ~np.isin(totals.author, totals.author[fits])
    _discard_off_scale(totals.entries.take((~fits & ~is_held)[totals.review]), log)
    log.record(totals.entries.take(is_held[totals.review]), OFF_SCALE, "by staff outside their scale")
    counted = fits.copy()
    counted[np.flatnonzero(is_held)[np.unique(totals.author[is_held], return_index=True)[1]]] = True
    authors, place = np.unique(totals.author[counted], return_inverse=True)
    means = np.round(np.bincount(place, given[counted]) / np.bincount(place), 9)
    ids = (totals.entries.people[author] for author in authors.tolist())
    marks = dict(zip(ids, means.tolist(), strict=True))
    return StaffMarks(marks, basis, totals.entries.take(fits[totals.review]))


def _tolerated(review_set: ReviewSet) -> tuple[Floats, Floats]:
    """[criterion] bounds for staff, who may give a zero, a bonus, or an end that no peer used."""
    lows, highs = review_set.lows, review_set.highs
    leeway = np.maximum(1, (highs - lows) / 10) * [criterion.inferred for criterion in review_set.rubric]
    return np.where(lows < 0, lows - leeway, 0), highs + np.maximum(leeway, BONUS * np.abs(highs))


def _discard_off_scale(staff: Entries, log: ReadingLog) -> None:
    action = "Correct them, or say what the instructor's marks are out of."
    log.discard(staff, "off_scale", "by staff outside their scale", action)

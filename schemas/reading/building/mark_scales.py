"""What the instructor's marks are out of, and which of them can be used.

The scale is the stated one, or else the rubric's total or 100 where the marks plainly fit. It never follows
from the highest mark, as one slip or one weak batch would then move the whole class.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from schemas.findings import Finding, count_of
from schemas.marks import BONUS, allowed_marks, is_on_scale, mark_scale, rubric_scale, sole_weight
from schemas.questions import Choice, Question
from schemas.reading.building.entries import MOST_LISTED
from schemas.reading.cells import as_text
from schemas.review_set import Floats, ReviewSet, Scale

INFERRED, OFF_SCALE, UNKNOWN, FAR = (
    "instructor_scale_inferred",
    "grades_off_scale",
    "mark_scale",
    "marks_far_from_peers",
)
STAFF_CRITERIA = "staff_criteria"
PERCENT = Scale(0.0, 100.0)
_USUAL_TOPS = (1, 3, 4, 5, 6, 7, 10, 12, 15, 20, 25, 30, 40, 50, 60, 80, 100, 120, 150, 200, 250, 500, 1000)
_USUAL_SHARE = 0.7  # of full marks, where peers' scores say nothing about the marked work
_WIDE_GAP = 0.25  # of full marks, between the instructor and the peers
_A_BATCH = 3  # fewer low marks may be penalties


@dataclass(frozen=True)
class Basis:
    scale: Scale | None  # None for the rubric's total
    is_inferred: bool = False
    question: Question | None = None  # while it is open, no mark is used


def infer_basis(ids: Sequence[str], marks: Floats, review_set: ReviewSet) -> Basis:
    total = rubric_scale(review_set)
    telling, share = _evidence(ids, marks, review_set)
    fitting = [total] if total and _fits(telling, total, share, may_be_penalties=True) else []
    if _may_be_percentages(telling, total) and _fits(telling, PERCENT, share):
        fitting.append(PERCENT)
    if len(fitting) > 1:  # then one is plain only if the other is far from what peers gave
        fitting = [scale for scale in fitting if abs(np.median(telling) / scale.high - share) <= _WIDE_GAP]
    elif not fitting and (not len(telling) or _is_lone_slip(telling, total)):
        fitting = [total or PERCENT]
    if len(fitting) == 1:
        return Basis(None if fitting[0] is total else PERCENT, is_inferred=True)
    return Basis(None, question=_question(telling, total, share))


def plainly_fit(marks: Mapping[str, float], scale: Scale, review_set: ReviewSet) -> bool:
    telling, share = _evidence(list(marks), np.array(list(marks.values())), review_set)
    return _fits(telling, scale, share) and all(is_on_scale(mark, scale) for mark in telling)


def _evidence(ids: Sequence[str], marks: Floats, review_set: ReviewSet) -> tuple[Floats, float]:
    """The marks above zero, which alone hint at a scale, and the share of full marks that peers gave them."""
    marked = {id_ for id_, mark in zip(ids, marks.tolist(), strict=True) if mark > 0}
    is_marked = np.array([author in marked for author in review_set.authors], bool)
    scores = review_set.peer.scores[is_marked[review_set.peer.author]]
    possible = float((~np.isnan(scores) @ (review_set.weights * review_set.highs)).sum())
    share = float(np.nansum(scores * review_set.weights)) / possible if possible > 0 else _USUAL_SHARE
    return marks[marks > 0], share


def _may_be_percentages(marks: Floats, total: Scale | None) -> bool:
    """Not if they stay within 50, nor if several seem to be totals of a short rubric."""
    if not len(marks) or (total and total.high == PERCENT.high):
        return False
    like_totals = int((marks <= total.high).sum()) if total and 3 * total.high <= PERCENT.high else 0
    return _usual_best(marks) > PERCENT.high / 2 and like_totals <= max(1, len(marks) / 4)


def _usual_best(marks: Floats) -> float:
    return float(marks[marks <= 3 * np.median(marks)].max())


def _fits(marks: Floats, scale: Scale, share: float, *, may_be_penalties: bool = False) -> bool:
    top, count = scale.high, len(marks)
    if not count:
        return True
    slips = marks >= 2 * top
    over = ~slips & (marks > top * (1 + BONUS) + 1e-9)
    bonuses = ~slips & ~over & (marks > top)
    if slips.sum() > min(count - 1, max(1, count / 5)) or over.sum() > count / 10:
        return False
    if bonuses.sum() > max(1, count / 4):
        return False
    usual = marks[~slips & ~over]
    # Several marks over the top, for work that peers put well below it, suit a larger scale.
    if (marks[~slips] > top).sum() > 1 and np.median(usual) / top > share + _WIDE_GAP / 2:
        return False
    suits_a_smaller_scale = _usual_best(usual) <= top * 2 / 3 + 1e-9 and np.median(usual) < 0.75 * share * top
    return not suits_a_smaller_scale or (may_be_penalties and count < _A_BATCH)


def _is_lone_slip(marks: Floats, total: Scale | None) -> bool:
    return len(marks) == 1 and bool(marks[0] >= 2 * max(PERCENT.high, total.high if total else 0))


def _question(marks: Floats, total: Scale | None, share: float) -> Question:
    best, typical = _usual_best(marks), float(np.median(marks))
    named = [scale.high for scale in (total, PERCENT) if scale and is_on_scale(typical, scale)]
    usual = [float(top) for top in _USUAL_TOPS if top >= best][:3]
    tops = sorted({*named, *usual}, key=lambda top: abs(typical / top - share))
    low, high = marks.min(), marks.max()
    given = f"{low:g}" if low == high else f"{low:g} to {high:g}"
    return Question(
        UNKNOWN,
        f"What are the instructor's marks ({given}) out of?",
        tuple(Choice(f"Out of {top:g}", {"instructor_scale": f"0:{as_text(top)}"}) for top in tops),
        option="instructor_scale",
    )


def marks_in_use(review_set: ReviewSet) -> dict[str, float]:
    """By author or team, as they were given."""
    weight = 1.0 if review_set.instructor_scale else sole_weight(review_set)
    marks = dict(zip(review_set.authors, review_set.instructor_grades.tolist(), strict=True))
    return {
        id_: round(mark / weight, 9) for id_, mark in (marks | review_set.team_marks).items() if mark == mark
    }


def with_marks(review_set: ReviewSet, marks: Mapping[str, float], basis: Basis) -> ReviewSet:
    """With these as all of its marks, and with the findings and the question that they call for."""
    review_set = replace(review_set, instructor_scale=basis.scale)
    scale, weight = mark_scale(review_set), 1.0 if basis.scale else sole_weight(review_set)
    held = {id_: marks[id_] for id_ in sorted(marks) if basis.question or not is_on_scale(marks[id_], scale)}
    used = {id_: mark for id_, mark in marks.items() if id_ not in held}
    teams = sorted(set(review_set.teams.values()) - set(review_set.authors))
    set_aside = [item for item in review_set.account["set_aside"] if item["code"] != OFF_SCALE or held]
    ours = (INFERRED, OFF_SCALE, UNKNOWN, FAR, STAFF_CRITERIA)
    return replace(
        review_set,
        instructor_grades=np.array([used.get(author, np.nan) for author in review_set.authors]) * weight,
        team_marks={team: used[team] * weight for team in teams if team in used},
        held_marks=held,
        account=review_set.account | {"set_aside": set_aside},
        is_mark_scale_inferred=basis.is_inferred,
        findings=(
            *(finding for finding in review_set.findings if finding.code not in ours),
            *_findings(used, tuple(held)[:MOST_LISTED], len(held), basis, review_set),
        ),
        questions=(
            *(question for question in review_set.questions if question.code not in ours),
            *filter(None, [basis.question]),
        ),
    )


def _findings(
    used: Mapping[str, float], held: tuple[str, ...], held_count: int, basis: Basis, review_set: ReviewSet
) -> list[Finding]:
    if basis.question:
        action = "Until you answer, those marks are not used and there is no gradebook."
        return [Finding(basis.question.code, "action", basis.question.text, action, students=held)]
    findings, scale = [], mark_scale(review_set)
    if held:
        message = f"Set aside {count_of(held_count, 'mark')} by the instructor as off the scale."
        action = f"{allowed_marks(scale)} Or say what the marks are out of."
        findings.append(Finding(OFF_SCALE, "action", message, action, students=held))
    if basis.is_inferred and used:
        telling, share = _evidence(list(used), np.array(list(used.values())), review_set)
        message = f"The instructor's marks were read as out of {scale.high:g}"
        action = "If that is wrong, say what they are out of."
        if len(telling) and len(review_set.peer) and abs(telling.mean() / scale.high - share) > _WIDE_GAP:
            gap = f", so they average {telling.mean() / scale.high:.0%} where peers gave {share:.0%}."
            findings.append(
                Finding(FAR, "action" if len(telling) >= _A_BATCH else "warning", message + gap, action)
            )
        if basis.scale:
            findings.append(Finding(INFERRED, "info", f"{message}.", action))
    return findings


def stretched(marks: Floats, source: Scale, target: Scale) -> Floats:
    """A zero stays a zero."""
    shares = np.maximum((marks - source.low) / source.span, 0)
    return np.where(
        (marks == 0) & (source.low >= 0) & (target.low >= 0),
        0,
        np.round(target.low + target.span * shares, 9),
    )


def stretched_finding(target: Scale) -> Finding:
    message = f"The instructor's marks in the file were stretched over {target.low:g} to {target.high:g}."
    return Finding("grades_converted", "warning", message, "Give overall marks to convert them otherwise.")

"""Grades: from the reviews to the mark that the instructor would give."""

from typing import Any

import numpy as np

from schemas.findings import Finding, count_of
from schemas.options import RANKING_MODELS
from schemas.report.grading import ClassArithmeticFields, GradingJson
from schemas.review_set import Floats, ReviewSet
from worker.analysis.estimates import DECIMALS
from worker.analysis.grades.calibration import NEAR_SHARE, SAME_SCALE
from worker.analysis.grades.consensus import PULL, Consensus
from worker.analysis.grades.explanation import explain
from worker.analysis.grades.intervals import between, normal_estimates
from worker.analysis.grades.marks import Grades, graded, ranking_view, zeros
from worker.analysis.grades.reading import Reading, choose_readings, gradebook_error
from worker.analysis.parts import ReportPart, blank

_ENOUGH_TO_COMPARE = 10  # marks
_WEAK_CORRELATION = 0.2


def rating_grades_part(review_set: ReviewSet, consensus: Consensus, grades: Grades) -> ReportPart:
    view, calibration = grades.view, grades.calibration
    arithmetic: ClassArithmeticFields = {
        "class_mean": round(consensus.model.mean, DECIMALS),
        "pull": PULL,
        "intercept": round(calibration.intercept + calibration.slope * view.intercept, DECIMALS) + 0.0,
        "slope": float(f"{calibration.slope * view.slope:.7g}"),
    }
    readings = choose_readings(review_set, grades, consensus)
    return _part(review_set, grades, readings, arithmetic, explain(review_set, consensus, grades))


def ranking_grades_part(review_set: ReviewSet, proficiency_draws: Floats) -> ReportPart:
    """The draws [draw, author] owe nothing to self ranks."""
    marks = review_set.instructor_grades
    if np.isnan(proficiency_draws[0]).all():
        message = "Without the self ranks, no ranking compares two works, so no grade is estimated."
        findings = [Finding("no_grades", "info", message, "Have each student rank at least two others.")]
    else:
        grades = graded(review_set, ranking_view(review_set, proficiency_draws))
        readings = choose_readings(review_set, grades, None)
        if grades.calibrated:
            arithmetic = blank(ClassArithmeticFields)
            return _part(review_set, grades, readings, arithmetic, [None] * len(marks))
        no_scale = Finding(
            "no_grades",
            "info",
            "Rankings give an order but no scale, so there are no estimated grades.",
            "Grade these, which span the order, or any five to ten, to get the others' grades.",
            students=tuple(review_set.authors[reading.author] for reading in readings),
        )
        findings = [no_scale, *_set_aside_findings(review_set, grades)]
    columns = {
        "grade": between(marks, marks, marks),
        "grade_source": np.where(np.isnan(marks), "none", "instructor").tolist(),
    }
    return ReportPart(students=columns, findings=findings)


def _part(
    review_set: ReviewSet,
    grades: Grades,
    readings: list[Reading],
    arithmetic: ClassArithmeticFields,
    explanations: list[Any],
) -> ReportPart:
    marked, calibration = ~np.isnan(grades.marks), grades.calibration
    source = "calibrated" if grades.calibrated else "uncalibrated"
    has_offset = grades.calibrated and grades.view.expectation is SAME_SCALE
    offset = normal_estimates(np.array([calibration.offset]), calibration.covariance[0, :1])[0]
    error, after = (gradebook_error(grades, read) for read in ([], [each.author for each in readings]))
    section: GradingJson = {
        **arithmetic,
        "calibrated": grades.calibrated,
        "instructor_grades": int(marked.sum()),
        "low": grades.scale.low,
        "high": grades.scale.high,
        "expected_error": round(grades.expected_error, DECIMALS),
        "offset": offset if has_offset else None,
        "marks_set_aside": [review_set.authors[author] for author in np.flatnonzero(grades.set_aside)],
        "read_first": [
            {"student": review_set.authors[entry.author], "reason": entry.reason, "message": entry.message}
            for entry in readings
        ],
        "gradebook_error": round(error, DECIMALS),
        "error_after_reading": round(after, DECIMALS),
    }
    columns = {
        "grade": between(grades.mean, *grades.interval),
        "grade_source": np.select([marked, grades.estimated], ["instructor", source], "none").tolist(),
        "grade_explanation": explanations,
    }
    findings = [
        *_reading_findings(review_set, grades, readings, error, after),
        *_set_aside_findings(review_set, grades),
        *_large_move_findings(review_set, grades),
        *_disagreement_findings(grades),
    ]
    return ReportPart(students=columns, sections={"grading": section}, findings=findings)


def _points(points: float) -> str:
    return format(points, ".2g" if points < 0.95 else ".1f")


def _reading_findings(
    review_set: ReviewSet, grades: Grades, readings: list[Reading], error: float, after: float
) -> list[Finding]:
    if readings:
        message = (
            f"Marking {count_of(len(readings), 'submission')} yourself would take the gradebook's likely "
            f"error from about {_points(error)} to {_points(after)} points."
        )
        return [
            Finding(
                "read_first",
                "action" if any(reading.reason == "disagreement" for reading in readings) else "info",
                message,
                "Your marks stand, and the other grades are calibrated to them.",
                students=tuple(review_set.authors[reading.author] for reading in readings),
            )
        ]
    if not (grades.estimated.any() and grades.calibrated):
        return []
    next_best = int(np.where(grades.estimated, grades.calibration.variance, 0).argmax())
    gain = error - gradebook_error(grades, [next_best])
    message = (
        f"You have read what matters most: the gradebook's likely error is about {_points(error)} points, "
        f"and one more mark would take {_points(gain)} off it at best."
    )
    return [Finding("enough_read", "info", message, "Read more only where a grade is near a boundary.")]


def _set_aside_findings(review_set: ReviewSet, grades: Grades) -> list[Finding]:
    unasked = np.flatnonzero(grades.set_aside & ~np.isin(review_set.authors, review_set.overrides))
    if not (len(unasked) and grades.estimated.any()):
        return []
    marks, ids = count_of(len(unasked), "mark"), tuple(review_set.authors[author] for author in unasked)
    if zeros(grades.marks[unasked], grades.scale).all():
        message = f"The other grades are not calibrated to your {marks} of zero."
        return [
            Finding("marks_set_aside", "info", message, "A zero stands for its student alone.", students=ids)
        ]
    message = f"The other grades are not calibrated to {marks} far from what the peers suggest."
    action = (
        "Each stands for its student, and widens the others' ranges. Correct a slip, and make a penalty an "
        "override. If this is how you mark, mark a few more."
    )
    return [Finding("marks_set_aside", "warning", message, action, students=ids)]


def _large_move_findings(review_set: ReviewSet, grades: Grades) -> list[Finding]:
    """A few penalties that agree cannot be told from strict marking, so the instructor must look."""
    used, offset = np.flatnonzero(grades.calibration.trust), grades.calibration.offset
    # Rankings give no level for the marks to be far from.
    if (
        not (0 < len(used) < _ENOUGH_TO_COMPARE and grades.estimated.any())
        or review_set.model in RANKING_MODELS
    ):
        return []
    if abs(np.median((grades.marks - grades.view.start)[used])) <= NEAR_SHARE * grades.scale.span:
        return []
    message = (
        f"Your {count_of(len(used), 'mark')} moved the class {_points(abs(offset))} points "
        f"{'above' if offset > 0 else 'below'} the peers' view, out of {grades.scale.high:g}."
    )
    action = "If they hold penalties or bonuses, make them overrides, so that they move nobody else."
    ids = tuple(review_set.authors[author] for author in used)
    return [Finding("marks_move_class", "action", message, action, students=ids)]


def _disagreement_findings(grades: Grades) -> list[Finding]:
    both = grades.calibration.trust > 0
    start, marks = grades.view.start[both], grades.marks[both]
    if (
        not grades.estimated.any()
        or len(marks) < _ENOUGH_TO_COMPARE
        or min(np.ptp(start), np.ptp(marks)) < 1e-9
    ):
        return []
    if np.corrcoef(start, marks)[0, 1] >= _WEAK_CORRELATION:
        return []
    message = (
        f"Your {len(marks):,} marks hardly follow the peers' order, so a typical estimated grade is about "
        f"{_points(grades.expected_error)} points from your own."
    )
    action = "Check that the peers judged what you do before relying on the other grades."
    return [Finding("grades_disagree", "warning", message, action)]

"""Grades: from the reviews to the mark that the instructor would give."""

from typing import Any

import numpy as np

from schemas.findings import Finding, count_of
from schemas.review_set import Floats, ReviewSet
from worker.analysis.estimates import DECIMALS
from worker.analysis.grades.consensus import Consensus
from worker.analysis.grades.explanation import explain
from worker.analysis.grades.intervals import between, normal_estimate
from worker.analysis.grades.marks import Grades, proficiency_grades, rating_grades
from worker.analysis.grades.reading import Reading, choose_readings, spanning
from worker.analysis.parts import ReportPart

_ENOUGH_TO_COMPARE = 10  # marks
_WEAK_CORRELATION = 0.2


def rating_grades_part(review_set: ReviewSet, consensus: Consensus) -> ReportPart:
    grades = rating_grades(review_set, consensus)
    readings = choose_readings(review_set, grades, consensus)
    return _part(review_set, grades, readings, explain(review_set, consensus, grades))


def calibrated_grades_part(review_set: ReviewSet, proficiency_draws: Floats) -> ReportPart:
    """For the ranking models. The draws [draw, author] owe nothing to self ranks."""
    grades = proficiency_grades(review_set, proficiency_draws)
    unexplained = [None] * len(review_set.authors)
    if grades:
        return _part(review_set, grades, choose_readings(review_set, grades, None), unexplained)
    marks = review_set.instructor_grades
    finding = Finding(
        "no_grades",
        "info",
        "Rankings give an order but no scale, so there are no estimated grades.",
        "Grade these, which span the order, or any five to ten, to get the others' grades.",
        students=tuple(review_set.authors[author] for author in spanning(review_set, proficiency_draws)),
    )
    columns = {
        "grade": between(marks, marks, marks),
        "grade_source": np.where(np.isnan(marks), "none", "instructor").tolist(),
        "grade_explanation": unexplained,
    }
    return ReportPart(students=columns, sections={"grading": None}, findings=[finding])


def _part(
    review_set: ReviewSet, grades: Grades, readings: list[Reading], explanations: list[Any]
) -> ReportPart:
    graded = ~np.isnan(grades.marks)
    source = "calibrated" if grades.calibrated else "uncalibrated"
    calibration = grades.calibration
    has_offset = grades.calibrated and grades.on_rubric
    section = {
        "calibrated": grades.calibrated,
        "instructor_grades": int(graded.sum()),
        "low": grades.scale.low,
        "high": grades.scale.high,
        "expected_error": round(grades.expected_error, DECIMALS),
        "offset": normal_estimate(calibration.offset, calibration.covariance[0, 0] ** 0.5)
        if has_offset
        else None,
        "read_first": [
            {"student": review_set.authors[entry.author], "reason": entry.reason, "message": entry.message}
            for entry in readings
        ],
    }
    columns = {
        "grade": between(grades.mean, *grades.interval),
        "grade_source": np.select([graded, grades.estimated], ["instructor", source], "none").tolist(),
        "grade_explanation": explanations,
    }
    findings = [*_accuracy_findings(grades), *_reading_findings(review_set, readings, grades.calibrated)]
    return ReportPart(students=columns, sections={"grading": section}, findings=findings)


def _accuracy_findings(grades: Grades) -> list[Finding]:
    if not grades.estimated.any():
        return []
    points = format(grades.expected_error, ".2g" if grades.expected_error < 0.95 else ".1f")
    error = f"about {points} points from your own"
    if not grades.calibrated:
        return [
            Finding(
                "grades_uncalibrated",
                "info",
                f"The grades rest on peers' scores alone, and a typical one may be {error}.",
                "Grade five to ten reviewed submissions yourself, and the rest will be calibrated to yours.",
            )
        ]
    worth = grades.calibration.design[:, 1]
    both = ~np.isnan(worth + grades.marks)
    marks = count_of(int(both.sum()), "grade")
    comparable = (
        both.sum() >= _ENOUGH_TO_COMPARE and min(np.ptp(worth[both]), np.ptp(grades.marks[both])) > 1e-9
    )
    if comparable and np.corrcoef(worth[both], grades.marks[both])[0, 1] < _WEAK_CORRELATION:
        return [
            Finding(
                "grades_disagree",
                "warning",
                f"Your {marks} hardly follow the peers' order, so a typical estimated grade is {error}.",
                "Grade more submissions before relying on the rest, and check that peers judged what you do.",
            )
        ]
    return [
        Finding(
            "grades_calibrated",
            "info",
            f"The grades are calibrated to your {marks}, and a typical one is {error}.",
            "Where a grade's interval spans a boundary that matters, read the submission.",
        )
    ]


def _reading_findings(review_set: ReviewSet, readings: list[Reading], calibrated: bool) -> list[Finding]:
    if not readings:
        return []
    return [
        Finding(
            "read_first",
            "action" if readings[0].reason == "disagreement" else "warning" if not calibrated else "info",
            f"Your own reading would help most on {count_of(len(readings), 'submission')}.",
            "Grade what you read: your grades stand, and the others are calibrated to them.",
            students=tuple(review_set.authors[reading.author] for reading in readings),
        )
    ]

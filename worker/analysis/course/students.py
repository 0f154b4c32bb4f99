"""Each student across a course's reports, and who is improving or slipping."""

from collections.abc import Mapping, Sequence
from math import sqrt
from statistics import fmean, linear_regression, quantiles
from typing import Any, NamedTuple

import numpy as np
from scipy.special import stdtrit

from schemas.report.document import MemberJson, Report
from schemas.report.estimate import INTERVAL_LEVEL, Estimate
from worker.analysis.final_grades import grade_range, rounded_estimate

Entry = dict[str, Any]

FEWEST_FOR_A_TREND = 3  # assignments: a line through two leaves nothing to measure chance by
# Stricter than the interval, or chance alone would name one student in ten.
_NAMING_LEVEL = 0.98


def student_results(report: Report, gains: Mapping[str, Estimate]) -> list[tuple[MemberJson, Entry]]:
    """Each person, a team's members included, with their result."""
    grading, scale, results = report["grading"], grade_range(report), []
    has_gradebook = report["fit"]["converged"] and not report["questions"]
    for student, percentile in zip(report["students"], _percentiles(report), strict=True):
        grade = student["grade"]
        share = grade and grading and (grade["mean"] - grading["low"]) / (grading["high"] - grading["low"])
        result = {
            "assignment": report["assignment"],
            "team": student["id"] if student["members"] else student["team"],
            "status": student["status"],
            "grade": grade,
            "percent": None if share is None else round(100 * share, 2),
            "percentile": percentile,
            "gain": gains.get(student["id"]),
        }
        for person in student["members"] or [student]:
            final = person["final_grade"] if has_gradebook else None
            percent = round(100 * scale.share(final["mean"]), 4) if final and scale else None
            results.append((person, {"result": result | {"final_percent": percent}}))
    return results


def _percentiles(report: Report) -> list[float | None]:
    """By grade, with ties counting half; by the peers' ranking where there are no grades."""
    students = report["students"]
    sign = 1 if report["grading"] else -1
    results = [each["grade"] if report["grading"] else each["rank"] for each in students]
    standing = np.array([sign * result["mean"] if result else np.nan for result in results])
    ordered = np.sort(standing[~np.isnan(standing)])
    if len(ordered) < 2:
        return [None] * len(students)
    below = (ordered.searchsorted(standing, "left") + ordered.searchsorted(standing, "right") - 1) / 2
    percentiles = np.round(100 * below / (len(ordered) - 1), 2).tolist()
    return [value if result else None for result, value in zip(results, percentiles, strict=True)]


def class_percents(results: Sequence[tuple[MemberJson, Entry]]) -> Entry:
    percents = [value for _, entry in results if (value := entry["result"]["final_percent"]) is not None]
    cuts = quantiles(percents, method="inclusive") if len(percents) > 1 else percents * 3
    return {"graded": len(percents), "quartiles": [round(cut, 2) for cut in cuts]}


def student_summaries(students: Mapping[str, list[Entry]]) -> dict[str, Entry]:
    trends = _trends(students)
    summaries = {}
    for id_, entries in students.items():
        summary: Entry = {"results": [entry["result"] for entry in entries]}
        for key in ("percent", "final_percent", "percentile"):
            values = [value for _, value in _counted(entries, key)]
            summary[f"mean_{key}"] = round(fmean(values), 2) if values else None
        summaries[id_] = summary | trends.get(id_, {"change": None, "trend": None})
    return summaries


def _counted(entries: Sequence[Entry], key: str) -> list[tuple[int, float]]:
    return [
        (each["at"], each["result"][key])
        for each in entries
        if each["counts"] and each["result"][key] is not None
    ]


class _Line(NamedTuple):
    change: float  # from the student's first assignment to their last
    leverage: float  # the change's standard error, per unit of scatter
    squares: float  # of the distances from the line
    freedom: int


def _line(points: Sequence[tuple[int, float]]) -> _Line:
    places, values = zip(*points, strict=True)
    slope, intercept = linear_regression(places, values)
    middle, length = fmean(places), places[-1] - places[0]
    return _Line(
        slope * length,
        length / sqrt(sum((place - middle) ** 2 for place in places)),
        sum((value - intercept - slope * place) ** 2 for place, value in points),
        len(points) - 2,
    )


def _trends(students: Mapping[str, list[Entry]]) -> dict[str, Entry]:
    """A line through each student's percentiles, which a hard assignment or a new rubric does not move.

    A few points cannot show how much they scatter by chance, so the whole class's scatter is used.
    """
    points = {id_: _counted(entries, "percentile") for id_, entries in students.items()}
    lines = {id_: _line(own) for id_, own in points.items() if len(own) >= FEWEST_FOR_A_TREND}
    if not lines:
        return {}
    freedom = sum(line.freedom for line in lines.values())
    scatter = sqrt(sum(line.squares for line in lines.values()) / freedom)
    likely, naming = (scatter * float(stdtrit(freedom, (1 + p) / 2)) for p in (INTERVAL_LEVEL, _NAMING_LEVEL))
    trends = {}
    for id_, (change, leverage, _, _) in lines.items():
        is_clear = round(abs(change), 6) > naming * leverage
        ends = (change + side * likely * leverage for side in (0, -1, 1))
        trends[id_] = {
            "change": rounded_estimate(*(min(max(end, -100), 100) for end in ends)),
            "trend": ("improving" if change > 0 else "slipping") if is_clear else "steady",
        }
    return trends

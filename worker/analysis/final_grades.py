"""The final grade: the work, the reviewing and its completion, weighted as the instructor chose.

It is arithmetic on a finished report, so other weights need no refit.
"""

from collections.abc import Mapping
from dataclasses import asdict
from math import hypot
from statistics import fmean, median_low
from typing import Any, NamedTuple, cast

from schemas.report.document import MemberJson, Report, ReviewerJson, StudentJson
from schemas.report.estimate import Estimate
from schemas.report.gradebook import GradebookJson, GradeWeightsJson
from schemas.review_set import GradeWeights

WORK_ALONE = {"work": 100.0, "reviewing": 0.0, "completion": 0.0}
_DECIMALS = 4
_FORMATS_THAT_LIST_ASSIGNED_REVIEWS = ("canvas", "moodle")


class GradeRange(NamedTuple):
    """Percentages count from zero, as in an LMS, or from the bottom of a scale that goes below it."""

    zero: float
    top: float

    def share(self, grade: float) -> float:
        return (grade - self.zero) / (self.top - self.zero)

    def points(self, share: float) -> float:
        return self.zero + share * (self.top - self.zero)


def grade_range(report: Report) -> GradeRange | None:
    grading = report["grading"]
    if not grading or grading["high"] <= min(grading["low"], 0):
        return None
    return GradeRange(min(grading["low"], 0), grading["high"])


class Reviewing(NamedTuple):
    """One student's reviewing. Quality and helpfulness run from 0 to 1."""

    done: int
    expected: int
    quality: Estimate | None
    helpfulness: float | None

    @property
    def completion(self) -> float:
        return min(self.done / self.expected, 1.0)

    @property
    def share(self) -> Estimate | None:
        """Quality and helpfulness count equally, and a review that was not done earns nothing."""
        if not self.done:
            return exactly(0.0)
        helpfulness = None if self.helpfulness is None else exactly(self.helpfulness)
        known = [part for part in (self.quality, helpfulness) if part]
        return weighted_sum([(self.completion / len(known), part) for part in known]) if known else None


class ClassReviewing:
    """Each student's reviewing, with the class standing in for what is unknown about one."""

    def __init__(self, report: Report) -> None:
        reviewers = report["reviewers"]
        self._reviewers = {reviewer["id"]: reviewer for reviewer in reviewers}
        graded = {person["id"] for each in report["students"] for person in each["members"] or [each]}
        counts = [done for each in reviewers if (done := _review_counts(each)[0]) and each["id"] in graded]
        self._usual_count = median_low(counts) if counts else 0
        self._lists_assigned = report["input"]["format"] in _FORMATS_THAT_LIST_ASSIGNED_REVIEWS or any(
            reviewer["reviews_done"] < reviewer["reviews_assigned"] for reviewer in reviewers
        )
        self._teammates = _teammate_counts(report)
        qualities = [reviewer["review_quality"] for reviewer in reviewers if reviewer["review_quality"]]
        self._usual_quality = mean_of(qualities)
        ratings = sorted(each["helpfulness"] for each in reviewers if each["helpfulness"] is not None)
        # Exports do not state the scale of helpfulness, and the very highest rating may be a slip.
        self._full_helpfulness = ratings[int(0.9 * (len(ratings) - 1) + 0.5)] if ratings else 0.0
        self._usual_helpfulness = median_low(ratings) if ratings else 0.0

    def of(self, person_id: str) -> Reviewing | None:
        """None where no reviewer is known to be one of the graded, as with teams and no roster."""
        if not self._usual_count:
            return None
        reviewer = self._reviewers.get(person_id)
        done, assigned = _review_counts(reviewer) if reviewer else (0, 0)
        usual = self._teammates.get(person_id) or self._usual_count
        expected = assigned if self._lists_assigned and assigned else max(usual, done)
        if not (reviewer and done):
            return Reviewing(0, expected, None, None)
        helpfulness = None
        if self._full_helpfulness > 0:
            rating = self._usual_helpfulness if reviewer["helpfulness"] is None else reviewer["helpfulness"]
            helpfulness = min(max(rating / self._full_helpfulness, 0.0), 1.0)
        return Reviewing(done, expected, reviewer["review_quality"] or self._usual_quality, helpfulness)


def _review_counts(reviewer: ReviewerJson) -> tuple[int, int]:
    """Those done and those assigned. A review that was excluded was still done."""
    excluded = reviewer.get("reviews_excluded") or 0
    return reviewer["reviews_done"] + excluded, reviewer["reviews_assigned"] + excluded


def _teammate_counts(report: Report) -> dict[str, int]:
    teams: dict[str, list[str]] = {}
    for student in report["students"]:
        if student["team"]:
            teams.setdefault(student["team"], []).append(student["id"])
    return {member: len(members) - 1 for members in teams.values() for member in members}


def grade_parts(
    grade: Estimate | None, scale: GradeRange | None, reviewing: Reviewing | None
) -> dict[str, Estimate | None]:
    """Each part of a final grade from 0 to 1, by the name of its weight; None where it is unknown."""
    work: Estimate | None = None
    if grade and scale:
        work = {
            "mean": scale.share(grade["mean"]),
            "low": scale.share(grade["low"]),
            "high": scale.share(grade["high"]),
        }
    return {
        "work": work,
        "reviewing": reviewing.share if reviewing else None,
        "completion": exactly(reviewing.completion) if reviewing else None,
    }


def with_final_grades(
    report: Report, weights: GradeWeights | Mapping[str, float] | None = None, out_of: float | None = None
) -> Report:
    """A copy with `final_grade` and `gradebook` set. What is not given stays as the report has it."""
    settings = report["gradebook"]
    given: Mapping[str, Any] = (
        asdict(weights) if isinstance(weights, GradeWeights) else weights or settings["weights"]
    )
    percents = {name: 100 * given.get(name, 0.0) / sum(given.values()) for name in WORK_ALONE}
    scale, reviewing = grade_range(report), ClassReviewing(report)

    def final_grade(person: MemberJson, grade: Estimate | None) -> Estimate | None:
        if percents == WORK_ALONE:
            return grade
        parts = grade_parts(grade, scale, reviewing.of(person["id"]))
        counted = [(each / 100, part) for name, each in percents.items() if each and (part := parts[name])]
        if scale is None or len(counted) < sum(map(bool, percents.values())):
            return None
        return _in_points(weighted_sum(counted), scale)

    students: list[StudentJson] = []
    for student in report["students"]:
        members: list[MemberJson] = [
            {**each, "final_grade": final_grade(each, student["grade"])} for each in student["members"]
        ]
        if members:
            final = mean_of([member["final_grade"] for member in members if member["final_grade"]])
        else:
            final = final_grade(student, student["grade"])
        students.append({**student, "members": members, "final_grade": final})
    gradebook: GradebookJson = {
        "out_of": out_of or settings["out_of"],
        "weights": cast(GradeWeightsJson, percents),
    }
    return {**report, "students": students, "gradebook": gradebook}


def exactly(value: float) -> Estimate:
    return {"mean": value, "low": value, "high": value}


def weighted_sum(terms: list[tuple[float, Estimate]]) -> Estimate:
    """The terms' errors are taken as independent, so each side's half-widths add in quadrature."""
    mean = sum(weight * term["mean"] for weight, term in terms)
    below = hypot(*(weight * (term["mean"] - term["low"]) for weight, term in terms))
    above = hypot(*(weight * (term["high"] - term["mean"]) for weight, term in terms))
    return {"mean": mean, "low": mean - below, "high": mean + above}


def mean_of(estimates: list[Estimate]) -> Estimate | None:
    """The typical one of several estimates: the mean of their means, and of each end."""
    if not estimates:
        return None
    return rounded_estimate(*map(fmean, zip(*map(_parts_of, estimates), strict=True)))


def _in_points(share: Estimate, scale: GradeRange) -> Estimate:
    return rounded_estimate(*map(scale.points, _parts_of(share)))


def _parts_of(estimate: Estimate) -> tuple[float, float, float]:
    return estimate["mean"], estimate["low"], estimate["high"]


def rounded_estimate(mean: float, low: float, high: float) -> Estimate:
    return {"mean": round(mean, _DECIMALS), "low": round(low, _DECIMALS), "high": round(high, _DECIMALS)}

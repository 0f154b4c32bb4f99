"""Where members rate their teammates: each one's contribution, and their own mark from the team's."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from schemas.findings import SEVERITIES, Finding, count_of
from schemas.report.document import Report, ReviewerJson, StudentJson
from schemas.report.gradebook import HIGHEST_FACTOR, LOWEST_FACTOR
from schemas.report.grading import GradingJson
from schemas.review_set import HIDDEN, Floats, ReviewSet, Scale
from worker.analysis.final_grades import rounded_estimate
from worker.analysis.parts import blank, finding_json
from worker.analysis.teams.factors import Factors, contribution_factors, half_widths, is_low

# They speak of grades from the peers' totals, which a team's mark replaces.
_FINDINGS_ON_PEER_GRADES = (
    "read_first",
    "enough_read",
    "disconnected_groups",
    "no_grades",
    "marks_set_aside",
    "marks_move_class",
    "grades_disagree",
)
# Rating every teammate the same is the honest answer in a team that shared its work.
_FINDINGS_ON_EQUAL_RATINGS = ("reviewer_same_score", "one_score_common")


class _Ratings(NamedTuple):
    """The teams of one size."""

    members: list[list[int]]  # [team, member], into ReviewSet.authors
    totals: Floats  # [team, rater, member]


def with_contributions(report: Report, review_set: ReviewSet) -> Report:
    """The report with contributions. With teams' marks, the members' grades are replaced too."""
    if not review_set.teams:
        return report
    ratings = _ratings_by_team_size(review_set)
    factors = _by_author(ratings, len(review_set.authors))
    students: list[StudentJson] = [
        student
        | {
            "team": (team := review_set.teams.get(student["id"])),
            "team_mark": review_set.team_marks.get(team or ""),
            "contribution": None
            if np.isnan(mean)
            else rounded_estimate(mean, max(mean - half, 0), mean + half),
        }
        for student, mean, half in zip(
            report["students"], factors.mean.tolist(), half_widths(factors).tolist(), strict=True
        )
    ]
    findings = [each for each in report["findings"] if each["code"] not in _FINDINGS_ON_EQUAL_RATINGS]
    reviewers: list[ReviewerJson] = [
        each | {"one_score": None, "flags": [flag for flag in each["flags"] if flag["code"] != "same_score"]}
        for each in report["reviewers"]
    ]
    if review_set.team_marks:
        scale = review_set.instructor_scale or review_set.total_scale
        students = [_with_individual_grade(student, scale) for student in students]
        findings = [finding for finding in findings if finding["code"] not in _FINDINGS_ON_PEER_GRADES]
        report = report | {"grading": _grading(students, scale)}
    found = [finding_json(each) for each in _findings(review_set, students, factors, ratings)]
    findings = sorted([*found, *findings], key=lambda finding: SEVERITIES.index(finding["severity"]))
    return {**report, "students": students, "reviewers": reviewers, "findings": findings}


def _ratings_by_team_size(review_set: ReviewSet) -> list[_Ratings]:
    teams = defaultdict(list)
    for index, author in enumerate(review_set.authors):
        if author in review_set.teams:
            teams[review_set.teams[author]].append(index)
    by_size = defaultdict(list)
    for members in teams.values():
        by_size[len(members)].append(members)
    ratings = [_Ratings(each, np.full((len(each), size, size), np.nan)) for size, each in by_size.items()]
    seats = {
        review_set.authors[member]: (totals, seat)
        for group in ratings
        for members, totals in zip(group.members, group.totals, strict=True)
        for seat, member in enumerate(members)
    }
    peer, counted = review_set.peer, review_set.weights > 0
    # Shares need a true zero, which a scale such as -2 to 2 lacks.
    given = peer.scores[:, counted] @ review_set.weights[counted] - min(review_set.total_scale.low, 0)
    for author, reviewer, total in zip(peer.author.tolist(), peer.reviewer.tolist(), given, strict=True):
        member, rater = (
            review_set.authors[author],
            "" if reviewer == HIDDEN else review_set.reviewers[reviewer],
        )
        if member in seats and rater in seats and review_set.teams[member] == review_set.teams[rater]:
            totals, seat = seats[member]
            totals[seats[rater][1], seat] = max(total, 0) if total == total else np.nan
    return ratings


def _by_author(ratings: list[_Ratings], author_count: int) -> Factors:
    whole = Factors(np.full(author_count, np.nan), np.zeros(author_count, np.intp), np.zeros(author_count))
    for members, totals in ratings:
        for column, part in zip(whole, contribution_factors(totals), strict=True):
            column[np.array(members)] = part
    return whole


def _with_individual_grade(student: StudentJson, scale: Scale) -> StudentJson:
    mark, own = student["team_mark"], student["instructor_grade"]
    ungraded: StudentJson = {**student, "grade": None, "grade_source": "none", "grade_explanation": None}
    if own is not None:
        return {**ungraded, "grade": rounded_estimate(own, own, own), "grade_source": "instructor"}
    if mark is None:
        return ungraded
    share = student["contribution"] or rounded_estimate(1, 1, 1)
    zero, top = min(scale.low, 0), max(scale.high, mark)
    factors = np.clip([share["mean"], share["low"], share["high"]], LOWEST_FACTOR, HIGHEST_FACTOR)
    grade = rounded_estimate(*np.minimum(zero + (mark - zero) * factors, top).tolist())
    return {**ungraded, "grade": grade, "grade_source": "team"}


def _grading(students: list[StudentJson], scale: Scale) -> GradingJson:
    """No calibration is involved, so only the scale and the count of marks remain."""
    marks = sum(student["grade_source"] == "instructor" for student in students)
    return {
        **blank(GradingJson),
        "calibrated": False,
        "instructor_grades": marks,
        "low": scale.low,
        "high": scale.high,
    }


def _findings(
    review_set: ReviewSet, students: list[StudentJson], factors: Factors, ratings: list[_Ratings]
) -> list[Finding]:
    known = [student["contribution"] for student in students if student["contribution"]]
    lowest_first = sorted(np.flatnonzero(is_low(factors, half_widths(factors))), key=factors.mean.item)
    low = [students[index] for index in lowest_first]
    findings = []
    if low:
        message = f"Teammates rated {count_of(len(low), 'student')} well below the rest of their team."
        action = "Hear their side before marks go out."
        findings.append(Finding("low_contribution", "action", message, action, students=_ids(low)))
    if known and all(each["low"] <= 1 <= each["high"] for each in known):
        message = "The ratings tell nobody apart: in every team, everyone may have done an equal share."
        action = "If you expected differences, ask whether the teams agreed on their ratings."
        findings.append(Finding("equal_contributions", "warning", message, action))
    elif agreed := [students[member] for member in _passing_marks_round(ratings)]:
        message = (
            "In some teams the ratings tell nobody apart: they vary, yet everyone received the same ones."
        )
        action = "Ask whether these teams agreed on their ratings."
        findings.append(Finding("equal_contributions", "warning", message, action, students=_ids(agreed)))
    if unknown := [student for student in students if student["team"] and not student["contribution"]]:
        message = (
            f"No teammate compared {count_of(len(unknown), 'student')} with another teammate, as happens in "
            "a pair, so their contribution is unknown."
        )
        action = "They get the team's mark unless you mark them yourself."
        findings.append(Finding("contribution_unknown", "warning", message, action, students=_ids(unknown)))
    if not review_set.team_marks:
        message = "Students rated only their own group, so the grades compare poorly between groups."
        action = (
            "If these are teams, give each team a mark: every member then gets it, scaled by contribution."
        )
        findings.append(Finding("no_team_marks", "info", message, action))
    elif unmarked := [student for student in students if not student["grade"]]:
        message = f"There is no team's mark for {count_of(len(unmarked), 'student')}, and so no grade."
        action = "Mark their team, or them."
        findings.append(Finding("no_team_marks", "action", message, action, students=_ids(unmarked)))
    return findings


def _passing_marks_round(ratings: list[_Ratings]) -> list[int]:
    """The members of teams where every rater tells teammates apart, and all receive the same ratings."""
    members: list[int] = []
    for teams, totals in ratings:
        if totals.shape[1] > 3:  # in a team of three it happens by chance
            given, received = np.sort(totals, axis=2)[:, :, :-1], np.sort(totals, axis=1)[:, :-1]
            cancel = (given[:, :, 0] < given[:, :, -1]).all(axis=1)
            cancel &= (received == received[:, :, :1]).all(axis=(1, 2))
            members += np.array(teams)[cancel].ravel().tolist()
    return members


def _ids(students: list[StudentJson]) -> tuple[str, ...]:
    return tuple(student["id"] for student in students)

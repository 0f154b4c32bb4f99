"""The term: each student and reviewer across a course's reports."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from schemas.report.document import Report
from worker.analysis.course.drafts import class_gains, counted_rounds, own_gains
from worker.analysis.course.people import under_term_ids
from worker.analysis.course.reviewers import reviewer_results, reviewer_summary
from worker.analysis.course.students import class_percents, student_results, student_summaries

Entry = dict[str, Any]


def course_view(reports: Sequence[Report]) -> dict[str, Any]:
    """`reports` are one course's current ones: assignments in order, and each one's earliest round first."""
    students: dict[str, list[Entry]] = defaultdict(list)
    reviewers: dict[str, list[Entry]] = defaultdict(list)
    known: dict[str, Entry] = defaultdict(lambda: {"name": None, "email": None})
    assignments = []
    for position, rounds in enumerate(counted_rounds(under_term_ids(reports))):
        report = rounds[-1]
        results = student_results(report, own_gains(rounds))
        assignments.append(_assignment(report) | class_percents(results) | {"gains": class_gains(rounds)})
        for people, found in ((students, results), (reviewers, reviewer_results(report))):
            for person, entry in found:
                people[person["id"]].append(entry | {"counts": report["fit"]["converged"], "at": position})
                known[person["id"]] |= {key: value for key in ("name", "email") if (value := person.get(key))}
    summaries = student_summaries(students)
    return {
        "course": next((report["course"] for report in reports if report["course"]), None),
        "assignments": assignments,
        "students": [{"id": id_} | known[id_] | summaries[id_] for id_ in sorted(students)],
        "reviewers": [
            {"id": id_} | known[id_] | reviewer_summary(reviewers[id_]) for id_ in sorted(reviewers)
        ],
    }


def _assignment(report: Report) -> Entry:
    fit, grading = report["fit"], report["grading"]
    return (
        {key: report[key] for key in ("assignment", "title", "round")}
        | {"model": fit["model"], "converged": fit["converged"], "has_question": bool(report["questions"])}
        | {key: grading and grading[key] for key in ("calibrated", "low", "high")}
    )

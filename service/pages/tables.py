"""The report, its reviews and the gradebook as CSV that a spreadsheet opens safely."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from typing import Any

from schemas.report.document import Report
from service.pages.people import Entry

Row = dict[str, Any]

_PERSON = ("id", "name", "email", "lms_user_id")
_AUTHOR = ("status", "review_count", "peer_mean", "instructor_grade", "grade_source")
_COMPLETION = ("reviews_done", "reviews_assigned")
_REVIEWER_ESTIMATES = ("leniency", "self_bias", "consistency", "review_quality", "noise")
_GRADE_DECIMALS = 2
# Where the list separator is a semicolon or a tab, Excel starts a cell after one even inside quotes.
_FORMULA_START = re.compile(r"(?:^|(?<=[;\t\r\n]))(?=[ \"]*[=+\-@\t\r＝＋－＠])")  # noqa: RUF001


def report_csv(report: Report) -> bytes:
    """One row per author, with their work as a reviewer where the ids match."""
    reviewers = {reviewer["id"]: reviewer for reviewer in report["reviewers"]}
    rows = []
    for student in report["students"]:
        row = (
            _copied(student, _PERSON) | _copied(report, ("course", "assignment")) | _copied(student, _AUTHOR)
        )
        for name in ("grade", "proficiency", "rank"):
            row |= _spread(name, student[name])
        for criterion in report["criteria"]:
            row |= _spread(f"criterion[{criterion['id']}]", (student["criteria"] or {}).get(criterion["id"]))
        if report["ranking"]:
            row |= _copied(student, ("chance_first", "chance_top_three"))
        reviewer = {} if student["members"] else reviewers.get(student["id"], {})
        row |= _copied(reviewer, _COMPLETION)
        for name in _REVIEWER_ESTIMATES:
            row |= _spread(name, reviewer.get(name))
        row["flags"] = " ".join(flag["code"] for flag in reviewer.get("flags", ()))
        rows.append(row | {"converged": report["fit"]["converged"]})
    return _to_csv(rows)


def reviews_csv(report: Report) -> bytes:
    """The ratings behind the report as Peerlens's own table: one row per score. It holds no ranks."""
    rows = []
    for student in report["students"]:
        for role, field in (("peer", "reviews"), ("self", "self_reviews")):
            rows += [
                (student["id"], review["reviewer"], role, review["review"], criterion, score)
                for review in student[field]
                for criterion, score in review["scores"].items()
            ]
        if student["instructor_grade"] is not None:
            rows.append((student["id"], None, "instructor", None, None, student["instructor_grade"]))
    return _encoded([("author", "reviewer", "role", "review", "criterion", "score"), *rows])


def gradebook_csv(report: Report) -> bytes:
    return _to_csv(gradebook_rows(report))


def gradebook_rows(report: Report) -> list[Row]:
    """One row per student, team members included. An unconverged fit gives no grade of its own."""
    reviewers = {reviewer["id"]: reviewer for reviewer in report["reviewers"]}
    rows = []
    for student in report["students"]:
        members = student["members"]
        grade = _gradebook_grade(report, student)
        for person in members or [student]:
            reviewer = reviewers.get(person["id"], {})
            quality = reviewer.get("review_quality") if report["fit"]["converged"] else None
            reviewing = _copied(reviewer, _COMPLETION) | {"review_quality": quality and quality["mean"]}
            rows.append(
                _copied(person, _PERSON) | {"team": student["id"] if members else None} | grade | reviewing
            )
    return rows


def _gradebook_grade(report: Report, student: Entry) -> Row:
    source = student["grade_source"] or "none"
    withheld = not report["fit"]["converged"] and source != "instructor"
    grade = _spread("grade", None if withheld else student["grade"])
    return {
        **{name: value and round(value, _GRADE_DECIMALS) for name, value in grade.items()},
        "out_of": (report["grading"] or {}).get("high"),
        "grade_source": "not_converged" if withheld else source,
        **_copied(student, ("status", "peer_mean")),
    }


def _copied(entry: Entry, names: Iterable[str]) -> Row:
    return {name: entry.get(name) for name in names}


def _spread(name: str, estimate: Entry | None) -> Row:
    estimate = estimate or {}
    return {
        name: estimate.get("mean"),
        f"{name}_low": estimate.get("low"),
        f"{name}_high": estimate.get("high"),
    }


def _cell(value: Any) -> Any:
    if isinstance(value, bool):
        return str(value).lower()
    return _FORMULA_START.sub("'", value) if isinstance(value, str) else value


def _to_csv(rows: Sequence[Row]) -> bytes:
    return _encoded([rows[0].keys(), *(row.values() for row in rows)])


def _encoded(lines: Iterable[Iterable[Any]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(map(_cell, line) for line in lines)
    # Without the byte order mark Excel garbles accents.
    return text.getvalue().encode("utf-8-sig")

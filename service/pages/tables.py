"""The report and its reviews as CSV that a spreadsheet opens safely."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from typing import Any

from schemas.report.document import Report
from service.pages.people import Entry

Row = dict[str, Any]

PERSON = ("id", "name", "email", "lms_user_id")
_AUTHOR = ("status", "review_count", "peer_mean", "instructor_grade", "grade_source")
_COMPLETION = ("reviews_done", "reviews_assigned")
_REVIEWER_ESTIMATES = ("leniency", "self_bias", "consistency", "review_quality", "noise")
# Where the list separator is a semicolon or a tab, Excel starts a cell after one even inside quotes.
_FORMULA_START = re.compile(r"(?:^|(?<=[;\t\r\n]))(?=[ \"]*[=+\-@\t\r＝＋－＠])")  # noqa: RUF001


def report_csv(report: Report) -> bytes:
    """One row per author, with their work as a reviewer where the ids match."""
    reviewers = {reviewer["id"]: reviewer for reviewer in report["reviewers"]}
    rows = []
    for student in report["students"]:
        row = copied(student, PERSON) | copied(report, ("course", "assignment")) | copied(student, _AUTHOR)
        for name in ("grade", "proficiency", "rank"):
            row |= spread(name, student[name])
        for criterion in report["criteria"]:
            row |= spread(f"criterion[{criterion['id']}]", (student["criteria"] or {}).get(criterion["id"]))
        if report["ranking"]:
            row |= copied(student, ("chance_first", "chance_top_three"))
        reviewer: Entry = {} if student["members"] else reviewers.get(student["id"], {})
        row |= copied(reviewer, _COMPLETION)
        for name in _REVIEWER_ESTIMATES:
            row |= spread(name, reviewer.get(name))
        row["flags"] = " ".join(flag["code"] for flag in reviewer.get("flags", ()))
        row["converged"] = report["fit"]["converged"]
        row |= spread("final_grade", student["final_grade"]) | spread("contribution", student["contribution"])
        rows.append(row)
    return rows_csv(rows)


def reviews_csv(report: Report) -> bytes:
    """The ratings behind the report as Peerlens's own table: one row per score. It holds no ranks."""
    rows: list[tuple[Any, ...]] = []
    for student in report["students"]:
        for role, reviews in (("peer", student["reviews"]), ("self", student["self_reviews"])):
            rows += [
                (student["id"], review["reviewer"], role, review["review"], criterion, score)
                for review in reviews
                for criterion, score in review["scores"].items()
            ]
        if student["instructor_grade"] is not None:
            rows.append((student["id"], None, "instructor", None, None, student["instructor_grade"]))
    team_marks = {
        each["team"]: each["team_mark"] for each in report["students"] if each["team_mark"] is not None
    }
    rows += [(team, None, "instructor", None, None, mark) for team, mark in team_marks.items()]
    return lines_csv([("author", "reviewer", "role", "review", "criterion", "score"), *rows])


def copied(entry: Entry, names: Iterable[str]) -> Row:
    return {name: entry.get(name) for name in names}


def spread(name: str, estimate: Entry | None) -> Row:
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


def rows_csv(rows: Sequence[Row]) -> bytes:
    return lines_csv([rows[0].keys(), *(row.values() for row in rows)])


def lines_csv(lines: Iterable[Iterable[Any]], encoding: str = "utf-8-sig") -> bytes:
    """Without the byte order mark of the default encoding, Excel garbles accents."""
    text = io.StringIO()
    csv.writer(text).writerows(map(_cell, line) for line in lines)
    return text.getvalue().encode(encoding)

"""Grades in the layouts that Canvas's and Moodle's gradebooks import.

The rules come from Canvas's lib/gradebook_importer.rb and Moodle's grade/import/csv/classes/load_data.php.
"""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from schemas.report.document import Report
from service.pages.people import Entry, name_of
from service.pages.tables import lines_csv

_LMS_FORMATS = ("canvas", "moodle")
# Canvas drops a column whose header holds one of these, and takes a row that holds the last for the maxima.
_CANVAS_KEYWORDS = re.compile(r"(?:Current|Final|Override) (?:Score|Points|Grade)|Points Possible")


class _NoGrade:
    """Moodle's sign for it. Not a str, which would be guarded as the start of a formula."""

    def __str__(self) -> str:
        return "-"


class GradeColumn(NamedTuple):
    title: str
    out_of: float
    grades: Mapping[str, float]  # by the person's id in the report


class Identity(NamedTuple):
    id: str
    name: str
    user_id: str | None  # the LMS's own number
    sis_id: str | None
    login: str | None
    email: str | None
    section: str | None


def lms_identity(person: Entry, report: Report, layout: str) -> Identity:
    """The export's id is given as the LMS's own number only if it came from that LMS.

    Any other number could be a classmate's there, and the LMS would give them the grade.
    """
    source, own_id = (report["input"] or {}).get("format"), person["id"]
    user_id = person["lms_user_id"]
    if source in _LMS_FORMATS:
        user_id = (user_id or own_id) if source == layout else None
    if user_id and not user_id.isdecimal():
        user_id = None
    email = person["email"] or (own_id if "@" in own_id else None)
    is_placed = (
        own_id in (user_id, person["lms_user_id"], person.get("login"), email) or source in _LMS_FORMATS
    )
    sis_id = person.get("sis_id") or (None if is_placed else own_id)
    return Identity(
        own_id, name_of(person), user_id, sis_id, person.get("login"), email, person.get("section")
    )


def lms_csv(layout: str, people: Sequence[Identity], columns: Sequence[GradeColumn]) -> bytes:
    """Those with no grade at all are left out: an empty cell would erase a grade given in the LMS."""
    graded = [person for person in people if any(person.id in column.grades for column in columns)]
    lines = _canvas_lines(graded, columns) if layout == "canvas" else _moodle_lines(graded, columns)
    return lines_csv(lines, "utf-8")


def _canvas_lines(people: Sequence[Identity], columns: Sequence[GradeColumn]) -> list[list[object]]:
    """Canvas tries each id in turn, and then the name."""

    def unreserved(text: str) -> str:
        return _CANVAS_KEYWORDS.sub(lambda keyword: keyword[0].capitalize(), text)

    # The ending also keeps a title such as 'Essay (2)' from naming Canvas's assignment 2.
    titles = [f"{unreserved(column.title)} (Peerlens)" for column in columns]
    lines: list[list[object]] = [
        ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", *titles],
        ["Points Possible", "", "", "", "", *(column.out_of for column in columns)],
    ]
    for person in people:
        login = person.login or person.email or person.sis_id
        grades = [column.grades.get(person.id) for column in columns]
        lines.append([unreserved(person.name), person.user_id, person.sis_id, login, person.section, *grades])
    return lines


def _moodle_lines(people: Sequence[Identity], columns: Sequence[GradeColumn]) -> list[list[object]]:
    """Only ids that everyone has: Moodle gives the grade of a row with a blank id to the row above."""
    known = {
        "Email address": [person.email for person in people],
        "ID number": [person.sis_id for person in people],
        "Username": [person.login for person in people],
        "User ID": [person.user_id for person in people],
    }
    ids = {title: values for title, values in known.items() if all(values)}
    ids = ids or {"ID number": [person.id for person in people]}
    titles = [f"{column.title} (Peerlens, out of {column.out_of:g})" for column in columns]
    lines: list[list[object]] = [[*ids, "Full name", *titles]]
    for person, own_ids in zip(people, zip(*ids.values(), strict=True), strict=True):
        lines.append(
            [*own_ids, person.name, *(column.grades.get(person.id, _NoGrade()) for column in columns)]
        )
    return lines

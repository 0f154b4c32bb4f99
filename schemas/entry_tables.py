"""The small tables beside an export, such as a roster or a rubric, from any kind of file."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from schemas import limits
from schemas.errors import InputError
from schemas.reading.cells import folded, is_missing, listing, words
from schemas.reading.files import read_grids

Headers = Mapping[
    str, Sequence[str]
]  # our name -> the file's possible headers as `words`, the likeliest first

PERSON_HEADERS: Headers = {
    "id": ("id", "student id", "student number", "student no", "user id", "author", "writer"),
    "sis_id": ("sis id", "sis user id", "id number", "idnumber", "org defined id"),
    "login": ("login", "sis login id", "login id", "username", "user name", "net id", "netid"),
    "email": ("email", "e mail", "email address", "e mail address", "student email"),
    "lms_user_id": ("lms user id", "canvas user id", "canvas id"),
    "name": ("name", "full name", "student name"),
    "student": ("student",),  # a name beside an id, and else the id
    "first": ("first name", "firstname", "given name", "forename"),
    "last": ("last name", "lastname", "surname", "family name"),
}
_ROSTER_HEADERS: Headers = {
    **PERSON_HEADERS,
    "team": (
        "team",
        "team id",
        "team name",
        "team number",
        "group",
        "group name",
        "group id",
        "group number",
    ),
    "section": ("section", "sections"),
    "submitted": ("submitted",),
}
_RUBRIC_HEADERS: Headers = {
    "id": ("id", "criterion", "criterion id", "criteria"),
    "label": ("label", "name", "title"),
    "low": ("low", "min", "minimum"),
    "high": ("high", "max", "maximum", "max points", "points", "out of"),
    "weight": ("weight", "weighting"),
}
_ID_COLUMNS = ("id", "sis_id", "login", "email", "lms_user_id", "name")
_NO_STUDENT = re.compile(
    r"points possible|student, test|test student|((overall|class|group) )?average|(grand )?total"
)


class Record(NamedTuple):
    row: int
    cells: dict[str, str]  # by our names, without the blanks


def read_records(
    content: bytes, headers: Headers, is_header: Callable[[set[str]], bool], needs: str
) -> Iterator[Record]:
    """The rows under the first row, of any sheet, whose columns satisfy `is_header`."""
    try:
        grids = read_grids(content)
    except InputError as error:
        if error.code == "wrong_encoding":  # the encoding option is the export's alone
            error.fix = "Save it as 'CSV UTF-8' or xlsx."
        raise
    for grid in grids.values():
        for number, cells in grid.top:
            place = {words(cell[:300]): at for at, cell in reversed(list(enumerate(cells)))}
            found = {
                name: [place[text] for text in texts if text in place] for name, texts in headers.items()
            }
            places = {name: each[0] for name, each in found.items() if each}
            if is_header(set(places)):
                limits.enforce(len(grid) - number - 1, limits.MAX_STUDENTS, "rows", "Shorten the table.")
                for row, texts in grid.rows(number):
                    if texts != cells:
                        yield Record(
                            row, {n: texts[at] for n, at in places.items() if any(texts[at : at + 1])}
                        )
                return
    first = max((cells for grid in grids.values() for _, cells in grid.top), key=len)
    raise InputError(
        f"The table's columns are {listing(list(filter(None, first)), 12)}.",
        fix=f"It needs {needs}.",
        code="missing_column",
    )


def names_people(columns: set[str]) -> bool:
    return not columns.isdisjoint(PERSON_HEADERS.keys() - {"first"})


def person_of(cells: Mapping[str, str]) -> dict[str, str]:
    """What a row says of a person, by the names of `Person`; nothing for a row such as 'Points Possible'."""
    person = {name: text for name, text in cells.items() if name in _ID_COLUMNS}
    if student := cells.get("student"):
        person.setdefault("name" if "id" in person else "id", student)
    if name := " ".join(cells[part] for part in ("first", "last") if part in cells):
        person.setdefault("name", name)
    labels = (folded(person.get(name, "")) for name in ("name", "id"))
    return {} if any(map(_NO_STUDENT.fullmatch, labels)) else person


def roster_entries(content: bytes) -> list[dict[str, str]]:
    records = list(read_records(content, _ROSTER_HEADERS, names_people, "a column of ids, emails or names"))
    is_canvas = any(
        {"student", "id"} <= cells.keys() and cells.keys() & {"sis_id", "login", "section"}
        for _, cells in records
    )
    entries = []
    for _, cells in records:
        # Canvas's rows of points and posting policies have no id, in whatever language it is set to.
        if not (entry := person_of(cells)) or (is_canvas and cells.keys().isdisjoint(_ID_COLUMNS)):
            continue
        if is_canvas and "id" in cells:
            entry.setdefault("lms_user_id", cells["id"])
        entry["id"] = next(entry[name] for name in _ID_COLUMNS if name in entry)
        rest = (name for name in ("team", "section", "submitted") if not is_missing(cells.get(name, "")))
        entries.append(entry | {name: cells[name] for name in rest})
    if not entries:
        raise InputError("The table lists no students.", fix="Save it again with its rows.", code="empty")
    return entries


def rubric_entries(content: bytes) -> list[dict[str, str]]:
    records = read_records(content, _RUBRIC_HEADERS, lambda columns: "id" in columns, "an id column")
    return [cells for _, cells in records]

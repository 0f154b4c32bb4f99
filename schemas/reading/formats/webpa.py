"""WebPA's 'Marks Awarded For Each Question': a matrix per group and question, with markers in rows."""

import re
from dataclasses import replace

from schemas.errors import InputError
from schemas.option_fields import RubricEntry
from schemas.reading.cells import folded
from schemas.reading.formats.remarks import is_summary
from schemas.reading.formats.replies import label_of, text_of
from schemas.reading.grid import Grid
from schemas.reading.table import Context, Table
from schemas.review_set import Person

_QUESTION = re.compile(r"(?i)q(\d{1,4}) ?: ?(.*)", re.DOTALL)
_RANGE = re.compile(r'(?i)\(range: ?(\d{1,6}) ?- ?(\d{1,6})\)"?$')
_ID = re.compile(r'\(([^()]{1,255})\)"?$')


def recognises(grid: Grid) -> bool:
    return any(
        folded(cell).startswith("marks awarded for each question") for _, row in grid.top for cell in row
    )


def read(grid: Grid) -> Table:
    titles: list[str] = []
    rubric: dict[str, RubricEntry] = {}
    roster: dict[str, Person] = {}
    entries = []
    question, recipients = "", list[Person]()
    heading, added = "", set[int]()
    team_names: set[str] = set()
    teams: dict[frozenset[str], str] = {}  # by its members, as groups can share a name
    for row, cells in grid.rows():
        start = next(place for place, cell in enumerate(cells) if cell)
        line = ", ".join(filter(None, cells))
        if match := _QUESTION.fullmatch(line):
            question, recipients = f"Q{match[1]}", []
            rubric[question] = _criterion(question, match[2])
        elif not question:
            titles.append(heading := line)
        elif not recipients:
            recipients, rest = _people(cells[start:])
            if not recipients:
                raise _misshapen(row)
            # Columns added on the right, unless one between the members passed for part of a name.
            is_aligned = len(recipients) + len(rest) == len(cells[start:])
            added = {place for place, label in enumerate(rest) if label and is_aligned}
            members = frozenset(person.id for person in recipients)
            if members not in teams:
                name = text_of(heading) or "Group"
                teams[members] = f"{name} ({len(teams) + 1})" if name in team_names else name
                team_names.add(teams[members])
            roster |= {person.id: replace(person, team=teams[members]) for person in recipients}
        elif any(cells[start + 1 :]):
            markers, marks = _people(cells[start:])
            if not markers and is_summary(cells[start]):
                continue
            surplus = {place for place, cell in enumerate(marks[len(recipients) :]) if cell}
            if len(markers) != 1 or len(marks) < len(recipients) or surplus - added:
                raise _misshapen(row)
            entries += [
                (row, (recipient.id, markers[0].id, question, mark))
                for recipient, mark in zip(recipients, marks, strict=False)
                if folded(mark) != "n/a"
            ]
        else:
            heading = line
    after = [place + 1 for place, title in enumerate(titles[:-1]) if "marks awarded" in folded(title)]
    table = Table.of(("author", "reviewer", "criterion", "score"), entries)
    context = Context(tuple(rubric.values()), tuple(roster.values()), within_teams=True)
    return replace(table.filled(assignment=titles[after[0]] if after else ""), context=context)


def _criterion(id_: str, text: str) -> RubricEntry:
    if bounds := _RANGE.search(text):
        return RubricEntry(id_, label_of(text[: bounds.start()]), float(bounds[1]), float(bounds[2]))
    return RubricEntry(id_, label_of(text))


def _people(cells: list[str]) -> tuple[list[Person], list[str]]:
    """The leading 'Name (id)' cells, and the rest. WebPA does not escape quotes, which can split a name."""
    people, start = [], 0
    for end, cell in enumerate(cells, 1):
        if match := _ID.search(cell):
            name = ", ".join([*cells[start : end - 1], cell[: match.start()]])
            people.append(Person(text_of(match[1]), text_of(name) or None))
            start = end
    return people, cells[start:]


def _misshapen(row: int) -> InputError:
    return InputError(
        "This row is not 'Name (id)' cells, or one of them followed by a mark for each member.",
        fix="Download the named, not the anonymous, 'Marks awarded for each question' report again.",
        code="malformed_export",
        row=row,
    )

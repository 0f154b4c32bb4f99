"""What the table's rows say about a submission besides its scores."""

import re

import numpy as np

from schemas.reading.building.entries import CALIBRATION, Entries, group, named
from schemas.reading.cells import is_missing, parse_number, parse_yes_no, quoted
from schemas.reading.table import Table

# Pages link to it, so no other scheme may pass.
_WEB_ADDRESS = re.compile(r"(?i)https?://[^\s/]\S{0,2000}")


def submission_urls(entries: Entries, table: Table) -> dict[str, str]:
    """By author. Of several, the first in alphabetical order, so that the order of rows does not matter."""
    texts, index = table.distinct(table["url"][entries.source])
    is_address = np.array([bool(_WEB_ADDRESS.fullmatch(text)) for text in texts])
    usable = is_address[index] & (entries.role != CALIBRATION)
    author, index = entries.author[usable], index[usable]
    urls: dict[str, str] = {}
    for entry in group(author, index)[1].tolist():
        urls.setdefault(entries.people[author[entry]], texts[index[entry]])
    return urls


def is_ticked(cell: str) -> bool | None:
    """What a cell of an override column says; None if it is neither yes nor no."""
    if is_missing(cell) or cell.lower() in ("x", "override"):
        return not is_missing(cell)
    answer = parse_yes_no(cell)
    answer = parse_number(cell) if answer is None else answer
    return bool(answer) if answer in (0, 1) else None


def overridden(staff: Entries, table: Table) -> tuple[str, ...]:
    """The authors and teams whose mark is an override."""
    texts, index = table.distinct(table["override"][staff.source])
    answers = [is_ticked(text) for text in texts]
    if None in answers:
        place = answers.index(None)
        entry, problem = staff.source[(index == place).argmax()], f"{quoted(texts[place])} is not yes or no."
        raise table.error(entry, "override", problem, "Write yes, or leave it blank.", "invalid_value")
    return named(staff.people, staff.author[np.array(answers, bool)[index] & staff.scored])

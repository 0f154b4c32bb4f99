"""Who on the roster each of an export's ids is."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace

from schemas.option_fields import overlaid
from schemas.reading.building.entries import Entries, named, renamed
from schemas.reading.cells import folded, spelling_key
from schemas.review_set import Person

_COLUMNS = ("id", "sis_id", "lms_user_id", "login", "email", "name")
Matches = dict[str, int]  # an id of the export -> its place in the roster


def match_roster(
    entries: Entries, exported: Iterable[Person], given: tuple[Person, ...], is_form: bool
) -> tuple[Entries, list[Person]]:
    """The given roster over the export's own, and the entries with one id for each of its people."""
    roster = {person.id: person for person in exported}
    if not given:
        return entries, [roster[id_] for id_ in sorted(roster)]
    people = entries.people[1:]
    by_column = {column: _matches(people, given, column) for column in _COLUMNS}
    author_column, reviewer_column = (
        _best_column(by_column, set(named(entries.people, side)))
        for side in (entries.author, entries.reviewer)
    )
    best = author_column or reviewer_column or "id"
    matches = by_column[best].copy()
    for column in _COLUMNS:
        for id_, place in by_column[column].items():
            # A number from another column is more likely a coincidence than a match.
            if column == reviewer_column or not id_.isdecimal():
                matches.setdefault(id_, place)
    spelled: dict[int, str] = {}
    for id_, place in matches.items():
        spelled.setdefault(place, id_)
    # What people type into a form is no id, and two columns need one that they share.
    if is_form or (author_column and reviewer_column and author_column != reviewer_column):
        spelled = {place: given[place].id for place in spelled}
    joins = {id_: spelled[place] for id_, place in matches.items() if id_ != spelled[place]}

    taken = {*people, *spelled.values()}
    teams = _unique(people, spelling_key) if any(person.team for person in given) else {}
    for place, person in enumerate(given):
        id_ = spelled.get(place) or (person.id if person.id not in taken else getattr(person, best))
        if not id_ or (place not in spelled and id_ in taken):
            continue
        team = person.team
        if team and team not in taken and (alike := teams.get(spelling_key(team))) is not None:
            team = people[alike]
        # A tenant's saved roster is long, and most of it needs no copy.
        if (id_, team) != (person.id, person.team):
            person = replace(person, id=id_, team=team)
        roster[id_] = overlaid(roster[id_], person) if id_ in roster else person
    return renamed(entries, joins, joins), [roster[id_] for id_ in sorted(roster.keys() - joins.keys())]


def _best_column(by_column: dict[str, Matches], ids: set[str]) -> str | None:
    found = {column: len(ids & matches.keys()) for column, matches in by_column.items()}
    best = max(_COLUMNS, key=found.__getitem__)
    return best if found[best] else None


def _matches(people: list[str], given: tuple[Person, ...], column: str) -> Matches:
    """Exact, or else by a spelling that only one id and one student have."""
    values = [getattr(person, column) or "" for person in given]
    if not any(values):
        return {}
    exact = _unique(values, str)
    matches = {id_: exact[id_] for id_ in people if id_ in exact}
    rest = [id_ for id_ in people if id_ not in matches]
    key = name_key if column == "name" else spelling_key
    loose, taken = _unique(values, key) if rest else {}, set(matches.values())
    for spelling, place in _unique(rest, key).items():
        if spelling in loose and (column == "name" or loose[spelling] not in taken):
            matches[rest[place]] = loose[spelling]
    return matches


def _unique(texts: list[str], key: Callable[[str], str]) -> dict[str, int]:
    keys = list(map(key, texts))
    counts = Counter(keys)
    return {text: place for place, text in enumerate(keys) if text and counts[text] == 1}


def name_key(name: str) -> str:
    """The same for 'Lee, Ann' and 'Ann Lee'."""
    return " ".join(re.split(r"\s*,\s*", folded(name), maxsplit=1)[::-1])

"""One id for each student, whom one export may know by a number and the next by an email address."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, cast

from schemas.report.document import MemberJson, Report


def term_ids(reports: Sequence[Report]) -> dict[str, str]:
    """For each id that is a known student's further one, their first.

    Two ids in one report are two people, whatever they share: twins may give one address.
    """
    listed_in: dict[str, set[int]] = defaultdict(set)
    keys: dict[str, dict[tuple[str, str], None]] = defaultdict(dict)
    for place, report in enumerate(reports):
        for student in report["students"]:
            for person in student["members"] or [student]:
                listed_in[person["id"]].add(place)
                keys[person["id"]] |= dict.fromkeys(_keys(person))
    holders: dict[tuple[str, str], set[str]] = defaultdict(set)
    first_ids = {}
    for id_, own in keys.items():
        sole = {first for key in own if len(holders[key]) == 1 for first in holders[key]}
        fitting = [first for first in sole if listed_in[first].isdisjoint(listed_in[id_])]
        if len(fitting) == 1:
            first_ids[id_] = fitting[0]
            listed_in[fitting[0]] |= listed_in[id_]
        for key in own:
            holders[key].add(first_ids.get(id_, id_))
    return first_ids


def _keys(person: MemberJson) -> Iterator[tuple[str, str]]:
    """A number matches only a number of the same kind, as it could be a classmate's of another."""
    for field in ("id", "email", "login", "sis_id", "lms_user_id"):
        if value := cast(str | None, person.get(field)):
            yield field if value.isdecimal() else "", value.casefold()


def under_term_ids(reports: Sequence[Report]) -> Sequence[Report]:
    """Copies in which students, members and reviewers have their first id. Single reviews keep theirs."""
    first_ids = term_ids(reports)
    if not first_ids:
        return reports

    def renamed(entry: Mapping[str, Any]) -> Any:
        ids = {key: first_ids[entry[key]] for key in ("id", "partner") if entry.get(key) in first_ids}
        lists = ("students", "members", "reviewers", "flags")
        return {**entry, **ids, **{key: [*map(renamed, entry[key])] for key in lists if key in entry}}

    return [*map(renamed, reports)]

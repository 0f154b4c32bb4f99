"""Who is who in a report."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from schemas.report.document import MemberJson, Report, StudentJson

Entry = Mapping[str, Any]  # any object inside a report, for code that takes its fields by name


class Mention(NamedTuple):
    name: str
    anchor: str  # its row on the instructor's page


Directory = dict[str, dict[str, Mention]]


def name_of(entry: Entry) -> str:
    name: str = entry.get("name") or entry.get("label") or entry["id"]
    return name


def email_of(entry: Entry) -> str | None:
    """Canvas's gradebook has no column for it, but its logins are often addresses."""
    others = (entry.get("login") or "", entry["id"])
    return entry.get("email") or next((each for each in others if "@" in each), None)


def distinct_names(entries: Iterable[Entry]) -> dict[str, str]:
    """By id. Namesakes get their email or id after the name."""
    by_id = {entry["id"]: entry for entry in entries}
    names = {key: name_of(entry) for key, entry in by_id.items()}
    uses = Counter(map(str.casefold, names.values()))
    if len(uses) == len(names):
        return names
    emails = Counter(map(email_of, by_id.values()))
    for key, name in names.items():
        if uses[name.casefold()] > 1 and name != key:
            email = email_of(by_id[key])
            names[key] = f"{name} ({email if email and emails[email] == 1 else key})"
    return names


def people_of(report: Report) -> Iterator[tuple[MemberJson, StudentJson]]:
    """Each student with the author entry that holds their result: their own, or their team's."""
    return ((person, author) for author in report["students"] for person in author["members"] or [author])


def directory_of(report: Report) -> Directory:
    """The students, reviewers and criteria by id: all that a finding can concern."""
    # Later entries win, and only those of students hold an email.
    people = distinct_names([*report["reviewers"], *(person for person, _ in people_of(report))])
    by_team = any(student["members"] for student in report["students"])
    kinds: dict[str, tuple[Sequence[Entry], dict[str, str]]] = {
        "students": (report["students"], distinct_names(report["students"]) if by_team else people),
        "reviewers": (report["reviewers"], people),
        "criteria": (report["criteria"], distinct_names(report["criteria"])),
    }
    return {
        kind: {
            entry["id"]: Mention(names[entry["id"]], f"{kind}-{index}") for index, entry in enumerate(entries)
        }
        for kind, (entries, names) in kinds.items()
    }


def concerned_by(finding: Entry, directory: Directory) -> dict[str, list[Mention]]:
    """By kind. An id that the report does not list, such as that of a row set aside, has no anchor."""
    return {
        kind: [mentions.get(key, Mention(key, "")) for key in finding[kind]]
        for kind, mentions in directory.items()
        if finding.get(kind)
    }


def search_terms(entry: Entry) -> str:
    """What finds a row, besides its name."""
    own = " ".join(filter(None, map(entry.get, ("id", "email", "sis_id", "login", "section", "team"))))
    members = entry.get("members")
    return " ".join([own, *(f"{name_of(each)} {search_terms(each)}" for each in members)]) if members else own


def web_address(student: Entry) -> str | None:
    """The submission's address, unless following it could run a script."""
    url: str | None = student["url"]
    return url if url and url.lower().startswith(("https://", "http://")) else None

"""Who is who in a report."""

from typing import Any, NamedTuple

from schemas.report.document import Report

Entry = dict[str, Any]  # any object inside a report


class Mention(NamedTuple):
    name: str
    anchor: str  # its row on the instructor's page


Directory = dict[str, dict[str, Mention]]


def name_of(entry: Entry) -> str:
    name: str = entry.get("name") or entry.get("label") or entry["id"]
    return name


def directory_of(report: Report) -> Directory:
    """The students, reviewers and criteria by id: all that a finding can concern."""
    return {
        kind: {
            entry["id"]: Mention(name_of(entry), f"{kind}-{index}")
            for index, entry in enumerate(report[kind])
        }
        for kind in ("students", "reviewers", "criteria")
    }


def concerned_by(finding: Entry, directory: Directory) -> dict[str, list[Mention]]:
    """By kind. An id that the report does not list, such as that of a row set aside, has no anchor."""
    return {
        kind: [mentions.get(key, Mention(key, "")) for key in finding[kind]]
        for kind, mentions in directory.items()
        if finding.get(kind)
    }

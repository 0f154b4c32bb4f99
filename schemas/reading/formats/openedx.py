"""Open edX open response assessments: the ORA data report, and the problem-responses report."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from os.path import commonprefix

import numpy as np

from schemas import limits
from schemas.findings import Finding, count_of
from schemas.option_fields import RubricEntry
from schemas.reading.building.reading_log import listed_rows
from schemas.reading.cells import folded, parse_number, words
from schemas.reading.formats.headers import Header, header_with, records
from schemas.reading.formats.replies import text_of
from schemas.reading.grid import Grid
from schemas.reading.table import Context, Table
from schemas.review_set import Person

_ROLES = {"pe": "peer", "se": "self", "st": "instructor"}
_DETAILS = re.compile(
    r"^Assessment #(\d+)\n-- scored_at: (.*)\n-- type: (PE|SE|ST)\n(?:-- used to calculate.*\n)?"
    r"(?:-- scorer_username:.*\n)?-- scorer_id: (.*)$",
    re.MULTILINE,
)
_BLOCK_START = re.compile(r"Assessment #(\d+)$")
_POINTS = re.compile(r" ?\((\d{1,9})\)$")


@dataclass(frozen=True)
class _Assessment:
    row: int
    author: str
    reviewer: str
    role: str
    lines: (
        list[tuple[str, str]] | None
    )  # ('label: option', points); None unless each cell has its number once


def _report_header(grid: Grid) -> Header | None:
    return header_with(grid, "anonymized student id", "assessment details", "assessment scores")


def _responses_header(grid: Grid) -> Header | None:
    return header_with(grid, "anonymized student id", "anonymous scorer id", "assessment type")


def recognises(grid: Grid) -> bool:
    return bool(_report_header(grid) or _responses_header(grid))


def read(grid: Grid) -> Table:
    if header := _responses_header(grid):
        return _read_responses(grid, header)
    header = _report_header(grid)
    assert header
    # A student whose attempt was reset has several submissions; the last stands.
    latest: dict[str, dict[str, tuple[int, dict[str, str]]]] = defaultdict(dict)
    for row, record in sorted(
        records(grid, header), key=lambda item: item[1]["date time response submitted"]
    ):
        latest[record["location"]][record["anonymized student id"]] = row, record
    limits.enforce(len(latest), limits.MAX_ASSIGNMENTS, "assignments", "Send fewer at a time.")
    return Table.joined([_read_problem(location, list(rows.values())) for location, rows in latest.items()])


def _read_problem(location: str, submissions: list[tuple[int, dict[str, str]]]) -> Table:
    assessments = [item for row, record in submissions for item in _assessments(row, record)]
    shapes = Counter(_shape(item.lines) for item in assessments if item.lines)
    usual = max(sorted(shapes), key=lambda shape: (shapes[shape], -len(shape)), default=())
    limits.enforce(len(usual), limits.MAX_CRITERIA, "criteria", "Check the Assessment Scores column.")
    clear, unclear = [], []
    for item in assessments:
        lines = [line for line in item.lines or () if _shape([line])[0] in usual]
        if _shape(lines) == usual:
            clear.append((item, lines))
        else:
            unclear.append(item.row)
    names = _criterion_names([[lines[place][0] for _, lines in clear] for place in range(len(usual))])
    entries = [
        (row, (record["anonymized student id"], "", "instructor", "", "")) for row, record in submissions
    ]
    entries += [
        (item.row, (item.author, item.reviewer, item.role, name, points))
        for item, lines in clear
        for name, (_, points) in zip(names, lines, strict=True)
    ]
    highest = [max(float(lines[place][1]) for _, lines in clear) for place in range(len(usual))]
    people = [record for _, record in submissions]
    context = Context(
        rubric=_rubric(names, highest, [record["final score points possible"] for record in people]),
        roster=_roster(people),
        title=text_of(people[0]["problem name"]) or None,
        findings=(_unclear(unclear),) if unclear else (),
        lms_grades={
            record["anonymized student id"]: points
            for record in people
            if (points := parse_number(record["final score points earned"])) is not None and points == points
        },
    )
    table = Table.of(("author", "reviewer", "role", "criterion", "score"), entries)
    return replace(table.filled(assignment=location), context=context)


def _roster(people: Iterable[dict[str, str]]) -> tuple[Person, ...]:
    names = {text_of(each["anonymized student id"]): text_of(each["username"]) for each in people}
    return tuple(Person(id_, name, login=name) for id_, name in names.items() if name)


def _assessments(row: int, record: dict[str, str]) -> Iterator[_Assessment]:
    """Students' feedback is not escaped, so only a number that each cell has exactly once is trusted."""
    details = _DETAILS.findall(record["assessment details"])
    times = Counter(number for number, *_ in details)
    blocks: dict[str, list[tuple[str, str]]] = {}
    lines: list[tuple[str, str]] = []
    for line in record["assessment scores"].split("\n"):
        if "-- feedback: " in line:
            continue
        # A feedback-only criterion has no line end, so its label runs into whatever follows.
        if (
            (start := _BLOCK_START.search(line))
            and start[1] in times
            and (line.startswith("-- ") or not start.start())
        ):
            times[start[1]] += start[1] in blocks
            lines = blocks[start[1]] = []
        elif line.startswith("-- ") and (points := _POINTS.search(line)):
            lines.append((line[: points.start()].rpartition("-- ")[2], points[1]))
    if not blocks.keys() >= set(_BLOCK_START.findall(record["assessment scores"].partition("\n")[0])):
        yield _Assessment(row, record["anonymized student id"], "", "", None)
    has_staff = False
    for number, _, kind, scorer in sorted(details, key=lambda detail: detail[1], reverse=True):
        if number in blocks and not (kind == "ST" and has_staff):
            has_staff |= kind == "ST"
            trusted = blocks[number] if times[number] == 1 else None
            yield _Assessment(row, record["anonymized student id"], scorer, _ROLES[kind.lower()], trusted)


def _shape(lines: list[tuple[str, str]]) -> tuple[str, ...]:
    return tuple(text.partition(":")[0] for text, _ in lines)


def _criterion_names(texts: list[list[str]]) -> list[str]:
    """A label can hold ': ' too, so it is what all its lines share. Labels can be blank or repeat."""
    shared = [commonprefix(column) for column in texts]  # noqa: RUF071 (these are no paths)
    labels = [text_of(prefix.rpartition(":")[0][:200]) for prefix in shared]
    times = Counter(map(folded, labels))
    return [
        label if label and times[folded(label)] == 1 else f"{label or 'Criterion'} ({place})"
        for place, label in enumerate(labels, 1)
    ]


def _rubric(names: list[str], highest: list[float], possible: list[str]) -> tuple[RubricEntry, ...]:
    """The file gives only the possible total, which settles the maxima if each was given or all are equal."""
    totals = {total for total in map(parse_number, set(possible)) if total and total > 0}
    total = totals.pop() if len(totals) == 1 and names else 0.0
    tops: list[float | None] = [None] * len(names)
    if total and total == sum(highest):
        tops = [top or None for top in highest]
    elif total and total == max(highest) * len(names):
        tops = [max(highest)] * len(names)
    return tuple(RubricEntry(name, low=0.0, high=top) for name, top in zip(names, tops, strict=True))


def _unclear(rows: list[int]) -> Finding:
    return Finding(
        "unclear_assessment",
        "action",
        f"Set aside {count_of(len(rows), 'assessment')} whose criteria differ from the others', "
        "or whose feedback looks like scores.",
        "Read them in the file; the problem-responses report does not have this ambiguity.",
        rows=listed_rows(np.array(rows)),
    )


def _read_responses(grid: Grid, header: Header) -> Table:
    matches = [match for cell in header.cells if (match := re.fullmatch(r"(?i)criterion (\d+): ?(.*)", cell))]
    names = _criterion_names([[f"{match[2]}:"] for match in matches])
    columns = [
        (name, words(match[0]), f"points {match[1]}") for name, match in zip(names, matches, strict=True)
    ]
    entries = []
    newest_staff = set()
    problems = defaultdict(list)
    by_age = sorted(records(grid, header), key=lambda item: item[1]["assessment id"].zfill(20), reverse=True)
    for row, record in by_age:
        kind, author = folded(record["assessment type"]), record["anonymized student id"]
        role = _ROLES.get(kind, kind)
        problems[record["item id"]].append(record)
        if role in ("instructor", "staff"):
            if (record["item id"], author) in newest_staff:
                continue
            newest_staff.add((record["item id"], author))
        # A feedback-only criterion has no option, and 0 points.
        scores = [(name, record[points]) for name, option, points in columns if record[option]]
        who = (record["item id"], author, record["anonymous scorer id"], role)
        entries += [(row, (*who, *score)) for score in scores or [("", "")]]
    table = Table.of(("assignment", "author", "reviewer", "role", "criterion", "score"), entries)
    context = Context(rubric=tuple(RubricEntry(name, low=0.0) for name in names))
    contexts = {
        item: replace(context, roster=_roster(found), title=text_of(found[0]["title"]) or None)
        for item, found in problems.items()
    }
    return replace(table, context=context, contexts=contexts)

"""Corrections from tables: the instructor's marks, and reviews to leave out."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace

from schemas.corrections import Corrections, ExcludedReview, apply_corrections, unmatched_exclusions
from schemas.entry_tables import PERSON_HEADERS, Headers, Record, names_people, person_of, read_records
from schemas.errors import InputError, UnfittableError, naming_file
from schemas.marks import TypedMark, mark_scale, read_mark
from schemas.reading.building.mark_scales import PERCENT, marks_in_use
from schemas.reading.building.numbering import REVIEWER, TEAM, WORK
from schemas.reading.building.roster_matching import name_key
from schemas.reading.building.submissions import is_ticked
from schemas.reading.cells import folded, is_missing, quoted, spelling_key
from schemas.reading.exports import Export, Refusal
from schemas.review_set import ReviewSet, Scale

_SCOPE: Headers = {"course": ("course",), "assignment": ("assignment",), "round": ("round", "draft")}
_MARK_HEADERS: Headers = {
    **PERSON_HEADERS,
    **_SCOPE,
    "team": ("team", "group"),
    "grade": ("instructor grade", "instructor mark", "grade", "mark", "score", "points", "total"),
    "override": ("override",),
}
_EXCLUSION_HEADERS: Headers = {
    **_SCOPE,
    "author": ("author", "author id", "writer", "reviewee"),
    "reviewer": ("reviewer", "reviewer id", "rater"),
    "review": ("review", "review id"),
}
_NUMBERED = re.compile(rf"(?:{TEAM}|{WORK}|{REVIEWER}) (\d+)")

NamedFile = tuple[str, bytes]


def with_correction_tables(export: Export, marks: NamedFile | None, exclusions: NamedFile | None) -> Export:
    """A row that names no round is for the round that is analysed."""
    review_sets = export.review_sets + export.other_rounds
    corrections = [Corrections()] * len(review_sets)
    for file, read in ((marks, _read_marks), (exclusions, _read_exclusions)):
        if file:
            with naming_file(file[0]):
                corrections = list(map(Corrections.merged, corrections, read(file[1], export)))
    current, others, refused = list[ReviewSet](), list[ReviewSet](), list(export.refused)
    for place, (review_set, own) in enumerate(zip(review_sets, corrections, strict=True)):
        try:
            (current if place < len(export.review_sets) else others).append(
                apply_corrections(review_set, own)
            )
        except UnfittableError as error:
            refused.append(Refusal(review_set.course, review_set.assignment, error))
    if not current:
        raise refused[len(export.refused)].error
    return replace(export, review_sets=tuple(current), other_rounds=tuple(others), refused=tuple(refused))


def _read_marks(content: bytes, export: Export) -> list[Corrections]:
    records = read_records(
        content,
        _MARK_HEADERS,
        lambda columns: "grade" in columns and (names_people(columns) or "team" in columns),
        "the columns id and grade",
    )
    graded = [record for record in records if not is_missing(record.cells.get("grade", ""))]
    if not graded:
        raise InputError("The table has no marks.", fix="Fill in its grade column.", code="empty")
    return [_marks(own, one, export.options.score_words) for one, own in _shared_out(graded, export)]


def _read_exclusions(content: bytes, export: Export) -> list[Corrections]:
    records = read_records(
        content,
        _EXCLUSION_HEADERS,
        lambda columns: bool(columns & {"reviewer", "review"}),
        "a reviewer or a review column",
    )
    return [_exclusions(own, one) for one, own in _shared_out(records, export)]


def _shared_out(records: Iterable[Record], export: Export) -> list[tuple[ReviewSet, list[Record]]]:
    """Each row goes to one review set. Rows for another assignment or round are passed over."""
    review_sets = export.review_sets + export.other_rounds
    shares: list[list[Record]] = [[] for _ in review_sets]
    scopes = [{name: spelling_key(getattr(one, name) or "") for name in _SCOPE} for one in review_sets]
    elsewhere = None
    for record in records:
        wanted = {name: spelling_key(text) for name, text in record.cells.items() if name in _SCOPE}
        among = len(review_sets if "round" in wanted else export.review_sets)
        owners = [
            share
            for share, scope in zip(shares[:among], scopes, strict=False)
            if all(scope[name] in (text, "") for name, text in wanted.items())
        ]
        if len(owners) > 1:
            problem, fix = "The export has several assignments.", "Add an assignment column, or choose one."
            raise InputError(problem, fix=fix, code="missing_assignment", row=record.row)
        if owners:
            owners[0].append(record)
        else:
            elsewhere = elsewhere or record.row
    if elsewhere and not any(shares):
        problem = "Every row is for another assignment or round than the one that is analysed."
        raise InputError(problem, fix="Choose theirs.", code="unknown_assignment", row=elsewhere)
    return list(zip(review_sets, shares, strict=True))


class _People:
    """Finds an id from whatever the roster or the export calls its owner."""

    def __init__(self, ids: Iterable[str], review_set: ReviewSet, kind: str) -> None:
        self._ids, self._kind = set(ids), kind
        self._aliases = defaultdict(set)
        for id_ in self._ids:
            self._aliases[name_key(id_)].add(id_)
            if numbered := _NUMBERED.fullmatch(id_):
                self._aliases[numbered[1]].add(id_)
        for person in (person for person in review_set.roster if person.id in self._ids):
            for alias in filter(None, (*person.identifiers, person.name)):
                self._aliases[name_key(alias)].add(person.id)

    def find(self, texts: Sequence[str]) -> str:
        for text in texts:
            if text in self._ids:
                return text
            found = self._aliases[name_key(text)] or self._aliases[spelling_key(text)]
            if len(found) == 1:
                return min(found)
        problem = f"{quoted(texts[0])} is not one {self._kind} here." if texts else "This row names nobody."
        raise InputError(problem, fix="Use an id from the report.", code="unknown_student")


@contextmanager
def _at_row(row: int) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        error.row = row
        raise


def _marks(
    records: list[Record], review_set: ReviewSet, score_words: Mapping[str, float | None]
) -> Corrections:
    people = _People([*review_set.authors, *review_set.teams.values()], review_set, "author")
    typed: dict[str, TypedMark] = {}
    overrides = set()
    for row, cells in records:
        names = [*person_of(cells).values()] or [cells[name] for name in ("team",) if name in cells]
        if not names and names_people(set(cells)):  # such as 'Points Possible'
            continue
        with _at_row(row):
            if (mark := _typed(cells["grade"], score_words)) is None:
                continue
            author = people.find(names)
            if typed.setdefault(author, mark) != mark:
                raise InputError(f"{quoted(author)} has two marks.", fix="Keep one.", code="repeated_mark")
            if (is_override := is_ticked(cells.get("override", ""))) is None:
                problem = f"The override {quoted(cells['override'])} is not yes or no."
                raise InputError(problem, fix="Write yes, or leave it blank.", code="invalid_value")
        overrides |= {author} if is_override else set()
    scale, stated = mark_scale(review_set), None
    tops = {mark.out_of for mark in typed.values() if mark.out_of}
    if tops and not (review_set.instructor_scale or marks_in_use(review_set)):
        if len(tops) > 1 and any(mark.points and not mark.out_of for mark in typed.values()):
            problem = "Some marks are fractions of different maxima, and others say no maximum."
            raise InputError(problem, fix="Write them all as fractions, such as 18/20.", code="not_a_mark")
        scale = stated = Scale(0.0, tops.pop()) if len(tops) == 1 else PERCENT
    marks = {author: mark.on(scale) for author, mark in typed.items()}
    return Corrections(marks, stated, overrides=tuple(sorted(overrides)))


def _typed(cell: str, score_words: Mapping[str, float | None]) -> TypedMark | None:
    if folded(cell) in score_words:
        worth = score_words[folded(cell)]
        return None if worth is None else TypedMark(worth, None)
    return read_mark(cell)


def _exclusions(records: list[Record], review_set: ReviewSet) -> Corrections:
    authors = _People(review_set.authors, review_set, "author")
    reviewers = _People(review_set.reviewers, review_set, "reviewer")
    excluded = []
    for row, cells in records:
        with _at_row(row):
            if not cells.keys() & {"reviewer", "review"}:
                raise InputError("This row names no review.", fix="Add its reviewer.", code="unknown_review")
            author = authors.find([cells["author"]]) if "author" in cells else None
            reviewer = reviewers.find([cells["reviewer"]]) if "reviewer" in cells else None
        excluded.append(ExcludedReview(author, reviewer, cells.get("review")))
    for position in unmatched_exclusions(review_set, excluded)[:1]:
        fix = "Name its author, reviewer or review as the report does."
        raise InputError(
            "There is no such review.", fix=fix, code="unknown_review", row=records[position].row
        )
    return Corrections(excluded_reviews=tuple(excluded))

"""Events: a review system's word on one review or assignment, as it happens."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import lru_cache
from hashlib import sha256
from itertools import chain
from typing import Any, NamedTuple

from marshmallow import ValidationError, fields

from schemas import limits
from schemas.errors import InputError
from schemas.option_fields import TABLE_COLUMNS, IdField
from schemas.options import OptionsSchema, load_options
from schemas.reading.building.entries import CALIBRATION, PEER, UNSTATED
from schemas.reading.building.entry_parsing import read_roles
from schemas.reading.cells import as_text, clean, is_missing, listing, parse_number, quoted
from schemas.reading.columns.hints import hint_of
from schemas.reading.formats.json_body import body_options, unwrap
from schemas.reading.grid import decode
from schemas.reading.json_text import parse_json
from schemas.reading.table import Table

SUBMITTED, WITHDRAWN, UPDATED, CLOSED = EVENT_TYPES = (
    "review.submitted",
    "review.withdrawn",
    "assignment.updated",
    "assignment.closed",
)
REVIEW, WITHDRAWAL, OPTION = "review", "withdrawal", "option"
MAX_EVENT_BYTES = 8 << 20

_ID = IdField(allow_none=True)
_MOMENT = fields.DateTime()
_OPTION_FIELDS = OptionsSchema().fields
_YEARS = range(1970, 9000)
_MOST_SECONDS = 1e11  # a larger Unix time counts milliseconds
_KEPT_COLUMNS = (*TABLE_COLUMNS, "instructor_grade", "self_rating")

Row = dict[str, Any]


class Subject(NamedTuple):
    """Which review is meant. What is not given is ""."""

    author: str = ""
    reviewer: str = ""
    review: str = ""
    round: str = ""


_NO_REVIEW = Subject()


@dataclass(frozen=True)
class Entry:
    """One review, withdrawal or option. A later entry with the same key takes its place."""

    kind: str
    key: str
    content: Any = None
    subject: Subject = _NO_REVIEW

    @classmethod
    def of(
        cls, kind: str, identity: Sequence[Any], content: Any = None, subject: Subject = _NO_REVIEW
    ) -> "Entry":
        return cls(kind, sha256(json.dumps([kind, *identity]).encode()).hexdigest()[:32], content, subject)


@dataclass(frozen=True)
class Event:
    type: str
    course: str
    assignment: str
    happened_at: datetime | None
    entries: Sequence[Entry] = ()
    sets_due_at: bool = False
    due_at: datetime | None = None


def is_event(content: bytes) -> bool:
    """Whether a webhook's body is an event. Any other is an export, even under `type` and `data`."""
    if not any(name.encode() in content for name in EVENT_TYPES):
        return False
    try:
        document = parse_json(decode(content))
    except InputError:
        return content.lstrip().startswith(b"{")  # to be refused as malformed
    if not isinstance(document, dict) or document.get("type") not in EVENT_TYPES:
        return False
    # A system may well send the whole export with its word that the assignment has closed.
    return document["type"] not in (UPDATED, CLOSED) or not {"reviews", "file"} & unwrap(document).keys()


def read_event(
    content: bytes, message_id: str | None, default_course: Callable[[], str | None] = lambda: None
) -> Event:
    """Raises InputError. `message_id` is what the sender calls this event, however often it is sent."""
    limits.enforce(len(content), MAX_EVENT_BYTES, "bytes in an event", "Send fewer reviews in each.")
    document = parse_json(decode(content))
    if not isinstance(document, dict) or document.get("type") not in EVENT_TYPES:
        raise _invalid("The event's `type` is missing or unknown.", f"Use one of {', '.join(EVENT_TYPES)}.")
    kind, data = document["type"], document.get("data")
    if not isinstance(data, dict):
        raise _invalid("The event has no `data` object.", "Name the course and the assignment in it.")
    course, assignment = _id(data, "course") or default_course(), _id(data, "assignment")
    if not (course and assignment):
        raise _invalid(
            "The event does not say where it belongs.", "Give `course` and `assignment` in `data`."
        )
    if data.get("file") is not None or (data.get("reviews") is not None and kind != SUBMITTED):
        raise _invalid(f"An event of the type {kind} takes no export.", f"Send `reviews` as {SUBMITTED}.")
    entries: Sequence[Entry] = ()
    if kind == SUBMITTED:
        entries = _reviews(data, {"course": course, "assignment": assignment}, message_id)
    elif kind == WITHDRAWN:
        entries = [_withdrawal(data)]
    # Beside a review, `round` says which draft it is of, and not which one to analyse.
    not_options = ("course", "assignment", *(Subject._fields if entries else ()))
    given = body_options({name: value for name, value in data.items() if name not in not_options})
    for name in data.keys() - {"due_at"}:
        if name.lower().startswith("due"):  # overlooked, it would leave the assignment open for ever
            raise _invalid(f"{quoted(name)} is not an option.", "Call it 'due_at'.")
    entries = [*entries, *_options(given)]
    happened_at = _moment(document, "timestamp")
    return Event(kind, course, assignment, happened_at, entries, "due_at" in data, _moment(data, "due_at"))


def option_entry(name: str, value: Any = None) -> Entry:
    """None clears the option."""
    return Entry.of(OPTION, [name], {name: value})


def _options(given: Row) -> list[Entry]:
    if given.get("columns"):
        raise _invalid("Events take no `columns` option.", "Name each row's fields as the table's columns.")
    loaded = load_options(given)
    return [
        option_entry(name, None if value in (None, "") else _OPTION_FIELDS[name].serialize(name, loaded))
        for name, value in given.items()
    ]


def _reviews(data: Row, place: dict[str, str], message_id: str | None) -> list[Entry]:
    rows = data.get("reviews")
    if not (isinstance(rows, list) and rows and all(isinstance(row, dict) for row in rows)):
        raise _invalid(
            "`reviews` must be a list of rows.", "Give each as an object with an author and a score or rank."
        )
    shared = {name: data[name] for name in Subject._fields if data.get(name) is not None}
    names = dict.fromkeys(chain.from_iterable(rows))
    limits.enforce(len(names), limits.MAX_COLUMNS, "columns")
    meant = {name: _column_meant(name[: limits.MAX_ID_LENGTH]) for name in names}
    grouped: dict[tuple[Any, ...], list[Row]] = defaultdict(list)
    for number, row in enumerate(rows, 1):
        try:
            own = _table_cells(row, meant, shared)
            complete = _checked(
                shared | {name: cell for name, cell in own.items() if cell is not None or name not in shared},
                place,
            )
            grouped[_identity(complete, message_id)].append(complete)
        except InputError as error:
            error.row = number
            raise
    if any(all({"score", "rank"}.isdisjoint(row) for row in rows) for rows in grouped.values()):
        raise _invalid(
            "A review has no `score` or `rank`.", "Send all its rows; a score of null is not yet done."
        )
    dropped = [name for name, column in meant.items() if column is None]
    if dropped and any(map(_lacks_criteria, grouped.values())):
        raise _invalid(
            f"A review has several scores and no `criterion`. Nothing is kept of {listing(dropped)}.",
            "Call the field that says what was scored 'criterion'.",
        )
    return [Entry.of(REVIEW, identity, rows, _subject(rows[0])) for identity, rows in grouped.items()]


@lru_cache(maxsize=256)
def _column_meant(name: str) -> str | None:
    if name in _KEPT_COLUMNS:
        return name
    hint = hint_of(name)
    if hint.is_bare and hint.party in ("author", "reviewer"):
        return hint.party
    role = "criterion" if hint.role == "maybe_criterion" else hint.role
    # The event itself says where its rows belong, perhaps by another id.
    return role if role in _KEPT_COLUMNS and role not in ("course", "assignment") else None


def _table_cells(row: Row, meant: dict[str, str | None], shared: Row) -> Row:
    """Under the table's own headers. The rest, such as comments and essays, must never be stored."""
    names: dict[str, str] = {}
    for name in row:
        column = meant[name]
        if column is None or (column != name and (column in row or column in shared)):
            continue
        if names.setdefault(column, name) != name:
            both = listing([names[column], name])
            raise _invalid(f"Both {both} could be the {column}.", f"Call one of them '{column}'.")
    return {column: row[name] for column, name in names.items()}


def _lacks_criteria(review: list[Row]) -> bool:
    scores = {as_text(row.get("score")) for row in review if {"criterion", "time"}.isdisjoint(row)}
    return len(scores - {""}) > 1 and bool(_subject(review[0]).reviewer)


def _checked(row: Row, place: dict[str, str]) -> Row:
    for name, cell in row.items():
        if isinstance(cell, dict | list):
            raise _invalid("This is a list or an object.", "Give one value, in a row of its own.", name)
    for name, expected in place.items():
        if _id(row, name) not in ("", expected):
            raise _invalid(
                f"This row is of another {name} than its event.", "Send it in an event of its own.", name
            )
    _id(row, "criterion")
    rank = parse_number(as_text(row.get("rank")))
    if rank is None or rank < 1:
        raise _invalid("This is not a rank.", "Give a number; 1 is best.", "rank")
    return {name: cell for name, cell in row.items() if name not in place}


def _identity(row: Row, message_id: str | None) -> tuple[Any, ...]:
    """The same for the rows that an export would make one review of."""
    author, reviewer, review, round = _subject(row)
    role = _role(clean(as_text(row.get("role"))))
    if not author and role != CALIBRATION:
        raise InputError(
            "This row has no author.",
            fix="Say whose work was judged.",
            code="missing_author",
            column="author",
        )
    if reviewer:
        has_several = role == CALIBRATION or row.get("rank") is not None
        return round, author, reviewer, review if has_several else "", role == CALIBRATION
    if review or role not in (UNSTATED, PEER):
        return round, author, "", review, PEER if role == UNSTATED else role
    if message_id is None:
        raise _invalid(
            "This review has neither a reviewer nor an id, so a repeat of it would count twice.",
            "Give it a `review` id, or send the event with an Idempotency-Key.",
            "review",
        )
    return round, author, message_id


@lru_cache(maxsize=64)
def _role(text: str) -> int:
    return int(read_roles(Table.of(["role"], [(0, [text])]))[0]) if text else UNSTATED


def _withdrawal(data: Row) -> Entry:
    subject = _subject(data)
    if not (subject.review or (subject.author and subject.reviewer)):
        raise _invalid(
            "The event does not say which review to withdraw.", "Give `author` and `reviewer`, or `review`."
        )
    return Entry.of(WITHDRAWAL, subject, None, subject)


def _subject(row: Row) -> Subject:
    author, reviewer, review, round = (_id(row, name) for name in Subject._fields)
    is_hidden = reviewer.lower() == "anonymous" or (not reviewer.isalpha() and is_missing(reviewer))
    return Subject(author, "" if is_hidden else reviewer, review, round)


def _id(row: Row, name: str) -> str:
    if (given := row.get(name)) is None:
        return ""
    try:
        return _ID.deserialize(given) or ""
    except ValidationError as error:
        raise _invalid(f"`{name}` is not valid.", " ".join(map(str, error.messages)), name) from error


def _moment(holder: Row, name: str) -> datetime | None:
    if (given := holder.get(name)) is None:
        return None
    try:
        moment: datetime
        if re.fullmatch(r"\d{9,13}(\.\d+)?", str(given)) or type(given) in (int, float):
            number = float(given)
            moment = datetime.fromtimestamp(number / 1000 if number > _MOST_SECONDS else number, UTC)
        else:
            moment = _MOMENT.deserialize(given)
        if moment.year in _YEARS:
            return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValidationError, ValueError, OverflowError, OSError):
        pass
    raise _invalid(f"`{name}` is not a time: {quoted(as_text(given))}.", "Write it as 2027-03-01T17:00:00Z.")


def _invalid(problem: str, fix: str, column: str | None = None) -> InputError:
    return InputError(problem, fix=fix, code="invalid_event", column=column)


class Dated(NamedTuple):
    """A collected review or withdrawal."""

    subject: Subject
    when: tuple[datetime, int]  # its event's time, then that event's place in the order of arrival
    rows: list[Row]


def standing_reviews(reviews: Iterable[Dated], withdrawals: Iterable[Dated]) -> list[Dated]:
    """Those that no later event has taken back, in an order that their arrival has no part in."""
    reviews = list(reviews)
    withdrawn_at = {withdrawal.subject: withdrawal.when for withdrawal in withdrawals}
    shapes = {tuple(map(bool, subject)) for subject in withdrawn_at}
    ranked_anew_at = _whole_rankings(reviews)

    def stands(review: Dated) -> bool:
        named_as = (
            Subject(*(id_ * is_given for id_, is_given in zip(review.subject, shape, strict=True)))
            for shape in shapes
        )
        ends = [withdrawn_at.get(subject) for subject in named_as if tuple(map(bool, subject)) in shapes]
        ends.append(ranked_anew_at.get(_ranking(review)))
        return all(end is None or end <= review.when for end in ends)

    return sorted(filter(stands, reviews), key=lambda review: (review.subject, json.dumps(review.rows)))


def _whole_rankings(reviews: Sequence[Dated]) -> dict[Subject | None, tuple[datetime, int]]:
    """When each ranking last came as two places or more in one event, which replace all its earlier ones."""
    latest: dict[Subject | None, tuple[datetime, int]] = {}
    seen = set()
    for review in reviews:
        if ranking := _ranking(review):
            if (ranking, review.when) in seen:
                latest[ranking] = max(review.when, latest.get(ranking, review.when))
            seen.add((ranking, review.when))
    return latest


def _ranking(review: Dated) -> Subject | None:
    is_place = any(row.get("rank") is not None for row in review.rows)
    return review.subject._replace(author="") if is_place else None

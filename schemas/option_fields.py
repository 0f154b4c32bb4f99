"""The fields of options that have a structure, each of which also has a text form."""

import codecs
import math
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from typing import Any, TypeVar

from marshmallow import EXCLUDE, Schema, ValidationError, fields, post_load, validate

from schemas import limits
from schemas.entry_tables import roster_entries, rubric_entries
from schemas.errors import InputError, naming_file
from schemas.reading.cells import as_text, clean, folded, listing, parse_number, quoted
from schemas.reading.grid import decode
from schemas.reading.json_text import parse_json
from schemas.review_set import GradeWeights, Person, Scale

TABLE_COLUMNS = (
    "author",
    "reviewer",
    "role",
    "criterion",
    "score",
    "rank",
    "review",
    "round",
    "reference",
    "helpfulness",
    "course",
    "assignment",
    "url",
    "override",
    "time",
)
MAPPED_COLUMNS = (
    *TABLE_COLUMNS,
    *("criteria", "ignore", "instructor_grade", "self_rating"),
    *("reviewers", "authors"),  # a matrix's columns
    *("winner", "loser"),
)
_SCORE_RANGE = validate.Range(-limits.MAX_SCORE, limits.MAX_SCORE)


def load_or_refuse(schema: Schema, data: Any, what: str) -> Any:
    """Loads `data`, turning the first validation message into an InputError."""
    try:
        return schema.load(data)
    except ValidationError as error:
        path: list[str] = []
        message: Any = error.messages
        while not isinstance(message, str):
            key, message = (
                next(iter(message.items())) if isinstance(message, dict) else ("_schema", message[0])
            )
            path += [] if key == "_schema" else [f"entry {key + 1}" if isinstance(key, int) else key]
        place = f" {quoted(', '.join(path))}" if path else ""
        raise InputError(f"The {what}{place} is not valid.", fix=message, code="invalid_value") from error


@dataclass(frozen=True)
class RubricEntry:
    """What the caller or the export says about a criterion. Whatever is None is inferred."""

    id: str
    label: str | None = None
    low: float | None = None
    high: float | None = None
    weight: float | None = None


Entry = TypeVar("Entry", RubricEntry, Person)


def overlaid(entry: Entry, over: Entry, **changes: Any) -> Entry:
    """`entry` with whatever `over` states."""
    stated = {name: value for name, value in (vars(over) | changes).items() if value is not None}
    return replace(entry, **stated)


class IdField(fields.String):
    """Opaque text. A number is taken as it would be typed."""

    def _deserialize(self, value: Any, attr: Any, data: Any, **kwargs: Any) -> Any:
        if isinstance(value, bool) or not isinstance(value, str | int | float):
            raise ValidationError("Must be text.")
        text = clean(as_text(value))
        if len(text) > limits.MAX_ID_LENGTH:
            raise ValidationError(f"Must be at most {limits.MAX_ID_LENGTH} characters.")
        if not text and self.required:
            raise ValidationError("Must not be blank.")
        return text or None


def check_scale(low: float, high: float) -> Scale:
    if not high - low >= limits.MIN_SCALE_SPAN:
        raise ValidationError("The low end must be below the high end.")
    return Scale(_SCORE_RANGE(low), _SCORE_RANGE(high))


class ScaleField(fields.String):
    def _serialize(self, value: Any, attr: Any, obj: Any, **kwargs: Any) -> Any:
        return value and f"{as_text(value.low)}:{as_text(value.high)}"

    def _deserialize(self, value: Any, attr: Any, data: Any, **kwargs: Any) -> Any:
        if isinstance(value, dict):
            value = [value.get("low"), value.get("high")]
        ends = value if isinstance(value, list | tuple) else as_text(value).split(":")
        match [parse_number(as_text(end)) for end in ends[:3]]:
            case [float(low), float(high)]:
                return check_scale(low, high)
        raise ValidationError("Must be LOW:HIGH, such as 1:5.")


class TypedNumber(fields.Float):
    def _deserialize(self, value: Any, attr: Any, data: Any, **kwargs: Any) -> Any:
        typed = parse_number(value) if isinstance(value, str) else value
        return super()._deserialize(typed, attr, data, **kwargs)


class StatedCriterionSchema(Schema):
    id = IdField(required=True)
    label = IdField(allow_none=True)
    low = TypedNumber(allow_none=True, validate=_SCORE_RANGE)
    high = TypedNumber(allow_none=True, validate=_SCORE_RANGE)
    weight = TypedNumber(allow_none=True, validate=validate.Range(0, limits.MAX_SCORE))

    @post_load
    def _to_entry(self, data: dict[str, Any], **_: Any) -> RubricEntry:
        entry = RubricEntry(**data)
        if entry.low is not None and entry.high is not None:
            check_scale(entry.low, entry.high)
        return entry


class RosterEntrySchema(Schema):
    class Meta:
        unknown = EXCLUDE

    id = IdField(required=True)
    name = IdField(allow_none=True)
    email = IdField(allow_none=True)
    lms_user_id = IdField(allow_none=True)
    team = IdField(allow_none=True)
    submitted = fields.Boolean(allow_none=True)
    sis_id = IdField(allow_none=True)
    login = IdField(allow_none=True)
    section = IdField(allow_none=True)

    @post_load
    def _to_person(self, data: dict[str, Any], **_: Any) -> Person:
        return Person(**data)


class _Entries(fields.List):
    """A list of entries with distinct ids: as it is, as JSON text, or as a table in any kind of file."""

    entry: type[Schema]
    limit: int
    things: str
    source: str
    from_table: Callable[[bytes], list[dict[str, str]]]

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(fields.Nested(self.entry), **kwargs)

    def _serialize(self, value: Any, attr: Any, obj: Any, **kwargs: Any) -> Any:
        return [{key: held for key, held in asdict(entry).items() if held is not None} for entry in value]

    def _deserialize(self, value: Any, attr: Any, data: Any, **kwargs: Any) -> Any:
        if isinstance(value, str):
            value = value.encode(errors="replace")
        if isinstance(value, bytes):
            with naming_file(self.source):
                is_json = value.removeprefix(codecs.BOM_UTF8).lstrip().startswith((b"[", b"{"))
                value = parse_json(decode(value)) if is_json else self.from_table(value)
        if not isinstance(value, list):
            raise ValidationError("Must be a list of entries, or a table with an id column.")
        limits.enforce(len(value), self.limit, self.things, "Shorten the list.")
        entries = tuple(dict.fromkeys(super()._deserialize(value, attr, data, **kwargs)))
        if repeated := [id_ for id_, times in Counter(entry.id for entry in entries).items() if times > 1]:
            raise ValidationError(f"Give each id once: {listing(repeated)} has entries that differ.")
        return entries


class RubricField(_Entries):
    entry, limit, things = StatedCriterionSchema, limits.MAX_CRITERIA, "criteria"
    source, from_table = "the rubric", staticmethod(rubric_entries)


class RosterField(_Entries):
    entry, limit, things = RosterEntrySchema, limits.MAX_STUDENTS, "students"
    source, from_table = "the roster", staticmethod(roster_entries)


class ColumnsField(fields.Dict):
    """{our column: the file's header}, or the other way round. `criteria` and `ignore` take several."""

    def _serialize(self, value: Any, attr: Any, obj: Any, **kwargs: Any) -> Any:
        return {name: list(headers) for name, headers in value.items()}

    def _deserialize(self, value: Any, attr: Any, data: Any, **kwargs: Any) -> Any:
        if isinstance(value, bytes):
            value = decode(value)
        if isinstance(value, str) and value.lstrip().startswith("{"):
            value = parse_json(value)
        elif isinstance(value, str):
            pairs = (pair.partition("=") for pair in value.split(","))
            value = {}
            for name, _, listed in pairs:
                value.setdefault(name.strip(), []).extend(listed.split("|"))
        if not isinstance(value, dict):
            raise ValidationError("Must map columns to headers, such as author=Writer,reviewer=Rater.")
        limits.enforce(len(value), limits.MAX_COLUMNS, "mapped columns", "Shorten the mapping.")
        mapping: dict[str, tuple[str, ...]] = {}
        for key, given in value.items():
            name, headers = self._ours_first(key, given if isinstance(given, list) else [given])
            mapping[name] = (*mapping.get(name, ()), *headers)
        return mapping

    @staticmethod
    def _ours_first(key: str, headers: list[Any]) -> tuple[str, list[str]]:
        limits.enforce(len(headers), limits.MAX_COLUMNS, "mapped columns", "Shorten the mapping.")
        if not headers or not all(isinstance(header, str) and clean(header) for header in headers):
            raise ValidationError(f"Give {quoted(key)} the name of a column.")
        if key not in MAPPED_COLUMNS and len(headers) == 1 and headers[0] in MAPPED_COLUMNS:
            return headers[0], [clean(key)]
        if key.lower() not in MAPPED_COLUMNS:
            raise ValidationError(f"{quoted(key)} is not one of {', '.join(MAPPED_COLUMNS)}.")
        return key.lower(), [clean(header) for header in headers]


class _Pairs(fields.Dict):
    """A mapping: as it is, as JSON text, or as `a=1,b=2`."""

    example: str
    _separator = re.compile(r"[,;|\n]")

    def _serialize(self, value: Any, attr: Any, obj: Any, **kwargs: Any) -> Any:
        return dict(value)

    def pairs(self, value: Any) -> dict[str, Any]:
        if isinstance(value, bytes):
            value = decode(value)
        if isinstance(value, str):
            value = parse_json(value) if value.lstrip().startswith("{") else self._from_text(value)
        if not isinstance(value, dict) or not all(isinstance(key, str) and clean(key) for key in value):
            raise ValidationError(f"Must be pairs such as {self.example}.")
        limits.enforce(len(value), limits.MAX_STUDENTS, "pairs in an option", "Shorten the list.")
        return {IdField().deserialize(key): held for key, held in value.items()}

    def _split(self, piece: str) -> list[str]:
        """The text between two equals signs, as a value and the next key."""
        return self._separator.split(piece, maxsplit=1)

    def _from_text(self, text: str) -> dict[str, str] | None:
        key, *rest = text.split("=")
        found: dict[str, str] = {}
        for position, piece in enumerate(rest, 1):
            parts = [piece, ""] if position == len(rest) else self._split(piece)
            if len(parts) < 2 or clean(key) in found:
                return None
            found[clean(key)], key = parts
        return found or None


class WeightsField(_Pairs):
    example = "work=60,reviewing=30,completion=10"

    def _serialize(self, value: Any, attr: Any, obj: Any, **kwargs: Any) -> Any:
        return value and asdict(value)

    def _deserialize(self, value: Any, attr: Any, data: Any, **kwargs: Any) -> Any:
        parts = dict.fromkeys(asdict(GradeWeights()), 0.0)
        for name, weight in self.pairs(value).items():
            if name.lower() not in parts:
                raise ValidationError(f"{quoted(name)} is not one of {', '.join(parts)}.")
            parts[name.lower()] = TypedNumber(validate=validate.Range(0, 100)).deserialize(weight)
        total = sum(parts.values())
        if math.isclose(total, 1):
            return GradeWeights(**{name: round(100 * share, 9) for name, share in parts.items()})
        if not math.isclose(total, 100, abs_tol=0.11):  # as three times 33.3 does
            raise ValidationError(f"They must add up to 100, as in {self.example}; these make {total:g}.")
        return (
            GradeWeights(**parts)
            if math.isclose(total, 100)
            else GradeWeights(**{name: 100 * weight / total for name, weight in parts.items()})
        )


class ScoreWordsField(_Pairs):
    """Loads to {the word as `folded` gives it: its score, or None for an answer that is no score}."""

    example = "A=4,B=3,C=2"
    _separator = re.compile(r"[;|\n]|(?<!\d),|,(?!\d+\s*[,;|\n])")  # and not a decimal comma

    def _deserialize(self, value: Any, attr: Any, data: Any, **kwargs: Any) -> Any:
        score = TypedNumber(validate=_SCORE_RANGE)
        return {
            folded(word): score.deserialize(worth) if as_text(worth).strip() else None
            for word, worth in self.pairs(value).items()
        }


class JoinedNamesField(_Pairs):
    """{a name as typed: whom it means}. A name that means itself is a student of their own."""

    example = "Ada=Ada Ash;Bo Brich=Bo Birch"
    _separator = re.compile(r"[;|\n]")

    def _split(self, piece: str) -> list[str]:
        """Names hold commas, so one separates only where nothing else can."""
        parts = super()._split(piece)
        return piece.split(",") if len(parts) == 1 and piece.count(",") == 1 else parts

    def _deserialize(self, value: Any, attr: Any, data: Any, **kwargs: Any) -> Any:
        return {
            typed: IdField(required=True).deserialize(meant) for typed, meant in self.pairs(value).items()
        }

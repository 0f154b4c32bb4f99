"""How to read and analyse an export: the same names as flags, query or form fields, and JSON keys."""

import codecs
import dataclasses
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from marshmallow import Schema, ValidationError, fields, post_dump, post_load, validate

from schemas import limits
from schemas.option_fields import (
    ColumnsField,
    IdField,
    JoinedNamesField,
    RosterField,
    RubricEntry,
    RubricField,
    ScaleField,
    ScoreWordsField,
    TypedNumber,
    WeightsField,
    load_or_refuse,
)
from schemas.review_set import GradeWeights, Person, Scale

RANKING_MODELS = ("bayesrank", "bayerank")
GOLDIN_MODELS = ("goldin-5.1a", "goldin-5.1b", "goldin-5.2b", "goldin")
MODELS = ("ratings", *RANKING_MODELS, *GOLDIN_MODELS)
FORMATS = (
    "table",
    "wide",
    "sword",
    "cpr",
    "forms",
    "matrix",
    "canvas",
    "moodle",
    "openedx",
    "teammates",
    "webpa",
    "expertiza",
)
DEFAULT_SEED = 1


@dataclass(frozen=True)
class Options:
    course: str | None = None
    assignment: str | None = None
    round: str | None = None
    scale: Scale | None = None
    instructor_scale: Scale | None = None
    rubric: tuple[RubricEntry, ...] = ()
    roster: tuple[Person, ...] = ()
    model: str | None = None
    format: str | None = None
    columns: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # our column -> the file's headers
    values: str | None = None
    score_words: Mapping[str, float | None] = field(default_factory=dict)  # None: the answer is no score
    joined_names: Mapping[str, str] = field(default_factory=dict)  # a name as typed -> whom it means
    numbering: str | None = None
    out_of: float | None = None
    weights: GradeWeights = field(default_factory=GradeWeights)
    encoding: str = "utf-8-sig"
    seed: int = DEFAULT_SEED
    replace: bool = False


def _validate_encoding(name: str) -> None:
    try:
        known = codecs.lookup(name).name
    except (LookupError, ValueError):
        known = ""
    # Python's other codecs (zlib, punycode, ...) are not character sets.
    if not re.match(r"utf-(8|16|32)|ascii|cp\d|iso8859|mac-|gb|big5|shift_jis|euc|koi8", known):
        raise ValidationError("Must be a character set, such as cp1252 or utf-16.")


def _about(description: str) -> dict[str, Any]:
    return {"allow_none": True, "metadata": {"description": description}}


class OptionsSchema(Schema):
    """Loads to `Options`. Structured options also load from text, as a flag or a query gives them."""

    course = IdField(**_about("Selects a course where the file has several; names it otherwise."))
    assignment = IdField(**_about("Selects an assignment where the file has several; names it otherwise."))
    round = IdField(**_about("The draft to analyse; by default the last that is well under way."))
    scale = ScaleField(**_about("The range of each peer score, as LOW:HIGH; inferred by default."))
    instructor_scale = ScaleField(**_about("The range of the instructor's grades, as LOW:HIGH."))
    rubric = RubricField(**_about("The criteria: [{id, label, low, high, weight}], or such a table."))
    roster = RosterField(
        **_about("The students: [{id, name, email, team, ...}], such a table, or an LMS's gradebook export.")
    )
    model = fields.String(
        validate=validate.OneOf(MODELS), **_about("By default ratings for scores and bayesrank for ranks.")
    )
    format = fields.String(validate=validate.OneOf(FORMATS), **_about("The reader; recognised by default."))
    columns = ColumnsField(**_about("The file's headers for our columns: author=Writer,criteria=Flow|Logic."))
    values = fields.String(
        validate=validate.OneOf(["scores", "ranks", "best-first", "best-last"]),
        **_about("What the numbers are, or which end of a rubric is best, where the file does not say."),
    )
    score_words = ScoreWordsField(**_about("What letters and worded answers are worth: A=4,B=3,C=2."))
    joined_names = JoinedNamesField(**_about("Whom mistyped names mean: Ada=Ada Ash;Bo Brich=Bo Birch."))
    numbering = fields.String(
        validate=validate.OneOf(["shared", "separate"]),
        **_about("Whether reviewer 1 is author 1 (shared) or not (separate), where both are numbered."),
    )
    out_of = TypedNumber(
        validate=validate.Range(limits.MIN_SCALE_SPAN, limits.MAX_SCORE),
        **_about("The maximum in every gradebook. It changes no percentage."),
    )
    weights = WeightsField(**_about("The parts of the final grade: work=60,reviewing=30,completion=10."))
    encoding = fields.String(
        validate=_validate_encoding, **_about("A text file's character set; UTF-8 by default.")
    )
    seed = fields.Integer(validate=validate.Range(0, 2**31 - 1), **_about("The random seed."))
    replace = fields.Boolean(**_about("Make this the current report even if much of the class is missing."))

    @post_load
    def _to_options(self, data: dict[str, Any], **_: Any) -> Options:
        return Options(**{name: value for name, value in data.items() if value is not None})

    @post_dump(pass_original=True)
    def _without_defaults(self, data: dict[str, Any], options: Options, **_: Any) -> dict[str, Any]:
        default = Options()
        return {name: data[name] for name in data if getattr(options, name) != getattr(default, name)}


_SCHEMA = OptionsSchema()
OPTION_NAMES = tuple(option.name for option in dataclasses.fields(Options))


def load_options(values: Mapping[str, Any], defaults: Options | None = None) -> Options:
    """`defaults` with the given values laid over them. Raises InputError, naming the option."""
    given = {name: value for name, value in values.items() if value not in (None, "", b"")}
    if not given:
        return defaults or Options()
    loaded = load_or_refuse(_SCHEMA, given, "option")
    return dataclasses.replace(defaults or Options(), **{name: getattr(loaded, name) for name in given})

"""From the bytes of any export to one review set per assignment."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from typing import Any

from schemas import limits
from schemas.errors import InputError, UnfittableError
from schemas.findings import Finding
from schemas.options import Options
from schemas.questions import ColumnRole
from schemas.reading.answers import settle
from schemas.reading.building import build_review_set
from schemas.reading.building.selection import assignments
from schemas.reading.cells import folded, quoted
from schemas.reading.recognition import RecognisedExport, read_content, read_records
from schemas.reading.table import Table
from schemas.review_set import ReviewSet

# From an assignment's course and name, and the export's options, to that assignment's options.
OptionsFor = Callable[[str | None, str | None, Options], Options]


@dataclass(frozen=True)
class Refusal:
    course: str | None
    assignment: str | None
    error: InputError

    def describe(self) -> dict[str, Any]:
        """As schemas.report.dry_run.RefusalSchema."""
        error = {
            name: getattr(self.error, name)
            for name in ("code", "problem", "fix", "file", "sheet", "row", "column")
        }
        question = self.error.question and asdict(self.error.question)
        return {"course": self.course, "assignment": self.assignment, **error, "question": question}


@dataclass(frozen=True)
class Export:
    review_sets: tuple[ReviewSet, ...]
    refused: tuple[Refusal, ...]
    options: Options  # as in effect, with a JSON body's own
    columns: tuple[ColumnRole, ...] = ()
    other_rounds: tuple[ReviewSet, ...] = ()  # only where every round was asked for

    def account(self) -> dict[str, Any]:
        """As schemas.report.dry_run.DryRunSchema."""
        understood = [
            {
                "course": review_set.course,
                "assignment": review_set.assignment,
                "round": review_set.round,
                "model": review_set.model,
                "rubric": [asdict(criterion) for criterion in review_set.rubric],
                "instructor_scale": review_set.instructor_scale and asdict(review_set.instructor_scale),
                "input": review_set.account,
                "findings": [asdict(finding) for finding in review_set.findings],
                "questions": [asdict(question) for question in review_set.questions],
            }
            for review_set in self.review_sets
        ]
        refused = [refusal.describe() for refusal in self.refused]
        asked = [refusal.error.question for refusal in self.refused]
        asked += [question for review_set in self.review_sets for question in review_set.questions]
        return {
            "assignments": understood,
            "refused": refused,
            "question": next((asdict(question) for question in asked if question), None),
            "columns": [asdict(column) for column in self.columns],
        }


def dry_run(read: Callable[[], Export]) -> dict[str, Any]:
    """The account of what `read` gives. A refusal that asks is an account too; others are raised."""
    try:
        return read().account()
    except InputError as error:
        if error.question is None:
            raise
        return Export((), (Refusal(None, None, error),), Options(), error.columns).account()


def read_export(
    content: bytes,
    options: Options | None = None,
    *,
    overrides: Mapping[str, Any] | None = None,
    every_round: bool = False,
    options_for: OptionsFor | None = None,
) -> Export:
    """A JSON body's keys win over `options`; `overrides`, such as flags or a query, win over both."""
    limits.enforce(len(content), limits.MAX_BODY_BYTES, "bytes")
    return _build(read_content(content, options or Options(), overrides or {}), every_round, options_for)


def read_rows(
    rows: Sequence[Mapping[str, Any]],
    options: Options | None = None,
    *,
    every_round: bool = False,
    options_for: OptionsFor | None = None,
) -> Export:
    return _build(read_records(rows, options or Options()), every_round, options_for)


def _noting_unused_options(reading: RecognisedExport) -> Table:
    """They are no refusal, since saved defaults go with every file."""
    options, table = reading.options, reading.table
    is_told = bool(table.column_roles)
    takes_values = reading.format == "teammates" or (is_told and options.values in ("scores", "ranks"))
    answers = {folded(text) for text in table.distinct(table["score"])[0]} if options.score_words else set()
    unused = {
        "The choice of columns": options.columns and not is_told,
        "The choice of scores or ranks": options.values and not takes_values,
        "What the worded answers are worth": options.score_words
        and answers.isdisjoint(options.score_words)
        and "winner" not in table.headers,
        "The character set": options.encoding != Options().encoding and not reading.takes_encoding,
        "The choice of format": options.format not in (None, reading.format) and not is_told,
    }
    return table.noting(
        *(
            Finding("option_unused", "warning", f"{what} does not apply to this file.", "It changed nothing.")
            for what, is_unused in unused.items()
            if is_unused
        )
    )


def _build(reading: RecognisedExport, every_round: bool, options_for: OptionsFor | None) -> Export:
    try:
        return _build_each(reading, every_round, options_for)
    except InputError as error:
        error.columns = reading.table.column_roles
        raise


def _build_each(reading: RecognisedExport, every_round: bool, options_for: OptionsFor | None) -> Export:
    if not len(reading.table):
        raise InputError(
            "The file has no reviews.",
            fix="Export it again once peers have reviewed.",
            code="no_peer_reviews",
        )
    built, refused, others = [], [], []
    for course, assignment, rows in assignments(_noting_unused_options(reading), reading.options):
        options = options_for(course, assignment, reading.options) if options_for else reading.options
        try:
            table = settle(rows, options)
            current = build_review_set(course, assignment, table, reading.format, options)
        except UnfittableError as error:
            refused.append(Refusal(course, assignment, error))
            continue
        built.append(current)
        for name in (name for name in current.rounds if every_round and name != current.round):
            with suppress(UnfittableError):
                others.append(
                    build_review_set(course, assignment, table, reading.format, replace(options, round=name))
                )
    if built:
        return Export(
            tuple(built), tuple(refused), reading.options, reading.table.column_roles, tuple(others)
        )
    first = refused[0]
    if len(refused) == 1:
        raise first.error
    raise InputError(
        f"None of the file's {len(refused)} assignments can be analysed. "
        f"In {quoted(first.assignment or first.course or '')}: {first.error.problem}",
        fix=first.error.fix,
        code=first.error.code,
        question=first.error.question,
    )

"""The long table, column by column: what every reader makes of its format."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from schemas import limits
from schemas.errors import InputError
from schemas.findings import Finding
from schemas.option_fields import RubricEntry
from schemas.questions import ColumnRole, Question
from schemas.reading.cells import parse_number, quoted
from schemas.reading.grid import Grid, compacted
from schemas.review_set import Floats, Indexes, Mask, Person, Scale

_THOUSANDS_OR_DECIMALS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
_DECIMAL_COMMA = re.compile(r"[+-]?\d*,\d+")


@dataclass(frozen=True)
class Context:
    """What an export says about an assignment besides its scores."""

    rubric: tuple[RubricEntry, ...] = ()
    roster: tuple[Person, ...] = ()
    findings: tuple[Finding, ...] = ()
    lms_grades: Mapping[str, float] = field(default_factory=dict)
    rows_are_reviews: bool = False  # so that the order of anonymous scores is known to pair them
    set_aside: tuple[dict[str, Any], ...] = ()  # as ReadingLog.set_aside; their findings are among `findings`
    questions: tuple[Question, ...] = ()  # open ones, which do not stop the analysis
    title: str | None = None
    out_of: float | None = None  # the gradebook's maximum
    mark_scale: Scale | None = None  # on which the export's overall marks are known to be
    grade_curve: tuple[tuple[float, float], ...] = ()  # knots: (share of the total's range, of the grade's)
    extra_credit: bool = False  # a score may be a little over its criterion's maximum
    within_teams: bool = False  # the export is known to hold teammates' ratings of each other
    refusal: InputError | None = None  # why it cannot be analysed, where the reader knows best


@dataclass(frozen=True)
class Table:
    texts: list[str]  # code 0 is the blank
    columns: dict[str, Indexes]  # by our name: [entry], into texts; `header` is where a score stood
    rows: Indexes  # [entry], the row of the file; 0 where the format has none
    headers: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # our name -> the file's
    ignored: tuple[str, ...] = ()
    context: Context = field(default_factory=Context)
    contexts: Mapping[str, Context] = field(default_factory=dict)  # by assignment, where they differ
    column_roles: tuple[ColumnRole, ...] = ()

    @classmethod
    def of(cls, names: Sequence[str], entries: Iterable[tuple[int, Sequence[str]]]) -> "Table":
        """From (row of the file, one text per name) pairs."""
        rows: list[int] = []

        def cells() -> Iterable[Sequence[str]]:
            for row, entry in entries:
                rows.append(row)
                yield entry

        grid = Grid.of(cells())
        every = np.arange(len(grid))
        columns = {name: grid.column(index, every) for index, name in enumerate(names)}
        return cls(grid.texts, columns, np.array(rows, np.intp))

    @classmethod
    def joined(cls, tables: Sequence["Table"]) -> "Table":
        """Several assignments' tables as one."""
        if len(tables) <= 1:
            return tables[0] if tables else cls.of((), ())
        limits.enforce(sum(map(len, tables)), limits.MAX_RATINGS, "ratings")
        offsets = np.cumsum([0, *(len(table.texts) for table in tables[:-1])])
        columns = {
            name: np.concatenate(
                [(t[name] + offset) * (t[name] > 0) for t, offset in zip(tables, offsets, strict=True)]
            )
            for name in {name for table in tables for name in table.columns}
        }
        return cls(
            [text for table in tables for text in table.texts],
            columns,
            np.concatenate([table.rows for table in tables]),
            tables[0].headers,
            tables[0].ignored,
            column_roles=tables[0].column_roles,
            contexts={
                name: table.contexts.get(name, table.context)
                for table in tables
                for name in table.distinct(table["assignment"])[0]
            },
        )

    def with_context(self, **changes: Any) -> "Table":
        return replace(self, context=replace(self.context, **changes))

    def noting(self, *findings: Finding) -> "Table":
        """With findings about every assignment."""

        def noted(context: Context) -> Context:
            return replace(context, findings=(*context.findings, *findings))

        contexts = {name: noted(context) for name, context in self.contexts.items()}
        return replace(self, context=noted(self.context), contexts=contexts)

    def filled(self, **texts: str) -> "Table":
        """With columns that have one text throughout."""
        given = {name: text for name, text in texts.items() if text}
        added = {name: np.full(len(self), code) for code, name in enumerate(given, len(self.texts))}
        return replace(self, texts=[*self.texts, *given.values()], columns=self.columns | added)

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, name: str) -> Indexes:
        return self.columns[name] if name in self.columns else np.zeros(len(self), np.intp)

    def take(self, entries: Mask | Indexes) -> "Table":
        columns = {name: codes[entries] for name, codes in self.columns.items()}
        return replace(self, columns=columns, rows=self.rows[entries])

    def distinct(self, codes: Indexes) -> tuple[list[str], Indexes]:
        """The texts of `codes`, sorted and starting with the blank, and each code's place among them."""
        if not codes.any():
            return [""], codes
        used, inverse = compacted(codes)
        texts = [self.texts[code] for code in used.tolist()]
        place = {text: index for index, text in enumerate(sorted({"", *texts}))}
        return list(place), np.array([place[text] for text in texts], np.intp)[inverse]

    def numbers(self, name: str) -> Floats:
        """[entry]: a column's numbers, NaN where blank. Each distinct text is parsed once."""
        if name not in self.columns:
            return np.full(len(self), np.nan)
        texts, index = self.distinct(self[name])
        parsed = [parse_number(text) for text in texts]
        if bad := [place for place, number in enumerate(parsed) if number is None]:
            entry = int(np.isin(index, bad).argmax())
            reviewer = self.texts[self["reviewer"][entry]]
            by = f" from reviewer {quoted(reviewer)}" if reviewer else ""
            problem = f"The {name} {quoted(texts[index[entry]])}{by} is not a number."
            raise self.error(entry, name, problem, "Correct it, or leave it blank.", "not_a_number")
        with_comma = [place for place, text in enumerate(texts) if _DECIMAL_COMMA.fullmatch(text)]
        if with_comma and all(_THOUSANDS_OR_DECIMALS.fullmatch(texts[place]) for place in with_comma):
            problem = f"The comma in {quoted(texts[with_comma[0]])} could mark thousands or decimals."
            fix = "Write it with a decimal point and no thousands mark."
            raise self.error(int((index == with_comma[0]).argmax()), name, problem, fix, "ambiguous_number")
        numbers: Floats = np.array(parsed, float)[index] + 0.0  # no -0.0
        return numbers

    def error(self, entry: int, name: str, problem: str, fix: str, code: str) -> InputError:
        header = self.texts[self["header"][entry]] if name in ("score", "rank") else ""
        column = header or self.headers.get(name, (name,))[0]
        row = int(self.rows[entry]) or None
        return InputError(problem, fix=fix, code=code, row=row, column=column[: limits.MAX_ID_LENGTH])

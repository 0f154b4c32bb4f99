"""A grid as columns under their headers, and what telling them has found so far."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby, islice

import numpy as np

from schemas import limits
from schemas.errors import InputError
from schemas.findings import Finding
from schemas.options import Options
from schemas.questions import Choice, ColumnRole, Question
from schemas.reading.building.reading_log import listed_rows
from schemas.reading.cells import listing, quoted, words
from schemas.reading.columns.column import Column, combined
from schemas.reading.columns.header_row import find_header
from schemas.reading.columns.hints import plain
from schemas.reading.columns.vocabulary import FORM_TIME
from schemas.reading.formats.headers import data_rows
from schemas.reading.grid import Grid
from schemas.review_set import Indexes, Mask

_VALUES_SHOWN = 4
_MOST_CHOICES = 6
_PARTS = re.compile(r"[\[\]:_.]| - ")


@dataclass
class Sheet:
    options: Options
    texts: list[str]
    rows: Indexes  # [row], its number in the file
    header_row: int | None
    in_file: list[Column]
    columns: list[Column]  # once unfolded, no longer the file's
    format: str = "table"
    is_form: bool = False
    holds_ranks: bool | None = None  # where that is not for the score or rank column to say
    is_own: Mask | None = None  # [row]: it is a self-rating that names only one party
    said_once: list[Column] = field(default_factory=list)  # beside a row's several reviews
    findings: list[Finding] = field(default_factory=list)
    questions: list[Question] = field(default_factory=list)  # that do not stop the analysis

    @classmethod
    def of(cls, grid: Grid, options: Options) -> "Sheet":
        header, codes_above = find_header(grid, options)
        rows, texts = data_rows(grid, header), list(grid.texts)
        if (
            "Response Type" in header.cells and "Survey Preview" in texts
        ):  # the teacher's own trials in Qualtrics
            rows = rows[
                grid.column(header.cells.index("Response Type"), rows) != texts.index("Survey Preview")
            ]
        times = Counter(map(words, header.cells))
        in_file = [
            Column(
                cell.replace(" \u2013 ", " - ").replace(" \u2014 ", " - "),
                grid.column(place, rows),
                texts,
                options.score_words,
                cell if times[words(cell)] == 1 and words(cell) and len(cell) < 200 else f"#{place + 1}",
            )
            for place, cell in enumerate(header.cells)
        ]
        row = header.row if grid.first_row and header.row else None
        sheet = cls(options, texts, rows + grid.first_row, row, in_file, _without_side_lists(in_file))
        sheet._take_mapping(codes_above)
        sheet._join_names()
        sheet._fill_down()
        sheet.is_form = options.format == "forms" or any(
            (re.search(FORM_TIME, column.hint.text) and column.kind in ("time", "number", "label"))
            or (place == 0 and column.kind == "time" and ":" in column.sample[0])
            for place, column in enumerate(in_file[:12])
        )
        return sheet

    @property
    def is_native(self) -> bool:
        """Whether it has the long table's own headers."""
        headers = {column.header for column in self.in_file}
        return "author" in headers and bool(headers & {"score", "rank"})

    @property
    def free(self) -> list[Column]:
        """Those with something in them and no role yet."""
        return [column for column in self.columns if not column.role and column.kind != "nothing"]

    def told(self, *roles: str) -> list[Column]:
        return [column for column in self.columns if column.role in roles]

    def one(self, role: str) -> Column | None:
        return next(iter(self.told(role)), None)

    def codes(self, role: str) -> Indexes:
        column = self.one(role)
        return column.codes * column.filled if column else np.zeros(len(self.rows), np.intp)

    def keys(self, *roles: str) -> Indexes:
        """[row]: a number that is the same where the columns with these roles are."""
        return combined(*map(self.codes, roles))

    @property
    def work(self) -> Indexes:
        """[row]: a number for each piece of work, and 0 where there is no author."""
        return np.where(self.codes("author"), self.keys("author", "course", "assignment", "round"), 0)

    def coded(self, texts: Sequence[str]) -> Indexes:
        """Codes for further texts."""
        places = {text: len(self.texts) + place for place, text in enumerate(dict.fromkeys(texts))}
        self.texts.extend(places)
        return np.array([places[text] if text else 0 for text in texts], np.intp)

    def made(
        self, header: str, codes: Indexes, sources: Iterable[Column] = (), role: str | None = None
    ) -> Column:
        """A column made from others, with the role that the columns option gave any of them."""
        column = Column(header, codes, self.texts, self.options.score_words, header, list(sources))
        given = (s.role for s in column.sources if s.is_given and s.role not in ("authors", "reviewers"))
        if told := role or next(given, None):
            column.tell(told)
            column.is_given = not role
        return column

    def stack(self, blocks: list[list[Column | None]], kept: Mask, shared: list[Column]) -> list[Column]:
        """Gives each block a row of its own. `blocks` is [block][column], and `kept` is [row, block].
        Returns the blocks' columns."""
        row, block = np.nonzero(kept)
        limits.enforce(len(row) * len(blocks[0]), limits.MAX_CELLS, "cells")
        blank, stacked = np.zeros(len(self.rows), np.intp), []
        for alike in zip(*blocks, strict=True):
            sources = [column for column in alike if column]
            codes = np.array([column.codes if column else blank for column in alike])[block, row]
            stacked.append(self.made(sources[0].header, codes, sources))
        repeated = [replace(column, codes=column.codes[row], sources=[column]) for column in shared]
        self.rows, self.columns, self.said_once = self.rows[row], repeated + stacked, repeated
        return stacked

    def note_left_out(self, which: Mask, code: str, what: str) -> None:
        if which.any():
            message = f"Left out {int(which.sum()):,} {what}."
            rows = listed_rows(self.rows[which])
            self.findings.append(Finding(code, "warning", message, "Check these rows.", rows=rows))

    def choice(self, label: str, **roles: Sequence[Column | str]) -> Choice:
        """The columns option as it was given, with these roles too."""
        added = {
            role: list(dict.fromkeys(n for c in columns for n in ([c] if isinstance(c, str) else c.names)))
            for role, columns in roles.items()
            if columns
        }
        taken = {words(name) for names in added.values() for name in names}
        given = {
            role: kept
            for role, names in self.options.columns.items()
            if (kept := [name for name in names if words(name) not in taken])
        }
        if "ignore" in added:
            added["ignore"] += given.get("ignore", [])
        return Choice(label, {"columns": given | added})

    def asking(
        self, code: str, problem: str, text: str, choices: Iterable[Choice], column: str | None = None
    ) -> InputError:
        return InputError(
            problem,
            fix="Say what the columns hold.",
            code=code,
            row=self.header_row,
            column=column,
            question=Question(code, text, tuple(islice(choices, _MOST_CHOICES)), "columns"),
        )

    def roles(self) -> tuple[ColumnRole, ...]:
        def shown(column: Column) -> tuple[str, ...]:
            codes = dict.fromkeys(column.codes[column.codes != 0][:200].tolist())
            return tuple(quoted(self.texts[code], 30)[1:-1] for code in islice(codes, _VALUES_SHOWN))

        return tuple(
            ColumnRole(
                c.header[: limits.MAX_ID_LENGTH], c.name, None if c.role == "ignore" else c.role, shown(c)
            )
            for c in self.in_file
            if c.header or c.codes.any()
        )

    def _take_mapping(self, codes_above: list[str]) -> None:
        """A name in the columns option is a header, a position such as #3, or a part of some headers."""
        if not self.options.columns:
            return
        lookups: list[dict[str, list[Column]]] = [{}, {}, {}]
        for place, column in enumerate(self.in_file):
            header = column.header[:1000]
            whole = {f"#{place + 1}", header, *codes_above[place : place + 1]}
            parts = {*map(words, _PARTS.split(header)), column.hint.stem}
            for lookup, keys in zip(lookups, (whole, set(map(words, whole)), parts), strict=True):
                for key in filter(None, keys):
                    lookup.setdefault(key, []).append(column)
        # 'ignore' comes last: it may name a question that the others name for every person.
        for role, names in sorted(self.options.columns.items(), key=lambda item: item[0] == "ignore"):
            for name in names:
                found = lookups[0].get(name) or lookups[1].get(words(name)) or lookups[2].get(words(name), [])
                if role in ("authors", "reviewers") and not found:
                    found = [c for c in self.in_file if f" {plain(name)} " in f" {plain(c.header)} "]
                if not found:
                    self._note_absent(role, name)
                for column in found:
                    column.role, column.is_given = role, True
        self.columns = [column for column in self.in_file if column.is_given or column in self.columns]

    def _note_absent(self, role: str, name: str) -> None:
        problem = f"The file has no column {quoted(name)} to {'leave out' if role == 'ignore' else 'read'}."
        fix = f"Choose from {listing([column.header for column in self.in_file if column.header], 20)}."
        if role != "ignore":
            column = name[: limits.MAX_ID_LENGTH]
            raise InputError(problem, fix=fix, code="missing_column", row=self.header_row, column=column)
        self.findings.append(Finding("option_unused", "warning", problem, "Check its spelling."))

    def _fill_down(self) -> None:
        """A name that is written once, beside the first of its rows, as merged cells are saved in CSV."""
        for place, column in enumerate(self.columns[: 0 if self.is_native else 3]):
            written = np.flatnonzero(column.codes)
            is_sparse = 0.6 * len(self.rows) >= len(written) == column.size > 2 and written[0] == 0
            if is_sparse and (np.diff(written) > 1).mean() > 0.7 and (column.role or column.party):
                codes = np.repeat(column.codes[written], np.diff(written, append=len(self.rows)))
                self.columns[place] = self.made(column.header, codes, [column])
                message = (
                    f"Each cell under {quoted(column.header)} was taken to hold for the blanks below it."
                )
                self.findings.append(Finding("filled_down", "info", message, "If not, fill them in."))

    def _join_names(self) -> None:
        """'Author First Name' also takes the text of 'Author Last Name', as first names are often shared."""
        by_text = {re.sub("surname|family name", "last name", c.hint.text): c for c in self.columns}
        for text, first in by_text.items():
            last = by_text.get(text.replace("first name", "last name"))
            if last and last is not first and last.role in (None, first.role):
                pairs = zip(first.codes.tolist(), last.codes.tolist(), strict=True)
                codes = self.coded([f"{self.texts[a]} {self.texts[b]}".strip() for a, b in pairs])
                self.columns[self.columns.index(first)] = self.made(first.header, codes, (first, last))
                self.columns.remove(last)


def _without_side_lists(columns: list[Column]) -> list[Column]:
    """Beyond an empty column, a list of another length is no part of the table."""
    runs = groupby(columns, key=lambda column: bool(column.header or column.codes.any()))
    panels = [list(run) for is_used, run in runs if is_used]
    if len(panels) < 2:
        return panels[0] if panels else []
    used = [np.any([column.codes != 0 for column in panel], axis=0) for panel in panels]
    main = used[max(range(len(panels)), key=lambda place: sum(c.filled.sum() for c in panels[place]))]

    def is_beside(rows: Mask) -> bool:
        length = int(rows.sum())
        return length > 1.1 * main.sum() or (0 < length < 0.7 * main.sum() and bool(rows[:length].all()))

    return [
        column for panel, rows in zip(panels, used, strict=True) if not is_beside(rows) for column in panel
    ]

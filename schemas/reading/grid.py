"""Rows of text cells, each distinct text held and cleaned once, so that a million rows stay cheap."""

import codecs
import csv
import io
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, count, islice

import numpy as np
import webencodings

from schemas import limits
from schemas.errors import InputError
from schemas.questions import Choice, Question
from schemas.reading.cells import clean
from schemas.review_set import Indexes

SEPARATORS = ",;\t|"
_ROWS_AT_ONCE = 512
_WEB_PAGE = re.compile(
    r"(?i)\s*+(<\?xml[^>]*+>\s*+)?<(!doctype html|!--|(html|head|body|table|meta|div|style)[\s>])"
    r"|From: <Saved by|MIME-Version:"
)
_EXCEL_ENCODINGS = {
    "cp1252": "English or another Western European language",
    "cp1250": "A Central European language",
    "cp1251": "A language in Cyrillic",
    "gb18030": "Simplified Chinese",
    "cp950": "Traditional Chinese",
    "cp932": "Japanese",
    "cp949": "Korean",
}
_END = "\x00end\x00"

# An Open edX cell holds a whole essay.
csv.field_size_limit(limits.MAX_BODY_BYTES)


@dataclass(frozen=True)
class Grid:
    texts: list[str]  # distinct; code 0 is the blank
    codes: Indexes  # [cell], row after row, into texts
    starts: Indexes  # [row], into codes
    widths: Indexes  # [row]
    ends_mid_line: bool = False
    first_row: int = 1  # the number by which people know the first row

    @classmethod
    def of(cls, rows: Iterable[Sequence[str]], ends_mid_line: bool = False, first_row: int = 1) -> "Grid":
        seen: defaultdict[str, int] = defaultdict(count(1).__next__, {"": 0})
        cells, lengths = [np.zeros(0, np.int32)], list[int]()
        remaining = iter(rows)
        while block := list(islice(remaining, _ROWS_AT_ONCE)):
            lengths.extend(map(len, block))
            limits.enforce(len(lengths), limits.MAX_RATINGS, "rows")
            limits.enforce(max(map(len, block)), limits.MAX_COLUMNS, "columns")
            limits.enforce(len(seen), limits.MAX_RATINGS, "different texts")
            cells.append(np.fromiter(map(seen.__getitem__, chain.from_iterable(block)), np.int32))
        cleaned: defaultdict[str, int] = defaultdict(count().__next__)
        recode = np.array([cleaned[clean(text)] for text in seen], np.intp)
        texts = list(cleaned)
        widths = np.array(lengths, np.intp)
        return cls(
            texts, recode[np.concatenate(cells)], np.cumsum(widths) - widths, widths, ends_mid_line, first_row
        )

    def __len__(self) -> int:
        return len(self.starts)

    def row(self, index: int) -> list[str]:
        start = self.starts[index]
        return [self.texts[code] for code in self.codes[start : start + self.widths[index]].tolist()]

    def rows(self, start: int = 0) -> Iterator[tuple[int, list[str]]]:
        """Each row with any text, and its number as a spreadsheet shows it."""
        for index in start + np.flatnonzero(self.filled[start:]):
            yield int(index) + 1, self.row(int(index))

    @cached_property
    def top(self) -> list[tuple[int, list[str]]]:
        """The first rows, among which a header is expected."""
        return list(islice(self.rows(), 30))

    @cached_property
    def filled(self) -> Indexes:
        """[row]: how many of its cells have text."""
        before = np.concatenate([[0], np.cumsum(self.codes != 0, dtype=np.int32)])
        counts: Indexes = before[self.starts + self.widths] - before[self.starts]
        return counts

    def column(self, index: int, rows: Indexes) -> Indexes:
        """The codes of one column in the given rows; blank where a row is too short."""
        return np.where(self.widths[rows] > index, self.codes.take(self.starts[rows] + index, mode="clip"), 0)


def compacted(codes: Indexes) -> tuple[Indexes, Indexes]:
    """The different codes, sorted, and each code's place among them. Counting is faster than sorting."""
    if codes.max(initial=0) > 8 * len(codes):
        return np.unique(codes, return_inverse=True)
    is_used = np.bincount(codes) > 0
    return np.flatnonzero(is_used), (np.cumsum(is_used) - 1)[codes]


def decode(content: bytes, encoding: str = "utf-8-sig") -> str:
    """A byte order mark wins over `encoding`."""
    try:
        return webencodings.decode(
            content, webencodings.Encoding(encoding, codecs.lookup(encoding)), "strict"
        )[0]
    except UnicodeError as error:
        raise InputError(
            f"The file is not {encoding.removesuffix('-sig').upper()} text, a spreadsheet or a backup.",
            fix="Save it as 'CSV UTF-8' or xlsx, or name its character set with the encoding option "
            "(cp1252 for a Western European Excel CSV).",
            code="wrong_encoding",
            question=Question(
                "wrong_encoding",
                "If a spreadsheet saved it as plain CSV, in which language?",
                tuple(Choice(label, {"encoding": name}) for name, label in _EXCEL_ENCODINGS.items()),
                "encoding",
            ),
        ) from error


def parse_csv(text: str, separator: str | None = None) -> Grid:
    limits.enforce(max(text.count("\n"), text.count("\r")), limits.MAX_RATINGS, "lines")
    if text.startswith(("```", "//")):
        problem = "The file starts with a code fence or a comment."
        raise InputError(problem, fix="Delete such lines.", code="malformed_export", row=1)
    if _WEB_PAGE.match(text):
        raise InputError(
            "The file is a saved web page, not an export.",
            fix="Use the system's own download of the reviews, as CSV or xlsx; for Moodle a course backup, "
            "and for Canvas or Moodle also peerlens pull. Or paste its table into a spreadsheet.",
            code="web_page",
        )
    separator = separator or _separator(text)
    limits.enforce(text.count(separator), limits.MAX_CELLS, "cells")
    return Grid.of(_closed_rows(text, separator), ends_mid_line=not text.endswith(("\n", "\r")))


def _split(text: str, separator: str) -> Iterator[list[str]]:
    # StringIO would hold four bytes a character.
    lines = io.TextIOWrapper(io.BytesIO(text.encode(errors="replace")), "utf-8", newline="")
    return csv.reader(lines, delimiter=separator, skipinitialspace=separator != " ")


def _closed_rows(text: str, separator: str) -> Iterator[list[str]]:
    """The rows, refusing a quote that never closes: it swallows the marker that is added at the end."""
    rows = _split(f"{text}\n{_END}", separator)
    last, number = next(rows), 1
    for row in rows:
        yield last
        last, number = row, number + 1
    if last != [_END]:
        raise InputError(
            "A quotation mark opens here and never closes, so the file seems cut short.",
            fix="Export it again, or remove the stray quotation mark.",
            code="truncated",
            row=number,
        )


def _separator(text: str) -> str:
    """The one that splits most of the first rows, their header included.

    csv.Sniffer is misled by titles, decimal commas and cells of several lines.
    """
    if hint := re.match(r'"?sep=([,;\t|])', text):
        return hint[1]
    sample = text[:65_536]
    widths = {
        separator: [len(row) for row in islice(filter(None, _split(sample, separator)), 50)]
        for separator in SEPARATORS
        if separator in sample
    }
    split = {separator: [width for width in found if width > 1] for separator, found in widths.items()}
    share = {separator: len(split[separator]) / len(widths[separator]) for separator in widths}

    def evidence(separator: str) -> tuple[bool, bool, int, int]:
        usual = max(sorted(split[separator], reverse=True), key=split[separator].count)
        return 2 * share[separator] >= max(share.values()), usual > 2, -widths[separator].index(usual), usual

    # R's write.table puts spaces between its quoted cells.
    return max(filter(split.get, split), key=evidence, default=" " if '" "' in sample else ",")

"""One column of a table, and what its cells show it to be."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from schemas.option_fields import RubricEntry
from schemas.reading.building.scales import are_missing_codes
from schemas.reading.cells import (
    MISSING,
    declines,
    folded,
    is_missing,
    parse_answer,
    parse_number,
    parse_yes_no,
    spelling_key,
)
from schemas.reading.columns.hints import Hint, hint_of
from schemas.reading.columns.vocabulary import NOT_A_RATING, SCALE_WORDS, TOTAL
from schemas.reading.grid import compacted
from schemas.review_set import Floats, Indexes, Mask

_SAMPLE = 200
_NOBODY = {*MISSING, "anonymous", "\u2013", "\u2014"}
_LARGEST_RATING = 1000
_MOST_LEVELS = 13  # as A+ to F
ENOUGH_ROWS = 8
_TIME = re.compile(
    r"\d{1,4}[-/.\u5e74] ?\d{1,2}[-/.\u6708] ?\d{1,4}(?![\d-])|.{0,30}\b\d{1,2}:\d\d\b.{0,20}$"
)
_EMAIL = re.compile(r"[^@\s]{1,99}@[^@\s]{3,99}")
_LEVEL = re.compile(r"(level|band|score|grade|rating|nivel|niveau|stufe)\b")
_MAXIMUM = re.compile(
    r"(?:[(\[] ?(?:(?P<low>\d{1,6}) ?(?:-|to) ?|/ ?|out of |max\.?:? ?)?(?P<high>\d{1,6}(?:[.,]\d{1,6})?)"
    r"(?: ?(?:pts|points|marks))? ?[)\]]|/ ?(?P<over>\d{1,6}))$"
)


def is_time(text: str) -> bool:
    return bool(_TIME.match(text))


def combined(*keys: Indexes) -> Indexes:
    """[row]: a number that is the same where all the keys are."""
    joint = keys[0]
    for key in keys[1:]:
        if joint.max(initial=0) > 2**31:
            joint = np.unique(joint, return_inverse=True)[1]
        joint = joint * (int(key.max(initial=0)) + 1) + key
    return joint


def kinds(*keys: Indexes) -> int:
    """How many different combinations the keys have."""
    return int(np.count_nonzero(np.diff(np.sort(combined(*keys)), prepend=-1)))


@dataclass(eq=False)
class Column:
    header: str
    codes: Indexes  # [row], into texts
    texts: list[str]
    score_words: Mapping[str, float | None]
    name: str = ""  # what the columns option calls it
    sources: list["Column"] = field(default_factory=list)  # the file's columns, if it was made from them
    role: str | None = None  # a key of the columns option, once it is told
    is_given: bool = False  # the columns option told it

    def tell(self, role: str) -> None:
        self.role = role
        for source in self.sources:
            if source.role not in ("authors", "reviewers", "winner", "loser"):
                source.tell(role)

    def forget(self) -> None:
        self.tell("ignore")
        self.role = None

    @property
    def names(self) -> list[str]:
        return [name for source in self.sources for name in source.names] or [self.name]

    @cached_property
    def hint(self) -> Hint:
        hint = hint_of(self.header)
        if self.sample and all(_EMAIL.fullmatch(text) for text in self.sample[:20]):
            return replace(hint, party=hint.party or "someone", key="email", is_bare=True)
        if hint.text == "note" and self.kind == "number":  # French and German for a mark
            return replace(hint, role="score")
        return hint

    @cached_property
    def _distinct(self) -> tuple[list[str], Indexes]:
        used, inverse = compacted(self.codes)
        return [self.texts[code] for code in used.tolist()], inverse

    @cached_property
    def filled(self) -> Mask:
        """[row]: it holds more than a blank, 'n/a' or 'anonymous'."""
        texts, inverse = self._distinct
        is_blank = [len(text) < 16 and text.lower() in _NOBODY for text in texts]
        return ~np.array(is_blank, bool)[inverse]

    @cached_property
    def values(self) -> frozenset[str]:
        """Its different cells, as `spelling_key` gives them."""
        texts, inverse = self._distinct
        used = np.flatnonzero(np.bincount(inverse[self.filled])).tolist()
        return frozenset(texts[at] if texts[at].isdecimal() else spelling_key(texts[at]) for at in used)

    @cached_property
    def size(self) -> int:
        """How many different cells it has."""
        return int(np.count_nonzero(np.bincount(self._distinct[1][self.filled])))

    @cached_property
    def sample(self) -> list[str]:
        """Cells from all over it that are not blank."""
        codes = self.codes[self.codes != 0]
        texts = [self.texts[code] for code in codes[:: 1 + len(codes) // _SAMPLE].tolist()]
        no_answers = {text for text in set(texts) if is_missing(text) or declines(text)}
        return [text for text in texts if text not in no_answers]

    @cached_property
    def kind(self) -> str:
        """What most of it holds: nothing, number, time, prose or label."""
        if len(self.sources) == 1:
            return self.sources[0].kind
        sample = self.sample
        if not sample:
            return "nothing"
        counts = Counter(sample).items()
        plain = sum(
            times
            for text, times in counts
            if self.score_words.get(folded(text), parse_number(text)) is not None
        )
        if 2 * plain > len(sample) or self._has_worded_numbers():
            return "number"
        if 2 * sum(times for text, times in counts if is_time(text)) > len(sample):
            return "time"
        is_long = 3 * sum(text.count(" ") > 5 or len(text) > 80 for text in sample) > len(sample)
        return "prose" if is_long and 2 * len(set(sample)) > len(sample) else "label"

    def _has_worded_numbers(self) -> bool:
        """'Good 4' beside 'Weak 2' is a scale, unlike 'Team 4' beside 'Team 2'."""
        counts = Counter(self.sample)
        numbers = {folded(text): parse_answer(text) for text in counts}
        answers = {text: number for text, number in numbers.items() if number is not None}
        if 2 * sum(times for text, times in counts.items() if folded(text) in answers) <= len(self.sample):
            return False
        labels = {re.sub(r"[\W\d]+$", "", text) for text in answers}
        if len(labels) == 1:
            return bool(_LEVEL.match(min(labels))) or labels <= SCALE_WORDS
        return len(answers) <= _MOST_LEVELS and len(set(answers.values())) >= 0.75 * len(answers)

    @cached_property
    def numbers(self) -> Floats:
        """[row]: NaN for blanks, for text and for codes such as -99."""
        if self.kind != "number":
            return np.full(len(self.codes), np.nan)
        texts, inverse = self._distinct
        worths = self.score_words
        parsed = [
            worths.get(folded(text), parse_answer(text)) if worths else parse_answer(text) for text in texts
        ]
        numbers: Floats = np.array(parsed, float).clip(-1e9, 1e9)[inverse]
        return np.where(are_missing_codes(numbers), np.nan, numbers)

    @property
    def is_yes_or_no(self) -> bool:
        return 2 * sum(parse_yes_no(text) is not None for text in self.sample) > len(self.sample)

    @cached_property
    def is_on_a_worded_scale(self) -> bool:
        answers = [folded(text).rstrip("+-") for text in self.sample]
        is_named = self.hint.party and self.hint.is_bare  # teams may be called A, B and C
        usual = sum(answer in SCALE_WORDS and not (is_named and len(answer) == 1) for answer in answers)
        return self.kind == "label" and (self.is_yes_or_no or (3 * usual > len(answers) and self.recurs))

    @property
    def has_few_answers(self) -> bool:
        return self.kind == "label" and 1 < self.size <= min(_MOST_LEVELS, self.filled.sum() / 2)

    @cached_property
    def is_large(self) -> bool:
        """Too large for ratings."""
        return bool(2 * (np.abs(self.numbers) > _LARGEST_RATING).sum() > (~np.isnan(self.numbers)).sum())

    @cached_property
    def is_serial(self) -> bool:
        """Numbers too large for ratings, or that count the rows."""
        given = self.numbers[~np.isnan(self.numbers)]
        steps = np.diff(given)
        counts_rows = len(given) >= ENOUGH_ROWS and (
            (steps > 0).all() or (np.diff(np.sort(given)) == 1).all()
        )
        return self.is_large or bool(counts_rows and not self.hint.role)

    @property
    def is_total(self) -> bool:
        return self.kind == "number" and bool(TOTAL.search(self.hint.text))

    @cached_property
    def is_named_as_no_rating(self) -> bool:
        return not self.hint.text or bool(NOT_A_RATING.search(self.hint.text))

    @property
    def party(self) -> str | None:
        """Whom its header means, if its cells could name them."""
        is_label = self.kind == "label" and (self.hint.key is not None or self.recurs)
        is_title = self.kind == "prose" and (
            (self.sources or [self])[0].recurs or self.hint.party in ("author", "reviewer")
        )
        could_name = is_label or (self.hint.is_bare and (is_title or self.kind in ("label", "number")))
        return self.hint.party if could_name and not self.is_on_a_worded_scale else None

    def criterion(self) -> RubricEntry:
        """Named by the header, less a range such as '(10.0)', '( /5)' or '(1-7)'."""
        header = self.header.replace("\uff08", "(").replace("\uff09", ")") or self.name
        low = high = None
        if stated := _MAXIMUM.search(header[-40:].lower()):
            top = float((stated["high"] or stated["over"]).replace(",", "."))
            if 5 * (self.numbers > top).sum() < len(self.numbers):
                header, high = header[: -len(stated[0])].strip() or header, top
                low = float(stated["low"] or 0)
        return RubricEntry(" ".join(header.split())[:200], low=low, high=high)

    @property
    def recurs(self) -> bool:
        return self.size < 0.8 * int(self.filled.sum())

    def variety_within(self, party: Indexes) -> float:
        """Of the rows on which a party comes again, the share with a new cell here: 0 for a fact about
        that party, 1 for whom they are paired with, and NaN if hardly anyone comes again."""
        both = self.filled & (party != 0)
        parties = kinds(party[both])
        again = int(both.sum()) - parties
        return (
            (kinds(party[both], self.codes[both]) - parties) / again if again > 0.15 * both.sum() else np.nan
        )

    def describes(self, party: Indexes) -> bool:
        """Whether it stays the same for each party far more often than ratings would by chance."""
        both = self.filled & (party != 0)
        shares = np.unique(self.codes[both], return_counts=True)[1] / max(1, both.sum())
        alike = float(shares @ shares)
        return (
            alike < 0.7
            and self.variety_within(party) == 0
            and alike ** (both.sum() - kinds(party[both])) < 1e-5
        )

    def overlap(self, other: "Column") -> float:
        """The share of the shorter list of people that is in the other too."""
        return len(self.values & other.values) / max(1, min(len(self.values), len(other.values)))

    def is_alias_of(self, other: "Column") -> bool:
        """Whether the two map one to one, but for slips, as someone's id, name and email do."""
        both = self.filled & other.filled
        mine, theirs = self.codes[both], other.codes[both]
        if both.sum() < 0.8 * other.filled.sum() or not both.any():
            return False
        return kinds(mine, theirs) <= 1.25 * min(kinds(mine), kinds(theirs)) and (
            (mine == theirs).mean() > 0.8 or self.overlap(other) < 0.5 or self.recurs
        )

"""The order of an assignment's rounds, and which one is analysed."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np
from dateutil import parser

from schemas import limits
from schemas.errors import UnfittableError
from schemas.findings import count_of
from schemas.questions import Choice, Question
from schemas.reading.building.entries import CALIBRATION, INSTRUCTOR, MOST_LISTED, PEER, Entries, named
from schemas.reading.building.reading_log import ReadingLog
from schemas.reading.building.selection import find_id
from schemas.reading.building.spellings import unify
from schemas.reading.cells import folded, listing, quoted
from schemas.reading.table import Table
from schemas.review_set import Indexes

_ORDINALS = {
    word: place
    for series in ("first second third fourth fifth", "one two three four five", "i ii iii iv v")
    for place, word in enumerate(series.split(), 1)
}
_STAGES = {
    **dict.fromkeys(("outline", "rough", "initial", "pre"), -1),
    **dict.fromkeys(("revised", "revision", "rewrite", "post"), 1),
    **dict.fromkeys(("final", "last"), 2),
}
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY = r"\d{1,2}(?:st|nd|rd|th)?"
_DATE = re.compile(
    rf"\b(?:\d{{4}}[./-]\d\d?[./-]\d\d?|(?P<first>\d\d?)(?:/|[.-](?=\d\d?[.-]\d\d))(?P<second>\d\d?)"
    rf"(?:[./-]\d{{2,4}})?|(?:{_DAY}[ -])?{_MONTH}(?:[ -]{_DAY}\b)?(?:,?[ -]\d{{4}})?)"
    r"(?:[ t]\d\d?:\d\d(?::\d\d)?(?: ?[ap]m)?)?(?!\w)"
)
_NO_YEAR = datetime(4, 1, 1, tzinfo=UTC)  # a leap year


@dataclass(frozen=True)
class Round:
    name: str | None
    every: tuple[str, ...]  # the earliest first
    entries: Entries
    absent: tuple[str, ...] = ()  # authors whom peers reviewed only in earlier rounds


def one_round(entries: Entries, table: Table, wanted: str | None, log: ReadingLog) -> Round:
    """The wanted round, or else the last that is well under way."""
    names, (index,), _, _ = unify(table, ("round",), always=True)
    if len(names) == 1:
        return Round(wanted, (), entries)
    if not wanted:
        fix = "Check which column is read as the round."
        limits.enforce(len(names) - 1, limits.MAX_ASSIGNMENTS, "rounds", fix)
    index = index[entries.source]
    is_judged = entries.scored | entries.ranked
    by_peers = (
        is_judged & (entries.role <= PEER) & (entries.author != entries.reviewer) & (entries.author != 0)
    )
    authors = _distinct_by_round(index[by_peers], entries.author[by_peers], len(names))
    reviewers = _distinct_by_round(index[by_peers], entries.reviewer[by_peers], len(names))
    place = {name: number for number, name in enumerate(names)}
    orders = [[place[name] for name in order] for order in possible_orders(names[1:])]
    defaults = list(dict.fromkeys(_last_under_way(order, authors, reviewers) for order in orders))
    if len(defaults) > 1 and not wanted:
        raise _which_is_later([names[number] for number in defaults])
    order, default = orders[0], defaults[0]
    chosen = find_id(names, wanted, "round", UnfittableError) if wanted else default
    every = tuple(names[number] for number in order)
    if len(every) == 1:
        return Round(names[chosen], every, entries)

    message = f"The file has rounds {listing(list(every))}; this report is on {quoted(names[chosen])}."
    log.note("several_rounds", "info", message, "Each round can have a report of its own.")
    position = order.index(chosen)
    if not wanted and (begun := [number for number in order[position + 1 :] if authors[number]]):
        message = (
            f"Round {quoted(names[begun[-1]])} has barely begun: it has reviews of "
            f"{count_of(authors[begun[-1]], 'author')}, against {authors[chosen]:,} in this report's."
        )
        log.note("round_just_begun", "action", message, "Choose that round if it is the one that you want.")
    is_staff, roundless = entries.role == INSTRUCTOR, index == 0
    # Calibration serves every round, and a mark that names none is for the finished work.
    timeless = (entries.role == CALIBRATION) | (is_staff & (chosen in defaults))
    if chosen in defaults and (is_staff & roundless & is_judged).any():
        message = f"The instructor's marks that name no round were taken to be for {quoted(names[chosen])}."
        log.note("marks_without_round", "warning", message, "If they are for another, fill in their round.")
    stray = roundless & is_judged & ~timeless & ~is_staff
    log.discard(entries.take(stray), "missing_round", "with no round", "Fill in the round.")
    earlier = named(entries.people, entries.author[by_peers & np.isin(index, order[:position])])
    present = set(named(entries.people, entries.author[by_peers & (index == chosen)]))
    absent = tuple(author for author in earlier if author not in present)
    if absent:
        message = (
            f"Peers reviewed {count_of(len(absent), 'author')} in an earlier round but not in "
            f"{quoted(names[chosen])}, so peers give them no grade here."
        )
        action = "Mark them yourself, or take their grade from that round."
        log.note("absent_from_round", "action", message, action, students=absent[:MOST_LISTED])
    kept = entries.take((index == chosen) | (roundless & timeless))
    # Where no author recurs, the ids are of each round's own submissions.
    return Round(names[chosen], every, kept, absent if len(absent) < len(earlier) else ())


def _distinct_by_round(round_: Indexes, person: Indexes, rounds: int) -> list[int]:
    size = int(person.max(initial=0)) + 1
    counts: list[int] = np.bincount(np.unique(round_ * size + person) // size, minlength=rounds).tolist()
    return counts


def _last_under_way(order: list[int], authors: list[int], reviewers: list[int]) -> int:
    """A round takes over once it has half as many authors, and a third as many reviewers, as the last."""
    current = order[0]
    for later in order[1:]:
        if 2 * authors[later] >= authors[current] and 3 * reviewers[later] >= reviewers[current]:
            current = later
    return current


def _which_is_later(names: list[str]) -> UnfittableError:
    return UnfittableError(
        f"The rounds are dates that could have the day or the month first, so either of {listing(names)} "
        "could be the last.",
        fix="Choose the round.",
        code="ambiguous_dates",
        question=Question(
            "ambiguous_dates",
            "Which round should be analysed?",
            tuple(Choice(name, {"round": name}) for name in names),
            option="round",
        ),
    )


def possible_orders(names: Sequence[str]) -> list[list[str]]:
    """The earliest first: two ways, if they are dates that do not show whether the day comes first."""
    found = {name: match for name in names if (match := _DATE.search(folded(name)))}
    # Beside dates, only a stage such as 'final' has a known place.
    if found and all(_by_words(name)[0] for name in names if name not in found):
        dated = filter(None, (_dates(found, day_first) for day_first in (False, True)))
        if orders := [
            sorted(names, key=lambda name: (0, dates[name]) if name in dates else (_by_words(name)[0], 0))
            for dates in dated
        ]:
            return orders
    return [sorted(names, key=_by_words)]


def _dates(found: dict[str, re.Match[str]], day_first: bool) -> dict[str, float] | None:
    """Days from an arbitrary start; None if they are not all dates when read this way."""
    dates = {}
    for name, match in found.items():
        if match["first"] and (
            int(match["second" if day_first else "first"]) > 12 or ("." in match[0] and not day_first)
        ):
            return None
        try:
            dates[name] = parser.parse(
                match[0], default=_NO_YEAR, dayfirst=day_first and bool(match["first"])
            )
        except (ValueError, OverflowError):
            return None
    days = {name: (date - _NO_YEAR).total_seconds() / 86_400 for name, date in dates.items()}
    if all(date.year == _NO_YEAR.year for date in dates.values()):
        # A term may span New Year: it starts after the longest gap.
        in_year = sorted(days.values())
        start = in_year[int(np.diff(in_year, prepend=in_year[-1] - 366).argmax())]
        return {name: (day - start) % 366 for name, day in days.items()}
    return days


def _by_words(name: str) -> tuple[int, list[int], str]:
    """Puts 'draft 2' before 'draft 10', 'first' before 'second', and 'final' after them all."""
    parts = re.findall(r"\d{1,18}|[^\W\d_]+", folded(name))
    stage = max((_STAGES[part] for part in parts if part in _STAGES), default=0)
    numbers = [_ORDINALS.get(part) or int(part) for part in parts if part.isdecimal() or part in _ORDINALS]
    return stage, numbers, name

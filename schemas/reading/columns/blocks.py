"""Rows that hold several reviews, each in a block of columns that starts or ends with a person.

'Teammate 1, Effort, Skill, Teammate 2, Effort, Skill'; 'Grade 1, Peer 1, Grade 2, Peer 2'.
"""

import re
from collections import Counter, defaultdict
from itertools import pairwise

import numpy as np

from schemas.reading.cells import listing, quoted
from schemas.reading.columns.column import Column
from schemas.reading.columns.hints import plain
from schemas.reading.columns.sheet import Sheet
from schemas.reading.columns.vocabulary import NOT_A_RATING, PARTIES, SCORE, SELF

Block = list[tuple[str, Column]]  # each column, after the words by which it is the same in every block

_SLOT_PARTIES = ("author", "reviewer", "member", "peer", "team", "work")
_PERSON_NUMBER = re.compile(rf"(?:{'|'.join(PARTIES.values())}|\b[pr]) (\d+)")
# 'Clarity 2', 'Clarity2', 'Clarity.1' or 'Clarity (2)': how tools keep a repeated header distinct.
_REPEAT_MARK = re.compile(r"[ ._#]{0,2}\(?\d{1,2}\)?$")


def is_rating(column: Column) -> bool:
    """Whether it may hold a person's ratings, as far as can be told before the sheet is unfolded."""
    if column.role:
        return column.role in ("criteria", "score", "rank", "authors", "reviewers")
    is_numeric = column.kind == "number" and not column.is_large
    return (is_numeric and not (column.hint.key and column.hint.is_bare)) or column.is_on_a_worded_scale


def aligned(blocks: list[Block]) -> list[list[Column | None]] | None:
    """[block][question]: matched by their words, or else by their order. None if neither fits."""
    keyed = []
    for block in blocks:
        seen = Counter[str]()
        keyed.append({(text, seen.update([text]) or seen[text]): column for text, column in block})
    times = Counter(key for block in keyed for key in block)
    keys = [key for key in times if times[key] > 1]
    unmatched = [c for block in keyed[:-1] for key, c in block.items() if times[key] == 1 and is_rating(c)]
    if not unmatched and all(block.keys() & keys for block in keyed):
        return [[block.get(key) for key in keys] for block in keyed]
    ratings: list[list[Column | None]] = [
        [column for _, column in block if is_rating(column) or column.kind == "nothing"] for block in blocks
    ]
    width = len(ratings[0])
    if width and all(len(block) == width for block in ratings[:-1]) and len(ratings[-1]) >= width:
        return [block[:width] for block in ratings]
    return None


def unfold(sheet: Sheet) -> bool:
    for slots in _slots(sheet):
        if blocks := _in_turn(sheet, slots) or _by_number(sheet, slots):
            _stack(sheet, slots, blocks)
            return True
    return False


def _slots(sheet: Sheet) -> list[list[Column]]:
    """Sets of columns that ask for one person after another. Unlike answers, they differ within a row."""
    alike: dict[tuple[str | None, str | None], list[Column]] = defaultdict(list)
    stems = {column.hint.stem: column.role for column in sheet.told("author", "reviewer")}
    for column in sheet.columns:
        hint = column.hint
        party = column.role or stems.get(hint.stem)
        if party in ("author", "reviewer"):
            alike[party, "given"].append(column)
        elif not column.role and not (hint.is_bare and column.kind == "time"):
            if hint.party in _SLOT_PARTIES and (column.party or column.kind == "nothing"):
                alike[hint.party, hint.key].append(column)
            if column.kind in ("label", "nothing") or column.party:
                alike[None, hint.stem].append(column)
    found = []
    for (party, _), slots in sorted(alike.items(), key=lambda item: (item[0][1] != "given", -len(item[1]))):
        used = [slot for slot in slots if slot.kind != "nothing"]
        if len(used) < 2 or not (party or used[0].party or _holds_names(used)):
            continue
        if used[0].kind == "number" and not (used[0].role or used[0].hint.key or used[0].is_large):
            # 'Judge 1' holds that judge's scores, unless 'Score 1' does.
            scores = [c for c in sheet.columns if c not in slots and re.search(SCORE, c.hint.text)]
            if party == "reviewer" and len(scores) < len(slots):
                continue
        named = np.sort([slot.codes * slot.filled for slot in used], axis=0)
        twice = ((named[1:] == named[:-1]) & (named[1:] != 0)).any(axis=0)
        if twice.sum() <= 0.15 * len(twice):
            found.append(slots)
    return found


def _holds_names(slots: list[Column]) -> bool:
    first = slots[0]
    return not (first.is_named_as_no_rating or first.is_on_a_worded_scale) and first.overlap(slots[1]) > 0.2


def _in_turn(sheet: Sheet, slots: list[Column]) -> list[Block] | None:
    """The blocks, where ratings stand between one person and the next."""
    columns = sheet.columns
    starts = [columns.index(slot) for slot in slots]
    is_rated = [any(map(is_rating, columns[start + 1 : end])) for start, end in pairwise(starts)]
    if is_rated[:2] == [False, True] and not re.search(r"\d", slots[0].header):
        del slots[0], starts[0]  # the respondent's own name
    between = [column for column in columns[starts[0] + 1 : starts[1]] if is_rating(column)]
    if not between:
        return None
    follows = {column.hint.stem for column in columns[starts[-1] + 1 :]}
    precedes = {column.hint.stem for column in columns[: starts[0]]}
    if between[-1].hint.stem in precedes - follows:
        lead = starts[1] - columns.index(next(c for c in between if c.hint.stem not in follows))
        starts = [max(0, start - lead) for start in starts]
    return [
        [(column.hint.stem, column) for column in columns[start:end] if column not in slots]
        for start, end in pairwise([*starts, len(columns)])
    ]


def _by_number(sheet: Sheet, slots: list[Column]) -> list[Block] | None:
    """The blocks, where the people come first: 'Peer 1, Peer 2, Effort 1, Effort 2'."""

    def number(column: Column) -> str | None:
        found = _PERSON_NUMBER.findall(column.hint.text) or re.findall(r"\d+", column.header[:300])
        return found[-1] if found else None

    blocks: dict[str | None, Block] = {number(slot): [] for slot in slots}
    for column in sheet.columns:
        if column not in slots and number(column) in blocks:
            blocks[number(column)].append((column.hint.stem, column))
    is_whole = len(blocks) == len(slots) and None not in blocks and all(blocks.values())
    return (
        list(blocks.values()) if is_whole and any(is_rating(c) for _, c in blocks[number(slots[0])]) else None
    )


def _stack(sheet: Sheet, slots: list[Column], blocks: list[Block]) -> None:
    questions = aligned(blocks)
    if not questions:
        problem = f"The questions that follow {listing([slot.header for slot in slots], 3)} are not the same."
        raise sheet.asking("unlike_blocks", problem, "Which columns hold the scores for each of them?", ())
    used = {*slots, *(column for block in questions for column in block)}
    shared = [column for column in sheet.columns if column not in used]
    party = _party(sheet, slots, shared)
    people: list[Column | None] = [*slots]
    own = _own_block(shared, questions[0], party)
    if own:
        shared = [column for column in shared if column not in own]
        people, questions = [*people, None], [*questions, own]
    stacks = [[person, *block] for person, block in zip(people, questions, strict=True)]
    is_used = [
        np.any([c.filled for c in block if c and (c is block[0] or is_rating(c))] or [sheet.rows < 0], axis=0)
        for block in stacks
    ]
    kept = np.column_stack(is_used)
    person, *stacked = sheet.stack(stacks, kept, shared)
    person.tell(party)
    person.is_given = True
    sheet.is_own = np.nonzero(kept)[1] == len(slots) if own else None
    bare = list(map(_unnumbered, stacked))
    for column, header in zip(stacked, bare, strict=True):
        if header and bare.count(header) == 1 and not NOT_A_RATING.search(plain(header)):
            column.header = header
    sheet.format = "forms"


def _unnumbered(column: Column) -> str:
    """'Member: effort' for 'Member 1: effort' beside 'Member 2: effort'; 'Q1' stays."""
    first, second = (re.split(r"( ?#?\d+)", source.header) for source in (column.sources * 2)[:2])
    if len(first) != len(second):
        return column.header if len(first) < len(second) else _REPEAT_MARK.sub("", column.header)
    return "".join(part for at, part in enumerate(first) if at % 2 == 0 or part == second[at]).strip(" _.:-")


def _own_block(shared: list[Column], questions: list[Column | None], party: str) -> list[Column | None]:
    """The same questions once more, about oneself: so headed, or asked with no name."""
    asked = [column for column in questions if column and is_rating(column)]
    ratings = [column for column in shared if is_rating(column) or column.role == "self_rating"]
    own = [column for column in ratings if re.search(SELF, column.hint.text) or column.role == "self_rating"]
    if len(own) != len(asked) and party == "author":
        stems = {column.hint.stem for column in asked}
        own = [c for c in ratings if c.hint.text in stems or re.search(r"\b(your?|my|i)\b", c.hint.text)]
    if len(own) != len(asked) or not own:
        return []
    answers = dict(zip(asked, own, strict=True))
    for column in own:
        column.role, column.is_given = None, False
    return [column and answers.get(column) for column in questions]


def _party(sheet: Sheet, slots: list[Column], shared: list[Column]) -> str:
    """Whether the blocks name those whom the row's person reviewed, or those who reviewed them."""
    said = next((slot.role for slot in slots if slot.role), slots[0].hint.party)
    others = {column.role or column.party for column in shared}
    if said in ("author", "reviewer"):
        return said
    if "author" in others:
        return "reviewer"
    if sheet.is_form or others & {"reviewer", "you", "respondent"} or said in ("member", "team", "work"):
        return "author"
    if "work" in others or any(re.match(rf"{SCORE}(?<=grade)|mark", c.hint.text) for c in sheet.columns):
        return "reviewer"
    name = quoted(slots[0].header)
    raise sheet.asking(
        "unclear_direction",
        "The file does not say who reviewed whom.",
        f"Did those under {name} give the scores beside them, or receive them?",
        (sheet.choice("They gave them", reviewer=slots), sheet.choice("They received them", author=slots)),
    )

"""Pairwise comparisons, unfolded to rankings of two."""

import re
from itertools import combinations

import numpy as np

from schemas.errors import InputError
from schemas.questions import Choice, Question
from schemas.reading.cells import quoted
from schemas.reading.columns.column import Column
from schemas.reading.columns.sheet import Sheet

_MOST_COLUMNS = 20
_VERDICT = re.compile(r"choice|decision|result|preference|outcome|response|.* (wins?|won|chosen|preferred)")
_SIDE = re.compile(r"\b([12ab]|left|right|first|second)\b")


def unfold(sheet: Sheet) -> bool:
    winner, loser = (
        sheet.one(role) or next((column for column in sheet.free if column.hint.role == role), None)
        for role in ("winner", "loser")
    )
    if winner and loser:
        if not (winner.is_given or winner.overlap(loser)):
            return False
        winner.tell("winner")
        loser.tell("loser")
        used = [winner, loser]
    elif (verdict := winner or next((c for c in sheet.free if _VERDICT.fullmatch(c.hint.text)), None)) and (
        found := _chosen_from_two(sheet, verdict)
    ):
        winner, loser, used = found
    else:
        return False
    count = len(sheet.rows)
    places = [sheet.made("rank", np.repeat(code, count)) for code in sheet.coded(["1", "2"])]
    review = sheet.made("comparison", sheet.coded([f"comparison-{row}" for row in sheet.rows.tolist()]))
    shared = [c for c in sheet.columns if c not in used and "review" not in (c.role, c.hint.role)]
    decided = np.column_stack([winner.filled & loser.filled & (winner.codes != loser.codes)] * 2)
    sheet.note_left_out(
        ~decided[:, 0] & (winner.filled | loser.filled), "undecided", "comparisons with no winner"
    )
    stacked = sheet.stack([[winner, places[0], review], [loser, places[1], review]], decided, shared)
    for column, role in zip(stacked, ("author", "rank", "review"), strict=True):
        column.role, column.is_given = role, True
    return True


def _chosen_from_two(sheet: Sheet, verdict: Column) -> tuple[Column, Column, list[Column]] | None:
    """'Left, Right, Winner', where the last repeats one of the two, or says 'left' or 'right', or 1 or 2."""
    shown = [c for c in sheet.told("authors") or sheet.free if c is not verdict and c.size > 2][
        :_MOST_COLUMNS
    ]
    for left, right in combinations(shown, 2):
        words = [set(column.hint.text.split()) for column in (left, right)]
        won = []
        for column, own in ((left, words[0] - words[1]), (right, words[1] - words[0])):
            said = [code for code in np.unique(verdict.codes).tolist() if sheet.texts[code].lower() in own]
            won.append(
                np.isin(verdict.codes, said) if verdict.size <= 3 and said else verdict.codes == column.codes
            )
        if verdict.kind == "number" and verdict.size <= 3 and _are_two_sides(left, right):
            _ask_what_zero_means(verdict, left, right)
            won = [verdict.numbers == 1, verdict.numbers == 2]
        is_either = won[0].any() and won[1].any() and (won[0] ^ won[1]).sum() > 0.8 * verdict.filled.sum()
        if is_either and left.overlap(right) > 0.3:
            verdict.tell("winner")
            left.role = right.role = "authors"
            winner = sheet.made(verdict.header, np.select(won, [left.codes, right.codes], left.codes))
            loser = sheet.made(verdict.header, np.select(won, [right.codes, left.codes], left.codes))
            return winner, loser, [verdict, left, right]
    return None


def _are_two_sides(left: Column, right: Column) -> bool:
    """'Script 1' and 'Script 2', which hold the same works and never the same in one row."""
    [first, second] = (_SIDE.sub("", column.hint.text).strip() for column in (left, right))
    return (
        first == second and left.overlap(right) > 0.3 and not (left.codes == right.codes)[left.filled].any()
    )


def _ask_what_zero_means(verdict: Column, left: Column, right: Column) -> None:
    """Some programs write 1 where the first won, and others count the sides from 0."""
    if 0 in verdict.numbers and 2 not in verdict.numbers:
        choices = tuple(
            Choice(f"That {quoted(side.header)} won", {"score_words": {"1": number, "0": 3 - number}})
            for number, side in ((1, left), (2, right))
        )
        raise InputError(
            f"{quoted(verdict.header)} holds 0 and 1, and either could mean that the first won.",
            fix="Say which it is.",
            code="unclear_winner",
            question=Question("unclear_winner", "What does a 1 mean?", choices),
        )

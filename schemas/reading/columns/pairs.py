"""Pairwise comparisons, unfolded to rankings of two."""

from itertools import combinations

import numpy as np

from schemas.reading.columns.column import Column
from schemas.reading.columns.sheet import Sheet

_MOST_COLUMNS = 20
_VERDICTS = ("choice", "decision", "result", "preference", "outcome")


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
    elif (verdict := winner or next((c for c in sheet.free if c.hint.text in _VERDICTS), None)) and (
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
    """'Left, Right, Winner', where the last repeats one of the two, or says 'left' or 'right'."""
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
        is_either = won[0].any() and won[1].any() and (won[0] ^ won[1]).sum() > 0.8 * verdict.filled.sum()
        if is_either and left.overlap(right) > 0.3:
            verdict.tell("winner")
            left.role = right.role = "authors"
            winner = sheet.made(verdict.header, np.select(won, [left.codes, right.codes], left.codes))
            loser = sheet.made(verdict.header, np.select(won, [right.codes, left.codes], left.codes))
            return winner, loser, [verdict, left, right]
    return None

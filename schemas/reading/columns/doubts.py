"""Numeric columns that may or may not count towards the grade, and what to ask about them."""

import re

import numpy as np

from schemas import limits
from schemas.questions import Question
from schemas.reading.cells import listing, quoted
from schemas.reading.columns import totals
from schemas.reading.columns.column import ENOUGH_ROWS, Column, kinds
from schemas.reading.columns.sheet import Sheet
from schemas.reading.columns.vocabulary import MAY_BE_ABOUT_REVIEWER
from schemas.review_set import Floats, Indexes

_DRAFT = re.compile(
    r"\b((draft|round|version|wave|time|t) \d|(first|second|final) draft"
    r"|pre|post|before|after|initial|revised)\b"
)


def _top(column: Column) -> float:
    return float(np.nanquantile(np.append(column.numbers, 0), 0.95))


def ask_beside_score(sheet: Sheet, score: Column, others: list[Column]) -> None:
    """A score that is not made from the other ratings could stand for them, or be one more."""
    alike = [c for c in others if c.kind != "number" or (_top(c) <= 2 * _top(score) and c.size <= 21)]
    if alike and (not sheet.is_native or len(alike) > 1):
        names, name = listing([column.header for column in alike], 4), quoted(score.header)
        choices = (
            sheet.choice(f"{names} and {name}", criteria=[*alike, score]),
            sheet.choice(f"Only {name}", score=[score]),
            sheet.choice(f"Only {names}", criteria=alike),
        )
        if sheet.is_native:
            sheet.questions.append(
                Question("unclear_scores", "Which columns count towards the grade?", choices[1::-1])
            )
            return
        problem = f"{name} is not the sum or the mean of {names}."
        raise sheet.asking("unclear_scores", problem, "Which columns count towards the grade?", choices)


def ask_about_odd_ones(sheet: Sheet, criteria: list[Column]) -> None:
    """Numbers that look like an id, a count or a time, under a header that does not say so."""
    numeric = [c for c in criteria if c.kind == "number" and not c.criterion().high]
    tops = sorted(map(_top, criteria))
    usual = max(tops[(len(tops) - 1) // 2], 2.5) if tops else 0
    odd = [c for c in numeric if len(criteria) > 1 and _top(c) > 4 * usual and not _weighs_more(c, criteria)]
    if not sheet.one("reviewer"):
        odd += [c for c in numeric if c not in odd and _never_repeats(c, sheet.work, expected=3)]
    if len(criteria) <= limits.MAX_CRITERIA and not _add_up(sheet, criteria):
        for is_unlike in (_is_computed, _is_constant, _counts_trials, _is_reversed, _is_unrelated):
            unlike = [c for c in numeric if is_unlike(c, [o for o in criteria if o not in (c, *odd)], sheet)]
            odd += [column for column in unlike if column not in odd and 2 * len(unlike) <= len(criteria)]
        odd += [column for column in _outside_total(sheet, criteria) if column not in odd]
    for column in odd[:1]:
        name, rest = (
            listing([each.header for each in odd], 4),
            [other for other in criteria if other not in odd],
        )
        choices = [
            sheet.choice("Something else: leave it out", criteria=rest, ignore=odd),
            sheet.choice("Scores for one more criterion", criteria=criteria),
        ]
        if not sheet.one("reviewer") and column.recurs:
            choices.insert(0, sheet.choice("Who gave the review", reviewer=[column]))
            if (author := sheet.one("author")) and author.party != "author":
                label = f"Whom {quoted(author.header)} reviewed"
                choices.insert(1, sheet.choice(label, author=[column], reviewer=[author]))
        problem = f"The numbers in {name} do not look like the other scores."
        raise sheet.asking(
            "unclear_scores",
            problem,
            f"What is in {name}?" if odd[1:] else f"What does {name} hold?",
            choices,
            column.header[:80],
        )


def _add_up(sheet: Sheet, criteria: list[Column]) -> bool:
    return any(totals.agreement(c, criteria)[1].mean() > 0.8 for c in sheet.free if c.is_total and criteria)


def _outside_total(sheet: Sheet, criteria: list[Column]) -> list[Column]:
    """The few that the file's one total leaves out, at either end of those that it adds up."""
    if sum(column.is_total for column in sheet.free) != 1:
        return []
    for count in range(1, min(4, (len(criteria) + 1) // 2)):
        for before in range(count + 1):
            run = criteria[before : len(criteria) - count + before]
            if _add_up(sheet, run):
                return [column for column in criteria if column not in run]
    return []


def _is_computed(column: Column, others: list[Column], sheet: Sheet) -> bool:
    """Such as 3.67 or -2, where most of the others have no such number."""

    def share(each: Column) -> float:
        return float(((np.nan_to_num(each.numbers) * 4 % 1 != 0) | (each.numbers < 0)).mean())

    return share(column) > 0.2 and 2 * sum(share(other) == 0 for other in others) > len(others)


def _is_constant(column: Column, others: list[Column], sheet: Sheet) -> bool:
    """The same on every row, as a semester is, and below the top that the others share."""
    tops = {float(np.nanmax(np.append(other.numbers, 0))) for other in others}
    is_long = column.filled.sum() >= 3 * ENOUGH_ROWS
    return bool(column.size == 1 and is_long and len(tops) == 1 and _top(column) < min(tops))


def _counts_trials(column: Column, others: list[Column], sheet: Sheet) -> bool:
    reviewer = sheet.codes("reviewer")
    return bool(reviewer.all()) and _never_repeats(column, reviewer, expected=10)


def _is_reversed(column: Column, others: list[Column], sheet: Sheet) -> bool:
    """An item beside its reverse-coded copy."""
    earlier = (other for other in others if sheet.columns.index(other) < sheet.columns.index(column))
    return any((correlation(column.numbers, other.numbers) or 0) < -0.9999 for other in earlier)


def _is_unrelated(column: Column, others: list[Column], sheet: Sheet) -> bool:
    """Good work does well on every criterion. This neither follows the others nor keeps to their scale."""
    usual = np.array([other.numbers for other in others if other.kind == "number" and _top(other)])
    stems = {other.hint.stem for other in others}
    is_apart = (
        re.search(MAY_BE_ABOUT_REVIEWER, column.hint.text)
        or (len(others) > 2 and len(stems) == 1 and column.hint.stem not in stems)  # beside Q1, Q2 and Q3
        or (column.values == {"1", "2"} and all(other.size > 3 for other in others))
    )
    if len(usual) and is_apart:
        return _follows(column.numbers, usual.mean(axis=0)) is False
    if len(usual) < 2 or _lies_high(column):
        return False
    low, high = min(1, np.median(np.nanmin(usual, axis=1))), max(5, np.nanmax(usual))
    is_outside = (column.numbers < low) | (column.numbers > high)
    return bool(is_outside.mean() > 0.05) and _follows(column.numbers, usual.mean(axis=0)) is False


def _weighs_more(column: Column, criteria: list[Column]) -> bool:
    """'Content' out of 30 beside 'Spelling' out of 5."""
    rest = np.nansum([other.numbers for other in criteria if other is not column], axis=0)
    return _top(column) <= 50 and _lies_high(column) and bool(_follows(column.numbers, rest))


def _lies_high(column: Column) -> bool:
    """Scores lie towards the top of their range, as counts do not."""
    return _top(column) > 1 and bool(np.nanmedian(column.numbers) > 0.6 * _top(column))


def _follows(one: Floats, other: Floats) -> bool | None:
    """Whether they rise together more than by chance."""
    found = correlation(one, other)
    return None if found is None else found > max(0.2, 2 / len(one) ** 0.5)


def correlation(one: Floats, other: Floats) -> float | None:
    """None with too few rows to tell."""
    both = ~np.isnan(one + other)
    if both.sum() < 3 * ENOUGH_ROWS:
        return None
    return (
        float(np.corrcoef(one[both], other[both])[0, 1]) if np.ptp(one[both]) and np.ptp(other[both]) else 0.0
    )


def _never_repeats(column: Column, party: Indexes, *, expected: int) -> bool:
    """Whether no party has the same cell twice, though ratings would over `expected` times by chance."""
    shares = np.unique(column.codes, return_counts=True)[1] / len(party)
    sizes = np.unique(party, return_counts=True)[1]
    return bool(
        kinds(party, column.codes) == len(party) and (sizes @ (sizes - 1)) / 2 * (shares @ shares) > expected
    )


def ask_about_drafts(sheet: Sheet, criteria: list[Column]) -> None:
    """'Style pre' and 'Style post' score two drafts, which a total would mix."""
    drafts: dict[str, list[Column]] = {}
    for column in criteria:
        if match := _DRAFT.search(column.hint.text):
            drafts.setdefault(match[0], []).append(column)
    asked = {tuple(_DRAFT.sub("", c.hint.text).strip() for c in columns) for columns in drafts.values()}
    if len(drafts) > 1 and len(asked) == 1 and asked != {("",)}:
        choices = [
            sheet.choice(f"Only {listing([column.header for column in columns], 3)}", criteria=columns)
            for columns in reversed(drafts.values())
        ]
        choices.append(sheet.choice("All of them, added up", criteria=criteria))
        problem = f"The same things were scored for {listing(list(drafts))}."
        raise sheet.asking("unclear_scores", problem, "Which columns count towards the grade?", choices)

"""One assignment's score cells as plain numbers: worded answers, fractions and odd cells."""

import re
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from schemas.errors import UnfittableError
from schemas.findings import Finding, Severity, count_of
from schemas.option_fields import RubricEntry
from schemas.options import Options
from schemas.questions import Choice, Question
from schemas.reading.building.entries import INSTRUCTOR, STAFF_WORDS
from schemas.reading.building.entry_parsing import read_roles
from schemas.reading.building.reading_log import listed_rows
from schemas.reading.cells import (
    NESTED,
    as_text,
    declines,
    denominator,
    folded,
    listing,
    parse_answer,
    parse_number,
    parse_yes_no,
    quoted,
)
from schemas.reading.columns.vocabulary import SCALE_WORDS, SCALES
from schemas.reading.resubmissions import replaced_entries
from schemas.reading.table import Table
from schemas.review_set import Floats, Indexes, Mask, Scale

_MOST_WORDS = 20
_STAFF_NAME = re.compile(rf"(?:{'|'.join(STAFF_WORDS)})[ _-]?\d*")
_LETTER = re.compile(r"[a-f][+-]?")


def settle(table: Table, options: Options) -> Table:
    """Afterwards `Table.numbers` can read every column of numbers."""
    if (is_replaced := replaced_entries(table)).any():
        counted = is_replaced & ((table["score"] != 0) | (table["rank"] != 0))
        reason, action = "that the same reviewer's later response replaced", "The later response counts."
        table = _set_aside(table, counted, "replaced_responses", reason, action, "info").take(~is_replaced)
    for name in ("score", "rank", "reference", "helpfulness"):
        if name in table.columns:
            table = _settled(table, name, options)
    return table


def _settled(table: Table, name: str, options: Options) -> Table:
    texts, index = table.distinct(table[name])
    worths = options.score_words if name != "rank" else {}
    is_plain = np.array(
        [parse_number(text) is not None and not (worths and folded(text) in worths) for text in texts]
    )
    over = np.array(
        [denominator(text) or np.nan for text in texts] if name == "score" else [np.nan] * len(texts)
    )
    if (is_plain.all() and np.isnan(over).all()) or NESTED in texts:
        return table
    parsed = [
        (np.nan if (w := worths[key]) is None else w)
        if (key := folded(text)) in worths
        else parse_answer(text)
        for text in texts
    ]
    numbers = np.array(parsed, float)[index]
    is_odd = np.array([number is None for number in parsed])[index]
    by_staff = _by_staff(table)
    # A criterion's answers are read together, and the staff's apart from the students'.
    part = 2 * table.distinct(table["criterion"])[1] + by_staff
    if name == "score":
        numbers, is_odd = _with_yes_and_no(texts, index, numbers, is_odd, part)
        table, numbers = _on_one_denominator(table, numbers, over[index], part, options)
    is_changed = ~is_plain[index] | (~np.isnan(over[index]) & (numbers != np.array(parsed, float)[index]))
    if is_odd.any():
        table = _without_odd(table, name, (texts, index), is_odd, ~np.isnan(numbers), part, worths)
    used, inverse = np.unique(numbers[is_changed], return_inverse=True)
    codes = table[name].copy()
    codes[is_changed] = np.where(np.isnan(used), 0, len(table.texts) + np.arange(len(used)))[inverse]
    written = ["" if np.isnan(number) else as_text(number) for number in used.tolist()]
    return replace(table, texts=[*table.texts, *written], columns=table.columns | {name: codes})


def _by_staff(table: Table) -> Mask:
    names, reviewer = table.distinct(table["reviewer"])
    is_named = np.array([bool(_STAFF_NAME.fullmatch(name.lower())) for name in names])[reviewer]
    by_staff: Mask = (read_roles(table) == INSTRUCTOR) | (is_named & (table["role"] == 0))
    return by_staff


def _with_yes_and_no(
    texts: list[str], index: Indexes, numbers: Floats, is_odd: Mask, part: Indexes
) -> tuple[Floats, Mask]:
    """Among scores of 1 to 5, 'No' is no zero."""
    verdicts = np.array([parse_yes_no(text) for text in texts], float)[index]
    is_graded = (
        ~np.isnan(numbers)
        & (numbers != 0)
        & (numbers != 1)
        & np.isin(index, [place for place, text in enumerate(texts) if parse_answer(text) is not None])
    )
    is_verdict = is_odd & ~np.isnan(verdicts)
    is_verdict &= (np.bincount(part, is_verdict) > 3 * np.bincount(part, is_graded))[part]
    return np.where(is_verdict, verdicts, numbers), is_odd & ~is_verdict


def _on_one_denominator(
    table: Table, numbers: Floats, over: Floats, part: Indexes, options: Options
) -> tuple[Table, Floats]:
    """4/5 is 8/10: a criterion's scores go over the stated top, or else its usual denominator."""
    numbers, rubric = numbers.copy(), list(table.context.rubric)
    for each in np.unique(part[~np.isnan(over)]).tolist():
        here = (part == each) & ~np.isnan(over)
        tops, times = np.unique(over[here], return_counts=True)
        criterion, by_staff = table.texts[table["criterion"][here.argmax()]], each % 2
        stated = options.instructor_scale if by_staff and not criterion else options.scale
        top = stated.high if stated and stated.high in tops else float(tops[::-1][times[::-1].argmax()])
        numbers[here] = np.round(numbers[here] * top / over[here], 9)
        is_whole = (
            here.sum() == (~np.isnan(numbers[part == each])).sum() and (numbers[here] <= top).mean() > 0.8
        )
        if is_whole and by_staff and not criterion and not (stated or table.context.mark_scale):
            table = table.with_context(mark_scale=Scale(0.0, top))
        elif is_whole and not by_staff:
            entry = next(
                (entry for entry in rubric if entry.id == criterion), RubricEntry(criterion or "overall")
            )
            rubric = [
                *(other for other in rubric if other is not entry),
                replace(entry, high=entry.high or top),
            ]
    return table.with_context(rubric=tuple(rubric)), numbers


def _without_odd(
    table: Table,
    name: str,
    cells: tuple[list[str], Indexes],
    is_odd: Mask,
    is_number: Mask,
    part: Indexes,
    worths: Mapping[str, float | None],
) -> Table:
    """A few odd cells are set aside. Many are a scale in words, or mean that the column holds no scores."""
    texts, index = cells
    is_unknown = is_odd & ~np.array([declines(text) for text in texts])[index]
    by_students = is_unknown & (part % 2 == 0)
    odd, read = np.bincount(part, by_students), np.bincount(part, is_number)
    is_worded = (
        by_students & (odd > (read / 50 if name == "rank" else np.maximum(read.sum() > 3, read / 10)))[part]
    )
    times = np.bincount(index[is_unknown], minlength=len(texts))
    is_level = np.array(
        [folded(text) in SCALE_WORDS or bool(_LETTER.fullmatch(folded(text))) for text in texts]
    )
    if name == "score":
        # The rarest level is often the lowest, so that leaving it out would raise those grades.
        is_worded |= by_students & (is_level & ((times > 2) | bool(worths)))[index]
    if is_worded.any() and name in ("score", "rank"):
        unknown = _words(texts, index[is_worded])
        entry = int(is_worded.argmax())
        reviewer = table.texts[table["reviewer"][entry]]
        by = f", the first from reviewer {quoted(reviewer)}" if reviewer and len(unknown) == 1 else ""
        problem = f"Some {name}s are not numbers{by}: {listing(unknown, 4)}."
        error = table.error(entry, name, problem, "Correct them, or leave them blank.", "not_a_number")
        if name == "rank" or len(unknown) > _MOST_WORDS:
            raise error
        question = _what_words_are_worth(unknown + ["None"] * ("None" in texts), worths, "answers")
        fix = "Say what each is worth."
        raise UnfittableError(
            problem, fix=fix, code=error.code, row=error.row, column=error.column, question=question
        )
    levels = _words(texts, index[is_unknown & ((is_level | (times > 2))[index] | (part % 2 == 1))])
    if name == "score" and 0 < len(levels) <= _MOST_WORDS and max(map(len, levels)) < 30:
        question = _what_words_are_worth(levels, worths, "answers" if by_students.any() else "marks")
        table = table.with_context(questions=(*table.context.questions, question))
    reason = "that are not numbers" if name in ("score", "rank") else f"for {name} that are not numbers"
    severity: Severity = "action" if is_unknown.any() else "info"
    return _set_aside(table, is_odd, "not_a_number", reason, "Correct them, or leave them out.", severity)


def _words(texts: list[str], index: Indexes) -> list[str]:
    return list({folded(texts[place]): texts[place] for place in np.unique(index).tolist()}.values())


def _what_words_are_worth(unknown: list[str], worths: Mapping[str, float | None], things: str) -> Question:
    """Offers the usual scales that hold them all."""
    keys = {folded(word): word for word in unknown}
    choices: dict[tuple[int, ...], Choice] = {}
    for scale in (
        scale for scale in SCALES if keys.keys() <= set(scale) and things == "answers" and not worths
    ):
        values = {keys.get(word, word.capitalize()): place for place, word in enumerate(scale, 1)}
        label = ", ".join(f"{word} {worth}" for word, worth in values.items())
        choices.setdefault(tuple(values[word] for word in unknown), Choice(label, {"score_words": values}))
    text = f"What are these {things} worth: {listing(unknown, _MOST_WORDS)}?"
    return Question("score_words", text, tuple(choices.values()), "score_words", tuple(unknown))


def _set_aside(table: Table, which: Mask, code: str, reason: str, action: str, severity: Severity) -> Table:
    count, rows = int(which.sum()), listed_rows(table.rows[which])
    finding = Finding(code, severity, f"Set aside {count_of(count, 'score')} {reason}.", action, rows=rows)
    listed = {"code": code, "reason": reason, "count": count, "rows": list(rows)}
    return table.noting(finding).with_context(set_aside=(*table.context.set_aside, listed))

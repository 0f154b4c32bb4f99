"""A column for each person, turned into a row for each review."""

import re

import numpy as np

from schemas.errors import InputError
from schemas.findings import Finding
from schemas.questions import Choice, Question
from schemas.reading.cells import listing, spelling_key, words
from schemas.reading.columns.blocks import Block, aligned
from schemas.reading.columns.column import Column
from schemas.reading.columns.header_labels import OWN, Labelled
from schemas.reading.columns.hints import plain
from schemas.reading.columns.sheet import Sheet
from schemas.reading.columns.vocabulary import SCORE, STAFF
from schemas.review_set import Mask

CROSSED_OUT = ("x", "\u00d7", "*", "self", "/")  # as people mark the diagonal
_STAFF_LABEL = rf"(({SCORE}|note) (\w{{2,4}} )?)?{STAFF}.*"
OTHER = {"author": "reviewer", "reviewer": "author"}


def stack(
    sheet: Sheet,
    found: list[Labelled],
    party: str,
    margin: Column | None,
    is_square: bool,
    *,
    is_hidden: bool,
) -> None:
    blocks: dict[str, Block] = {}
    labels: dict[str, str] = {}
    for each in found:
        labels.setdefault(spelling_key(each.label), each.label)
        blocks.setdefault(spelling_key(each.label), []).append((words(each.rest), each.column))
    questions = aligned(list(blocks.values()))
    if not questions:
        problem = f"The columns for {listing(list(labels.values()), 3)} do not ask the same questions."
        raise sheet.asking("unlike_blocks", problem, "Which columns hold the scores for each of them?", ())
    rests = {each.column: each.rest for each in found}
    for column in (column for block in questions for column in block if column):
        column.role = f"{party}s"
    kept = np.column_stack([np.any([c.codes != 0 for c in block if c], axis=0) for block in questions])
    if margin and is_square:
        _blank_the_diagonal(sheet, margin, list(labels), questions, kept)
    shared = [column for column in sheet.columns if column not in rests]
    stacked = sheet.stack(questions, kept, shared)
    for number, column in enumerate(stacked, 1):
        rest = rests[column.sources[0]]
        column.header = rest if rest.strip("0123456789") else f"Q{number}" if len(stacked) > 1 else "score"
    block = np.nonzero(kept)[1]
    is_own = np.array([bool(re.fullmatch(OWN, plain(key))) for key in labels])
    is_staff = np.array(
        [bool(re.fullmatch(_STAFF_LABEL, plain(key))) and party == "reviewer" for key in labels]
    )
    people = sheet.coded(list(labels.values()))
    sheet.columns.append(sheet.made("", (people * ~is_own * (is_staff | (not is_hidden)))[block], role=party))
    sheet.columns[-1].is_given = True
    if is_hidden:
        sheet.columns.append(sheet.made("", people[block], role="review"))
    if is_staff.any():
        sheet.columns.append(sheet.made("", (sheet.coded(["instructor"]) * is_staff)[block], role="role"))
    sheet.is_own = is_own[block] if is_own.any() else None
    if (
        margin
        and not sheet.one(OTHER[party])
        and (is_square or is_hidden or not (sheet.is_form or margin.party))
    ):
        row_party = sheet.columns[shared.index(margin)]
        row_party.tell(OTHER[party])
        row_party.is_given = True
    sheet.format = "forms" if sheet.is_form else "matrix"
    line = "row" if party == "author" else "column"
    message = f"The {party}s were taken from the headers: each {line} holds what one reviewer gave."
    code = "names_in_headers" if sheet.is_form else "matrix_layout"
    sheet.findings.append(
        Finding(
            code,
            "action" if sheet.questions else "info",
            message,
            "If that is wrong, say what the columns hold.",
        )
    )


def ask_about_zeros(sheet: Sheet) -> None:
    """A script fills a matrix with zeros where there was no review."""
    numbers = np.concatenate(
        [c.numbers for c in sheet.columns if c not in sheet.said_once and not c.is_given] or [np.zeros(0)]
    )
    if (
        2 * (numbers == 0).sum() > len(numbers)
        and (numbers > 1).any()
        and "0" not in sheet.options.score_words
    ):
        choices = tuple(
            Choice(label, {"score_words": {**sheet.options.score_words, "0": worth}})
            for label, worth in (("No review was given", ""), ("A score of zero", 0))
        )
        question = Question("zeros", "What does a 0 mean?", choices)
        raise InputError("Most cells are 0.", fix="Say what that means.", code="zeros", question=question)


def _blank_the_diagonal(
    sheet: Sheet, margin: Column, labels: list[str], questions: list[list[Column | None]], kept: Mask
) -> None:
    """A cross on the diagonal, or a zero all along it, is no self-rating."""
    place = {label: block for block, label in enumerate(labels)}
    cells = {
        (row, place[key]): {sheet.texts[c.codes[row]].lower() for c in questions[place[key]] if c} - {""}
        for row, code in enumerate(margin.codes.tolist())
        if (key := spelling_key(sheet.texts[code])) in place
    }
    blanks = {*CROSSED_OUT, *(["0"] if all(texts <= {"0"} for texts in cells.values()) else [])}
    for cell, texts in cells.items():
        kept[cell] &= not texts <= blanks

"""Tables with a column or several for each person: matrices, grids in forms, raters side by side."""

import re
from dataclasses import replace

import numpy as np

from schemas.errors import InputError
from schemas.findings import Finding
from schemas.questions import Choice, Question
from schemas.reading.cells import listing, spelling_key, words
from schemas.reading.columns import header_labels
from schemas.reading.columns.blocks import Block, aligned, is_rating
from schemas.reading.columns.column import Column
from schemas.reading.columns.header_labels import Labelled, looks_like_a_name, noun_of, numbering
from schemas.reading.columns.header_row import unheaded
from schemas.reading.columns.scores import are_rankings
from schemas.reading.columns.sheet import Sheet
from schemas.reading.columns.vocabulary import ABOUT_QUALITY, SCORE, SELF, STAFF
from schemas.review_set import Floats, Mask

_CROSSED_OUT = ("x", "\u00d7", "*", "self", "/")  # as people mark the diagonal
_REVIEWERS = ("reviewer", "you", "respondent", "own_team")
_OTHER = {"author": "reviewer", "reviewer": "author"}


def unfold(sheet: Sheet) -> bool:
    _number_a_bare_matrix(sheet)
    told = sheet.told("authors", "reviewers")
    margins = [column for column in sheet.columns if _is_margin(sheet, column)]
    sure = {column.role or column.party for column in margins}
    if not told and (sheet.is_native or ("author" in sure and (sure & {*_REVIEWERS} or sheet.is_form))):
        return False
    ratings = told or [
        column
        for column in sheet.columns
        if column not in margins and (is_rating(column) or _is_unused(column) or column.role == "ignore")
    ]
    margin, found, noun = _people(sheet, ratings, margins)
    found = [each for each in found if each.column.role != "ignore"]
    if len({each.label for each in found}) < 2 or not any(each.column.kind != "nothing" for each in found):
        return False
    people = [c for c in margins if c.role or c.party not in (None, "team", "own_team")]
    if margin and margin.party in ("team", "own_team") and any(c.size > margin.size for c in people):
        margin, noun = None, "team"  # each student's own team
    margin = margin or next(iter(people or [c for c in margins if c.party] or margins), None)
    if not margin and noun == "reviewer":
        margin = sheet.made("", sheet.coded([f"Row {row}" for row in sheet.rows.tolist()]))
        sheet.columns.insert(0, margin)
    found += header_labels.beside([c for c in sheet.free if is_rating(c)], found)
    is_square = bool(margin and _renumber(margin, found, noun))
    party = (
        str(told[0].role)[:-1] if told else _party(sheet, margins, noun, found, margin if is_square else None)
    )
    if not party:
        return False
    _refuse_strays(sheet, found, party, margins)
    are_slots = noun == "peer" or all(re.fullmatch(rf"{SCORE} ?\d+", words(each.label)) for each in found)
    _stack(
        sheet, found, party, margin, is_square, is_hidden=are_slots and party == "reviewer" and not is_square
    )
    _ask_about_zeros(sheet)
    return True


def _is_unused(column: Column) -> bool:
    """Nothing, or only its own cross on the diagonal."""
    return (
        bool(column.header)
        and not column.role
        and all(text.lower() in _CROSSED_OUT for text in column.sample)
    )


def _is_margin(sheet: Sheet, column: Column) -> bool:
    """Whether it could say whose each row is."""
    if column.role:
        return column.role in _OTHER
    if column.kind == "label":
        return not (column.is_on_a_worded_scale or _is_unused(column) or not column.size)
    is_numbered = re.search(r"\d| [a-z]$", column.hint.text) and not column.hint.key
    is_first = column is sheet.columns[0] and not (column.recurs or sheet.is_form)
    is_first = is_first and not any(spelling_key(column.header) in c.values for c in sheet.columns[-1:])
    return column.kind == "number" and not is_numbered and bool(column.party or is_first)


def _number_a_bare_matrix(sheet: Sheet) -> None:
    """Numbers alone, as many rows as columns: the students are 1, 2, 3..."""
    count = len(sheet.rows)
    if count == len(sheet.in_file) > 2 and sheet.in_file[-1].header == unheaded(count):
        labels = [str(number) for number in range(1, count + 1)]
        for column, label in zip(sheet.in_file, labels, strict=True):
            column.header, column.name = label, f"#{label}"
            vars(column).pop("hint", None)
        sheet.columns = [replace(sheet.made("", sheet.coded(labels)), name=""), *sheet.in_file]


def _people(
    sheet: Sheet, ratings: list[Column], margins: list[Column]
) -> tuple[Column | None, list[Labelled], str | None]:
    """The column that names the same people as the headers, if one does; the headers; and the party that
    their noun means, or else 'name'."""
    given = frozenset(
        spelling_key(n) for key in ("authors", "reviewers") for n in sheet.options.columns.get(key, ())
    )
    if given and (found := header_labels.known(ratings, given - {spelling_key(c.header) for c in ratings})):
        return None, found, "name"
    noun, numbered = header_labels.numbered(ratings)
    roster = frozenset(spelling_key(name) for p in sheet.options.roster for name in (p.id, p.name) if name)
    pools = [(margin, margin.values) for margin in margins[:10] if margin.size < 5000]
    parts = frozenset(part for _, names in pools for name in names for part in _name_parts(name))
    for margin, names in [*pools, (None, roster), (None, parts)]:
        found = header_labels.known(ratings, names)
        labels = {spelling_key(each.label) for each in found}
        is_numeric = all(label.isdigit() for label in labels)
        enough = max(len(labels), len(names)) / 2 if is_numeric else len(labels) / 4
        if len(found) >= max(len(numbered), len(ratings) / 2) and len(labels & names) > max(1, enough):
            return margin, found, "name"
    if len(numbered) >= len(ratings) / 2 and (not given or len(numbered) == len(ratings)):
        return None, numbered, noun
    return None, _unknown_names(sheet, ratings, margins, bool(given)), "name"


def _name_parts(name: str) -> list[str]:
    """'ann' for 'Ann Lee', and also 'ann lee' for 'Lee, Ann' or 'ann.lee@example.org'."""
    parts = re.findall(r"[^\W\d_]+", name.partition("@")[0])
    return [parts[0], " ".join(parts), " ".join(parts[1:] + parts[:1])] if 0 < len(parts) < 5 else []


def _unknown_names(
    sheet: Sheet, ratings: list[Column], margins: list[Column], is_given: bool
) -> list[Labelled]:
    """People whom nothing else in the file names. Only where no column could name them instead."""
    whole = [
        Labelled(c, c.header or c.name, "")
        for c in ratings
        if is_given or not (c.is_named_as_no_rating or c.is_total)
    ]
    if not is_given and sheet.options.format != "matrix":
        people = [c for c in margins if c.role or c.party in _REVIEWERS]
        people += [c for key in ("email", "name") for c in margins if sheet.is_form and c.hint.key == key]
        if not people or any(_could_name_authors(column, people[0]) for column in margins):
            return []
        whole = []
    splits = list(header_labels.crossed([column for column in ratings if column.sample]))
    for found in splits:
        is_question = all(e.rest.count(" ") > 2 or re.search(ABOUT_QUALITY, words(e.rest)) for e in found)
        are_names = all(looks_like_a_name(each.label) for each in found)
        if are_names and (is_question or all(" " in each.label and " " not in each.rest for each in found)):
            if len({each.rest for each in found}) == 1 and not is_given:
                labels = [each.label for each in found]
                text = (
                    f"Are {listing(labels, 3)} those who were reviewed? If not, say which column names them."
                )
                choices = [sheet.choice("Yes", authors=labels)]
                sheet.questions.append(Question("names_in_headers", text, tuple(choices), "columns"))
            return found
    choices = [
        sheet.choice(f"{listing(labels, 3)} were reviewed", authors=labels)
        for labels in (list(dict.fromkeys(each.label for each in found)) for found in splits[:2])
    ]
    if choices and not whole:
        problem = "No column says whose work was reviewed, and the headers may."
        raise sheet.asking("names_in_headers", problem, "Who was reviewed?", choices, "author")
    return whole


def _could_name_authors(column: Column, reviewer: Column) -> bool:
    variety = column.variety_within(reviewer.codes)
    if column.party and variety > 0.5:
        return True
    is_choice = column.recurs and column.size > 2 and column.filled.mean() > 0.9
    return is_choice and column.party not in ("team", "own_team") and not variety < 0.5


def _renumber(margin: Column, found: list[Labelled], noun: str | None) -> bool:
    """Whether rows and columns are the same people. 'Ranker 2' is then spelled as 'Presenter 2' is."""
    labels = {spelling_key(each.label) for each in found}
    if 2 * len(labels & margin.values) > min(len(labels), margin.size):
        return True
    rows = {
        numbering(text): text
        for text in (margin.texts[code] for code in np.unique(margin.codes).tolist())
        if text
    }
    columns = {each.label: numbering(each.label) for each in found}
    if None in rows or None in columns.values() or noun not in ("author", "reviewer", "person"):
        return False
    spelled = {key[1]: text for key, text in rows.items() if key}
    nouns = {noun_of(key[0]) if key[0] else margin.party for key in rows if key}
    if nouns - {"author", "reviewer", "person", None} or {key[1] for key in columns.values() if key} != set(
        spelled
    ):
        return False
    if noun == "author":
        coded = {key[1]: label for label, key in columns.items() if key}
        renamed = {text: coded[number] for number, text in spelled.items()}
        first = len(margin.texts)
        margin.texts.extend(renamed.get(margin.texts[code], "") for code in margin.codes.tolist())
        margin.codes = np.arange(first, len(margin.texts))
    else:
        found[:] = [replace(each, label=spelled[(columns[each.label] or "  ")[1]]) for each in found]
    return True


def _party(
    sheet: Sheet, margins: list[Column], noun: str | None, found: list[Labelled], square: Column | None
) -> str | None:
    """Whether the headers name authors or reviewers. None if they name nobody after all."""
    rows = [column.role or column.party for column in margins]
    if noun in _OTHER:
        return None if noun in rows and not square else noun
    if "author" in rows:
        return "reviewer" if noun in ("name", "peer", "person", "member") or square else None
    is_by_reviewers = sheet.is_form or bool({*rows} & {*_REVIEWERS})
    if square and not is_by_reviewers:
        return _direction(sheet, found, square)
    if noun in ("peer", "member", "person") and not square:
        # 'Member 2' is another person in each team.
        return "reviewer" if noun == "peer" and not is_by_reviewers else None
    if is_by_reviewers or (noun == "team" and {*rows} & {"person", "someone"}):
        # A column that names another team on each of someone's rows leaves the headers no part to play.
        teams, people = [c for c in margins if c.party == noun], [c for c in margins if c.hint.key]
        return None if any(t.variety_within(p.codes) > 0.5 for t in teams for p in people) else "author"
    return "reviewer" if noun == "name" else None


def _direction(sheet: Sheet, found: list[Labelled], margin: Column) -> str:
    """In a square matrix, what one reviewer gave is a ranking, adds up to a set sum, or is wholly missing."""
    first = margin.sample[0] if margin.sample else ""
    if (noun := noun_of((numbering(first) or ("",))[0])) in _OTHER:
        return _OTHER[noun]
    numbers = np.array([each.column.numbers for each in found if each.rest == found[0].rest])

    def signs(lines: Floats) -> int:
        given = lines[(~np.isnan(lines)).sum(axis=1) > 1]
        sums = np.nansum(given, axis=1)
        has_set_sum = len(given) > 2 and np.ptp(sums) <= 0.011 * sums.max() and sums.max() % 10 == 0
        is_ranked = sheet.options.values != "scores" and are_rankings(given)
        return 2 * int(is_ranked or has_set_sum) + int(
            len(given) < len(lines) and np.isnan(given).sum() < 0.4 * given.size
        )

    by_column, by_row = signs(numbers), signs(numbers.T)
    if max(by_column, by_row) < 2 or by_column == by_row:
        columns = [each.column for each in found]
        choices: list[Choice] = [
            sheet.choice("Each column holds the scores that one student gave", reviewers=columns),
            sheet.choice("Each row holds the scores that one student gave", authors=columns),
        ]
        text = "The matrix does not say who gave the scores. Which is it?"
        sheet.questions.append(
            Question("matrix_layout", text, tuple(choices[:: -1 if by_row > by_column else 1]))
        )
    return "author" if by_row > by_column else "reviewer"


def _refuse_strays(sheet: Sheet, found: list[Labelled], party: str, margins: list[Column]) -> None:
    """Beside 'Judge A' and 'Judge B', 'Quiz' could be one more judge."""
    columns = [each.column for each in found]
    if sheet.is_form or any(each.rest for each in found) or any(column.is_given for column in columns):
        return
    strays = [
        column
        for column in sheet.free
        if column not in (*columns, *margins)
        and is_rating(column)
        and not (column.hint.role or (column.header and column.is_named_as_no_rating) or column.is_total)
        and (column.header or not column.is_serial)
        and not re.search(r"\b(score|grade|mark|final|overall|rank|diff\w*|agree\w*)\b", column.hint.text)
    ]
    if strays:
        names = listing([column.header or column.name for column in strays], 3)
        raise sheet.asking(
            "unclear_columns",
            f"The table has a column for each {party}, and it is unclear what {names} holds.",
            f"Is {names} one more {party}?",
            (
                sheet.choice("No: leave it out", **{f"{party}s": columns, "ignore": strays}),
                sheet.choice("Yes", **{f"{party}s": columns + strays}),
            ),
        )


def _stack(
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
    is_own = np.array([bool(re.fullmatch(SELF, key)) for key in labels])
    is_staff = np.array([bool(re.match(STAFF, key)) and party == "reviewer" for key in labels])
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
        and not sheet.one(_OTHER[party])
        and (is_square or is_hidden or not (sheet.is_form or margin.party))
    ):
        row_party = sheet.columns[shared.index(margin)]
        row_party.tell(_OTHER[party])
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


def _ask_about_zeros(sheet: Sheet) -> None:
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
    blanks = {*_CROSSED_OUT, *(["0"] if all(texts <= {"0"} for texts in cells.values()) else [])}
    for cell, texts in cells.items():
        kept[cell] &= not texts <= blanks

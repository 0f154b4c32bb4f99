"""Tables with a column or several for each person: matrices, grids in forms, raters side by side."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np

from schemas.questions import Choice, Question
from schemas.reading.cells import listing, spelling_key, words
from schemas.reading.columns import header_labels
from schemas.reading.columns.blocks import is_rating
from schemas.reading.columns.column import Column
from schemas.reading.columns.header_labels import Labelled, looks_like_a_name, noun_of, numbering
from schemas.reading.columns.header_row import unheaded
from schemas.reading.columns.scores import are_rankings
from schemas.reading.columns.sheet import Sheet
from schemas.reading.columns.stacking import CROSSED_OUT, OTHER, ask_about_zeros, stack
from schemas.reading.columns.vocabulary import ABOUT_QUALITY, ORDINALS, SCORE, STAFF
from schemas.review_set import Floats

_REVIEWERS = ("reviewer", "you", "respondent", "own_team")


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
    people.sort(key=lambda column: column.hint.text in ("no", "nr") and not column.role)  # it counts the rows
    if margin and margin.party in ("team", "own_team") and any(c.size > margin.size for c in people):
        margin, noun = None, "team"  # each student's own team
    margin = margin or next(iter(people or [c for c in margins if c.party] or margins), None)
    if not margin and noun == "reviewer":
        margin = sheet.made("", sheet.coded([f"Row {row}" for row in sheet.rows.tolist()]))
        sheet.columns.insert(0, margin)
    found += header_labels.beside([c for c in sheet.free if is_rating(c)], found)
    is_square = bool(margin and _renumber(margin, found, noun))
    marks = [c for c in sheet.free if c.kind == "number" and re.fullmatch(STAFF, c.hint.text) and c.size > 3]
    has_staff = any(re.search(STAFF, each.column.hint.text) for each in found)
    if noun == "member" and has_staff and not is_square:
        noun = "peer"  # the teacher rated the row's student, and so did the others
    party = (
        str(told[0].role)[:-1] if told else _party(sheet, margins, noun, found, margin if is_square else None)
    )
    if not party:
        return False
    for mark in marks if party == "reviewer" and len({each.rest for each in found}) > 1 else ():
        if all(mark is not each.column for each in found):
            mark.tell("instructor_grade")
    _refuse_strays(sheet, found, party, margins)
    are_slots = noun == "peer" or all(re.fullmatch(rf"{SCORE} ?\d+", words(each.label)) for each in found)
    stack(
        sheet, found, party, margin, is_square, is_hidden=are_slots and party == "reviewer" and not is_square
    )
    ask_about_zeros(sheet)
    return True


def _is_unused(column: Column) -> bool:
    """Nothing, or only its own cross on the diagonal."""
    return (
        bool(column.header) and not column.role and all(text.lower() in CROSSED_OUT for text in column.sample)
    )


def _is_margin(sheet: Sheet, column: Column) -> bool:
    """Whether it could say whose each row is."""
    if column.role:
        return column.role in OTHER
    if column.kind == "label":
        return not (column.is_on_a_worded_scale or _is_unused(column) or not column.size)
    is_numbered = re.search(rf"\d| [a-z]$|^({ORDINALS}) ", column.hint.text) and not column.hint.key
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
    # A study's row for each student may hold more questionnaire items than ratings.
    is_study = noun in ("peer", "reviewer") and not sheet.is_form and not all(c.recurs for c in margins)
    if (is_study or len(numbered) >= len(ratings) / 2) and (not given or len(numbered) == len(ratings)):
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
    if noun in OTHER:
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
    if (noun := noun_of((numbering(first) or ("",))[0])) in OTHER:
        return OTHER[noun]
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
        if by_row > by_column:
            problem = "A matrix's rows are usually the authors, but a blank row suggests that they are not."
            raise sheet.asking("matrix_layout", problem, text, choices[::-1])
        sheet.questions.append(Question("matrix_layout", text, tuple(choices)))
    return "author" if by_row > by_column else "reviewer"


def _refuse_strays(sheet: Sheet, found: list[Labelled], party: str, margins: list[Column]) -> None:
    """Beside 'Judge A' and 'Judge B', 'Quiz' could be one more judge."""
    columns = [each.column for each in found]
    if sheet.is_form or any(each.rest for each in found) or any(column.is_given for column in columns):
        return
    numbers = np.concatenate([column.numbers for column in columns])
    low, high = (np.nanmin(numbers), np.nanmax(numbers)) if (numbers == numbers).any() else (-np.inf, np.inf)
    stems = Counter(column.hint.stem for column in sheet.free if re.search(r"\d$", column.hint.text))
    strays = [
        column
        for column in sheet.free
        if column not in (*columns, *margins)
        and is_rating(column)
        and (column.kind == "number" or np.isinf(low))
        and stems[column.hint.stem] < 3  # a questionnaire's items
        and not ((column.numbers < low) | (column.numbers > high)).all()
        and not (column.hint.role or (column.header and column.is_named_as_no_rating) or column.is_total)
        and (column.header or not column.is_serial)
        and not re.search(
            r"\b(score|grade|mark|final|overall|rank|diff\w*|agree\w*|(pre|post) ?test)\b", column.hint.text
        )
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

"""Which columns hold the scores: never an id, a total, a time, a comment or a fact about someone."""

import re

import numpy as np

from schemas import limits
from schemas.errors import InputError
from schemas.findings import Finding
from schemas.questions import Choice, Question
from schemas.reading.cells import listing, quoted, spelling_key
from schemas.reading.columns import doubts, marks, totals
from schemas.reading.columns.column import ENOUGH_ROWS, Column
from schemas.reading.columns.sheet import Sheet
from schemas.reading.columns.vocabulary import ASKS_FOR_WORDS, SCORE, STAFF
from schemas.review_set import Floats, Indexes

_RATING_ROLES = (
    None,
    "score",
    "maybe_criterion",
    "maybe_assignment",
    "criterion",
    "reference",
    "helpfulness",
    "review",
)


def are_rankings(lines: Floats | list[Floats], *, may_tie: bool = True) -> bool:
    """Whether most lines are 1, 2, 3..., with tied places sharing their lowest or their mean rank."""
    verdicts = []
    for line in lines:
        given = np.sort(line[~np.isnan(line)])
        if len(given) > 1:
            lowest, highest = np.searchsorted(given, given) + 1, np.searchsorted(given, given, "right")
            is_ranking = (given == lowest).all() or (given == (lowest + highest) / 2).all()
            verdicts.append(is_ranking and given[0] < given[-1] and (may_tie or (lowest == highest).all()))
    return 3 * sum(verdicts) >= 2 * len(verdicts) > 0


def tell_scores(sheet: Sheet) -> None:
    """Gives the role score or rank to one column each, or criteria to several."""
    if sheet.told("criteria", "score", "rank"):
        _tell_headed(sheet, "rank" if sheet.one("score") else "score" if sheet.one("rank") else "")
    else:
        _tell_unmapped(sheet)
    scores = sheet.told("criteria", "score", "rank")
    if not scores:
        raise _no_scores(sheet)
    if (criterion := sheet.one("criterion")) and sheet.one("criteria"):
        if not criterion.is_given and (len(scores) > 1 or scores[0].is_given):
            criterion.forget()
        elif len(scores) == 1:
            scores[0].tell("score")
    limits.enforce(len(scores), limits.MAX_CRITERIA, "criteria", "Say which columns are the criteria.")
    _tell_ranks(sheet, scores)
    marks.tell_marks(sheet)
    unread = [c.header for c in sheet.free if c.kind == "number" and c.header and not (c.is_total or c.party)]
    if unread and (sheet.one("criteria") or any(_could_be_rating(sheet, column) for column in sheet.free)):
        message = f"These columns hold numbers but were not read as criteria: {listing(sorted(unread))}."
        action = "If any is a criterion, say so."
        sheet.findings.append(
            Finding("columns_ignored", "info" if sheet.one("criteria") else "warning", message, action)
        )


def _tell_headed(sheet: Sheet, role: str) -> Column | None:
    """The column headed as the score, or the rank."""
    headed = [c for c in sheet.columns if not c.role and c.hint.role == role and c not in sheet.said_once]
    if not sheet.is_native:
        # A form in quiz mode adds a score of '0 / 0' to every response.
        headed = [c for c in headed if c.kind in ("number", "label") and (c.size > 1 or not sheet.is_form)]
        # With a range, as in 'Rating (1-10)', it is read as a criterion, which takes that range.
        headed = [c for c in headed if role == "rank" or sheet.one("criterion") or not c.criterion().high]
    headed.sort(key=lambda column: (column.header != role, column.kind != "number"))
    for twin in headed[1:]:
        if (
            twin.hint.text == headed[0].hint.text
            and sheet.is_native
            and (twin.codes != headed[0].codes).any()
        ):
            problem, fix = f"Two columns are called {quoted(twin.header)}.", "Rename or delete one of them."
            raise InputError(
                problem, fix=fix, code="repeated_column", row=sheet.header_row, column=twin.header
            )
    if headed:
        headed[0].tell(role)
    return headed[0] if headed else None


def _tell_unmapped(sheet: Sheet) -> None:
    score, rank = _tell_headed(sheet, "score"), _tell_headed(sheet, "rank")
    if (score or rank) and (sheet.one("criterion") or sheet.options.format == "table"):
        return
    listed = {
        spelling_key(name) for entry in sheet.options.rubric for name in (entry.id, entry.label) if name
    }
    in_rubric = [column for column in sheet.free if spelling_key(column.criterion().id) in listed]
    numeric, worded = rating_columns(sheet)
    if len(scaled := _on_one_scale(worded)) > len(numeric) + bool(score or rank) and not in_rubric:
        numeric += scaled
    criteria = [column for column in sheet.free if column in (*numeric, *in_rubric)]
    if (
        score
        and criteria
        and not (in_rubric or sheet.options.format == "wide" or totals.sums_up(score, criteria))
    ):
        doubts.ask_beside_score(sheet, score, criteria)
        criteria = []
    elif rank and not (score or in_rubric) and (sheet.is_native or len(criteria) < 2):
        criteria = []
    elif not (score or rank or criteria):
        criteria = [column for column in sheet.free if column.is_total and column not in sheet.said_once][:1]
    for column in filter(None, (score, rank) if criteria else ()):
        column.forget()
    if not in_rubric:
        doubts.ask_about_odd_ones(sheet, criteria)
        doubts.ask_about_drafts(sheet, criteria)
    for column in criteria:
        column.tell("criteria")
    if worded := [column for column in worded if not column.role and not sheet.is_native]:
        _note_worded(sheet, worded)


def _could_be_rating(sheet: Sheet, column: Column) -> bool:
    if column in sheet.said_once or column.is_total or column.hint.role not in _RATING_ROLES:
        return False
    if column.size < 2 and column.hint.role in ("maybe_assignment", "score" if sheet.is_form else ""):
        return False
    if column.hint.text == "progress" and "100" in column.values:  # through a Qualtrics survey
        return False
    is_score = column.criterion().high is not None or re.search(rf"{SCORE} \d+$", column.hint.text)
    if (column.is_named_as_no_rating and not (is_score and not column.hint.key)) or column.is_serial:
        return False
    return not (
        column.party and (column.hint.key or column.party in ("you", "own_team", "someone", "person"))
    )


def rating_columns(sheet: Sheet) -> tuple[list[Column], list[Column]]:
    """The columns of ratings in numbers, and those in words."""
    reviewer, work = sheet.codes("reviewer"), sheet.work
    possible = [column for column in sheet.free if _could_be_rating(sheet, column)]

    def is_fact(column: Column, party: Indexes) -> bool:
        is_suspect = column.party or re.search(STAFF, column.hint.text)
        return column.variety_within(party) == 0 if is_suspect else column.describes(party)

    numeric = [column for column in possible if column.kind == "number" and not is_fact(column, reviewer)]
    if any(column.size > 2 for column in (*numeric, *sheet.told("score"))):
        numeric = [column for column in numeric if not _is_flag(column, (reviewer, work))]
    # Reviewers never agree on every piece of work, so such a column holds a fact, like a word count.
    varied = [column for column in numeric if column.criterion().high or not is_fact(column, work)]
    varied = [c for c in varied if not (re.search(STAFF, c.hint.text) and marks.is_repeated(sheet, c))]
    numeric = varied if varied or sheet.told("score", "rank") else [c for c in numeric if not c.party]
    numeric += [column for column in sheet.free if column not in numeric and _is_like(column, numeric, sheet)]
    numeric.sort(key=sheet.columns.index)
    worded = [
        column
        for column in possible
        if (
            column.is_on_a_worded_scale
            or (
                column.has_few_answers
                and column.size < 8
                and column.filled.mean() > 0.5
                and not re.search(ASKS_FOR_WORDS, column.hint.text)
            )
        )
        and not column.party
        and (column.size > 1 or not numeric)
        and not (column.variety_within(work) == 0 or column.variety_within(reviewer) == 0)
    ]
    return totals.without_derived(numeric, sheet.told("score")), worded


def _is_flag(column: Column, parties: tuple[Indexes, ...]) -> bool:
    """0 or 1 for 'is_late', for something about one party, or on every row."""
    if column.size > 2 or not column.values <= {"0", "1"} or column.criterion().high:
        return False
    is_mixed = 0.2 < np.nanmean(column.numbers) < 0.8
    is_fact = is_mixed and any(column.variety_within(party) == 0 for party in parties)
    return bool(is_fact or column.values == {"1"} or re.match(r"(is|has|self|same)\b", column.hint.text))


def _on_one_scale(worded: list[Column]) -> list[Column]:
    """Those whose answers are on a usual scale, or are also another question's."""
    return [
        c
        for c in worded
        if c.is_on_a_worded_scale or sum(c.overlap(other) > 0.5 for other in worded[:20]) > 1
    ]


def _is_like(column: Column, ratings: list[Column], sheet: Sheet) -> bool:
    """'Use of time' or 'Takes notes' is a rating if it stands among the others and has the same answers."""
    if not (column.kind == "number" and column.is_named_as_no_rating and column.header and ratings):
        return False
    is_between = (
        sheet.columns.index(ratings[0]) < sheet.columns.index(column) < sheet.columns.index(ratings[-1])
    )
    is_ambiguous = re.fullmatch(r"(.*(of|on|gives|gave|giving|to) )?(time|feedback|notes)", column.hint.text)
    is_of_the_work = column.hint.text == "condition" and column.size > 3  # and not of an experiment
    return (
        bool(is_between or is_ambiguous or is_of_the_work)
        and not (
            (column.hint.key and not column.hint.text.startswith("number of")) or column in sheet.said_once
        )
        and not column.hint.text.endswith("count")
        and column.size > 1
        and column.values <= frozenset({"1", "2"}).union(*(rating.values for rating in ratings))
        and not any(column.variety_within(party) == 0 for party in (sheet.codes("reviewer"), sheet.work))
    )


def _note_worded(sheet: Sheet, worded: list[Column]) -> None:
    names, scores = listing(sorted(column.header for column in worded)), sheet.told("criteria", "score")
    message = f"These columns look like ratings but hold no numbers, and were not read: {names}."
    sheet.findings.append(Finding("ratings_in_words", "warning", message, "Say whether they count."))
    choices = (sheet.choice("No", ignore=worded), sheet.choice("Yes", criteria=[*scores, *worded]))
    sheet.questions.append(Question("ratings_in_words", f"Do {names} count towards the grade?", choices))


def _tell_ranks(sheet: Sheet, scores: list[Column]) -> None:
    """Sets whether the numbers are places in each reviewer's ranking."""
    if sheet.options.values in ("scores", "ranks"):
        sheet.holds_ranks = sheet.options.values == "ranks"
        return
    if sheet.is_native or len(sheet.told("score", "rank")) > 1 or not sheet.one("reviewer"):
        return
    ranking = sheet.keys("reviewer", "review", "criterion", "course", "assignment", "round")
    order = np.argsort(ranking, kind="stable")
    lines = np.split(order, np.flatnonzero(np.diff(ranking[order]))[:2000] + 1)[:2000]
    numbers = [column.numbers[line] for column in scores for line in lines]
    is_ranked, rank = are_rankings(numbers), sheet.one("rank")
    is_said = all(re.search(r"\brank", column.hint.text) for column in scores)
    is_matrix = any(column.role in ("authors", "reviewers") for column in sheet.in_file)
    # A few ratings often look like a ranking with ties.
    is_plain = is_ranked and (len(lines[0]) >= ENOUGH_ROWS or are_rankings(numbers, may_tie=False))
    if (is_ranked and is_said) or (is_plain and is_matrix):
        sheet.holds_ranks = True
        return
    starts_at_one = 2 * sum(1 in line for line in numbers) > len(numbers)
    is_doubtful = (
        is_ranked
        and (is_matrix or len(lines) >= ENOUGH_ROWS / 2)
        and np.median([len(line) for line in lines]) > 2
    )
    if (rank and not (rank.is_given or starts_at_one)) or (
        not rank and is_doubtful and not scores[0].is_given
    ):
        choices = (
            Choice("Ranks: 1 is the best", {"values": "ranks"}),
            Choice("Scores: higher is better", {"values": "scores"}),
        )
        name = quoted(scores[0].header)
        error = sheet.asking(
            "unclear_values", f"{name} could hold ranks or scores.", "Which are they?", choices
        )
        error.fix = "Say which they are."
        raise error


def _no_scores(sheet: Sheet) -> InputError:
    headers = listing([column.header or column.name for column in sheet.in_file], 20)
    possible = [c for c in sheet.free if (c.kind == "number" and not c.is_serial) or c.has_few_answers]
    return sheet.asking(
        "missing_column",
        f"The table has no score or rank column, and no columns of ratings; its columns are {headers}.",
        "Which column holds the scores?",
        (sheet.choice(quoted(column.header or column.name), score=[column]) for column in possible),
        "score",
    )

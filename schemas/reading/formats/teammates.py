"""TEAMMATES session results: a stack of tables, one or more per question."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from schemas.errors import InputError
from schemas.findings import Finding
from schemas.option_fields import RubricEntry
from schemas.reading.cells import as_text, folded, is_missing, listing, parse_number, quoted, words
from schemas.reading.formats.replies import label_of, text_of
from schemas.reading.grid import Grid
from schemas.reading.table import Context, Table
from schemas.review_set import Person

_QUESTION = re.compile(r"question (\d{1,4})")
_SUB_QUESTION = re.compile(r"([a-z]{1,2})\) (.*)", re.DOTALL)
_WEIGHT = re.compile(r"\[(-?\d{1,6}(?:[.,]\d{1,9})?)\]$")
_SHARE = re.compile(r"equal share(?: ?([+-]) ?(\d{1,4}) ?%)?")
_COLUMNS = ("author", "reviewer", "review", "role", "criterion", "score", "rank")

Answer = defaultdict[str, str]  # by the header's words


@dataclass
class _Question:
    id: str
    text: str
    row: int
    statistics: list[list[str]] = field(default_factory=list)
    header: list[str] = field(default_factory=list)
    answers: list[tuple[int, Answer]] = field(default_factory=list)

    def has_statistic(self, name: str) -> bool:
        return any(name in map(folded, row) for row in self.statistics)


@dataclass(frozen=True)
class _Mark:
    row: int
    answer: Answer
    criterion: RubricEntry
    score: str = ""
    rank: str = ""


def recognises(grid: Grid) -> bool:
    has_question = any(_QUESTION.fullmatch(folded(next(filter(None, cells)))) for _, cells in grid.top)
    return has_question and any(words(text) == "giver s email" for text in grid.texts if len(text) < 20)


def read(grid: Grid, values: str | None) -> Table:
    about, questions = _scan(grid)
    has_statistics = any(question.statistics for question in questions)
    marks = {question.id: list(_marks(question, values, has_statistics)) for question in questions}
    findings = []
    if skipped := [id_ for id_, found in marks.items() if not found]:
        message = f"Left out {listing(skipped)}: no scores or ranks for a known student or team."
        findings.append(
            Finding("questions_skipped", "info", message, "Nothing, if they ask for something else.")
        )
    if any(q.has_statistic("total points") or q.has_statistic("pc") for q in questions if marks[q.id]):
        message = "Shares of a fixed number of points compare students only with their own teammates."
        findings.append(Finding("relative_scores", "warning", message, "Compare results within a team."))
    # Marks for teams and marks for students are of different work.
    by_kind = defaultdict(list)
    for mark in (mark for found in marks.values() for mark in found):
        by_kind[not mark.answer["recipient s email"]].append(mark)
    if not by_kind:
        raise InputError(
            "No question in this TEAMMATES file has scores or ranks for students or teams.",
            fix="Download a session with a rubric, numerical scale, rank, points or contribution question.",
            code="no_peer_reviews",
        )
    session = about.get("session name", "")
    names = {False: session or "students", True: f"{session} (teams)" if session else "teams"}
    return Table.joined(
        [
            _table(found, of_teams, tuple(findings)).filled(
                course=about.get("course", ""), assignment=names[of_teams] if len(by_kind) > 1 else session
            )
            for of_teams, found in by_kind.items()
        ]
    )


def _scan(grid: Grid) -> tuple[dict[str, str], list[_Question]]:
    about: dict[str, str] = {}
    questions: list[_Question] = []
    margin = min(next(place for place, cell in enumerate(cells) if cell) for _, cells in grid.top)
    for row, cells in grid.rows():
        cells = [*cells[margin:], "", ""]
        first, is_short = folded(cells[0]), not any(cells[2:])
        if number := _QUESTION.fullmatch(folded(next(filter(None, cells), ""))):
            questions.append(_Question(f"Q{number[1]}", cells[1], row))
        elif first.startswith("participants who have not responded"):
            break
        elif not questions:
            # These rows are written without quotes, so a comma in the name splits it.
            about[first] = ", ".join(filter(None, cells[1:]))
        elif "giver s email" in (words(cell) for cell in cells if cell[:5].lower() == "giver"):
            if questions[-1].header:
                problem = "This table of answers has no 'Question' row above it."
                raise InputError(problem, fix="Download the results again.", code="malformed_export", row=row)
            questions[-1].header = [words(cell).replace("full name", "name") for cell in cells]
        elif not questions[-1].header:
            questions[-1].statistics.append(cells)
        elif not is_short:
            questions[-1].answers.append(
                (row, defaultdict(str, zip(questions[-1].header, cells, strict=False)))
            )
    return about, questions


def _marks(question: _Question, values: str | None, has_statistics: bool) -> Iterator[_Mark]:
    answers = [(row, answer) for row, answer in question.answers if _is_for_student_work(answer)]
    if "choice number" in question.header:
        yield from _rubric_marks(question, answers, values)
        return
    # "No Response" is written for every possible pair, so it is no review left undone.
    answers = [(row, answer) for row, answer in answers if not is_missing(answer["feedback"])]
    texts = [_share(answer["feedback"]) for _, answer in answers]
    criterion = RubricEntry(question.id, label_of(question.text))
    if question.has_statistic("self rank"):
        values = "ranks"
    elif any(map(question.has_statistic, ("minimum", "total points", "pc"))) or any(
        text != answer["feedback"] for text, (_, answer) in zip(texts, answers, strict=True)
    ):
        values = "scores"
    elif has_statistics or not texts or None in map(parse_number, texts):
        return
    elif values not in ("scores", "ranks"):
        raise InputError(
            f"Without its statistics, the file does not say whether {question.id} holds scores or ranks.",
            fix="Download it with statistics, or set the values option to scores or ranks.",
            code="ambiguous_values",
            row=question.row,
        )
    for (row, answer), text in zip(answers, texts, strict=True):
        yield _Mark(row, answer, criterion, **{"rank" if values == "ranks" else "score": text})


def _share(text: str) -> str:
    match = _SHARE.fullmatch(folded(text))
    return str(100 + int(f"{match[1] or ''}{match[2] or 0}")) if match else text


def _is_for_student_work(answer: Answer) -> bool:
    name = folded(answer["recipient s name"])
    is_hidden = name in ("", "-") or name.startswith("anonymous ") or answer["recipient s email"] == "-"
    return not is_hidden and folded(answer["recipient s team"]) != "instructors"


def _rubric_marks(
    question: _Question, answers: list[tuple[int, Answer]], values: str | None
) -> Iterator[_Mark]:
    """`Choice Number` is only a position; the points are the weights in the statistics."""
    labels, weights = {}, {}
    for cells in question.statistics:
        if sub_question := _SUB_QUESTION.fullmatch(cells[0]):
            found = (_WEIGHT.search(cell) for cell in cells[1:] if "(" in cell)
            labels[sub_question[1]] = sub_question[2]
            weights[sub_question[1]] = {
                str(position): float(weight[1].replace(",", "."))
                for position, weight in enumerate(found, 1)
                if weight
            }
    answers = [(row, answer) for row, answer in answers if answer["choice number"]]
    choices = {answer["choice number"]: answer["choice value"] for _, answer in answers}
    unweighted = {} if any(weights.values()) else _unweighted_points(question, choices, values)
    for row, answer in answers:
        letter = folded(answer["sub question"])
        points = weights.get(letter, {})
        bounds = (
            (min(points.values()), max(points.values())) if len(set(points.values())) > 1 else (None, None)
        )
        criterion = RubricEntry(text_of(question.id + letter), label_of(labels.get(letter)), *bounds)
        position = as_text(parse_number(answer["choice number"]))
        yield _Mark(
            row,
            answer,
            criterion,
            score=as_text(points.get(position, unweighted.get(answer["choice number"]))),
        )


def _unweighted_points(question: _Question, choices: dict[str, str], values: str | None) -> dict[str, float]:
    labelled = {position: parse_number(label) for position, label in choices.items()}
    if None not in labelled.values():
        return {position: points for position, points in labelled.items() if points is not None}
    if values not in ("best-first", "best-last"):
        raise InputError(
            f"The rubric of {question.id} has no weights, so the file does not say whether "
            f"{quoted(choices[min(choices)])} is better or worse than the choices after it.",
            fix="Download it with weights, or set the values option to best-first or best-last.",
            code="ambiguous_values",
            row=question.row,
        )
    positions = {text: float(text) for text in choices if text.isdecimal() and len(text) < 4}
    last = max(positions.values(), default=0)
    return {text: last + 1 - place if values == "best-first" else place for text, place in positions.items()}


def _table(marks: list[_Mark], of_teams: bool, findings: tuple[Finding, ...]) -> Table:
    entries, roster = [], {}
    within_teams = not of_teams and _stay_within_teams(marks)
    for mark in marks:
        answer = mark.answer
        author = answer["recipient s email"] or answer["recipient s name"]
        giver, team = answer["giver s name"], answer["team"]
        is_hidden = _is_anonymous(answer)
        reviewer = "" if is_hidden else answer["giver s email"] or giver
        is_own = author in (reviewer, team if of_teams else None)
        role = "instructor" if folded(team) == "instructors" else "self" if is_own else "peer"
        review = giver if is_hidden else ""
        entries.append((mark.row, (author, reviewer, review, role, mark.criterion.id, mark.score, mark.rank)))
        if not of_teams:
            id_, name = text_of(author), text_of(answer["recipient s name"])
            roster[author] = Person(
                id_, name, id_, team=text_of(answer["recipient s team"]) if within_teams else None
            )
        if role != "instructor" and "@" in reviewer:
            id_ = text_of(reviewer)
            roster[reviewer] = Person(
                id_, text_of(giver), id_, team=text_of(team) if of_teams or within_teams else None
            )
    rubric = tuple(dict.fromkeys(mark.criterion for mark in marks))
    context = Context(rubric, tuple(roster.values()), findings, within_teams=within_teams)
    return replace(Table.of(_COLUMNS, entries), context=context)


def _stay_within_teams(marks: list[_Mark]) -> bool:
    """Whether students rate only their own teammates. An anonymous giver's team is hidden too."""
    teams = {
        (mark.answer["team"], mark.answer["recipient s team"])
        for mark in marks
        if folded(mark.answer["team"]) != "instructors" and not _is_anonymous(mark.answer)
    }
    return bool(teams) and all(giver == recipient != "" for giver, recipient in teams)


def _is_anonymous(answer: Answer) -> bool:
    return folded(answer["giver s name"]).startswith("anonymous ") or answer["giver s email"] == "-"

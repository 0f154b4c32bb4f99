"""The columns that are neither people nor scores: the criterion, the round, the time and so on."""

import re

import numpy as np

from schemas.errors import InputError
from schemas.reading.cells import parse_yes_no, quoted, spelling_key
from schemas.reading.columns.column import Column, combined, kinds
from schemas.reading.columns.hints import plain
from schemas.reading.columns.scores import rating_columns
from schemas.reading.columns.sheet import Sheet
from schemas.reading.columns.vocabulary import STAFF
from schemas.review_set import Indexes

_OWN_NAMES = (
    "role",
    "review",
    "round",
    "reference",
    "helpfulness",
    "url",
    "override",
    "course",
    "assignment",
)
_ROLE_WORDS = re.compile(rf"\b(peer|self|calibration)\b|{STAFF}")
_ROLE = re.compile(rf"(peer|self|pa|sa|{STAFF})( (review|assessment|rating|evaluation))?( \d)?|student")
_STAFF_FLAG = re.compile(rf"((rater|reviewer|grader) )?((is|by) )?{STAFF}")
# Ta and Guru are also students' names.
_STAFF_NAME = re.compile(rf"(the |course )?{STAFF}( \d+)?|(?!ta |guru ){STAFF} .+")
_MOST_ROLES = 7
_LAST_TIME = re.compile(r"completion|end|recorded|submi|finish")


def tell_by_header(sheet: Sheet) -> None:
    """Each role goes to the first column that is headed so, unless its cells gainsay the header."""
    for column in sorted(sheet.columns, key=lambda column: column.header != column.hint.role):
        role = column.hint.role
        if column.role or not role or (sheet.one(role) and role != "instructor_grade"):
            continue
        is_ours = sheet.is_native and column.hint.text == role and role in (*_OWN_NAMES, "criterion")
        if (is_ours and column.kind != "prose") or (column.kind != "nothing" and _fits(sheet, column, role)):
            column.tell(role)
    if not (sheet.is_native or any(not column.is_given for column in sheet.told("role"))):
        _tell_role_by_cells(sheet)
    times = [column for column in sheet.free if column.kind == "time" and not column.party]
    if times and not sheet.one("time"):
        max(times, key=lambda column: bool(_LAST_TIME.search(column.hint.text))).tell("time")


def _tell_role_by_cells(sheet: Sheet) -> None:
    """'Peer', 'Self' and 'Teacher' under any header, or yes and no under 'is_teacher'."""
    authors = [c for c in sheet.columns if "author" in (c.role, c.party)] or [
        c for c in sheet.free if c.party in ("person", "someone", "work")
    ]
    for column in (c for c in sheet.told("role") or sheet.free if 1 < c.size <= _MOST_ROLES):
        # An experiment's condition, such as feedback from peers or from the teacher, is each author's own.
        if authors and not any(column.variety_within(author.codes) > 0 for author in authors):
            continue
        if all(_ROLE.fullmatch(plain(text)) for text in column.values):
            column.tell("role")
            return
        answers = {text: {"0": 0.0, "1": 1.0}.get(text, parse_yes_no(text)) for text in column.values}
        if _STAFF_FLAG.fullmatch(column.hint.text) and set(answers.values()) == {0, 1}:
            yes = [
                code
                for code in np.unique(column.codes).tolist()
                if answers.get(spelling_key(sheet.texts[code]))
            ]
            roles = np.isin(column.codes, yes) * sheet.coded(["instructor"])
            sheet.columns[sheet.columns.index(column)] = sheet.made(column.header, roles, [column], "role")
            return


def tell_staff_by_name(sheet: Sheet) -> None:
    """'Profesor', 'Expert 1' or 'Tutor (Dr Lee)' among reviewers who are students."""
    reviewer = sheet.one("reviewer")
    if sheet.is_native or sheet.one("role") or not reviewer or reviewer.kind == "nothing":
        return
    codes = np.setdiff1d(reviewer.codes, sheet.codes("author")).tolist()
    staff = [code for code in codes if _STAFF_NAME.fullmatch(plain(sheet.texts[code]))]
    if 0 < 2 * len(staff) < reviewer.size:
        roles = np.isin(reviewer.codes, staff) * sheet.coded(["instructor"])
        sheet.columns.append(sheet.made("", roles, role="role"))


def _fits(sheet: Sheet, column: Column, role: str) -> bool:
    numeric = [other for other in sheet.free if other.kind == "number" and other is not column]
    has_score = bool(sheet.told("score", "rank")) or any(c.hint.role in ("score", "rank") for c in sheet.free)
    match role:
        case "role":
            return any(_ROLE_WORDS.search(text) for text in sorted(column.values)[:20])
        case "criterion":
            return has_score or (column.kind != "number" and sum(not c.party for c in numeric) < 2)
        case "reference":
            # Only some rows are calibrations, so on nearly all it is a criterion about citing.
            return column.kind == "number" and (has_score or column.filled.mean() <= 0.9)
        case "helpfulness":
            # Among teammates it is a criterion, unless the header speaks of the review.
            return column.kind == "number" and not (sheet.is_form and column.hint.text == "helpfulness")
        case "self_rating":
            return (
                column.kind == "number"
                and has_score
                and not any(c.hint.role == "criterion" for c in sheet.columns)
            )
        case "instructor_grade":
            return column.kind == "number" or (column.kind == "label" and max(map(len, column.sample)) < 20)
        case "review":
            return column.kind != "prose" and not any(" " in text for text in column.sample) and bool(numeric)
        case "override":
            return all(text in ("0", "1") or parse_yes_no(text) is not None for text in column.sample)
    return role in _OWN_NAMES


def tell_repeats(sheet: Sheet) -> None:
    """Finds what tells one reviewer's several scores for one author apart, or asks."""
    author, reviewer = sheet.codes("author"), sheet.codes("reviewer")
    for column in sheet.told("assignment", "course"):
        if (
            not (sheet.is_native or column.is_given)
            and column.size > 2
            and kinds(column.codes, author) == column.size
        ):
            column.forget()  # the title of each author's work
    for column in sheet.free:
        is_rating = column.kind == "number" and re.fullmatch("task|assessment|activity|lab", column.hint.text)
        is_crossed = (
            column.hint.role == "maybe_assignment" and column.variety_within(author) > 0 and column.recurs
        )
        if (
            is_crossed
            and not (is_rating or sheet.is_native or sheet.one("assignment"))
            and _has_a_class_each(column, sheet)
        ):
            column.tell("assignment")
    while (sheet.told("time") or len(sheet.free) > 1) and _tell_one_repeat(sheet):
        pass
    _refuse_reused_numbers(sheet, author, reviewer)


def _has_a_class_each(column: Column, sheet: Sheet) -> bool:
    """Whether most authors come again under several of its values, and reviewers do too."""
    author = sheet.codes("author")
    return (
        kinds(column.codes, author) > 1.5 * kinds(author)
        and column.variety_within(sheet.codes("reviewer")) != 0
    )


def _tell_one_repeat(sheet: Sheet) -> bool:
    is_anonymous = not sheet.codes("reviewer").any()
    keys = sheet.keys("author", "reviewer", "review", "criterion", "round", "assignment", "course", "role")
    judged = sheet.codes("author") != 0
    repeats = int(judged.sum()) - kinds(keys[judged])
    if repeats < 0.25 * judged.sum():
        return False
    has_score = any(column.hint.role in ("score", "rank") for column in sheet.free) or sheet.told(
        "score", "rank"
    )
    numeric = rating_columns(sheet)[0]
    parting = []
    for column in sheet.free:
        is_unnamed = column.kind == "number" and not (column.hint.key or column.party)
        if column.hint.role in ("score", "rank", None) and (is_unnamed or column.hint.role) and not has_score:
            continue
        if (
            column.hint.role in ("score", "rank")
            or not column.recurs
            or column.size > 200
            or column.is_on_a_worded_scale
        ):
            continue
        parted = kinds(keys[judged], column.codes[judged]) - kinds(keys[judged])
        hinted = {"maybe_criterion": "criterion", "maybe_assignment": "assignment"}.get(str(column.hint.role))
        if hinted == "criterion" and not (has_score or sum(c is not column for c in numeric) == 1):
            hinted = None
        is_parted = parted >= (0.9 if not hinted else 0.3) * repeats
        if (
            hinted
            and not sheet.one(hinted)
            and (is_parted or (is_anonymous and parted and column.kind == "label"))
        ):
            column.tell(hinted)
            return True
        parting += [column] if is_parted and not is_anonymous else []
    if parting:
        raise _what_parts(sheet, parting[0], bool(has_score))
    if (time := sheet.one("time")) and 2 * repeats >= judged.sum() and not (time.is_given or is_anonymous):
        problem = (
            "Most reviewers scored the same work several times, and no column says on what or in which round."
        )
        text = "Does only each reviewer's last response count? If not, add a column for the assignment."
        raise sheet.asking(
            "unclear_repeats", problem, text, [sheet.choice("Only the last counts", time=[time])]
        )
    return False


def _what_parts(sheet: Sheet, column: Column, has_score: bool) -> InputError:
    name = quoted(column.header or column.name)
    meanings = {
        "criterion": "The criterion",
        "assignment": "The assignment: each gets its own report",
        "round": "The draft or round: the last counts",
        "course": "The class or team, within which people are numbered: each gets its own report",
    }
    roles = [role for role in meanings if not sheet.one(role) and (has_score or role != "criterion")]
    roles.sort(key=lambda role: role != "course" or not (column.hint.role == "section" or column.party))
    return sheet.asking(
        "unclear_repeats",
        f"The same reviewer scores the same author on several rows, which differ in {name}.",
        f"What does {name} say?",
        [sheet.choice(meanings[role], **{role: [column]}) for role in roles],
        column.header[:80],
    )


def _refuse_reused_numbers(sheet: Sheet, author: Indexes, reviewer: Indexes) -> None:
    """'Team 1' of one section is not 'Team 1' of another."""
    authors = sheet.one("author")
    if (
        sheet.is_native
        or not authors
        or not all(re.search(r"(^|\D)\d\d?$|\b\w$", text) for text in authors.sample)
    ):
        return
    keys = combined(author, sheet.codes("course"), sheet.codes("assignment"))
    reviewers = sheet.one("reviewer")
    # Where the authors are the reviewers, a reused number shows on both sides.
    is_one_list = bool(reviewers and len(authors.values & reviewers.values) > 0.7 * reviewers.size)
    for column in sheet.free:
        is_reused = column.hint.role == "section" and kinds(keys, column.codes) > 1.5 * kinds(keys)
        if is_reused and reviewer.any() and (column.variety_within(reviewer) > 0.1) == is_one_list:
            name = quoted(column.header)
            raise sheet.asking(
                "unclear_sections",
                f"The same authors are reviewed in several values of {name}.",
                f"Is {quoted(authors.sample[0])} the same in each?",
                (
                    sheet.choice("No: each has its own, and gets its own report", course=[column]),
                    sheet.choice("Yes: it is one class", ignore=[column]),
                ),
            )

"""Which columns say whose work it is, and who reviewed it."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import permutations

import numpy as np

from schemas import limits
from schemas.errors import InputError
from schemas.questions import Choice
from schemas.reading.cells import listing, quoted
from schemas.reading.columns.column import Column, kinds
from schemas.reading.columns.sheet import Sheet
from schemas.reading.columns.vocabulary import PARTIES, SELF, STAFF
from schemas.review_set import Person

_MOST_CANDIDATES = 16
_KEY_ORDER = {"id": 3, "email": 2, None: 1, "name": 1}
# Where neither header says which party it is, the higher one is the author.
_LEANING = {"work": 2, "team": 2, "member": 2, "item": 1, "respondent": -1}
_ANYONE = ("someone", "person", "respondent")
_NOT_THE_OTHER = {"author": ("reviewer", "you", "own_team"), "reviewer": ("author", "work", "item")}


def tell_parties(sheet: Sheet) -> None:
    candidates = [column for column in sheet.free if _could_name(column)]
    candidates = [
        c for c in candidates if not (sheet.is_form and c.hint.text in ("id", "response id") and c.sources)
    ]
    candidates = sorted(candidates, key=lambda column: not column.party)[:_MOST_CANDIDATES]
    reviewer = sheet.one("reviewer") or _headed(sheet, "reviewer", candidates)
    author = sheet.one("author") or _headed(sheet, "author", candidates)
    if not (author or reviewer):
        author, reviewer = _neither_headed(sheet, candidates)
    elif reviewer and not author:
        author = _partner(sheet, reviewer, "author", candidates)
    elif author and not reviewer:
        reviewer = _partner(sheet, author, "reviewer", candidates)
    elif author and reviewer and not (author.is_given or author.header == "author"):
        author = _finer(sheet, author, reviewer, candidates)
    if not author:
        raise _no_author(sheet, reviewer, candidates)
    if reviewer and not (sheet.is_native and reviewer.header == "reviewer"):
        author, reviewer = _of_one_kind(author, reviewer, candidates)
    if not (sheet.is_native or author.is_given):
        _refuse_second_author(sheet, author, reviewer)
    author.tell("author")
    if reviewer:
        reviewer.tell("reviewer")


def _refuse_second_author(sheet: Sheet, author: Column, reviewer: Column | None) -> None:
    """Another of the authors on every row, as in a comparison, makes it unclear whom the scores are for."""
    for column in sheet.free[:100] if reviewer else ():
        is_another = (
            column not in (author, reviewer) and column.kind == author.kind and column.party and column.recurs
        )
        if (
            is_another
            and reviewer
            and column.party not in _NOT_THE_OTHER["author"]
            and column.overlap(author) > 0.5
        ):
            is_never_the_same = not (column.codes == author.codes)[author.filled].any()
            if (
                is_never_the_same
                and column.filled.mean() > 0.9
                and column.variety_within(reviewer.codes) > 0.1
            ):
                raise _which(sheet, "author", [author, column])


def _could_name(column: Column) -> bool:
    if column.party:
        return column.size > 1 or (
            column.size == 1 and (len(column.codes) < 50 or column.party in ("author", "reviewer"))
        )
    if column.hint.role or column.size < 3:
        return False
    if column.kind == "number":
        return (column.hint.key == "id" or column.is_large) and column.recurs
    return column.kind == "label" and not (column.is_on_a_worded_scale or column.is_named_as_no_rating)


def _headed(sheet: Sheet, role: str, candidates: list[Column]) -> Column | None:
    """The column whose header says that it is this party."""
    if exact := [c for c in sheet.columns if c.header == role and not c.role and (c.size or sheet.is_native)]:
        return exact[0]
    tiers = [[c for c in candidates if c.party == role and (c.size or role == "author")]]
    if role == "reviewer":
        tiers.append([c for c in candidates if c.party == "you" and c.hint.key])
        tiers.append([c for c in candidates if c.party == "you" and c.hint.is_bare])
        emails = [c for c in candidates if c.hint.key == "email" and c.party in _ANYONE]
        tiers.append(
            [c for c in emails if c.party == "someone" or c.hint.text == "user name"][: sheet.is_form]
        )
    found = next(filter(None, tiers), [])
    found = _surest([column for column in found if column.hint.is_bare] or found)
    best = max(found, key=lambda column: (column.filled.mean() > 0.8, column.size), default=None)
    rivals = [c for c in found if best and c.variety_within(best.codes) > 0.5 and c.hint.is_bare]
    if best and rivals and role == "author":
        raise _which(sheet, role, [best, *rivals])
    return best


def _finer(sheet: Sheet, author: Column, reviewer: Column, candidates: list[Column]) -> Column:
    """Beside 'Team being evaluated', 'Member' may say more; and 'Target' may be no person at all."""
    people = [c for c in candidates if c.party in ("member", "peer", *_ANYONE) and c.kind == "label"]
    finer = [c for c in people if _suitability(sheet, c, reviewer, "author") > 1 and c.recurs]
    enough = 1.15 * kinds(reviewer.codes, author.codes)
    inside = [c for c in finer if author.size < c.size == kinds(c.codes, author.codes)]
    inside = inside if re.search(PARTIES["team"], author.hint.text) else []
    return next(iter(inside or [c for c in finer if kinds(reviewer.codes, c.codes) > enough]), author)


def _surest(columns: list[Column]) -> list[Column]:
    """Beside a name, small numbers under 'Speaker' or 'Presentation' are ratings."""
    return [c for c in columns if c.kind != "number" or c.hint.key or c.size > 11 or c.is_serial] or columns


def _suitability(sheet: Sheet, column: Column, known: Column, role: str) -> int:
    """How surely it is the other party: 3 by its people, 2 or 1 by its header, 0 by its pairs alone."""
    if column is known or column.party in _NOT_THE_OTHER[role]:
        return -1
    is_of_the_class = column.kind == known.kind != "number" and column.overlap(known) > 0.5
    if is_of_the_class and (column.codes != known.codes).mean() > 0.3:
        return 3
    variety = column.variety_within(known.codes * known.filled)
    # A name that someone types in several ways also changes, but belongs to that person alone.
    is_shared = column.recurs and (kinds(known.codes, column.codes) >= 1.3 * column.size or not known.size)
    if column.party in ("member", "peer") or (role == "reviewer" and column.hint.key in ("email", "name")):
        return 2 if column.party and not variety < 0.1 else -1
    if np.isnan(variety):
        return 2 if is_shared and column.party and not sheet.is_form else -1
    is_paired = is_shared and kinds(known.codes, column.codes) >= 1.3 * known.size
    return -1 if not is_paired else 0 if not column.party else 1 if column.party == "item" else 2


def _partner(sheet: Sheet, known: Column, role: str, candidates: list[Column]) -> Column | None:
    """The other party changes from one of `known`'s rows to the next, and comes again on other people's."""
    suitability = {column: _suitability(sheet, column, known, role) for column in candidates}
    least = min(2, max([0, *suitability.values()]))
    best = _surest([column for column in candidates if suitability[column] >= least])
    if not best:
        return _own_team(known, candidates) if role == "reviewer" else None
    pairs = {column: kinds(known.codes, column.codes) for column in best}
    best = [column for column in best if pairs[column] >= 0.9 * max(pairs.values())]
    chosen = max(
        best, key=lambda column: (suitability[column], column.party not in ("work", "team"), column.size)
    )
    if not least:
        # With no help from its header, it must pair off with `known` on nearly every row.
        is_paired = pairs[chosen] >= 0.9 * kinds(sheet.rows, known.codes) or sheet.one("criterion")
        if is_paired and role == "reviewer" and not sheet.is_native:
            raise _what_else(sheet, chosen)
        if role == "reviewer" or not is_paired or chosen.kind == "number":
            return None
    rivals = [
        c for c in best if suitability[c] == suitability[chosen] and c.variety_within(chosen.codes) > 0.3
    ]
    if any(column.party != "work" for column in rivals):
        raise _which(sheet, role, [chosen, *rivals])
    return chosen


def _what_else(sheet: Sheet, column: Column) -> InputError:
    name = quoted(column.header or column.name)
    choices = (
        sheet.choice("Who gave the review", reviewer=[column]),
        sheet.choice("The criterion", criterion=[column]),
        sheet.choice("Something else: leave it out", ignore=[column]),
    )
    problem = f"No column is headed as the reviewer, though {name} could be."
    return sheet.asking("unclear_reviewer", problem, f"What does {name} say?", choices)


def _own_team(author: Column, candidates: list[Column]) -> Column | None:
    """Where teams review teams."""
    return next(
        (c for c in candidates if c.party == "own_team" and c.variety_within(author.codes) > 0.5), None
    )


def _neither_headed(sheet: Sheet, candidates: list[Column]) -> tuple[Column | None, Column | None]:
    def leaning(column: Column) -> int:
        is_peer_in_form = sheet.is_form and column.party == "peer"
        return -2 if column.party == "own_team" else _LEANING.get(str(column.party), int(is_peer_in_form))

    named = _surest(
        [c for c in candidates if c.party and (c.recurs or (c.hint.key != "id" and sheet.is_form))]
    )
    pairs = sorted(permutations(named, 2), key=lambda pair: pair[0].party != "work")
    for author, reviewer in sorted(pairs, key=lambda pair: -kinds(*(c.codes for c in pair))):
        is_crossed = (
            author.variety_within(reviewer.codes) > 0.1 and reviewer.variety_within(author.codes) > 0.1
        )
        if is_crossed and author.party == "item" and any(c.hint.role == "score" for c in sheet.free):
            continue
        if is_crossed and (leaning(author) > leaning(reviewer) or leaning(author) == leaning(reviewer)):
            return (author, reviewer) if leaning(author) > leaning(reviewer) else (None, None)
    # Anonymous reviews: one column recurs, and any others only describe it.
    alone = max((c for c in named if c.recurs and c.party != "item"), key=lambda c: c.size, default=None)
    if not alone or leaning(alone) < int(sheet.is_form):
        return None, None
    others = [c for c in candidates if c.variety_within(alone.codes) > 0.1 and not c.hint.role]
    return (
        (None, None) if any(c.recurs or (c.party and c.hint.key != "id") for c in others) else (alone, None)
    )


def _aliases(column: Column, role: str, candidates: list[Column]) -> list[Column]:
    """The columns that give the same party's id, name or email."""
    barred = (*_NOT_THE_OTHER[role], "team", "own_team", None)
    return [
        other
        for other in candidates
        if other is not column
        and other.party not in barred
        and (column.recurs or other.party == column.party or (role == "reviewer" and other.hint.key != "id"))
        and other.is_alias_of(column)
    ]


def _of_one_kind(author: Column, reviewer: Column, candidates: list[Column]) -> tuple[Column, Column]:
    """Both by id, or both by name: otherwise nobody would be recognised as their own reviewer."""
    others = [column for column in candidates if column not in (author, reviewer)]
    authors, reviewers = (
        [column] if column.is_given or column.header == role else [column, *_aliases(column, role, others)]
        for column, role in ((author, "author"), (reviewer, "reviewer"))
    )

    def merit(pair: tuple[Column, Column]) -> tuple[bool, bool, int, int]:
        is_shared = pair[0].overlap(pair[1]) > 0.3
        keys = [_KEY_ORDER[column.hint.key] for column in pair]
        return (
            is_shared,
            pair[0].party != "work",
            sum(keys) if is_shared or keys[0] == keys[1] else 0,
            keys[1] % 3,
        )

    pairs = [(a, r) for a in authors for r in reviewers if a is not r]
    return max(pairs, key=merit) if len(pairs) > 1 else (author, reviewer)


def named_people(sheet: Sheet) -> tuple[Person, ...]:
    """Those whose id has a name, an email address or the team whose work is reviewed beside it."""
    people: dict[str, dict[str, str]] = {}
    author, others = sheet.one("author"), [column for column in sheet.free if column.party][:_MOST_CANDIDATES]
    for column in sheet.told("reviewer", "author"):
        facts = {
            c.hint.key or "name": c
            for c in _aliases(column, str(column.role), others)[::-1]
            if c.kind == "label"
        }
        teams = [
            c for c in others if c.party in ("team", "own_team") and not c.variety_within(column.codes) > 0.1
        ]
        if column.role == "reviewer" and author:
            own = [team for team in teams if team.overlap(author) > 0.5 and not team.is_alias_of(author)]
            facts |= {"team": own[0]} if own else {}
        for fact, source in facts.items():
            pairs = set(zip(column.codes.tolist(), (source.codes * source.filled).tolist(), strict=True))
            for id_, text in sorted(
                (sheet.texts[a], sheet.texts[b]) for a, b in pairs if a and b and fact != "id"
            ):
                people.setdefault(id_, {})[fact] = text[: limits.MAX_ID_LENGTH]
    return tuple(Person(id_, f.get("name"), f.get("email"), team=f.get("team")) for id_, f in people.items())


def _which(sheet: Sheet, role: str, columns: list[Column]) -> InputError:
    what = "whose work was reviewed" if role == "author" else "who gave the review"
    choices = (sheet.choice(quoted(column.header), **{role: [column]}) for column in columns)
    return sheet.asking(
        f"unclear_{role}", f"Several columns could say {what}.", f"Which says {what}?", choices
    )


def _pairings(sheet: Sheet, reviewer: Column | None, candidates: list[Column]) -> Iterator[Choice]:
    """The likeliest authors and reviewers: those that recur, and pair off on the most rows."""
    whole = [c for c in sheet.free if c.kind == "number" and not (np.nan_to_num(c.numbers) % 1).any()]
    columns = [*candidates, *(c for c in whole if c not in candidates and c.hint.role != "score")]
    columns = [column for column in columns if column.size > 2 and (column.recurs or column.party)][:16]
    # Someone's name beside their id would fill the choices with one reading.
    columns = [c for at, c in enumerate(columns) if not (c.recurs and any(map(c.is_alias_of, columns[:at])))][
        :8
    ]
    pairs = (
        [(c, reviewer) for c in columns if c is not reviewer] if reviewer else list(permutations(columns, 2))
    )
    pairs = [
        (a, r) for a, r in pairs if a.variety_within(r.codes) > 0.2 or (a.kind == "label" and not r.recurs)
    ]
    pairs = pairs[:: -1 if sheet.is_form else 1]  # a form asks for one's own name first
    pairs.sort(
        key=lambda p: (not p[0].recurs, sum(c not in candidates for c in p), -kinds(*(c.codes for c in p)))
    )
    for author, by in pairs[:4]:
        label = f"{quoted(by.header or by.name)} reviewed {quoted(author.header or author.name)}"
        yield sheet.choice(label, author=[author], reviewer=[by])
    for author in (column for column in candidates if column.recurs and not reviewer and not pairs):
        yield sheet.choice(
            f"Unnamed reviewers reviewed {quoted(author.header or author.name)}", author=[author]
        )


def _no_author(sheet: Sheet, reviewer: Column | None, candidates: list[Column]) -> InputError:
    headers = listing(
        [column.header or column.name for column in sheet.in_file if column.kind != "nothing"], 20
    )
    rows = (
        reviewer or next((c for c in candidates if c.kind == "label"), None) or next(iter(sheet.free), None)
    )
    if (
        rows
        and not rows.recurs
        and not any(c.recurs and c.kind == "label" and c.party not in (None, "team") for c in candidates)
    ):
        error = summary_error(sheet, rows)
        if not (reviewer or sheet.is_form):
            return error
    problem = f"It is unclear which column says whose work was reviewed; the columns are {headers}."
    choices = [
        *_pairings(sheet, reviewer, candidates),
        *(_as_matrix(sheet, rows) if rows and not rows.recurs else ()),
    ]
    return sheet.asking("missing_column", problem, "Who reviewed whom?", choices, "author")


def _as_matrix(sheet: Sheet, margin: Column) -> Iterator[Choice]:
    numeric = [c for c in sheet.free if c.kind == "number" and c is not margin and not c.is_serial]
    scores = [c for c in numeric if not (c.is_named_as_no_rating or c.is_total)]
    names, rows = listing([column.header or column.name for column in scores], 3), [margin]
    stems = Counter(column.hint.stem for column in scores)
    series = [column for column in scores if stems[column.hint.stem] > 1]
    beside = [c for c in scores if c not in series and re.search(f"{STAFF}|{SELF}", c.hint.text)]
    rest = [column for column in scores if column not in (*series, *beside)]
    if series and rest and margin.party not in _NOT_THE_OTHER["author"]:
        label = (
            f"Only {listing([c.header for c in series + beside], 6)} are reviewers, and each row is an author"
        )
        yield sheet.choice(label, author=rows, reviewers=series + beside, ignore=rest)
    if len(scores) > 1 and margin.party not in _NOT_THE_OTHER["author"]:
        yield sheet.choice(f"{names} are reviewers, and each row is an author", author=rows, reviewers=scores)
    if len(scores) > 2 and margin.party != "author":
        yield sheet.choice(
            f"{names} were reviewed, and each row is a reviewer", reviewer=rows, authors=scores
        )


def summary_error(sheet: Sheet, margin: Column) -> InputError:
    names = [column.hint.text for column in sheet.columns]
    if any(name.endswith(" rating") for name in names) and {"student id", "student name"} <= set(names):
        problem = "Canvas's rubric download names no assessor: it has no reviewer-author pairs to analyse."
        return InputError(
            problem, fix="Use peerlens pull, which gets the peers' scores.", code="summary_only"
        )
    problem = (
        "This looks like a summary with one row per student: it has no reviewer-author pairs to analyse."
    )
    choices = list(_as_matrix(sheet, margin))
    error = sheet.asking("summary_only", problem, "Or is each column of scores one person's?", choices)
    error.fix = "Export one row per review, with the reviewer and the author."
    error.question = error.question if choices else None
    return error

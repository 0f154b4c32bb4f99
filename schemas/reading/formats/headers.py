"""Finding a table's header, and which of our columns each of its cells names."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from schemas import limits
from schemas.errors import InputError
from schemas.options import Options
from schemas.reading.cells import listing, quoted, words
from schemas.reading.formats.remarks import without_footnotes, without_summaries
from schemas.reading.grid import Grid
from schemas.review_set import Indexes, Person


def _people(*nouns: str) -> list[str]:
    """Ids come before names, which two students can share."""
    suffixes = (" id", " user id", " s", " email", " username", "", " name")
    return [noun + suffix for noun in nouns for suffix in suffixes]


# Each column's usual headers, as `words`, the most telling first.
AUTHOR_WORDS = ("author", "reviewee", "assessee", "evaluatee", "ratee", "recipient", "writer", "presenter")
REVIEWER_WORDS = (
    "reviewer",
    "assessor",
    "evaluator",
    "rater",
    "ranker",
    "grader",
    "marker",
    "giver",
    "judge",
)
HEADERS = {
    "author": [
        "author",
        *_people(*AUTHOR_WORDS, "submitter", "text author", "document author", "paper author"),
    ],
    "reviewer": [
        "reviewer",
        *_people(*REVIEWER_WORDS),
        "your name",
        "your email",
        "your id",
        "your student id",
    ],
    "role": ["role", "review type", "rating type", "assessment type", "reviewer role", "reviewer type"],
    "criterion": [
        "criterion",
        "criterion id",
        "criterion name",
        "criteria",
        "dimension",
        "dimension name",
        "question",
    ],
    "score": ["score", "rating", "text rating", "points", "mark", "grade"],
    "rank": ["rank", "ranking", "place"],
    "review": ["review", "review id", "assessment id", "comparison id"],
    "round": ["round", "draft", "draft number", "round number", "draft no"],
    "reference": ["reference", "reference score", "reference rating", "answer key", "key rating"],
    "helpfulness": ["helpfulness", "helpfulness rating", "helpfulness score", "back review"],
    "url": ["url", "submission url", "submission link"],
    "override": ["override"],
    "course": ["course", "course id", "course name"],
    "assignment": ["assignment", "assignment id", "assignment name", "event"],
}
# These could be either party, so they are the author only beside a reviewer, and the reverse.
_SOMEONE = [*_people("student", "team", "group", "submission", "paper", "document"), "user id"]
_RESPONDENT = ["email address", "email", "username", "name"]
_WHOM = re.compile(
    r"\b(whom?|whose|which (student|team|group|peer|classmate))\b.*\b(review|evaluat|rat|assess|grad|read)"
    r"|\b(being|you are) (review|evaluat|rat|assess|grad)(ed|ing)\b"
)
_FORM_TIMES = {"timestamp", "completion time"}
_ROLE_WORDS = re.compile(r"\b(peer|self|calibration)\b")
_PARTY = "|".join((*AUTHOR_WORDS, *REVIEWER_WORDS, "your"))
# Other ways to put those headers, applied in turn.
_REWORDINGS = {
    r"^(who|what) is (the )?": "",
    rf"^(name|id|email) of (?:the )?((?:peer )?(?:{_PARTY}))$": r"\2 \1",
    rf"^peer (?={_PARTY})": "",
    r"^(review|rat|grad|assess|evaluat|mark|rank)ed by\b": "reviewer",
    rf"^({_PARTY}) s ": r"\1 ",
    rf"^({_PARTY}) (full name|first name|pseudonym|alias)$": r"\1 name",
    rf"^({_PARTY}) (student id|student number|code)$": r"\1 id",
    rf"^({_PARTY}) (email address|e mail)$": r"\1 email",
    rf"^({_PARTY}) (login|user name)$": r"\1 username",
    r"^back ?(review|eval|evaluation)( (rating|score|helpfulness))*$": "back review",
    r"^((review|feedback) helpfulness( rating| score)?|helpfulness of (the )?(review|feedback)"
    r"|how helpful (is|was) (this|the) (review|feedback))$": "back review",
}
_PHRASINGS = {re.compile(phrasing): usual for phrasing, usual in _REWORDINGS.items()}
_BRACKETS = re.compile(r"\([^()]*\)\W?$")


@dataclass(frozen=True)
class Header:
    row: int  # as a spreadsheet shows it, and so the index of the first row of data
    cells: list[str]
    places: dict[str, int]  # our column -> its cell

    @property
    def has_score(self) -> bool:
        return "score" in self.places or "rank" in self.places

    @property
    def is_form(self) -> bool:
        return not _FORM_TIMES.isdisjoint(map(words, self.cells))

    def named(self) -> dict[str, tuple[str, ...]]:
        return {name: (self.cells[place],) for name, place in self.places.items()}

    def others(self) -> list[int]:
        taken = set(self.places.values())
        return [place for place, cell in enumerate(self.cells) if cell and place not in taken]


def header_with(grid: Grid, *names: str) -> Header | None:
    """The header that has all these `words`, with every cell's place by its words."""
    for row, cells in grid.top:
        places = {words(cell[:300]): place for place, cell in enumerate(cells) if cell}
        if places.keys() >= set(names):
            return Header(row, cells, places)
    return None


def records(grid: Grid, header: Header) -> Iterator[tuple[int, defaultdict[str, str]]]:
    """Each row of data with its number, by the header's names; blank for a name that it lacks."""
    rows = data_rows(grid, header)
    columns = [
        map(grid.texts.__getitem__, grid.column(place, rows).tolist()) for place in header.places.values()
    ]
    for row, *cells in zip(rows.tolist(), *columns, strict=True):
        yield row + grid.first_row, defaultdict(str, zip(header.places, cells, strict=True))


def find_header(grid: Grid, options: Options) -> Header:
    """The first row, below any titles, that names the most of our columns, or else is the widest."""
    found = []
    for row, cells in grid.top:
        found.append(Header(row, cells, column_places(cells, options)))
        if "author" in found[-1].places and found[-1].has_score:
            break
    widest = max(sum(map(bool, header.cells)) for header in found)
    full = [header for header in found if len(header.places) > 1 or 2 * sum(map(bool, header.cells)) > widest]
    header = max(full, key=lambda header: len(header.places))
    if "role" not in header.places:
        _find_role(grid, header)
    if "reference" in header.places and not header.has_score and "reference" not in options.columns:
        rows = header.row + np.flatnonzero(grid.filled[header.row :])
        # Only some rows are calibrations, so on nearly all it is a criterion about citing.
        if np.count_nonzero(grid.column(header.places["reference"], rows)) > 0.9 * len(rows):
            del header.places["reference"]
    return header


def check_mapping(header: Header, options: Options) -> None:
    present = set(map(words, header.cells))
    for name, wanted in options.columns.items():
        for missing in (text for text in wanted if words(text) not in present and name != "ignore"):
            raise InputError(
                f"The columns option reads {name} from {quoted(missing)}, which the file does not have.",
                fix=f"Choose from {listing(list(filter(None, header.cells)), 20)}.",
                code="missing_column",
                row=header.row,
                column=missing[: limits.MAX_ID_LENGTH],
            )


def without_brackets(cell: str) -> str:
    return _BRACKETS.sub("", cell)


def _usual_name(cell: str) -> str:
    """'Reviewer's full name (optional)' is 'reviewer name'."""
    name = words(without_brackets(cell[:300]))
    # With a range, as in 'Draft (10)', it is a criterion, unless it is one that is itself a rating.
    if re.search(r"\(.*\d", cell[:300]) and not re.search(r"^rank|helpful|^back", name):
        return words(cell[:300])
    for phrasing, usual in _PHRASINGS.items():
        name = phrasing.sub(usual, name) if phrasing.match(name) else name
    return name


def _usual_headers(cells: list[str], spoken_for: set[str]) -> dict[str, int]:
    """The first place of each header that the mapping leaves free: as it is, and as it is usually put."""
    free = [(place, cell[:1000]) for place, cell in enumerate(cells) if cell]
    free = [(place, cell) for place, cell in free if words(cell) not in spoken_for]
    first: dict[str, int] = {}
    for spell in (words, _usual_name):
        for place, cell in free:
            first.setdefault(spell(cell), place)
    # Only beside a criterion column can these not be criteria themselves.
    for place, cell in free if first.keys() & HEADERS["criterion"] else ():
        if words(without_brackets(cell)) in (*HEADERS["score"], "value"):
            first.setdefault(HEADERS["score"][-1], place)
    return first


def column_places(cells: list[str], options: Options) -> dict[str, int]:
    spoken_for = {words(text) for texts in options.columns.values() for text in texts}
    free = _usual_headers(cells, spoken_for)
    first = {words(cell[:1000]): place for place, cell in reversed(list(enumerate(cells))) if cell} | free
    found = {name: [text for text in usual if text in free] for name, usual in HEADERS.items()}
    found["author"] += [name for name in free if _WHOM.search(name)]
    if not _FORM_TIMES.isdisjoint(first) and (
        not found["reviewer"] or found["reviewer"][0].startswith("your")
    ):
        found["reviewer"] += [text for text in _RESPONDENT if text in free]
    if found["reviewer"] or found["criterion"] or "reviewer" in options.columns:
        found["author"] += [text for text in _SOMEONE if text in free]
    if found["reviewer"][:1] == ["assessor id"] and "user id" in free:  # Canvas's names
        found["author"].insert(0, "user id")
    if times := sorted(_FORM_TIMES & free.keys()):
        found["time"] = times
    for name in options.columns.keys() & HEADERS.keys():
        found[name] = [text for text in map(words, options.columns[name]) if text in first]
    # The two must be ids of one kind, or nobody would be recognised as their own reviewer.
    alike = [(a, r) for a in found["author"] for r in found["reviewer"] if _kind(a) == _kind(r)]
    if alike and "author" not in found["author"]:
        found["author"], found["reviewer"] = [alike[0][0]], [alike[0][1]]
    return {name: first[texts[0]] for name, texts in found.items() if texts}


def named_people(grid: Grid, header: Header, rows: Indexes) -> tuple[Person, ...]:
    """Those whose id has a column of names beside it."""
    unread = {
        _usual_name(header.cells[place]): place
        for place in header.others()
        if not words(header.cells[place][:300]).endswith("first name")
    }
    people = {}
    for party in ("reviewer", "author"):
        usual = [*HEADERS[party], *(["name"] if party == "reviewer" and header.is_form else [])]
        place = next((unread[text] for text in usual if text in unread and _kind(text) == "name"), None)
        if place is not None and party in header.places:
            ids, names = (grid.column(at, rows).tolist() for at in (header.places[party], place))
            for id_, name in sorted(
                (grid.texts[i], grid.texts[n]) for i, n in set(zip(ids, names, strict=True)) if i and n
            ):
                people[id_] = Person(id_, name[: limits.MAX_ID_LENGTH])
    return tuple(people.values())


def _kind(name: str) -> str:
    last = name.rpartition(" ")[2]
    return "email" if "email" in name else last if last in ("id", "s", "username") else "name"


def _find_role(grid: Grid, header: Header) -> None:
    """'Type' or 'Stage' is the role only if it holds roles."""
    for place in header.others():
        if words(header.cells[place]) in ("type", "kind", "stage", "phase"):
            codes = np.unique(grid.column(place, np.arange(header.row, len(grid))))
            if any(_ROLE_WORDS.search(words(grid.texts[code])) for code in codes[:20]):
                header.places["role"] = place


def data_rows(grid: Grid, header: Header) -> Indexes:
    """The indexes of the rows of data: no blank rows, repeated headers, summaries or footnotes."""
    rows = without_footnotes(grid, header.row + np.flatnonzero(grid.filled[header.row :]))
    width = len(header.cells)
    for row in rows[grid.widths[rows] > width]:
        if any(grid.row(row)[width:]):
            raise InputError(
                f"This row has more cells than the header's {width}.",
                fix="Put quotation marks around text or decimals that contain the separator.",
                code="ragged_row",
                row=int(row) + 1,
            )
    if not len(rows):
        return rows
    last = grid.row(rows[-1])
    if (
        grid.ends_mid_line
        and rows[-1] == len(grid) - 1
        and len(last) < grid.widths[rows[-3:-1]].min(initial=width)
    ):
        raise InputError(
            "The file ends in the middle of this row, so it seems cut short.",
            fix="Export it again, or complete the row.",
            code="truncated",
            row=int(rows[-1]) + 1,
            column=header.cells[len(last)],
        )
    parties = [place for name, place in header.places.items() if name in ("author", "reviewer")]
    rows = without_summaries(grid, rows, parties)
    again = np.full(len(rows), len(header.places) > 1)
    for place in header.places.values():
        again &= grid.column(place, rows) == grid.codes[grid.starts[header.row - 1] + place]
    return rows.compress(~again)

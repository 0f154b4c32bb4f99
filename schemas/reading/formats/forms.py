"""Tables with several reviews in a row, as forms give them, restacked to one review per row."""

import re
from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np

from schemas import limits
from schemas.findings import Finding
from schemas.options import Options
from schemas.reading.cells import spelling_key, words
from schemas.reading.formats.criterion_columns import SELF_RATING, Column
from schemas.reading.formats.headers import Header, column_places, data_rows
from schemas.reading.grid import Grid
from schemas.reading.table import Table
from schemas.review_set import Indexes, Person

# 'Clarity 2', 'Clarity2', 'Clarity.1' or 'Clarity (2)': how tools keep a repeated header distinct.
_REPEAT_MARK = re.compile(r"[ ._#]{0,2}\(?\d{1,2}\)?$")
_GRID_CELL = re.compile(r"([^\[\]]*)\[([^\[\]]+)\]")


@dataclass(frozen=True)
class Stack:
    grid: Grid
    header: Header
    rows: Indexes  # [row of the new grid], its number in the file
    findings: tuple[Finding, ...] = ()


def restack(grid: Grid, header: Header, options: Options) -> Stack | None:
    return _repeated_blocks(grid, header, options) or _names_in_headers(grid, header, options)


def _repeated_blocks(grid: Grid, header: Header, options: Options) -> Stack | None:
    """'Reviewer 1, Rating 1, Reviewer 2, Rating 2', or the same questions asked again about each peer."""
    bare = [_REPEAT_MARK.sub("", cell[:300]) for cell in header.cells]
    places = column_places(bare, options)
    for party in ("author", "reviewer"):
        name = words(bare[places[party]]) if party in places else None
        starts = [place for place, cell in enumerate(bare) if words(cell) == name]
        if len(starts) < 2 or not {"author", "reviewer"} <= places.keys():
            continue
        width = starts[1] - starts[0]
        end = starts[-1] + width
        blocks = [list(range(start, start + width)) for start in starts]
        if (
            width < 2
            or end > len(bare)
            or len({tuple(words(bare[p]) for p in block) for block in blocks}) > 1
        ):
            continue
        shared = [*range(starts[0]), *range(end, len(bare))]
        is_distinct = len({words(bare[place]) for place in blocks[0]}) == width
        names = [(bare if is_distinct else header.cells)[place] for place in blocks[0]]
        # CPR's self-rating stands beside the reviewers' ratings.
        own = [place for place in shared if SELF_RATING.fullmatch(words(header.cells[place]))]
        if own and party == "reviewer" and width == 2:
            shared.remove(own[0])
            blocks.append([places["author"], own[0]])
        rows = data_rows(grid, header)
        sources = [[grid.column(place, rows) for place in shared + block] for block in blocks]
        cells = [header.cells[place] for place in shared] + names
        return _stacked(grid, grid.texts, cells, sources, rows, len(shared), options)
    return None


def _names_in_headers(grid: Grid, header: Header, options: Options) -> Stack | None:
    """'Clarity [Ann]' or 'Ann [Clarity]', with no column that names the author."""
    if "author" in header.places or "reviewer" not in header.places:
        return None
    matches = {place: _GRID_CELL.fullmatch(header.cells[place][:600]) for place in header.others()}
    cells = {(match[1].strip(), match[2].strip()): place for place, match in matches.items() if match}
    if len(cells) < 3:
        return None
    rows = data_rows(grid, header)
    reviewer = grid.column(header.places["reviewer"], rows)
    known = {spelling_key(grid.texts[code]) for code in np.unique(reviewer)} | set(_aliases(options.roster))
    sides = [list(dict.fromkeys(pair[side] for pair in cells)) for side in (0, 1)]
    evidence = [sum(spelling_key(name) in known for name in side) for side in sides]
    unexplained = (grid.column(place, rows) for place, match in matches.items() if not match)
    if not any(evidence) and any(_could_name_authors(grid, codes) for codes in unexplained):
        return None
    by = int((evidence[1], len(sides[1])) >= (evidence[0], len(sides[0])))
    authors, criteria = sides[by], sides[1 - by]
    limits.enforce(len(authors) * len(criteria) * len(rows), limits.MAX_RATINGS, "ratings")
    sources = [
        [reviewer, np.full(len(rows), len(grid.texts) + index)]
        + [
            grid.column(cells.get((name, author) if by else (author, name), limits.MAX_COLUMNS), rows)
            for name in criteria
        ]
        for index, author in enumerate(authors)
    ]
    is_rank = len(criteria) == 1 and (
        options.values == "ranks" or (not options.values and "rank" in words(criteria[0]).split())
    )
    names = ["reviewer", "author", *(["rank"] if is_rank else [name or "score" for name in criteria])]
    finding = Finding(
        "names_in_headers",
        "info" if any(evidence) else "action",
        f"The authors' names were taken from {'inside' if by else 'before'} the brackets in the headers.",
        "If they are on the other side, give a roster with the names.",
    )
    columns = {name: headers for name, headers in options.columns.items() if name != "reviewer"}
    stack = _stacked(
        grid, [*grid.texts, *authors], names, sources, rows, 2, replace(options, columns=columns)
    )
    return replace(stack, findings=(finding,))


def _could_name_authors(grid: Grid, codes: Indexes) -> bool:
    """Text on every row, drawn from a few choices."""
    return (
        bool(codes.all())
        and 2 < len(np.unique(codes)) <= len(codes) / 2
        and not Column.of(grid, "", codes).is_numeric
    )


def _stacked(
    grid: Grid,
    texts: list[str],
    names: list[str],
    sources: list[list[Indexes]],
    rows: Indexes,
    shared: int,
    options: Options,
) -> Stack:
    """`sources` is [block][column][row]. Blocks left empty after the first `shared` columns are dropped."""
    body = np.array(sources, np.intp).transpose(2, 0, 1).reshape(-1, len(names))
    used = body[:, shared:].any(axis=1)
    codes = np.concatenate([len(texts) + np.arange(len(names)), body[used].ravel()])
    starts = np.arange(0, len(codes), len(names))
    stacked = Grid([*texts, *names], codes, starts, np.full(len(starts), len(names)), first_row=0)
    numbers = np.repeat(rows + grid.first_row, len(sources))[used]
    return Stack(stacked, Header(1, names, column_places(names, options)), np.concatenate([[0], numbers]))


def _aliases(roster: tuple[Person, ...]) -> dict[str, str]:
    """A roster id by each id, name and email that only one person has."""
    owners = defaultdict(set)
    for person in roster:
        for alias in filter(None, (person.id, person.name, person.email)):
            owners[spelling_key(alias)].add(person.id)
    return {alias: next(iter(ids)) for alias, ids in owners.items() if len(ids) == 1}


def has_two_kinds_of_id(table: Table) -> bool:
    authors, reviewers = (table.distinct(table[name])[0][1:] for name in ("author", "reviewer"))
    return {"@" in id_ for id_ in reviewers} == {True} and not any("@" in id_ for id_ in authors)


def with_roster_ids(table: Table, roster: tuple[Person, ...]) -> Table:
    """A form knows its respondent by email and the author by a typed name; the roster makes them one."""
    aliases = _aliases(roster)
    ids = {person.id for person in roster}
    texts, columns = list(table.texts), dict(table.columns)
    for name in ("author", "reviewer") if roster else ():
        typed, index = table.distinct(table[name])
        columns[name] = np.where(index, len(texts) + index, 0)
        texts += [text if text in ids else aliases.get(spelling_key(text), text) for text in typed]
    table = replace(table, texts=texts, columns=columns)
    if not has_two_kinds_of_id(table) or "role" in columns or any(person.team for person in roster):
        return table
    finding = Finding(
        "two_kinds_of_id",
        "warning",
        "Reviewers are known by email address and authors are not, so a self-rating would pass for a peer's.",
        "Give a roster with each student's name and email address.",
    )
    return table.with_context(findings=(*table.context.findings, finding))

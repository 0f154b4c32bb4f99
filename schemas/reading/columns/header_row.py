"""Finding a table's header: below any titles, and on one row, several or none."""

import re
from collections.abc import Iterable
from itertools import accumulate, zip_longest

from schemas.options import Options
from schemas.reading.cells import parse_number, words
from schemas.reading.columns.column import is_time
from schemas.reading.columns.hints import hint_of
from schemas.reading.formats.headers import Header
from schemas.reading.grid import Grid

_CELLS_WEIGHED = 40


def find_header(grid: Grid, options: Options) -> tuple[Header, list[str]]:
    """The header, and the codes that Qualtrics writes above it, which also name the columns."""
    place = _likeliest(grid, options)
    rows = [cells for _, cells in grid.top]
    cells, codes = rows[place], list[str]()
    if _is_data(grid, place):
        return Header(
            grid.top[place][0] - 1, [unheaded(n + 1) for n in range(max(map(len, rows)))], {}
        ), codes
    if place + 1 < len(rows) and (_is_reworded(cells, rows[place + 1]) or _spans(cells, rows[place + 1])):
        place += 1
    if place and _is_reworded(rows[place - 1], rows[place]) and not _spans(rows[place - 1], rows[place]):
        codes = rows[place - 1]
        cells = _survey_header(codes, rows[place])
        place += any(
            cell.startswith(('{"ImportId"', "{'ImportId'")) for row in rows[place + 1 :][:1] for cell in row
        )
    elif place and grid.top[place - 1][0] + 1 == grid.top[place][0]:
        cells = _under_spans(rows[place - 1], rows[place])
    below = rows[place + 1 :]
    if (
        cells[0]
        and below
        and all(len(row) == len(cells) + 1 for row in below)
        and any(row[-1] for row in below)
    ):
        is_counted = len({row[0] for row in below}) == len(below)
        cells = ["", *cells] if is_counted else cells  # R writes no header over its row names
    hints = [hint_of(cell) for cell in cells[:_CELLS_WEIGHED]]
    given = {
        words(name): party for party in ("author", "reviewer") for name in options.columns.get(party, ())
    }
    parties = {
        hint.party: at
        for at, hint in reversed(list(enumerate(hints)))
        if hint.party in ("author", "reviewer") and not re.search(r"\d| \w$", hint.text)
    } | {given[words(cell)]: at for at, cell in enumerate(cells) if words(cell) in given}
    return Header(grid.top[place][0], cells, {str(party): at for party, at in parties.items()}), codes


def unheaded(number: int) -> str:
    """Stands for the header in a file that has none."""
    return f"Column {number}"


def _has_values(cells: list[str]) -> bool:
    return any(cell[:1].isdigit() and (re.fullmatch(r"[\d.,/%]+", cell) or is_time(cell)) for cell in cells)


def _likeliest(grid: Grid, options: Options) -> int:
    """Among `grid.top`: the first full row that names the most columns, or stands right above the numbers."""
    rows = [cells for _, cells in grid.top]
    widths = [sum(map(bool, cells)) for cells in rows]
    given = {words(name) for names in options.columns.values() for name in names if name[0] != "#"}

    def evidence(place: int) -> int:
        cells = [cell for cell in rows[place][:_CELLS_WEIGHED] if cell]
        hints = map(hint_of, (cell for cell in cells if not re.search(r"\d|\b[A-Z]$", cell[:300])))
        named = len({hint.text for hint in hints if hint.role or (hint.party and hint.is_bare)})
        named += sum(words(cell[:300]) in given for cell in cells)
        if named < 2 and 2 * widths[place] <= max(widths):
            return -1
        is_above_values = not _has_values(rows[place]) and any(map(_has_values, rows[place + 1 :][:1]))
        return named + is_above_values

    # Once two full rows in turn hold values, the header has gone by.
    is_data = [
        2 * width > max(widths) and _has_values(cells) for width, cells in zip(widths, rows, strict=True)
    ]
    end = next((at for at in range(1, len(rows) - 1) if all(is_data[at - 1 : at + 2])), len(rows))
    return max(range(end), key=evidence)


def _is_data(grid: Grid, place: int) -> bool:
    """Whether the row is numbers alone, and so no header. A matrix's may lack its first, on the diagonal."""
    rows = [cells for _, cells in grid.top[place:]]
    if None in map(parse_number, rows[0]) or len(rows) < 2 or len(rows[1]) > len(rows[0]):
        return False
    is_diagonal_blank = not any("".join(row[at : at + 1]) for at, row in enumerate(rows))
    return bool(rows[0][0]) or (is_diagonal_blank and any(row[0] for row in rows))


def _is_reworded(codes: list[str], texts: list[str]) -> bool:
    """'StartDate, Progress, Q1' above 'Start Date, Progress, Your name'."""
    pairs = [
        (words(code[:99]), words(text[:99]))
        for code, text in zip(codes, texts, strict=False)
        if code and text
    ]
    alike = sum(code == text or bool(re.fullmatch(r"v\d+", code)) for code, text in pairs)
    return 2 <= alike < len(pairs) and not _has_values(texts) and not _has_values(codes)


def _spans(above: list[str], cells: list[str]) -> bool:
    """'Writer, Criteria, (blank)' above '(blank), Content, Style', as merged cells are saved."""
    pairs = list(zip_longest(above, cells, fillvalue=""))
    starts_alike = bool(above[0]) and cells[0] in ("", above[0])
    return starts_alike and any(cell and not span for span, cell in pairs) and not _has_values(cells)


def _survey_header(codes: list[str], texts: list[str]) -> list[str]:
    """The questions' texts, with their codes where several are alike. The recipient is the respondent."""
    cells = [re.sub(r"^Recipient", "Your", text).removesuffix(" - Selected Choice") for text in texts]
    return [
        f"{code}: {cell}" if cells.count(cell) > 1 and not re.fullmatch(r"[\dQ_.#]+", code) else cell or code
        for code, cell in zip_longest(codes, cells, fillvalue="")
    ]


def _under_spans(above: list[str], cells: list[str]) -> list[str]:
    """'Ann' above 'Effort, Skill', then 'Bo' above the same, gives 'Ann - Effort' and so on."""
    named = list(filter(None, cells))
    if (len(set(named)) == len(named) and not _spans(above, cells)) or len(set(filter(None, above))) < 2:
        return cells
    above, cells = [*above, *[""] * len(cells)], [*cells, *[""] * (len(above) - len(cells))]
    spans: Iterable[str] = accumulate(above, lambda last, span: span or last)
    return [
        f"{span} - {cell}" if span and named.count(cell) > 1 else cell or own
        for span, own, cell in zip(spans, above, cells, strict=False)
    ]

"""Finding people in headers: 'Ann', 'Clarity [Ann]', 'Ann - Effort', 'Rater 2', 'rater1_content'."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from schemas.reading.cells import spelling_key, words
from schemas.reading.columns.column import Column
from schemas.reading.columns.hints import plain
from schemas.reading.columns.vocabulary import ABOUT_QUALITY, PARTIES, SCORE, SELF, STAFF, unaccented

_NOUNS = {party: re.compile(nouns) for party, nouns in PARTIES.items()} | {
    "reviewer": re.compile(f"{PARTIES['reviewer']}|[rj]"),
    "peer": re.compile(
        f"{PARTIES['peer']}|pa|(peer )?(review|evaluation|assessment)|peer ({SCORE}|note)|co[ea]val.+"
    ),
    "staff": re.compile(STAFF),
    "person": re.compile(f"{PARTIES['person']}|[vxs]"),
}
_NUMBERED = re.compile(
    r"(?<![^\W\d_])(?=(?P<label>(?P<noun>(?:[Pp]eer[ _-]?)?[^\W\d_]+?)"
    r"(?:[ _.:#-]{0,3}(?P<index>\d{1,6})(?!\d)|(?:[ _.]|(?<=[a-z]))[A-Z](?![a-z])|[_.][a-z](?![a-z]))))"
)
_ORDINAL = re.compile(
    r"(?i)\b(?P<label>(?:\d(?:st|nd|rd|th)|first|second|third|fourth)[ _](?P<noun>[^\W\d_]+))"
)
_UNSPACED_GROUP = re.compile("第?[0-9一二三四五六七八九十]{1,3}[组組班조]")
_WORD = re.compile(r"[^\W\d_]+|\d+")
_SPLITS = [
    re.compile(pattern, re.DOTALL)
    for pattern in (
        r"(.*)\[([^\[\]]+)\]",
        r"(.+) - (.+)",
        r"(.+?) - (.+)",
        r"(.+?): ?(.+)",
        r"(.+?)[_.](.+)",
        r"(.+)[_.](.+)",
    )
]
_LONGEST_NAME = 6  # words
OWN = rf"{SELF}|^sa$"  # beside PA and TA, as studies shorten peer, self and teacher assessment
_SAYS_NO_MORE = re.compile(rf"({SCORE}|note|assessment|evaluation|review)?( (from|by|de|del|do|du))?")


@dataclass(frozen=True)
class Labelled:
    """A column, with its header parted into a person and the rest."""

    column: Column
    label: str
    rest: str

    @classmethod
    def at(cls, column: Column, start: int, end: int) -> "Labelled":
        header = column.header
        rest = f"{header[:start].rstrip(' [(_.:-')} {header[end:].lstrip(' ])_.:-')}".strip()
        return cls(column, header[start:end], rest)


def numbering(label: str) -> tuple[str, str] | None:
    """('ranker', '2') for 'Ranker 2', and ('', '2') for '2'."""
    match = re.fullmatch(r"(\D{0,20}?) ?0*(\d{1,6})", words(label))
    return (match[1], match[2]) if match else None


def noun_of(text: str) -> str | None:
    return next((party for party, nouns in _NOUNS.items() if nouns.fullmatch(text)), None)


def numbered(columns: list[Column]) -> tuple[str | None, list[Labelled]]:
    """The party that a noun with several numbers or letters means, as in 'Judge A'; and those headed so."""
    found: dict[str, list[Labelled]] = {}
    for column in columns:
        if group := _UNSPACED_GROUP.search(column.header[:300]):
            found.setdefault("group", []).append(Labelled.at(column, *group.span()))
            continue
        for match in (*_NUMBERED.finditer(column.header[:300]), *_ORDINAL.finditer(column.header[:300])):
            if noun_of(noun := plain(match["noun"])) not in (None, "item"):
                found.setdefault(noun, []).append(Labelled.at(column, *match.span("label")))
                break
    sizes = {noun: len({words(each.label) for each in labelled}) for noun, labelled in found.items()}
    noun = max(sizes, key=lambda noun: (noun_of(noun) != "staff", sizes[noun]), default="")
    return (noun_of(noun), found[noun]) if sizes.get(noun, 0) > 1 else (None, [])


def known(columns: list[Column], names: frozenset[str]) -> list[Labelled]:
    """Those with one of the names in their header, and those headed in the same way about someone else."""
    spelled = {" ".join(_WORD.findall(name)) for name in names}
    spans = {column: span for column in columns if (span := _name_in(column.header, names, spelled))}
    if len({spelling_key(column.header[slice(*span)]) for column, span in spans.items()}) < 2:
        return []
    frames = Counter((column.header[:start], column.header[end:]) for column, (start, end) in spans.items())
    usual = sorted((frame for frame in frames if frames[frame] > 1), key=lambda frame: -len("".join(frame)))
    shapes = {_shape(column.header[slice(*span)]) for column, span in spans.items()}
    found = []
    for column in columns:
        header, span = column.header, spans.get(column)
        for before, after in usual[:100]:
            name = header[len(before) : len(header) - len(after)]
            if (
                header.startswith(before)
                and header.endswith(after)
                and name
                and not (span and not before + after)
            ):
                is_alike = _shape(name) in shapes and not (column.is_named_as_no_rating or column.is_total)
                if is_alike or (before + after and looks_like_a_name(name)):
                    span = len(before), len(header) - len(after)
                    break
        found += [Labelled.at(column, *span)] if span else []
    return found


def _name_in(header: str, names: frozenset[str], spelled: set[str]) -> tuple[int, int] | None:
    if spelling_key(header) in names:
        return 0, len(header)
    found = list(_WORD.finditer(header[:300]))
    texts = [match[0].casefold() for match in found]
    for length in range(min(_LONGEST_NAME, len(found)), 0, -1):
        for first in range(len(found) - length + 1):
            name = " ".join(texts[first : first + length])
            start, end = found[first].start(), found[first + length - 1].end()
            is_word = name.islower() and length == 1 and header[start].islower() and " " in header
            if name in spelled and (
                header[start - 1 :] == f"[{header[start:end]}]"
                or (len(name) > 1 and not name.isdigit() and not is_word)
            ):
                return start, end
    return None


def _shape(name: str) -> str:
    return re.sub(r"\d+", "9", re.sub(r"[^\W\d]+", "a", name))


def looks_like_a_name(label: str) -> bool:
    parts = label.split()
    is_capitalised = 0 < len(parts) < _LONGEST_NAME and not (parts[0][0].islower() or parts[-1][0].islower())
    return is_capitalised and "?" not in label and not re.search(ABOUT_QUALITY, plain(label))


def crossed(columns: list[Column]) -> Iterator[list[Labelled]]:
    """Each way to part the headers into a few people and the questions asked about every one of them."""
    for split in _SPLITS:
        matches = [(column, match) for column in columns if (match := split.fullmatch(column.header[:600]))]
        for side in (2, 1):
            found = [Labelled(c, match[side].strip(), match[3 - side].strip()) for c, match in matches]
            labels, rests = {each.label for each in found}, {each.rest for each in found}
            if len(labels) > 1 and len(found) >= max(3, 0.8 * len(labels) * len(rests), len(columns) / 2):
                yield found


def beside(columns: list[Column], found: list[Labelled]) -> list[Labelled]:
    """The self-ratings and the staff's ratings that are headed like those `found`."""
    taken, rests = {each.column for each in found}, {words(each.rest) for each in found}
    others = []
    for column in (column for column in columns if column not in taken):
        header = unaccented(column.header[:300]).replace("_", " ")
        if match := re.search(rf"(?i)(?:{OWN}|{STAFF})(?: ?\d+)?", header):
            each = Labelled.at(column, *match.span())
            is_alone = column.hint.role == "self_rating" or (
                not column.hint.role and _SAYS_NO_MORE.fullmatch(plain(each.rest))
            )
            if words(each.rest) in rests or (is_alone and len(rests) == 1):
                others.append(Labelled(column, each.label, each.rest if len(rests) > 1 else found[0].rest))
    return others

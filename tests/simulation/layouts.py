"""Writes a simulated class in each layout of layouts.txt, and says which scores the file then holds."""

import random
import re
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

from tests.simulation.export_writers import as_csv

NAMES = [
    f"{first} {last}"
    for first, last in zip(
        ("Ada", "Bo", "Cy", "Di", "Ed", "Flo", "Gus", "Hal", "Ivy", "José", "Kit", "Lu"),
        ("Ash", "Birch", "Cole", "Dunn", "Eng", "Fox", "Gray", "Holt", "Ito", "Núñez", "Kerr", "Lam"),
        strict=True,
    )
]
TITLES = [
    f"{a} {b}"
    for a in ("Solar", "River", "Paper", "Night")
    for b in ("Kite", "Garden", "Robot", "Atlas", "Mill")
]
WORDS = ("Weak", "Thin", "Fine", "Strong", "Superb")
AGREEMENT = ("Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree")
REMARKS = (
    "I liked the part about the {} more than the rest of it.",
    "",
    "Say more on the {} and on why it matters to you.",
)
CRITERIA = ("Focus", "Support", "Polish")


@dataclass(frozen=True)
class Layout:
    name: str
    outcome: str
    design: str
    unit: str
    lines: tuple[str, ...]  # the headers, then a row's template


def layouts():
    found = []
    for block in Path(__file__).with_suffix(".txt").read_text("utf-8").strip().split("\n\n")[1:]:
        about, *lines = block.split("\n")
        kinds, name = about.split(": ", 1)
        found.append(Layout(name, *kinds.split(), tuple(lines)))
    return found


def _person(number, name, rng, offset=0):
    first, _, last = name.partition(" ")
    return SimpleNamespace(
        key=name,
        number=number,
        name=name,
        first=first,
        last=last,
        email=f"u{7 * number + offset}@example.edu",
        id=880_100 + 7 * number + offset,
        submission=55_000 + 3 * number,
        title=TITLES[number],
        team=1 + (number - 1) // 4,
        job=("Leader", "Scribe", "Builder")[number % 3],
        flag=number % 2,
        sex="FM"[number % 2],
        letter="ABCDEFGHIJKL"[number - 1],
        length=rng.randrange(200, 900),
        mark=rng.randrange(20, 50) / 10,
        level=rng.uniform(2, 4.5),
    )


def _pairs(design, rng):
    people = [_person(number, name, rng) for number, name in enumerate(NAMES, 1)]
    if design == "class":
        return [(people[(at + step) % 12], r) for at, r in enumerate(people) for step in (1, 2, 5)]
    if design == "teams":
        teams = [_person(number, f"Team {number}", rng, 500) for number in range(1, 6)]
        return [(team, r) for r in people for team in teams]
    if design == "panel":
        judges = [_person(n, name, rng, 500) for n, name in enumerate(("Max Orr", "Pia Quin", "Sam Tull"), 1)]
        return [(a, judge) for a in people for judge in judges]
    if design == "everyone":
        return [(a, r) for r in people[:6] for a in people[:6]]
    return [(a, r) for r in people for a in people if a.team == r.team and a is not r]


def _fields(a, r, s, row, rng):
    return {
        "a": a,
        "r": r,
        "s": s,
        "w": [WORDS[score - 1] for score in s],
        "agree": [AGREEMENT[score - 1] for score in s],
        "own": [5, 1 + r.number % 5],
        "sum2": s[0] + s[1],
        "mean2": (s[0] + s[1]) / 2,
        "row": row + 1,
        "row0": row,
        "time": f"3/{2 + row // 50}/2026 10:{row % 50:02d}:00",
        "date": f"2026-03-{1 + row % 9:02d}",
        "seconds": rng.randrange(30, 900),
        "coin": rng.randrange(2),
        "yes": rng.choice(("Yes", "No")),
        "remark": rng.choice(REMARKS).format(f"{rng.choice(TITLES)} {rng.choice(WORDS)}".lower()),
    }


def _line(template, reviews):
    def repeated(match):
        nths = ("first", "second", "third", "fourth", "fifth", "sixth")
        return "|".join(
            match[1].format(n=n + 1, letter="ABCDEF"[n], nth=nths[n], **fields)
            for n, fields in enumerate(reviews)
        )

    return re.sub(r"<(.*?)>", repeated, template).format(**reviews[0]).split("|")


def write(layout, seed=0, **dialect):
    """The file; {(author, reviewer): sorted scores}; and whom each way of naming a party means."""
    rng, template = random.Random(seed), layout.lines[-1]
    count = 3 if layout.unit == "score" else 1 + max(map(int, re.findall(r"\{(?:s|agree)\[(\d)", template)))
    rows, truth, names = {}, {}, ({}, {})
    for row, (a, r) in enumerate(_pairs(layout.design, rng)):
        s = [min(5, max(1, round(rng.gauss(a.level, 1)))) for _ in range(3)]
        fields = _fields(a, r, s, row, rng)
        truth[a.key, r.key] = sorted(s[:count])
        if layout.design == "own":
            truth[r.key, r.key], names[0][r.name] = sorted(fields["own"]), r.key
        for known, person in zip(names, (a, r), strict=True):
            ids = (person.name, person.email, person.id, person.submission, person.title, person.number)
            known |= dict.fromkeys((*map(str, ids), person.letter, person.first), person.key)
        if layout.unit == "score":
            for n, name in enumerate(CRITERIA):
                rows[row, n] = [fields | {"c": name, "cn": n + 1, "x": s[n], "row": 3 * row + n}]
        else:
            key = (
                r.key
                if "reviewer" in layout.unit
                else {"author": a.key, "hidden": a.key}.get(layout.unit, row)
            )
            rows.setdefault(key, []).append(fields)
    first = next(iter(rows.values()))
    lines = [
        *(_line(header, first) for header in layout.lines[:-1]),
        *(_line(template, row) for row in rows.values()),
    ]
    return as_csv(lines, **dialect), truth, names


def is_right(review_set, layout, truth, names):
    """Whether the review set holds just the scores that were written, by and for the right people."""

    def who(id_, known):
        return known.get(id_) or known.get("".join(re.findall(r"\d|\b[A-E]$", id_)))

    is_hidden = layout.unit.startswith(("anonymous", "hidden"))
    read = [
        (
            who(review_set.authors[author], names[0]),
            None if reviewer < 0 else who(review_set.reviewers[reviewer], names[1]),
            sorted(scores.tolist()),
        )
        for part in (review_set.peer, review_set.own)
        for author, reviewer, scores in zip(part.author, part.reviewer, part.scores, strict=True)
    ]
    written = [(a, None if is_hidden else r, list(map(float, scores))) for (a, r), scores in truth.items()]
    return sorted(read, key=str) == sorted(written, key=str)

"""Simulated classes for the pages' tests, and ways to look at what was rendered."""

import copy
import csv
import io
import re
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
from rich.console import Console

from schemas.options import load_options
from schemas.reading.exports import read_rows
from service.pages.terminal import print_summary
from tests.simulation.ratings import simulate_class
from worker.analysis.report import analyse

RELEASED = Path(__file__).with_name("released-report.json")
HOSTILE_NAMES = {
    "s01": "<script>document.title='taken'</script>",
    "s02": "=SUM(A1)",
    "s03": '"><img src=//example.invalid/x onerror=alert(1)>',
    "s04": "</script></template>{{ 7*7 }}",
    "s05": "[bold red]Zoë Müller[/] [/nothing]",
    "s06": "W" * 120,
}
HOSTILE_LABEL = "<i>Style</i> & [link]"


def report_on(rows, sampler, **options):
    (review_set,) = read_rows(rows, load_options(options)).review_sets
    return analyse(review_set, sampler)


def rating_class():
    """48 students with awkward names; the last has no reviews, and one more handed nothing in."""
    simulated = simulate_class(48, criteria=3, instructor_grades=8, seed=3)
    rows = [row for row in simulated.rows if row["author"] != "s48"]
    roster = [
        {"id": key, "name": HOSTILE_NAMES.get(key, f"Name-{key}"), "submitted": True}
        for key in simulated.students
    ]
    rubric = [{"id": "c1", "label": HOSTILE_LABEL}, {"id": "c2"}, {"id": "c3"}]
    absent = {"id": "s49", "name": "Name-s49", "submitted": False}
    return rows, {"roster": [*roster, absent], "rubric": rubric, "scale": "1:7", "assignment": "<b>Essay</b>"}


def team_class():
    """Six teams of two. Member `a` of each rates their own team 5, and member `b` rates it 1."""
    rng = np.random.default_rng(1)
    roster = [
        {"id": f"p{team}{seat}", "name": f"Person-{team}{seat}", "team": f"team-{team}"}
        for team in range(6)
        for seat in "ab"
    ]
    rows = [
        {
            "author": f"team-{team}",
            "reviewer": person["id"],
            "score": {"a": 5, "b": 1}[person["id"][-1]]
            if person["team"] == f"team-{team}"
            else int(np.clip(round(rng.normal(2 + team / 3, 0.7)), 1, 5)),
        }
        for team in range(6)
        for person in roster
    ]
    return rows, {"roster": roster, "scale": "1:5"}


def teammates_class():
    """Teams of two, three and four whose members rate each other, with a mark of 80 for each team."""
    rng = np.random.default_rng(4)
    teams = {
        f"team-{key}": [f"{key}{seat}x" for seat in range(size)]
        for key, size in zip("abcd", (2, 3, 4, 4), strict=True)
    }
    roster = [
        {"id": member, "name": f"Person-{member}", "team": team} for team in teams for member in teams[team]
    ]
    rows = [
        {
            "author": author,
            "reviewer": rater,
            "criterion": criterion,
            "score": int(rng.integers(3, 6)) - 2 * (author == "c0x"),
        }
        for members in teams.values()
        for author in members
        for rater in members
        for criterion in ("effort", "quality")
    ]
    rows += [{"author": team, "role": "instructor", "score": 80} for team in teams]
    return rows, {"roster": roster, "scale": "1:5", "instructor_scale": "0:100"}


def ranking_class(size=12):
    rng = np.random.default_rng(2)
    seen = rng.normal(size=size) + rng.normal(0, 0.7, (size, size)) + 1.5 * np.eye(size)
    ranks = (-seen).argsort().argsort() + 1
    return [
        {"author": f"s{author:02d}", "reviewer": f"s{reviewer:02d}", "rank": int(ranks[reviewer, author])}
        for reviewer in range(size)
        for author in range(size)
    ]


def changed(report, **fit):
    report = copy.deepcopy(report)
    report["fit"].update(fit)
    return report


def enlarged(report, size):
    """The report's people repeated under new ids."""

    def repeated(people):
        extra = range(len(people), size)
        return people + [
            people[index % len(people)] | {"id": f"x{index}", "name": f"Extra {index}"} for index in extra
        ]

    return report | {kind: repeated(report[kind]) for kind in ("students", "reviewers")}


def entry(report, kind, key):
    return next(each for each in report[kind] if each["id"] == key)


def csv_rows(content):
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"), newline="")))


def summary(report, width=200):
    output = io.StringIO()
    print_summary(report, Console(file=output, width=width, color_system=None))
    return output.getvalue()


def text_of(html):
    """The words of a page's body, on one line."""
    parts = []
    parser = HTMLParser()
    parser.handle_data = parts.append
    parser.handle_starttag = lambda tag, _: tag == "td" and parts.append(" ")
    parser.feed(re.sub("<script.*?</script>", "", html[html.index("<body>") :]))
    return " ".join("".join(parts).split())

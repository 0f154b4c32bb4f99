"""Files that would give a report, but on the wrong people or numbers."""

import pytest

from tests.schemas.reading_steps import export, findings, ranks, read, refusal, scores
from tests.simulation.export_writers import long_rows, simulate_reviews, workbook
from tests.simulation.layouts import NAMES

NOON = "3/2/2026 12:00"
PAIRS = [(a, b) for a in range(6) for b in range(a + 1, 6)]
RING = [(at, (at + step) % 12) for at in range(12) for step in (1, 2)]


def table(header, rows):
    """A cell of None is a score."""
    lines = [
        [1 + (n * n + 3 * at + n // 3) % 5 if c is None else c for at, c in enumerate(row)]
        for n, row in enumerate(rows)
    ]
    return "".join(",".join(map(str, line)) + "\n" for line in [[header], *lines])


@pytest.mark.parametrize(
    ("header", "rows", "code"),
    [
        (
            "Timestamp,Name,Team,Member 1,Member 2",
            [(NOON, NAMES[n % 12], n // 4, None, None) for n in range(13)],
            "missing_column",
        ),
        ("Student,Week,Score", [(name, week, None) for name in NAMES for week in range(3)], "summary_only"),
        (
            "judge,item1,item2,result",
            [(f"j{a % 3}", f"e{a}", f"e{b}", b % 2) for a, b in PAIRS],
            "unclear_winner",
        ),
        (
            "Timestamp,Your name,Teammate,Q1",
            [(NOON, NAMES[r], NAMES[a], None) for r, a in RING * 3],
            "unclear_repeats",
        ),
        ("group,rater,ratee,q1", [(g, r, a, None) for g in range(4) for r, a in PAIRS], "unclear_repeats"),
        (
            "Name,Section,Group evaluated,Q1",
            [(NAMES[n], "AB"[n // 6], g, None) for n in range(12) for g in range(4)],
            "unclear_sections",
        ),
        (
            "Judge,Team,Position",
            [(NAMES[n], f"T{g}", 1 + (n + g) % 4) for n in range(12) for g in range(4)],
            "unclear_values",
        ),
        (
            "," + ",".join(NAMES),
            [
                (name, *(None if (n - at) % 12 in (1, 2) else 0 for at in range(12)))
                for n, name in enumerate(NAMES)
            ],
            "zeros",
        ),
    ],
)
def test_is_not_graded_unasked(header, rows, code):
    assert refusal(table(header, rows)).code == code


@pytest.mark.parametrize("winner", [lambda a: f"e{a}", lambda a: "left"], ids=["named", "by its side"])
def test_a_winner_among_two_that_were_shown(winner):
    rows = [(f"j{a}{b}", f"e{a}", f"e{b}", winner(a)) for a, b in PAIRS] + [("k", "e1", "e0", "e0")]
    places = ranks(read(table("Judge,Left,Right,Winner", rows)))
    assert [places[key] for key in (("e2", "j24"), ("e4", "j24"), ("e0", "k"))] == [1, 2, 1]


def test_numbered_judges_are_not_taken_for_the_numbered_work_that_they_compare():
    rows = [(1 + (a + b) % 2, a + 1, b + 1) for a, b in PAIRS]
    assert refusal(table("judge,chosen,notchosen", rows)).code == "numbering"


def test_a_review_of_ones_own_team_is_a_self_rating():
    rows = [(NOON, NAMES[n], f"Team {n // 3}", f"Team {team}", None) for n in range(12) for team in range(4)]
    review_set = read(table("Timestamp,Name,Your team,Team being reviewed,Q1", rows))
    assert (len(review_set.peer), len(review_set.own)) == (36, 12)


def test_a_name_written_once_holds_for_its_rows():
    rows = [(NAMES[a] if r == (a + 1) % 12 else "", NAMES[r], None) for a, r in RING]
    assert scores(read(table("Presenter,Rater,Content", rows))).keys() == {
        (NAMES[a], NAMES[r]) for a, r in RING
    }


def test_points_that_add_up_along_the_rows_show_who_gave_them():
    review_set = read("Name,p,q,r\np,30,30,40\nq,20,35,45\nr,25,25,50\n")
    assert (scores(review_set)["r", "q"], review_set.questions) == ([45], ())


def test_a_sheet_that_is_passed_over_or_at_fault_is_named():
    rows = long_rows(simulate_reviews(6))
    assert (
        "'Notes'"
        in findings(read(workbook({"Notes": [["On Monday"]], "hw": rows})))["sheets_ignored"].message
    )
    error = refusal(workbook({"hw1": rows, "hw2": [("author", "score", "score"), ("a", 1, 2)]}))
    assert "sheet 'hw2'" in str(error)


def test_the_address_and_the_override_reach_the_review_set():
    rows = [(NAMES[a], NAMES[r], None, f"https://example.org/{a}", 4, "no" if a else "yes") for a, r in RING]
    [review_set] = export(table("Author,Reviewer,Score,URL,Instructor Grade,Override", rows)).review_sets
    assert (review_set.urls[NAMES[1]], review_set.overrides) == ("https://example.org/1", (NAMES[0],))

"""Files as researchers save them: codes for no answer, and peers, selves and teachers side by side."""

import pytest

from tests.schemas.reading.columns.test_doubts import PAIRS, RING, table
from tests.schemas.reading_steps import answered, bounds, findings, grades, ranks, read, refusal, scores
from tests.simulation.export_writers import workbook
from tests.simulation.layouts import NAMES


@pytest.mark.parametrize("code", [-99, 999, 99, 9, ".", "#NULL!"])
def test_a_code_for_no_answer_is_no_score_however_common(code):
    rows = [(NAMES[a], NAMES[r], None, code if a % 4 == 0 else None) for a in range(12) for r in range(8)]
    review_set = read(table("author,rater,q1,q2", rows))
    assert bounds(review_set) == [(1, 5), (1, 5)]
    assert {author for (author, _), given in scores(review_set).items() if given[1] is None} == {*NAMES[::4]}


@pytest.mark.parametrize(
    ("header", "peer", "staff"), [("source", "PA", "TA"), ("is_teacher", 0, 1), ("Who", "Peer", "Expert")]
)
def test_the_teachers_rows_are_told_under_any_header(header, peer, staff):
    rows = [(NAMES[a], NAMES[r], peer, None) for a, r in RING] + [(name, "Max", staff, 4) for name in NAMES]
    review_set = read(table(f"student,rater,{header},content", rows))
    assert (len(review_set.peer), grades(review_set)) == (24, dict.fromkeys(NAMES, 4))


def test_an_experiments_condition_is_no_role():
    rows = [(NAMES[a], NAMES[r], ("peer", "teacher")[a % 2], None) for a, r in RING]
    assert len(read(table("author,rater,feedback,content", rows)).peer) == 24


@pytest.mark.parametrize(
    "header",
    [
        "Name,PA1,PA2,SA,TA",
        "Alumno,Nota compañero 1,Nota compañero 2,Autoevaluación,Nota profesor",
        "Name,Peer-Note 1,Peer-Note 2,Selbstbewertung,Dozent",
    ],
)
def test_a_row_with_a_students_peers_self_and_teacher(header):
    review_set = read(table(header, [(name, None, None, 5, 1 + n % 4) for n, name in enumerate(NAMES)]))
    assert (len(review_set.peer), scores(review_set, "own")[NAMES[1], NAMES[1]]) == (24, [5])
    assert grades(review_set) == {name: 1 + n % 4 for n, name in enumerate(NAMES)}


def test_peers_above_their_criteria_and_a_teachers_mark_beside_them():
    header = "No,Name,Peer 1,,Peer 2,,Teacher\nNo,Name,Content,Style,Content,Style,Teacher"
    review_set = read(table(header, [(n, name, *[None] * 4, 60 + n) for n, name in enumerate(NAMES)]))
    assert (review_set.peer.scores.shape, grades(review_set)[NAMES[3]]) == ((24, 2), 63)


def test_a_winner_coded_as_1_or_2_is_read_and_as_0_or_1_is_asked():
    def coded(first, second):
        return table(
            "judge,itemA,itemB,result",
            [(f"j{a}{b}", f"e{a}", f"e{b}", (first, second)[b % 2]) for a, b in PAIRS],
        )

    expected = ranks(read(coded(1, 2)))
    assert (expected["e0", "j02"], expected["e0", "j01"]) == (1, 2)
    for content, side in ((coded(1, 0), "itemA"), (coded(0, 1), "itemB")):
        review_set = answered(content, refusal(content).question, side)
        assert ranks(review_set) == expected
        assert "option_unused" not in findings(review_set)


def test_a_rare_level_that_has_no_worth_is_asked_about():
    rows = [(NAMES[a], NAMES[r], "F" if (a, r) == (0, 1) else "AB"[a % 2]) for a, r in RING]
    assert refusal(table("author,reviewer,score", rows), score_words="A=4,B=3").question.words == ("F",)


def test_a_blank_row_does_not_turn_a_matrix_round_unasked():
    rows = [(name, *("" if n in (0, at) else None for at in range(6))) for n, name in enumerate(NAMES[:6])]
    assert refusal(table(",".join(["", *NAMES[:6]]), rows)).code == "matrix_layout"


def test_a_character_set_that_is_not_used_gets_a_finding():
    text = table("author,reviewer,score", [(NAMES[a], NAMES[r], None) for a, r in RING])
    sheets = workbook({"hw": [line.split(",") for line in text.splitlines()]})
    contents = (text.encode("cp1252"), text.encode("utf-16"), sheets)
    assert ["option_unused" in findings(read(c, encoding="cp1252")) for c in contents] == [False, True, True]

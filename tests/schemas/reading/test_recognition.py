import base64
import io
import json
import zlib

import openpyxl
import pytest

from schemas.options import Options
from schemas.reading.exports import read_export
from schemas.report.dry_run import DryRunSchema
from schemas.review_set_codec import dump_review_set
from tests.schemas.reading_steps import CLASS, HEADER, export, read, refusal, scores
from tests.simulation.export_writers import CRITERIA, WRITERS, long_rows, simulate_reviews, workbook

REVIEWS = simulate_reviews(8)


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_the_reviews_that_were_written_and_keeps_no_comment(name):
    content = WRITERS[name](REVIEWS)
    review_set = read(content)
    order = [0] if name == "matrix" else [CRITERIA.index(criterion.label) for criterion in review_set.rubric]
    assert scores(review_set) == {(a, r): [given[place] for place in order] for a, r, given in REVIEWS}
    assert b"mostly" not in zlib.decompress(dump_review_set(review_set))
    assert DryRunSchema().validate(export(content).account()) == {}
    wrapped = json.dumps({"file": base64.b64encode(content).decode(), "format": review_set.account["format"]})
    assert dump_review_set(read(wrapped)) == dump_review_set(review_set)


SAVED_AGAIN = {
    "semicolons and decimal commas": CLASS.replace(",", ";")
    .replace("\n", ",0\n")
    .replace("score,0", "score"),
    "titles with commas": "Biology, spring\nExported 2 March, 2026\n\n" + CLASS.replace(",", ";"),
    "tabs and old Mac line ends": CLASS.replace(",", "\t").replace("\n", "\r"),
    "a mark and a separator hint": "\ufeffsep=|\r\n" + CLASS.replace(",", "|").replace("\n", "\r\n"),
    "spaces and capitals": CLASS.replace(HEADER, HEADER.upper()).replace(",", " ,\u00a0"),
    "empty rows and a margin": "\n,,,\n" + "".join(f",{line},\n,,,,,,\n" for line in CLASS.splitlines()),
    "a repeated header and a total": CLASS + HEADER + "Total,,,,49",
    "a total of every column": CLASS + "Total,0,,0,49\n",
    "statistics": CLASS + "Class average,,,,3.1\nStd dev,,,,1.2\nMax,,,,5\n",
    "a spreadsheet's subtotals": CLASS.replace("c,a,peer,x", "b Total,,,,6\nc,a,peer,x"),
    "the points possible": CLASS.replace(HEADER, HEADER + "Points Possible,,,,5\n"),
    "a footnote": CLASS + "\nExported on 2 March 2026",
    "a title in brackets": "[BIO 101] reviews\n" + CLASS,
    "a row for each total": CLASS + "b,a,peer,Total,6\nc,a,peer,Total,5\n",
    "a row of units": CLASS.replace(HEADER, HEADER + "-,-,,,-\n"),
}


@pytest.mark.parametrize("how", SAVED_AGAIN)
def test_a_file_as_people_save_it_reads_like_a_clean_one(how):
    review_set = read(SAVED_AGAIN[how])
    assert (scores(review_set), review_set.authors) == (scores(read(CLASS)), tuple("abcd"))


@pytest.mark.parametrize(
    ("content", "code", "row", "column"),
    [
        ("", "empty", None, None),
        (" \n,,\n", "empty", None, None),
        (HEADER, "no_peer_reviews", None, None),
        (CLASS.replace("peer", "instructor"), "no_peer_reviews", None, None),
        (HEADER + "a,b,peer,x,3\nb,a,peer,x,4\n", "too_few_students", None, None),
        ("who,whom,score\na,b,1\nb,a,2\na,c,3\nb,c,3\n", "missing_column", 1, "author"),
        ("author,reviewer,comment\na,b,hm\nb,c,so\n", "missing_column", 1, "score"),
        (CLASS.replace("role", "score"), "repeated_column", 1, "score"),
        (CLASS + "d,a,pe", "truncated", 18, "criterion"),
        (CLASS + 'd,"a,peer,x,3\nd,a,peer,y,3\n', "truncated", 18, None),
        (CLASS + "d,a,peer,x,3,5\n", "ragged_row", 18, None),
        (CLASS + 'd,a,peer,x,"1,234"\n', "ambiguous_number", 18, "score"),
        (CLASS + "d,a,boss,x,3\n", "unknown_role", 18, "role"),
        (CLASS + "d,1.23457E+11,peer,x,3\n", "rounded_id", 18, "reviewer"),
        (
            '{"reviews": [{"author": "a", "score": 1}, {"author": "b", "score": NaN}]}',
            "not_a_number",
            2,
            "score",
        ),
        ('{"reviews": [{"author": "a", "score": "A"}]}', "not_a_number", 1, "score"),
        ('{"reviews": [{"author": "a", "score": 1}, 7]}', "malformed_json", 2, None),
        ('{"reviews": [{"author": {"id": 1}, "score": 1}]}', "malformed_json", 1, "author"),
        ('{"reviews": [{"author": "a"', "malformed_json", None, None),
        ('{"reviews": []}', "empty", None, None),
        ('{"file": "not base64!"}', "malformed_json", None, None),
        ('{"reviews": [], "scael": "1:5"}', "invalid_value", None, None),
        (b"PK\x03\x04 cut short", "unreadable_file", None, None),
        (b"\xd0\xcf\x11\xe0 cut short", "unreadable_file", None, None),
    ],
)
def test_bad_input_is_refused_with_its_place(content, code, row, column):
    error = refusal(content)
    assert (error.code, error.row, error.column) == (code, row, column)


def test_another_character_set_is_named_not_guessed():
    content = CLASS.replace("a,", "Zo\u00eb,").encode("cp1252")
    assert "encoding option" in refusal(content).fix
    assert read(content, encoding="cp1252").authors[0] == "Zo\u00eb"


def test_flags_win_over_the_body_and_the_body_over_saved_defaults():
    body = {"file": base64.b64encode(CLASS.encode()).decode(), "seed": 2, "course": "body", "sent_at": "noon"}
    content = json.dumps({"type": "reviews.closed", "data": body}).encode()
    options = read_export(content, Options(seed=1, course="saved", round="1"), overrides={"seed": 3}).options
    assert (options.seed, options.course, options.round) == (3, "body", "1")


def test_a_named_format_must_fit():
    assert refusal(CLASS, format="webpa").code == "wrong_format"


def test_sheets_of_reviews_are_assignments_and_notes_are_passed_over():
    content = workbook(
        {"Notes": [["Exported on Monday"]], "hw1": long_rows(REVIEWS), "hw2": long_rows(REVIEWS[:20])}
    )
    assert [(rs.assignment, len(rs.peer)) for rs in export(content).review_sets] == [
        ("hw1", len(REVIEWS)),
        ("hw2", 20),
    ]


def test_a_sheets_errors_carry_its_own_row_numbers():
    assert refusal(workbook({"hw": [[], ["Title"], ["author", "score"], ["007", "good"]]})).row == 4


def test_an_author_merged_down_their_reviews_holds_for_each():
    book, content = openpyxl.Workbook(), io.BytesIO()
    for row in [["Writer", "Rater", "Flow"], ["a", "b", 1], [None, "c", 2], ["b", "c", 3], ["c", "a", 4]]:
        book.active.append(row)
    book.active.merge_cells("A2:A3")
    book.save(content)
    assert scores(read(content.getvalue()))["a", "c"] == [2]


def test_a_student_or_a_criterion_named_like_a_statistic_is_no_summary():
    assert read("author,score\nAnn,3\nAnn,4\nSD,4\nMax,5\n").authors == ("Ann", "Max", "SD")
    assert len(read("criterion,author,score\ntotal,1,3\ntotal,2,4\ntotal,3,5\n").peer) == 3

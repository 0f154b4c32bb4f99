"""The made-up twins of real files, from bytes to table."""

from pathlib import Path

import numpy as np
import pytest

from schemas.reading.exports import dry_run
from schemas.report.dry_run import DryRunSchema
from tests.schemas.reading_steps import export, findings, grades, read, refusal, scores

CASES = Path(__file__).parents[2] / "cases" / "reading"


def case(name):
    return next(CASES.glob(f"{name}.*")).read_bytes()


def peer_means(review_set):
    peer = review_set.peer
    means = np.bincount(peer.author, peer.scores.sum(axis=1)) / np.bincount(peer.author)
    return means.round(2).tolist()


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("forms-side-list", {"authors": 4, "reviewers": 6, "peer_reviews": 12, "criteria": 3}),
        ("item-column", {"authors": 8, "criteria": 3, "peer_reviews": 16}),
        ("qualtrics", {"authors": 4, "criteria": 2, "peer_reviews": 12, "self_reviews": 4}),
        ("pairwise-chosen", {"authors": 4, "rankings": 12}),
        ("grade-1-peer-1", {"authors": 8, "reviewers": 8, "peer_reviews": 16}),
        ("cannot-tell", {"peer_reviews": 12}),
    ],
)
def test_counts(name, expected):
    assert read(case(name)).account["counts"].items() >= expected.items()


def test_scores():
    assert peer_means(read(case("label-then-number"))) == [9, 7.67, 5, 3.67]
    assert peer_means(read(case("resubmitted-form")))[0] == 7.33
    assert scores(read(case("grade-1-peer-1")))["70", "72"] == [5]
    fractions, verdicts = scores(read(case("fractions"))), scores(read(case("yes-no")))
    assert fractions["s0", "s1"] == fractions["s0", "s2"]
    assert (verdicts["s0", "s1"], verdicts["s0", "s2"]) == ([0], [1])
    assert grades(read(case("mark-under-total"))) == {"s04": 15, "s06": 18, "s16": 9}


def test_the_chosen_one_is_ranked_first():
    rankings = read(case("pairwise-chosen")).rankings
    assert [set(rankings.rank[rankings.author == author]) for author in (0, 3)] == [{1}, {2}]


def test_one_odd_cell_is_listed():
    [item] = read(case("cannot-tell")).account["set_aside"]
    assert (item["count"], item["rows"]) == (1, [6])


def test_letter_marks_are_asked_about_and_the_peers_analysed():
    [question] = read(case("letter-marks")).questions
    answered = read(case("letter-marks"), score_words=dict.fromkeys(question.words, 70) | {"A": 95})
    assert (grades(answered)["s06"], answered.questions) == (95, ())


def test_a_rectangular_matrix_asks_and_the_dry_run_shows_its_columns():
    content = case("rectangular-matrix")
    account = dry_run(lambda: export(content))
    assert DryRunSchema().validate(account) == {}
    assert account["columns"][4] == {
        "header": "Quiz",
        "name": "Quiz",
        "role": None,
        "values": ("81", "72", "63", "54"),
    }
    for options in (
        account["question"]["choices"][0]["options"],
        {"format": "matrix", "columns": "ignore=Quiz"},
    ):
        review_set = read(content, **options)
        assert (review_set.reviewers, len(review_set.peer)) == (("JudgeA", "JudgeB", "JudgeC"), 15)


def test_a_byte_order_mark_wins():
    assert "Jos\u00e9" in read(case("unicode-text")).authors
    assert "Jos\u00e9" in read(case("bom-with-encoding"), encoding="cp1252").authors


def test_wrong_totals_are_a_finding_on_their_own_assignment():
    review_sets = export(case("totals-finding-on-clean-assignment")).review_sets
    assert ["totals_disagree" in findings(review_set) for review_set in review_sets] == [False, True]


def test_a_web_page_is_called_one():
    assert refusal(case("saved-web-page")).code == "web_page"

import numpy as np
import pytest

from benchmarks.export_writers import as_csv, simulate_reviews
from tests.schemas.reading import bounds, findings, read, refusal, scores

REVIEWS = simulate_reviews(10)


def with_column(header, value):
    rows = [(a, r, *given, value(row, r, given)) for row, (a, r, given) in enumerate(REVIEWS)]
    return as_csv([("Writer", "Rater", "Flow", "Time management", "Team work", header), *rows])


@pytest.mark.parametrize(
    ("header", "value"),
    [
        ("Submission ID", lambda row, reviewer, given: row % 7),
        ("Entry", lambda row, reviewer, given: row + 1),
        ("Matriculation", lambda row, reviewer, given: 40_000 + 3 * row),
        ("Cohort", lambda row, reviewer, given: int(reviewer) % 4),
        ("Total (21)", lambda row, reviewer, given: 2 * sum(given)),
        ("Summe", lambda row, reviewer, given: sum(given)),
        ("Result", lambda row, reviewer, given: round(sum(given) / 3, 1)),
        ("Score", lambda row, reviewer, given: sum(given)),
        ("Grade", lambda row, reviewer, given: 5 * given[0] + 3 * given[1] + given[2]),
        ("When", lambda row, reviewer, given: f"2026-03-{1 + row % 9:02d} 10:15"),
        ("Flow comment", lambda row, reviewer, given: f"{given[0]} - as scored"),
        ("Anything else?", lambda row, reviewer, given: "Well done" if row % 5 else "10/10"),
    ],
)
def test_an_id_total_time_or_comment_is_never_a_criterion(header, value):
    review_set = read(with_column(header, value))
    assert [criterion.id for criterion in review_set.rubric] == ["Flow", "Team work", "Time management"]
    assert review_set.account["ignored_columns"] == [header]


def test_a_mapping_names_any_columns():
    content = with_column("Notes", lambda row, reviewer, given: 1 + row % 3).replace(
        b"Writer,Rater", b"Autor,Leser"
    )
    review_set = read(content, columns="author=autor,reviewer=Leser,criteria=Flow|Notes")
    assert scores(review_set) == {
        (a, r): [given[0], 1 + row % 3] for row, (a, r, given) in enumerate(REVIEWS)
    }
    assert refusal(content, columns="author=Writer").column == "Writer"


def test_criteria_that_do_not_add_up_to_the_total_are_flagged():
    review_set = read(with_column("Raw Score", lambda row, reviewer, given: sum(given) + (row == 3)))
    assert findings(review_set)["totals_disagree"].rows == (5,)


def test_text_in_a_criterion_names_its_row_and_column():
    error = refusal("Writer,Rater,Flow,Logic\na,b,1,2\nb,c,3,good\nc,a,4,5\n")
    assert (error.row, error.column) == (3, "Logic")


def test_drafts_and_back_reviews():
    content = "Draft,Writer,Reviewer,Flow (1-7),Back Review\n1,a,b,2,1\n2,a,b,5,4\n2,b,c,6,\n2,c,a,4,5\n"
    review_set = read(content)
    assert (review_set.round, bounds(review_set), review_set.peer.scores.ravel().tolist()) == (
        "2",
        [(1, 7)],
        [5, 6, 4],
    )
    np.testing.assert_equal(review_set.peer.helpfulness, [4, np.nan, 5])


def test_author_and_reviewer_are_read_as_ids_of_one_kind():
    content = "user_id,assessor_id,Assessor,Assessee,Idea (10.0)\n1,2,B,A,5\n2,3,C,B,\n3,1,A,C,7\n2,1,A,B,9\n"
    assert scores(read(content)) == {("1", "2"): [5], ("3", "1"): [7], ("2", "1"): [9]}
    assert [(person.id, person.name) for person in read(content).roster] == [
        ("1", "A"),
        ("2", "B"),
        ("3", "C"),
    ]


def test_anonymous_rows_are_whole_reviews():
    review_set = read("Writer,Flow,Logic\na,1,\na,2,5\nb,3,3\nc,4,4\n")
    assert sorted(scores(review_set).values(), key=str) == [[1, None], [2, 5], [3, 3], [4, 4]]
    assert "anonymous_rows_paired" not in findings(review_set)


@pytest.mark.parametrize(
    "content",
    [
        "Student,Total,Text points,RCI\na,90,8,4\nb,70,6,3\nc,75,7,6\n",
        "Author,Review 1,Review 2,Average\na,7,8,7.5\nb,6,6,6\nc,9,5,7\n",
        "Student Id,Student Name,Ideas - Rating,Ideas - Points\n1,A,Good,4\n2,B,Fair,3\n3,C,Good,4\n",
        "block_name,student_id,status,is_peer_complete\nEssay,a,done,1\nEssay,b,peer,0\n",
    ],
)
def test_a_summary_is_refused_for_having_no_pairs(content):
    assert "no reviewer-author pairs" in refusal(content).problem

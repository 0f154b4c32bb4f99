import numpy as np
import pytest

from tests.schemas.reading_steps import bounds, findings, grades, read, refusal, scores
from tests.simulation.export_writers import as_csv, simulate_reviews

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
        ("Flow comment", lambda row, reviewer, given: f"{given[0]} - as scored"),
        ("Review Time (min)", lambda row, reviewer, given: 1 + row % 7),
        ("Days Late", lambda row, reviewer, given: row % 3),
        ("review_length", lambda row, reviewer, given: 40 + row * 7 % 90),
        ("Flow back review", lambda row, reviewer, given: 1 + row % 5),
        ("Lab", lambda row, reviewer, given: int(REVIEWS[row][0]) % 4),
        ("Part B", lambda row, reviewer, given: given[1] + given[2]),
        ("Overall Score", lambda row, reviewer, given: 5 * given[0] + 3 * given[1] + given[2]),
        ("Anything else?", lambda row, reviewer, given: "Well done" if row % 5 else "10/10"),
    ],
)
def test_an_id_total_time_or_comment_is_never_a_criterion(header, value):
    review_set = read(with_column(header, value))
    assert [criterion.id for criterion in review_set.rubric] == ["Flow", "Team work", "Time management"]
    assert review_set.account["ignored_columns"] == [header]


@pytest.mark.parametrize("header", ["Overall", "Value", "Reference", "Draft (7)", "Arrives on time"])
def test_a_criterion_may_be_named_like_another_column(header):
    review_set = read(with_column(header, lambda row, reviewer, given: 1 + row * 3 % 7))
    assert len(review_set.rubric) == 4
    assert len(review_set.peer) == len(REVIEWS)


def test_full_marks_that_add_up_by_chance_make_no_subtotal():
    rows = [(a, r, 2, 2 - (row == 5), 4 - (row == 9), given[0]) for row, (a, r, given) in enumerate(REVIEWS)]
    assert len(read(as_csv([("Writer", "Rater", "A", "B", "C", "D"), *rows])).rubric) == 4


@pytest.mark.parametrize(
    "header", ["Helpfulness (1-5)", "Back-Eval", "review_helpfulness", "How helpful was this review?"]
)
def test_a_back_review_is_helpfulness_and_no_criterion(header):
    review_set = read(with_column(header, lambda row, reviewer, given: 1 + row % 5))
    assert len(review_set.rubric) == 3
    assert review_set.peer.helpfulness.tolist() == [1 + row % 5 for row in range(len(REVIEWS))]


@pytest.mark.parametrize(
    "parties",
    [
        "Author,Peer Reviewer",
        "Student,Reviewed By",
        "Author Pseudonym,Reviewer Pseudonym",
        "Who is the author?,What is your name?",
        "Name of the presenter,Reviewer's name (optional)",
    ],
)
def test_the_parties_under_other_headers(parties):
    content = as_csv([(*parties.split(","), "A", "B", "C"), *((a, r, *given) for a, r, given in REVIEWS)])
    assert scores(read(content)) == {(a, r): given for a, r, given in REVIEWS}


def test_first_and_last_names_are_joined():
    header = "Author First Name,Author Last Name,Reviewer First Name,Reviewer Surname,Flow\n"
    review_set = read(header + "Ann,Lee,Ann,Roy,3\nAnn,Roy,Bo,,4\nBo,,Ann,Lee,5\n")
    assert scores(review_set) == {("Ann Lee", "Ann Roy"): [3], ("Ann Roy", "Bo"): [4], ("Bo", "Ann Lee"): [5]}


def test_a_column_of_the_instructors_grades():
    review_set = read(with_column("Instructor Grade", lambda row, *_: 70 + int(REVIEWS[row][0]) % 20))
    assert grades(review_set) == {author: 70 + int(author) % 20 for author, _, _ in REVIEWS}
    assert scores(review_set) == {(a, r): [given[0], given[2], given[1]] for a, r, given in REVIEWS}


@pytest.mark.parametrize("party", [0, 1], ids=["author", "reviewer"])
def test_a_column_of_self_ratings_belongs_to_whom_it_stays_with(party):
    rows = [(*pair, given[0], 1 + int(pair[party]) % 7) for *pair, given in REVIEWS]
    review_set = read(as_csv([("Writer", "Reviewer", "Text Rating", "Self Assessment"), *rows]))
    assert scores(review_set, "own") == {(row[party], row[party]): [row[3]] for row in rows}
    assert len(review_set.peer) == len(REVIEWS)


def test_ratings_in_words_are_not_dropped_unsaid():
    review_set = read(with_column("Style", lambda row, reviewer, given: ("Agree", "Disagree")[row % 2]))
    assert "'Style'" in findings(review_set)["ratings_in_words"].message


def test_numbered_calibrations_beside_a_rating_with_a_range():
    content = (
        "Stage,Author,Reviewer,Text Rating (1-10),Reference\nCalibration 1,,a,4,3\nCalibration 2,,a,8,9\n"
    )
    review_set = read(content + "Review,a,b,5,\nReview,b,c,6,\nReview,c,a,7,\n")
    assert review_set.calibrations.reference.ravel().tolist() == [3, 9]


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


def test_much_text_in_a_criterion_names_its_first_row_and_column():
    error = refusal("Writer,Rater,Flow,Logic\na,b,1,2\nb,c,3,hm\nc,a,4,5\na,c,1,2\nb,a,2,so\n")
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
        "Author,Flow,Logic,Average\na,7,8,7.5\nb,6,6,6\nc,9,5,7\n",
        "Student Id,Student Name,Ideas - Rating,Ideas - Points\n1,A,Good,4\n2,B,Fair,3\n3,C,Good,4\n",
        "block_name,student_id,status,is_peer_complete\nEssay,a,done,1\nEssay,b,peer,0\n",
    ],
)
def test_a_summary_is_refused_for_having_no_pairs(content):
    assert "no reviewer-author pairs" in refusal(content).problem


def test_reviews_under_unknown_headers_are_not_called_a_summary():
    content = as_csv([("Student", "Buddy", "Flow"), *((a, r, given[0]) for a, r, given in REVIEWS)])
    assert refusal(content).code == "missing_column"

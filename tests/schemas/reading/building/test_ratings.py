import random

from hypothesis import given, settings
from hypothesis import strategies as st

from schemas.reading.exports import read_rows
from schemas.review_set_codec import dump_review_set
from tests.schemas.reading_steps import CLASS, bounds, findings, read, refusal, scores
from tests.simulation.ratings import simulate_class


@settings(max_examples=15, deadline=None, derandomize=True, database=None)
@given(seed=st.integers(0, 1000), is_anonymous=st.booleans())
def test_the_order_of_rows_never_matters(seed, is_anonymous):
    rows = simulate_class(12, seed=seed, instructor_grades=4, half_filled=0.2).rows
    if is_anonymous:
        rows = [row | {"reviewer": None, "review": row["reviewer"]} for row in rows]
    shuffled = random.Random(seed).sample(rows, len(rows))
    first, second = (dump_review_set(read_rows(order).review_sets[0]) for order in (rows, shuffled))
    assert first == second


def test_a_blank_is_assigned_but_not_done():
    review_set = read(CLASS + "d,a,peer,x,\nd,a,peer,y,No Response\n")
    assert (scores(review_set), review_set.reviews_assigned.tolist()) == (scores(read(CLASS)), [3, 2, 2, 2])


def test_conflicting_duplicates_are_set_aside_and_repeats_count_once():
    review_set = read(CLASS + "b,a,peer,x,5\nb,a,peer,y,4\n")
    assert scores(review_set)["b", "a"] == [None, 4]
    assert [(item["code"], item["rows"]) for item in review_set.account["set_aside"]] == [
        ("conflicting_duplicates", [2, 18]),
        ("repeated_rows", [19]),
    ]


def test_a_score_off_the_stated_scale_is_neither_clamped_nor_fatal():
    review_set = read(CLASS, scale="1:4")
    assert review_set.peer.scores[review_set.peer.scores > 0].max() == 4
    assert findings(review_set)["off_scale"].rows == (7, 12, 14, 17)


def test_anonymous_rows_are_paired_in_file_order_and_are_never_duplicates():
    review_set = read(
        "author,criterion,score\na,x,1\na,x,5\na,y,2\na,y,4\nb,x,3\nb,y,3\nb,x,3\nb,y,3\nc,x,4\n"
    )
    assert review_set.peer.scores[:4].tolist() == [[1, 2], [5, 4], [3, 3], [3, 3]]
    assert (review_set.reviewers, "anonymous_rows_paired" in findings(review_set)) == ((), True)


def test_a_misspelt_criterion_does_not_become_one():
    review_set = read(CLASS + "d,a,peer,why,3\n")
    assert ([c.id for c in review_set.rubric], findings(review_set)["unknown_criterion"].rows) == (
        ["x", "y"],
        (18,),
    )


def test_the_rubric_lies_over_the_scale():
    review_set = read(CLASS, scale="0:5", rubric=[{"id": "Y", "label": "Style", "high": 9, "weight": 0}])
    assert (bounds(review_set), review_set.weights.tolist()) == ([(0, 5), (0, 9)], [1, 0])
    assert (review_set.rubric[1].id, review_set.rubric[1].label) == ("y", "Style")
    assert "scale_inferred" not in findings(review_set)


def test_a_rubric_that_cannot_apply_is_refused():
    assert refusal(CLASS, rubric=[{"id": "flow"}]).code == "rubric_mismatch"
    assert refusal(CLASS, rubric=[{"id": "x", "weight": 0}, {"id": "y", "weight": 0}]).code == "no_weight"


def test_sample_texts_are_not_students_and_share_their_reference():
    content = CLASS.replace("score", "score,reference")
    content += "text,a,calibration,x,4,3\ntext,b,calibration,x,2,\n"
    content += "other,b,calibration,y,5,\nother,t,instructor,y,4,\n"
    review_set = read(content)
    calibrations = review_set.calibrations
    differences = (calibrations.scores - calibrations.reference).ravel()
    assert (review_set.authors, calibrations.reviewer.tolist()) == (tuple("abcd"), [0, 1, 1])
    assert sorted(differences[differences == differences]) == [-1, 1, 1]


def test_all_zero_half_filled_and_identical_reviews_are_flagged():
    flagged = findings(read(CLASS + "d,a,peer,x,0\nd,a,peer,y,0\na,b,peer,x,3\n"))
    assert (flagged["all_zero_reviews"].students, flagged["half_filled_reviews"].reviewers) == (
        ("d",),
        ("b",),
    )
    assert "identical_reviews" in findings(read("author,reviewer,x,y\na,b,3,4\nb,c,3,4\nc,a,3,4\n"))

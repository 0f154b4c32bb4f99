import pytest

from tests.schemas.reading_steps import findings, ranks, read, refusal

RANKS = "author,reviewer,role,rank\na,a,,1\nb,a,,2\nc,a,,2\nc,b,,1\na,b,,2\na,c,,\n"


def test_keeps_ties_self_ranks_and_who_ranked_nothing():
    review_set = read(RANKS)
    assert review_set.model == "bayesrank"
    assert ranks(review_set) == {("a", "a"): 1, ("b", "a"): 2, ("c", "a"): 2, ("c", "b"): 1, ("a", "b"): 2}
    assert review_set.rankings.is_self.tolist() == [True, False, False, False, False]
    assert review_set.reviews_assigned.tolist() == [1, 1, 1]


@pytest.mark.parametrize("row", ["b,b,,0", "b,b,,-1", "b,b,,first", "a,b,,3"])
def test_a_rank_that_is_none_names_the_reviewer_and_the_row(row):
    error = refusal(f"{RANKS}{row}\n")
    assert error.row == 8
    assert "reviewer 'b'" in error.problem.lower()


def test_instructors_rankings_stay_apart():
    review_set = read(RANKS + "b,t,instructor,1\na,t,instructor,2\n")
    assert (len(review_set.rankings), review_set.instructor_rankings.author.tolist()) == (5, [1, 0])
    assert "t" not in review_set.reviewers


def test_scores_win_over_ranks_unless_asked_and_it_is_said():
    both = "author,reviewer,score,rank\na,r,5,1\nb,r,4,2\nc,r,2,3\n"
    by_default, asked = read(both), read(both, model="bayerank")
    assert (by_default.model, len(by_default.peer), len(by_default.rankings)) == ("ratings", 3, 0)
    assert (asked.rubric, len(asked.peer), len(asked.rankings)) == ((), 0, 3)
    assert "uses their scores" in findings(by_default)["scores_and_ranks"].message


def test_a_model_for_the_other_kind_of_review_is_refused():
    assert refusal(RANKS, model="ratings").code == "model_mismatch"

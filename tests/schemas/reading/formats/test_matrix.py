import pytest

from tests.schemas.reading_steps import findings, ranks, read, refusal, scores

# [author][ranker]; only the columns are rankings.
RANKS = [[1, 2, 1], [2, 1, 3], [3, 3, 2]]


@pytest.mark.parametrize(
    ("content", "ids"),
    [
        (
            ",Ranker 1,Ranker 2,Ranker 3\nPresenter 1,1,2,1\nPresenter 2,2,1,3\nPresenter 3,3,3,2\n",
            ["Presenter 1", "Presenter 2", "Presenter 3"],
        ),
        ("Talks\n\n,a,b,c,Mean,Remarks\na,1,2,1,1.3,fine\nb,2,1,3,2,\nc,3,3,2,2.7,late\n", "abc"),
        (",a,b,c\na,1,2,3\nb,2,1,3\nc,1,3,2\n", "abc"),
        ('"V1" "V2" "V3"\n"1" 1 2 1\n"2" 2 1 3\n"3" 3 3 2\n'.replace(" ", ","), "123"),
        ("1,2,1\n2,1,3\n3,3,2\n", "123"),
        ("c,b,a,\n1,2,1,a\n3,1,2,b\n2,3,3,c\n", "abc"),
    ],
)
def test_a_rank_matrix_in_any_layout(content, ids):
    review_set = read(content)
    assert ranks(review_set) == {(ids[a], ids[r]): RANKS[a][r] for a in range(3) for r in range(3)}
    assert review_set.rankings.is_self.sum() == 3


def test_the_corner_says_what_the_rows_of_scores_are():
    content = "{},a,b,c\na,,7,8\nb,4,,9\nc,5,6,\n"
    assert scores(read(content.format("reviewer/author")))["b", "a"] == [7]
    unsaid = read(content.format(""))
    assert (scores(unsaid)["a", "b"], findings(unsaid)["matrix_layout"].severity) == ([7], "action")


def test_scores_that_look_like_ranks_can_be_declared():
    assert read("1,2,1\n2,1,3\n3,3,2\n", values="scores").model == "ratings"


def test_more_rankers_than_ranked():
    review_set = read(
        ",Ranker 1,Ranker 2,Ranker 3,Ranker 4\nTeam 1,1,2,1,3\nTeam 2,2,1,3,1\nTeam 3,3,3,2,2\n"
    )
    assert (len(review_set.authors), len(review_set.reviewers), review_set.rankings.is_self.any()) == (
        3,
        4,
        False,
    )


@pytest.mark.parametrize("cell", ["0", "x"])
def test_a_bad_rank_names_its_cell(cell):
    error = refusal(f",a,b,c\na,1,2,1\nb,2,1,{cell}\nc,3,3,2\n")
    assert (error.row, error.column) == (3, "c")


def test_margins_of_averages_and_a_crossed_out_diagonal_are_no_marks():
    review_set = read("author,a,b,c,Mean score\na,X,4,5,4.5\nb,2,X,4,3\nc,5,5,X,5\nAvg,3.5,4.5,4.5,\n")
    assert (review_set.authors, review_set.reviewers) == (("a", "b", "c"), ("a", "b", "c"))
    assert (len(review_set.peer), len(review_set.own)) == (6, 0)

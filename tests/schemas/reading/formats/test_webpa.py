from tests.schemas.reading_steps import bounds, read, scores

REPORT = """"Marks Awarded For Each Question"

"Project"

"Group 1"

"Q1 : Was "effort, overall" fair?(range: 1-5)"
"","Doe, Ann (007)","Roe, Bob "Bo, Jr" (2)","Poe, Cy (cy)",
"Doe, Ann (007)","4","3","2",
"Roe, Bob "Bo, Jr" (2)","-","-","-",
"Poe, Cy (cy)","5","1","n/a",


"""


def test_rows_mark_columns_despite_unescaped_quotes():
    review_set = read(REPORT)
    assert scores(review_set) == {("2", "007"): [3], ("cy", "007"): [2], ("007", "cy"): [5], ("2", "cy"): [1]}
    assert (scores(review_set, "own"), bounds(review_set)) == ({("007", "007"): [4]}, [(1, 5)])
    assert (review_set.assignment, review_set.roster[0].name) == ("Project", "Doe, Ann")
    assert review_set.reviews_assigned.tolist() == [2, 2, 2]

from tests.schemas.reading_steps import bounds, read, refusal, scores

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


def test_each_group_is_a_team_even_under_the_same_name():
    group = REPORT.partition('"Project"')[2]
    second = group.replace("(007)", "(8)").replace("(2)", "(9)").replace("(cy)", "(di)")
    third = (
        second.replace("Group 1", "Owls").replace("(8)", "(a)").replace("(9)", "(b)").replace("(di)", "(c)")
    )
    teams = read(REPORT + second + third).teams
    assert [teams[id_] for id_ in ("007", "cy", "8", "a")] == ["Group 1", "Group 1", "Group 1 (2)", "Owls"]


def test_averages_beside_and_below_a_matrix_are_left_out():
    top = REPORT.partition('"","Doe')[0]
    averaged = ",A (1),B (2),C (3),Mean\nA (1),4,3,2,3\nB (2),1,5,3,3\nAverage,2.5,4,2.5,\n"
    assert scores(read(top + averaged)) == {
        ("2", "1"): [3],
        ("3", "1"): [2],
        ("1", "2"): [1],
        ("3", "2"): [3],
    }
    shifted = ",A (1),Late,B (2),C (3),Notes\nA (1),4,1,3,2,\nB (2),1,1,5,3,\n"
    assert refusal(top + shifted).code == "malformed_export"

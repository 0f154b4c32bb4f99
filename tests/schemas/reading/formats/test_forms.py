import pytest

from tests.schemas.reading_steps import findings, ranks, read, refusal, scores

ROSTER = [
    {"id": name[0].lower(), "name": name, "email": f"{name}@example.org"} for name in ("Ann", "Bob", "Cy")
]
WHOM = "Who are you reviewing?"


@pytest.mark.parametrize("mark", ["", "2", ".1", " (2)"])
def test_a_block_of_questions_repeated_for_each_peer(mark):
    content = (
        f"ID,Start time,Completion time,Email,Name,{WHOM},Clarity,{WHOM}{mark},Clarity{mark}\n"
        "1,3/2/26 10:00,3/2/26 10:05,ann@example.org,Ann,bob ,4 - Good,Ann,5 - Great\n"
        "2,3/2/26 10:00,3/2/26 10:05,bob@example.org,Bob,Cy,2 - Weak,ANN,3 - Fair\n"
        "3,3/2/26 10:00,3/2/26 10:05,cy@example.org,Cy,Ann,1 - Poor,,\n"
    )
    review_set = read(content, roster=ROSTER)
    name = {person.id: person.name for person in review_set.roster}
    given = {(name[author], name[reviewer]): each for (author, reviewer), each in scores(review_set).items()}
    assert given == {("Bob", "Ann"): [4], ("Cy", "Bob"): [2], ("Ann", "Bob"): [3], ("Ann", "Cy"): [1]}
    assert scores(read(content), "own") == {("Ann", "Ann"): [5]}
    assert findings(read(content.replace("3 - Fair", "so-so")))["not_a_number"].rows == (3,)


def test_cpr_reviewers_side_by_side_with_the_self_rating():
    content = (
        "Student,Reviewer 1,Rating 1,Reviewer 2,Rating 2,Self Rating\na,b,7,c,8,9\nb,c,5,,,6\nc,a,4,b,3,\n"
    )
    review_set = read(content)
    assert scores(review_set) == {
        ("a", "b"): [7],
        ("a", "c"): [8],
        ("b", "c"): [5],
        ("c", "a"): [4],
        ("c", "b"): [3],
    }
    assert scores(review_set, "own") == {("a", "a"): [9], ("b", "b"): [6]}


@pytest.mark.parametrize("header", ["{criterion} [{name}]", "{name} [{criterion}]"])
def test_names_inside_the_headers(header):
    cells = [
        header.format(name=name, criterion=criterion) for criterion in "XY" for name in ("Ann", "Bob", "Cy")
    ]
    content = f"Timestamp,Your name,{','.join(cells)}\n3/2/26,Ann,,2,3,,4,5\n3/2/26,Bob,1,,,3,,\n"
    assert scores(read(content)) == {("Bob", "Ann"): [2, 4], ("Cy", "Ann"): [3, 5], ("Ann", "Bob"): [1, 3]}


def test_a_ranking_grid():
    content = (
        "Timestamp,Username,Rank the talks [P],Rank the talks [Q],Rank the talks [R]\n3/2/26,u,2nd,1st,3rd\n"
    )
    assert ranks(read(content)) == {("P", "u"): 2, ("Q", "u"): 1, ("R", "u"): 3}


def test_a_grid_of_criteria_is_not_taken_for_names_when_the_author_column_is_unknown():
    rows = "".join(f"3/2/26,u{n},{'PQR'[n % 3]},3,4,{1 + n % 5}\n" for n in range(9))
    content = "Timestamp,Username,Vortrag,Rate [X],Rate [Y],Rate [Z]\n" + rows
    assert refusal(content).column == "author"
    assert read(content, columns="author=Vortrag").authors == ("P", "Q", "R")


RESPONSES = """Timestamp,Score,Email Address,Who is the author?,Clarity,Evidence
3/2/2026,0 / 0,ann@u.edu,Bob,4 Good,N/A - not applicable
3/2/2026,0 / 0,bob@u.edu,Cy,2 Fair,3 - OK
3/2/2026,0 / 0,cy@u.edu,Ann,4 Good,5 - Excellent
3/2/2026,0 / 0,cy@u.edu,Cy,4 Good,5 - Excellent
"""


def test_a_quizs_empty_score_is_passed_over():
    assert scores(read(RESPONSES))["Bob", "ann@u.edu"] == [4, None]


def test_names_beside_email_addresses_need_a_roster_to_show_self_ratings():
    assert "two_kinds_of_id" in findings(read(RESPONSES))
    roster = [{"id": name, "email": f"{name.lower()}@u.edu"} for name in ("Ann", "Bob", "Cy")]
    review_set = read(RESPONSES, roster=roster)
    assert scores(review_set, "own") == {("Cy", "Cy"): [4, 5]}
    assert "two_kinds_of_id" not in findings(review_set)

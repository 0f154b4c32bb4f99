from tests.schemas.reading_steps import CLASS, findings, grades, read, scores

TEAMS = "author,reviewer,score\n" + "".join(
    f"t{team},s{student},{team + 2}\n" for team in (1, 2, 3) for student in (1, 2, 3, 4)
)
ROSTER = [{"id": f"s{number}", "team": f"t{number}"} for number in (1, 2, 3)]


def test_the_roster_tells_a_teams_self_ratings():
    review_set = read(TEAMS, roster=[*ROSTER, *({"id": f"x{n}", "team": f"u{n}"} for n in range(9))])
    assert set(scores(review_set, "own")) == {("t1", "s1"), ("t2", "s2"), ("t3", "s3")}
    assert review_set.authors == ("t1", "t2", "t3")
    assert [person.id for person in review_set.roster] == ["s1", "s2", "s3"]
    assert findings(review_set)["not_in_roster"].reviewers == ("s4",)


def test_teammates_who_judge_only_each_other_are_peers():
    content = CLASS.replace(",peer,", ",,")
    assert scores(read(content, roster=[{"id": id_, "team": "one"} for id_ in "abcd"])) == scores(read(CLASS))


def test_calling_a_self_rating_a_peer_review_does_not_make_it_one():
    review_set = read(CLASS + "a,a,peer,x,5\n")
    assert (scores(review_set), scores(review_set, "own")) == (scores(read(CLASS)), {("a", "a"): [5, None]})


def test_a_reviewer_called_instructor_is_no_peer():
    assert grades(read(TEAMS + "t1,Instructor,91\n")) == {"t1": 91}


def test_students_whom_nobody_reviewed_are_still_authors():
    roster = [*({"id": id_} for id_ in "abcdef"), {"id": "g", "submitted": False}]
    assert read(CLASS + "a,e,peer,x,3\n").authors == tuple("abcde")
    assert read(CLASS, roster=roster).authors == tuple("abcdefg")


def test_the_roster_is_matched_by_email_and_in_any_case():
    roster = [{"id": "1", "email": "A", "name": "Ann"}, {"id": "B", "name": "Bob"}]
    assert [(person.id, person.name) for person in read(CLASS, roster=roster).roster] == [
        ("a", "Ann"),
        ("b", "Bob"),
    ]


def test_an_id_typed_once_in_another_case_is_the_same_student():
    assert scores(read(CLASS.replace("b,a,peer,x", " B ,a,Peer,X"))) == scores(read(CLASS))


def test_two_students_whose_ids_differ_only_in_case_stay_two():
    review_set = read(CLASS.replace("b,", "A,"))
    assert (review_set.authors, findings(review_set)["similar_ids"].students) == (
        ("A", "a", "c", "d"),
        ("A", "a"),
    )


def test_ids_stay_as_typed():
    content = "author,reviewer,score\n007,7,1\n7,a/b+c: d,2\nNA,007,3\n"
    assert set(scores(read(content))) == {("007", "7"), ("7", "a/b+c: d"), ("NA", "007")}

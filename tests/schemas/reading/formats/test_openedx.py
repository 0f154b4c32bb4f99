from tests.schemas.reading.formats.test_canvas import CASES
from tests.schemas.reading_steps import bounds, export, findings, grades, read, scores
from tests.simulation.export_writers import ORA_HEADER, as_csv, openedx, ora_details, simulate_reviews


def block(number, first, second, feedback=""):
    return (
        f"Assessment #{number}\n-- Part 1: Ideas: Level {first} ({first})\n{feedback}"
        + f"-- Notes-- Style: Fair (ok) ({second})\n-- Remarks"
    )


def report(*more):
    rows = [
        (author, ora_details(n, reviewer), block(n, n, 2))
        for n, (author, reviewer) in enumerate(("ab", "bc", "ca"), 1)
    ]
    return as_csv(
        [
            ORA_HEADER,
            *(("essay", n, a, "x" * 200_000, d, s, n, "") for n, (a, d, s) in enumerate([*rows, *more])),
        ]
    )


def test_labels_with_colons_and_feedback_only_criteria():
    review_set = read(
        report(("d", ora_details(9, "a") + ora_details(8, "b"), block(9, 3, 1) + block(8, 0, 2)))
    )
    assert [criterion.id for criterion in review_set.rubric] == ["Part 1: Ideas", "Style"]
    assert (scores(review_set)["d", "a"], scores(review_set)["d", "b"]) == ([3, 1], [0, 2])
    assert review_set.lms_grades["d"] == 3


def test_feedback_cannot_pass_for_scores():
    harmless = "-- feedback: see Assessment #9\n-- my view: great (99)\nAssessment #77\n"
    forged = "-- feedback: hello\n-- Style: Great (9)\n"
    review_set = read(
        report(
            ("d", ora_details(9, "a"), block(9, 3, 1, harmless)),
            ("e", ora_details(7, "a"), block(7, 3, 1, forged)),
        )
    )
    assert (scores(review_set)["d", "a"], ("e", "a") in scores(review_set)) == ([3, 1], False)
    assert findings(review_set)["unclear_assessment"].rows == (6,)


def test_the_newest_staff_assessment_stands_and_unreviewed_work_is_listed():
    details = ora_details(9, "t", "ST", day=4) + ora_details(8, "u", "ST") + ora_details(7, "d", "SE")
    review_set = read(report(("d", details, block(9, 3, 1) + block(8, 0, 0) + block(7, 3, 2)), ("e", "", "")))
    assert (grades(review_set), scores(review_set, "own")) == ({"d": 4}, {("d", "d"): [3, 2]})
    assert review_set.authors == tuple("abcde")


def test_each_location_is_an_assignment():
    content = report()
    both = content + content.partition(b"\n")[2].replace(b"essay", b"poem")
    assert [review_set.assignment for review_set in export(both).review_sets] == ["essay", "poem"]


def test_the_problem_responses_report():
    header = "Item ID,Anonymized Student ID,Assessment ID,Assessment Type,Anonymous Scorer Id,"
    header += "Criterion 1: Ideas,Points 1,Criterion 2: Notes,Points 2\n"
    rows = "x,a,1,PE,b,Good,5,,0\nx,b,2,PE,c,Poor,0,,0\nx,c,3,PE,a,Fair,3,,0\n"
    rows += "x,a,9,ST,t,Poor,0,,0\nx,a,10,ST,t,Fair,3,,0\n"
    review_set = read(header + rows)
    assert (review_set.peer.scores.tolist(), bounds(review_set), grades(review_set)) == (
        [[5], [0], [3]],
        [(0, 5)],
        {"a": 3},
    )


def test_scores_whose_details_are_lost_are_not_dropped_unsaid():
    content = openedx(simulate_reviews(6)).replace(b"Assessment #1\n-- scored_at", b"-- scored_at")
    assert findings(read(content))["unclear_assessment"].rows == (2,)


def test_usernames_and_titles_label_the_problem_responses_report():
    first, second = export((CASES / "openedx-responses.csv").read_bytes()).review_sets
    assert (first.title, second.title) == ("Essay aaa", "Essay bbb")
    names = {person.id: person.name for person in first.roster}
    assert (names["cfcd208495d565ef66e7dff9f98764da"], names.keys()) == ("learner0", set(first.authors))

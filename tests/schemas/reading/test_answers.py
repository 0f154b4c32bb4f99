import pytest

from tests.schemas.reading_steps import CLASS, bounds, findings, read, refusal, scores

PAIRS = [(author, reviewer) for author in "pqrs" for reviewer in "pqrs" if author != reviewer]


def with_answers(*answers):
    rows = (f"{a},{r},{answers[row % len(answers)]}\n" for row, (a, r) in enumerate(PAIRS))
    return "author,reviewer,score\n" + "".join(rows)


def first(review_set, count):
    return [scores(review_set).get(pair, [None])[0] for pair in PAIRS[:count]]


@pytest.mark.parametrize(
    ("answers", "numbers"),
    [
        (("Good 4", "Weak: 2", "Fine (3 points)"), [4, 2, 3]),
        (("TRUE", "false"), [1, 0]),
        (("Pass", "Fail", "1"), [1, 0, 1]),
        (("4/5", "8/10", "7/10", "50%"), [8, 8, 7, 5]),
        (("4", "2", "Unable to judge"), [4, 2, None]),
    ],
)
def test_answers_as_people_give_them(answers, numbers):
    assert first(read(with_answers(*answers)), len(answers)) == numbers


def test_a_denominator_is_the_top_of_the_scale():
    assert bounds(read(with_answers("3/12", "4/12")))[0][1] == 12


@pytest.mark.parametrize("odd", ["good", "NaN", "No", "3 or 4"])
def test_an_odd_cell_among_scores_is_set_aside_and_never_a_number(odd):
    review_set = read(CLASS + f"d,a,peer,x,{odd}\n")
    assert (scores(review_set), findings(review_set)["not_a_number"].rows) == (scores(read(CLASS)), (18,))


def test_words_are_asked_about_and_the_usual_scale_offered():
    content = with_answers("Agree", "Strongly disagree", "agree")
    question = refusal(content).question
    assert len(question.words) == 2
    assert first(read(content, **question.choices[0].options), 3) == [4, 1, 4]
    assert first(read(content, score_words="Agree=3,Strongly disagree="), 3) == [3, None, 3]


def test_an_option_that_changes_nothing_is_named():
    for options in ({"score_words": "A=4"}, {"values": "best-first"}, {"columns": "ignore=Age"}):
        assert "option_unused" in findings(read(CLASS, **options))


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ("12/30/2026 9:00", "1/2/2027 8:00"),
        ("30.11.2026 9:00", "02.12.2026 8:00"),
        ("3/2/26 11:00 AM", "3/2/26 1:00 PM"),
    ],
)
def test_the_later_response_counts_wherever_it_stands(earlier, later):
    rows = "".join(f"{earlier},{r},{a},2,3\n" for a, r in PAIRS)
    review_set = read(f"Timestamp,Your name,Presenter,X,Y\n{later},q,p,5,\n{later},r,p,,\n{rows}")
    assert (scores(review_set)["p", "q"], scores(review_set)["p", "r"]) == ([5, None], [2, 3])
    assert findings(review_set)["replaced_responses"].rows == (4,)

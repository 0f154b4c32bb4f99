from tests.schemas.reading_steps import CLASS, answered, case, findings, read, refusal, scores


def test_a_reading_that_sets_most_scores_aside_asks_what_tells_them_apart():
    content = CLASS.replace("criterion", "zone")
    error = refusal(content, columns="score=score,author=author,reviewer=reviewer,ignore=zone")
    assert error.code == "mostly_set_aside"
    review_set = answered(content, error.question, "'zone' names different criteria")
    assert scores(review_set) == scores(read(CLASS))


def test_a_scale_that_most_scores_miss_is_refused():
    assert refusal(CLASS, scale="0:1").question.option == "scale"


def test_a_file_pasted_in_three_times_is_no_misreading():
    assert scores(read(CLASS + 2 * CLASS.partition("\n")[2])) == scores(read(CLASS))


def test_two_rubrics_that_share_no_review_are_not_added_up():
    content = case("reading/rubric-changed")
    question = refusal(content).question
    review_set = answered(content, question, "renamed")
    totals = review_set.peer.scores.sum(axis=1)
    assert review_set.total_scale.high == totals[review_set.peer.author == 0].mean() == 10
    assert round(totals[review_set.peer.author == 3].mean(), 2) == 2.67
    for label in ("only 'Claim'", "Add them"):
        assert len(answered(content, question, label).rubric) == 4


def test_reviewers_may_share_out_one_rubric():
    rows = (f"{a},r{n},{'xy'[n % 2]},{1 + n}\n" for a in "abcd" for n in range(4))
    assert len(read("author,reviewer,criterion,score\n" + "".join(rows)).rubric) == 2


def test_a_row_without_an_author_is_set_aside_and_listed():
    review_set = read(case("reading/one-blank-author"))
    assert (len(review_set.peer), findings(review_set)["missing_author"].rows) == (11, (7,))

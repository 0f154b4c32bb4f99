"""From a table of ranks to the report."""

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from scipy.stats import spearmanr

from benchmarks.rankings.slope import links_claimed
from schemas.errors import InputError
from schemas.options import load_options
from schemas.reading.exports import read_rows
from tests.simulation.rankings import simulate_rankings
from worker.analysis.rankings import analyse_rankings
from worker.analysis.report import analyse

CLASS = simulate_rankings(24, seed=3, quality=0.75, self_bias=1.5)
SMALL = simulate_rankings(8, seed=1, quality=0.8)


def read(rows, **options):
    return read_rows(rows, load_options(options, None)).review_sets[0]


@pytest.fixture(scope="module")
def report_on(sampler):
    def converged_report(rows, **options):
        report = analyse(read(rows, **options), sampler)
        assert report["fit"]["converged"]
        return report

    return converged_report


@pytest.fixture(scope="module")
def report(report_on):
    return report_on(CLASS.rows())


def means(entries, field):
    return np.array([entry[field]["mean"] for entry in entries])


def covered(entries, field, truth):
    return np.mean(
        [each[field]["low"] <= true <= each[field]["high"] for each, true in zip(entries, truth, strict=True)]
    )


def finding(report, code):
    return next((each for each in report["findings"] if each["code"] == code), None)


def ranking(reviewer, authors, **columns):
    return [
        {"author": author, "reviewer": reviewer, "rank": place + 1, **columns}
        for place, author in enumerate(authors)
    ]


def test_the_truth_is_recovered(report):
    assert report["fit"]["model"] == "bayesrank"
    assert spearmanr(means(report["students"], "rank"), -CLASS.proficiency)[0] > 0.95
    assert covered(report["students"], "proficiency", CLASS.proficiency) >= 0.75
    assert covered(report["reviewers"], "noise", CLASS.noise) >= 0.75
    assert covered(report["reviewers"], "self_bias", CLASS.self_bias) >= 0.75
    assert 0 < report["self_bias"]["low"] < 1.5 < report["self_bias"]["high"]
    assert "above" in finding(report, "class_self_bias")["message"]
    assert not {"weak_ranking", "noisy_rankers", "identical_rankings"} & {
        each["code"] for each in report["findings"]
    }


def test_places_and_chances_agree_with_the_ranks(report):
    students = sorted(report["students"], key=lambda student: student["place"])
    assert [student["place"] for student in students] == list(range(1, 25))
    assert (np.diff(means(students, "rank")) >= 0).all()
    assert sum(student["chance_first"] for student in students) == pytest.approx(1, abs=0.002)
    assert sum(student["chance_top_three"] for student in students) == pytest.approx(3, abs=0.002)
    assert students[0]["chance_first"] > 0.3
    assert students[-1]["chance_top_three"] == 0
    assert [student["self_rank"] for student in report["students"]] == (
        1 + CLASS.is_self.argmax(axis=1)
    ).tolist()


def test_self_ranks_never_reach_the_draws_for_grades(sampler):
    def with_self_at(rank):
        return [
            row | {"rank": rank if row["author"] == row["reviewer"] else row["rank"] + 1}
            for row in SMALL.rows()
        ]

    _, proud, proud_for_grades = analyse_rankings(read(with_self_at(1)), sampler)
    _, modest, modest_for_grades = analyse_rankings(read(with_self_at(10)), sampler)
    assert np.array_equal(proud_for_grades, modest_for_grades)
    assert not np.array_equal(proud, modest)


def test_the_student_whom_self_bias_would_lift_is_named(report_on):
    order = list("abcdefgh")
    rows = []
    for index, reviewer in enumerate(order):
        others = [author for author in order if author != reviewer]
        swap = index % 6
        others[swap], others[swap + 1] = others[swap + 1], others[swap]
        rows += ranking(reviewer, [reviewer, *others])
    # A large team's members all put their weak work first.
    for member in range(4):
        rows += ranking(
            f"h{member}", ["h", *order[:member], order[member + 1], order[member], *order[member + 2 : 7]]
        )
    roster = [{"id": f"h{member}", "team": "h"} for member in range(4)]
    rows = [row | {"role": "self" if row["reviewer"][0] == row["author"] else "peer"} for row in rows]
    report = report_on(rows, roster=roster)

    team = report["students"][-1]
    assert team["place"] == 8
    assert team["rank_uncorrected"] < team["rank"]["mean"] - 0.5
    assert report["ranking"]["uncorrected"]["higher"][0] == "h"
    assert "h" in finding(report, "self_bias_moved_places")["students"]
    assert report["ranking"]["without_self"]["higher"] == report["ranking"]["without_self"]["lower"] == []
    assert "move nobody clearly" in finding(report, "self_ranks_removed")["message"]


def test_a_real_link_with_competence_is_found(report_on):
    report = report_on(simulate_rankings(30, seed=2, quality=0.8, self_bias=0.5, slope=-1.0).rows())
    assert report["ranking"]["self_bias_slope"]["high"] < 0
    assert finding(report, "self_bias_and_competence")["message"].startswith("Weaker students")


def test_no_link_is_invented_where_plain_estimates_would_find_one(sampler):
    by_model, by_correlation = links_claimed(sampler, 40)
    assert by_model <= 0.075
    assert by_correlation > 0.3


def test_bayerank_is_the_uncorrected_fit(report, report_on):
    plain = report_on(CLASS.rows(), model="bayerank")
    uncorrected = [student["rank_uncorrected"] for student in report["students"]]
    np.testing.assert_allclose(means(plain["students"], "rank"), uncorrected, atol=0.4)
    assert plain["fit"]["model"] == "bayerank"
    assert plain["self_bias"] is plain["ranking"]["uncorrected"] is plain["reviewers"][0]["self_bias"] is None
    assert finding(plain, "self_bias_not_modelled")


def test_only_those_who_ranked_themselves_have_a_self_bias(report_on):
    report = report_on(
        [row for row in SMALL.rows() if row["author"] != row["reviewer"] or row["author"] > "s4"]
    )
    assert [reviewer["self_bias"] is None for reviewer in report["reviewers"]] == [True] * 4 + [False] * 4
    assert report["ranking"]["self_ranks"] == 4


def test_hidden_reviewers_give_a_ranking_but_no_self_bias(report_on):
    rows = [
        {"author": row["author"], "review": row["reviewer"], "rank": row["rank"]}
        for row in CLASS.rows()
        if row["author"] != row["reviewer"]
    ]
    report = report_on(rows)
    assert spearmanr(means(report["students"], "rank"), -CLASS.proficiency)[0] > 0.95
    assert report["reviewers"] == []
    assert report["self_bias"] is report["ranking"]["without_self"] is None
    assert finding(report, "self_bias_unknown")


def test_short_rankings_recover_the_order_and_the_self_bias(report_on):
    simulated = simulate_rankings(80, seed=1, quality=0.75, ranked=6)
    report = report_on(simulated.rows())
    assert spearmanr(means(report["students"], "rank"), -simulated.proficiency)[0] > 0.8
    assert covered(report["students"], "proficiency", simulated.proficiency) >= 0.8
    assert report["self_bias"]["low"] < 1 < report["self_bias"]["high"]


@pytest.mark.parametrize("hidden", [False, True])
def test_pairs_chosen_among_neighbours_are_ordered_better_than_by_win_rate(report_on, hidden):
    rng, truth, rows = np.random.default_rng(0), np.linspace(-2, 2, 20), []
    for review in range(500):
        first = rng.integers(17)
        pair = np.array([first, first + rng.integers(1, 4)])
        won = pair[np.argsort(-rng.normal(truth[pair], 0.5))]
        rows += ranking(
            None if hidden else f"r{review % 6}", [f"w{each:02d}" for each in won], review=str(review)
        )
    staff = ranking("teacher", [f"w{each:02d}" for each in range(19, -1, -1)], role="instructor")
    agreement = report_on(rows + staff)["ranking"]["instructor"]
    assert agreement["spearman"] > max(0.95, agreement["borda_spearman"] + 0.1)


def test_the_instructor_is_compared_with_and_never_fitted(report_on):
    alone = report_on(SMALL.rows())
    worst_first = [student["id"] for student in sorted(alone["students"], key=lambda each: -each["place"])]
    opposed = report_on(SMALL.rows() + ranking("teacher", worst_first, role="instructor"))
    assert means(opposed["students"], "rank").tolist() == means(alone["students"], "rank").tolist()
    assert alone["ranking"]["instructor"] is None
    assert opposed["ranking"]["instructor"]["spearman"] == -1

    grades = [
        {"author": author, "role": "instructor", "score": 50 + mark}
        for mark, author in enumerate(worst_first)
    ]
    agreement = report_on(SMALL.rows() + grades[2:])["ranking"]["instructor"]
    assert (agreement["source"], agreement["authors"], agreement["spearman"]) == ("grades", 6, 1)


def test_tied_authors_stay_level_and_a_wholly_tied_ranking_is_pointed_out(report_on):
    rows = [
        {"author": author, "reviewer": f"r{number}", "rank": rank if number else 1}
        for number in range(7)
        for author, rank in zip("abcd", (1, 2, 2, 4), strict=True)
    ]
    report = report_on(rows)
    np.testing.assert_allclose(means(report["students"], "rank"), [1, 2.5, 2.5, 4], atol=0.12)
    assert finding(report, "all_places_tied")["reviewers"] == ["r0"]


def test_a_self_rank_alone_gives_no_result(report_on):
    report = report_on(SMALL.rows() + ranking("s9", ["s9", "s1", "s2"]))
    last = report["students"][-1]
    assert last["status"] == "not_reviewed"
    assert all(
        last[field] is None for field in ("proficiency", "rank", "place", "chance_first", "rank_uncorrected")
    )
    assert max(student["rank"]["high"] for student in report["students"][:-1]) == 8


def test_groups_that_no_ranking_connects_are_numbered_and_taken_to_be_alike(report_on):
    twins = [row | {"author": "t" + row["author"], "reviewer": "t" + row["reviewer"]} for row in SMALL.rows()]
    students = report_on(SMALL.rows() + twins)["students"]
    assert [student["comparison_group"] for student in students] == [1] * 8 + [2] * 8
    np.testing.assert_allclose(
        means(students[:8], "proficiency"), means(students[8:], "proficiency"), atol=0.12
    )


def test_a_reviewer_who_ranks_backwards_counts_for_less(report_on):
    report = report_on(
        [row | {"rank": 25 - row["rank"]} if row["reviewer"] == "s05" else row for row in CLASS.rows()]
    )
    assert finding(report, "noisy_rankers")["reviewers"] == ["s05"]
    assert spearmanr(means(report["students"], "rank"), -CLASS.proficiency)[0] > 0.95


def test_a_unanimous_class_gets_its_order_and_a_word_about_copying(report_on):
    authors = list("abcdefghij")
    report = report_on([row for reviewer in authors for row in ranking(reviewer, authors)])
    np.testing.assert_allclose(means(report["students"], "rank"), range(1, 11), atol=0.05)
    assert finding(report, "identical_rankings")["reviewers"] == authors


def test_rankings_that_cancel_out_are_called_weak(report_on):
    authors = list("abcdef")
    report = report_on(
        [row for turn in range(6) for row in ranking(f"r{turn}", np.roll(authors, turn).tolist())]
    )
    assert finding(report, "weak_ranking")


def test_pairs_that_all_hold_the_rankers_own_work_give_no_draws_for_grades(sampler):
    rows = [row for own, other in ("ab", "bc", "cd", "da") for row in ranking(own, [own, other])]
    _, proficiency, for_grades = analyse_rankings(read(rows), sampler)
    assert np.isfinite(proficiency).all()
    assert np.isnan(for_grades).all()
    assert all(student["grade"] is None for student in analyse(read(rows), sampler)["students"])


ANY_RANKING = st.tuples(
    st.sampled_from([*"abcx", None]), st.dictionaries(st.sampled_from("abcde"), st.integers(1, 3), min_size=2)
)


@settings(max_examples=12)
@given(st.lists(ANY_RANKING, min_size=1, max_size=5))
def test_any_accepted_rankings_give_a_whole_report(report_on, rankings):
    rows = [
        {"author": author, "reviewer": reviewer, "review": str(number), "rank": rank}
        for number, (reviewer, ranks) in enumerate(rankings)
        for author, rank in ranks.items()
    ]
    try:
        read(rows)
    except InputError:
        assume(False)
    students = report_on(rows)["students"]
    ranked = [student for student in students if student["review_count"]]
    assert sorted(student["place"] for student in ranked) == list(range(1, len(ranked) + 1))
    assert means(ranked, "rank").sum() == pytest.approx(len(ranked) * (len(ranked) + 1) / 2, abs=0.01)

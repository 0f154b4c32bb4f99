import zlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from schemas.corrections import CorrectionsSchema, apply_corrections, check_corrections, without_student
from schemas.errors import InputError
from schemas.review_set import Scale
from schemas.review_set_codec import dump_review_set
from tests.schemas.reading_steps import CLASS, case, findings, grades, ranks, read, scores

GRADED = CLASS + "a,t,instructor,,6\nb,t,instructor,,8\n"


def corrected(review_set, **entered):
    return apply_corrections(review_set, CorrectionsSchema().load(entered))


def test_entered_grades_replace_add_and_remove():
    assert grades(corrected(read(GRADED), instructor_grades={"a": None, "b": 9, "c": 4})) == {"b": 9, "c": 4}


def test_percentages_are_recognised_when_the_export_has_no_grades():
    review_set = corrected(read(CLASS), instructor_grades={"a": 85, "b": 70})
    assert (grades(review_set), review_set.instructor_scale) == ({"a": 85, "b": 70}, Scale(0, 100))


def test_a_new_scale_never_leaves_the_exports_grades_on_the_old_one():
    review_set = corrected(read(GRADED), instructor_grades={"c": 90}, instructor_scale="0:100")
    assert grades(review_set) == {"a": 50, "b": 75, "c": 90}


def test_stating_the_scale_that_marks_were_on_keeps_their_numbers():
    assert grades(corrected(read(GRADED), instructor_scale="0:10")) == {"a": 6, "b": 8}
    asking = read(case("grades/low-marks"))
    settled = corrected(asking, instructor_scale="0:50")
    assert (grades(settled), settled.questions, settled.held_marks) == (asking.held_marks, (), {})
    assert "mark_scale" not in findings(settled)


def test_an_earlier_zero_does_not_fix_the_scale():
    review_set = corrected(read(CLASS + "a,t,instructor,,0\n"), instructor_grades={"b": 85})
    assert (grades(review_set), review_set.instructor_scale) == ({"a": 0, "b": 85}, Scale(0, 100))


def test_correcting_a_held_mark_clears_what_was_said_of_it():
    review_set = corrected(read(case("grades/typo-850")), instructor_grades={"s26": 85}, overrides=["s26"])
    assert (grades(review_set)["s26"], review_set.overrides, review_set.held_marks) == (85, ("s26",), {})
    assert ("grades_off_scale" in findings(review_set), review_set.account["set_aside"]) == (False, [])


def test_a_slip_is_refused_in_the_light_of_earlier_marks():
    review_set, load = read(case("reading/dated-drafts")), CorrectionsSchema().load
    earlier = load({"instructor_grades": {"s01": 20, "s02": 15, "s03": 22, "gone": 7}})
    check_corrections(review_set, load({"instructor_grades": {"s04": 12}}), earlier)
    with pytest.raises(InputError, match="122 for 's04' is off"):
        check_corrections(review_set, load({"instructor_grades": {"s04": 122}}), earlier)


def test_a_teams_mark_can_be_entered():
    review_set = read(case("teams/within"), roster=case("teams/roster"))
    marked = corrected(review_set, instructor_grades={"T0": 85, "t1m0": 70})
    assert (marked.team_marks, grades(marked), len(marked.authors)) == ({"T0": 85}, {"t1m0": 70}, 32)


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(st.lists(st.sampled_from([0, 1, 4, 7.5, 10, 11, 17, 45, 85, 104, 850, -2]), min_size=1, max_size=4))
def test_marks_mean_the_same_entered_or_exported_and_none_is_lost(marks):
    by_id = dict(zip("abcd", marks, strict=False))
    exported = read(CLASS + "".join(f"{id_},t,instructor,,{mark}\n" for id_, mark in by_id.items()))
    entered = corrected(read(CLASS), instructor_grades=by_id)
    assert grades(entered) | entered.held_marks == by_id
    assert (grades(entered), entered.questions) == (grades(exported), exported.questions)
    assert entered.instructor_scale == exported.instructor_scale in (None, Scale(0, 100))


def test_an_excluded_review_goes_and_costs_its_reviewer_nothing():
    review_set = corrected(read(CLASS), excluded_reviews=[{"author": "b", "reviewer": "a"}])
    assert scores(read(CLASS)).keys() - scores(review_set).keys() == {("b", "a")}
    assert review_set.reviews_assigned.tolist() == [1, 2, 2, 2]
    assert review_set.account["counts"]["peer_reviews"] == 7


def test_an_anonymous_exclusion_outlives_a_longer_export():
    anonymous = "author,score\na,1\na,5\nb,3\nc,4\n"
    [label] = [label for (author, label), row in scores(read(anonymous)).items() if row == [1]]
    later = read(anonymous.replace("a,1", "a,2\na,1"))
    left = scores(corrected(later, excluded_reviews=[{"author": "a", "review": label}]))
    assert sorted(row for (author, _), row in left.items() if author == "a") == [[2], [5]]


def test_excluding_half_of_a_pair_drops_the_comparison():
    pairs = "author,reviewer,review,rank\na,r,1,1\nb,r,1,2\nb,s,2,1\nc,s,2,2\nc,t,3,1\na,t,3,2\n"
    review_set = corrected(read(pairs), excluded_reviews=[{"author": "a", "review": "1"}])
    assert ranks(review_set) == {("b", "s"): 1, ("c", "s"): 2, ("c", "t"): 1, ("a", "t"): 2}
    assert review_set.rankings.ranking.tolist() == [0, 0, 1, 1]


@pytest.mark.parametrize(
    ("entered", "code"),
    [
        ({"instructor_grades": {"z": 5}}, "unknown_student"),
        ({"instructor_grades": {"c": 85}}, "off_scale"),
        ({"overrides": ["c"]}, "no_mark"),
        ({"joined_names": {"z": "a"}}, "unknown_student"),
        ({"excluded_reviews": [{"author": "d", "reviewer": "a"}]}, "unknown_review"),
    ],
)
def test_a_mistake_is_refused_when_entered_but_blocks_no_later_export(entered, code):
    with pytest.raises(InputError) as caught:
        check_corrections(read(GRADED), CorrectionsSchema().load(entered))
    assert caught.value.code == code
    assert grades(corrected(read(GRADED), **entered)) == {"a": 6, "b": 8}


def test_excluding_too_much_is_refused():
    with pytest.raises(InputError, match="too few"):
        corrected(read(CLASS), excluded_reviews=[{"reviewer": name} for name in "abc"])


def test_erasing_a_student_leaves_no_trace_and_everyone_else_as_they_were():
    content = (GRADED + "b,b,self,x,5\nc,c,self,x,4\nb,c,peer,x,55\n").replace("b,", "bea@example.org,")
    content = content.replace("score", "score,override,url").replace(",,8", ",,8,yes,https://x.example/bea@")
    before = read(content, roster=[{"id": "bea@example.org", "name": "Beatrice"}, {"id": "a"}])
    assert "off_scale" in findings(before)
    after = without_student(before, "bea@example.org")
    stored = zlib.decompress(dump_review_set(after))
    assert b"bea@" not in stored
    assert b"Beatrice" not in stored
    assert scores(after) == {
        pair: row for pair, row in scores(before).items() if "bea@example.org" not in pair
    }
    assert (scores(after, "own"), grades(after)) == ({("c", "c"): [4, None]}, {"a": 6})

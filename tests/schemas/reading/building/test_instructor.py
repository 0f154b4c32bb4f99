import pytest

from schemas.review_set import Scale
from tests.schemas.reading_steps import CLASS, answered, case, findings, grades, read, refusal


def staff(*rows):
    return "".join(
        f"{author},{who},instructor,{criterion},{score}\n"
        for author, who, criterion, score in map(str.split, rows)
    ).replace("_", "")


def test_the_grade_is_the_mean_of_complete_weighted_totals():
    rows = staff("a t x 4", "a t y 2", "a u x 5", "a u y 4", "a v x 1", "b t x 3")
    review_set = read(CLASS + rows, rubric=[{"id": "x", "weight": 2}])
    assert (grades(review_set), review_set.instructor_scale) == ({"a": 12}, None)
    assert findings(review_set)["incomplete_grade"].rows == (22, 23)


@pytest.mark.parametrize(
    ("rows", "options", "expected", "scale"),
    [
        (["a t _ 7", "b t _ 9"], {}, {"a": 7, "b": 9}, None),
        (["a t _ 91", "b t _ 67.5"], {}, {"a": 91, "b": 67.5}, Scale(0, 100)),
        (["a t grade 91", "b t grade 60"], {}, {"a": 91, "b": 60}, Scale(0, 100)),
        (["a t _ 11", "b t _ 9", "c t _ 0"], {}, {"a": 11, "b": 9, "c": 0}, None),
        (["a t _ 105", "b t _ 0", "c t _ 80"], {}, {"a": 105, "b": 0, "c": 80}, Scale(0, 100)),
        (["a t _ 1"], {}, {"a": 1}, None),
        (["a t _ 0", "b t _ 3"], {"instructor_scale": "1:5"}, {"a": 0, "b": 3}, Scale(1, 5)),
        (["a t _ 8", "a u _ 80", "b t _ 7"], {}, {"a": 8, "b": 7}, None),
        (["a t x 90", "a t y 70"], {}, {"a": 80}, Scale(0, 100)),
        (["a t x 90", "a t y 70"], {"instructor_scale": "0:100"}, {"a": 80}, Scale(0, 100)),
        (["a t x 5", "a t y 3"], {"instructor_scale": "1:5"}, {"a": 4}, Scale(1, 5)),
        (["a t x 5", "a t y 3"], {"instructor_scale": "0:10"}, {"a": 8}, Scale(0, 10)),
        (["a t x 5", "a t y 3"], {"instructor_scale": "0:100"}, {"a": 75}, Scale(0, 100)),
        (["a t x 5", "a t y 3", "a t _ 9", "b t x 2", "b t y 2"], {}, {"a": 9, "b": 4}, None),
        (["a t x 0", "a t y 3"], {}, {"a": 3}, None),
    ],
)
def test_grades_are_read_on_the_scale_they_were_given_on(rows, options, expected, scale):
    review_set = read(CLASS + staff(*rows), **options)
    assert (grades(review_set), review_set.instructor_scale) == (expected, scale)
    assert ("instructor_scale_inferred" in findings(review_set)) == (scale is not None and not options)


TRIPLED = [{"id": "x", "weight": 3}, {"id": "y", "weight": 3}]


@pytest.mark.parametrize(
    ("marks", "options", "top"),
    [
        ((17, 9, 14), {}, 20),
        ((17,), {}, 20),
        ((11, 10, 11, 9), {}, 15),
        ((7, 8, 85, 90), {}, 100),
        ((7, 9, 8), {"rubric": TRIPLED}, 10),
        ((41, 48, 35), {}, 50),
        ((130, 145, 110), {}, 150),
        ((85, 92, 70), {"rubric": [{"id": id_, "weight": 12} for id_ in "xy"]}, 100),
    ],
)
def test_marks_that_plainly_fit_no_scale_are_held_until_it_is_stated(marks, options, top):
    content = CLASS + staff(*(f"{id_} t _ {mark}" for id_, mark in zip("abcd", marks, strict=False)))
    asking = read(content, **options)
    [question] = asking.questions
    assert (grades(asking), tuple(asking.held_marks.values())) == ({}, marks)
    assert findings(asking)["mark_scale"].severity == "action"
    [choice] = [choice for choice in question.choices if choice.label == f"Out of {top}"]
    settled = read(content, **options | choice.options)
    assert (tuple(grades(settled).values()), settled.instructor_scale) == (marks, Scale(0, top))
    assert (settled.questions, settled.held_marks) == ((), {})


@pytest.mark.parametrize("slip", [88, 850, -3, 1e300])
def test_one_slip_is_held_and_named_and_leaves_the_scale(slip):
    review_set = read(CLASS + staff("a t _ 7", f"b t _ {slip}", "c t _ 8", "d t _ 6"))
    assert (grades(review_set), review_set.instructor_scale) == ({"a": 7, "c": 8, "d": 6}, None)
    assert (findings(review_set)["grades_off_scale"].students, review_set.questions) == (("b",), ())
    assert review_set.account["set_aside"][0]["rows"] == [19]


def test_a_slip_alone_asks_nothing():
    review_set = read(CLASS + staff("a t _ 850"))
    assert (review_set.held_marks, review_set.questions, review_set.instructor_scale) == (
        {"a": 850},
        (),
        None,
    )


def test_zeros_and_typos_do_not_make_the_scale():
    zeros, typo = read(case("grades/three-zeros")), read(case("grades/typo-850"))
    assert (set(grades(zeros).values()), zeros.instructor_scale, zeros.total_scale.high) == ({0}, None, 100)
    assert (typo.held_marks, typo.instructor_scale) == ({"s26": 850}, Scale(0, 100))
    assert [question.code for question in read(case("grades/low-marks")).questions] == ["mark_scale"]


def test_a_wide_gap_on_a_scale_that_nobody_stated_is_pointed_out():
    content = case("grades/low-marks").replace(",,50", ",,70")
    assert "52%" in findings(read(content))["marks_far_from_peers"].message
    assert "marks_far_from_peers" not in findings(read(content, instructor_scale="0:100"))


def test_staffs_own_criteria_are_not_taken_for_the_whole_grade_unasked():
    content = case("reading/staff-mark-other-criteria")
    asking = read(content)
    [question] = asking.questions
    assert grades(asking) == {}
    peers, whole = (answered(content, question, label) for label in ("The peers' part", "out of 20"))
    assert (grades(peers), peers.questions, peers.held_marks) == ({}, (), {})
    assert (grades(whole)["s01"], whole.instructor_scale, whole.questions) == (16, Scale(0, 20), ())


def test_overrides_and_addresses_come_from_their_columns():
    content = CLASS.replace("score", "score,override,url") + (
        "a,t,instructor,,7,Yes,https://lms.example/a\nb,t,instructor,,8,no,javascript:alert(1)\n"
    )
    review_set = read(content)
    assert (review_set.overrides, review_set.urls) == (("a",), {"a": "https://lms.example/a"})
    assert refusal(content.replace("Yes", "maybe")).row == 18


def test_a_sole_criterions_weight_applies_to_the_grade_too():
    content = "author,reviewer,role,score\na,b,,4\nb,c,,5\nc,a,,2\na,t,instructor,3\n"
    assert grades(read(content, rubric=[{"id": "essay", "weight": 20}])) == {"a": 60}


@pytest.mark.parametrize("model", ["goldin", "goldin-5.1a", "goldin-5.2b"])
def test_goldins_models_need_grades_but_not_for_everyone(model):
    assert "there are none" in refusal(CLASS, model=model).problem
    assert read(CLASS + staff("a t _ 7", "b t _ 9", "c t _ 8"), model=model).model == model

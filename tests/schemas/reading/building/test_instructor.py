import pytest

from schemas.review_set import Scale
from tests.schemas.reading_steps import CLASS, findings, grades, read, refusal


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
        (["a t _ 17", "b t _ 9", "c t _ 14"], {}, {"a": 17, "b": 9, "c": 14}, Scale(0, 20)),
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


def test_grades_out_of_ten_are_not_taken_for_low_totals():
    rubric = [{"id": "x", "weight": 3}, {"id": "y", "weight": 3}]
    assert read(CLASS + staff("a t _ 7", "b t _ 9", "c t _ 8"), rubric=rubric).instructor_scale == Scale(
        0, 10
    )


def test_one_slip_does_not_change_the_instructors_scale():
    review_set = read(CLASS + staff("a t _ 7", "b t _ 88", "c t _ 8", "d t _ 6"))
    assert (grades(review_set), review_set.instructor_scale) == ({"a": 7, "c": 8, "d": 6}, None)
    assert findings(review_set)["off_scale"].students == ("b",)


def test_a_sole_criterions_weight_applies_to_the_grade_too():
    content = "author,reviewer,role,score\na,b,,4\nb,c,,5\nc,a,,2\na,t,instructor,3\n"
    assert grades(read(content, rubric=[{"id": "essay", "weight": 20}])) == {"a": 60}


@pytest.mark.parametrize("model", ["goldin", "goldin-5.1a", "goldin-5.2b"])
def test_goldins_models_need_grades_but_not_for_everyone(model):
    assert "there are none" in refusal(CLASS, model=model).problem
    assert read(CLASS + staff("a t _ 7", "b t _ 9", "c t _ 8"), model=model).model == model

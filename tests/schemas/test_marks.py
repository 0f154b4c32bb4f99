import pytest

from schemas.errors import InputError
from schemas.marks import parse_mark
from schemas.review_set import Scale

SCALE = Scale(4, 20)


@pytest.mark.parametrize(
    ("text", "mark"),
    [
        (" 18 ", 18),
        ("17,5", 17.5),
        ("18/20", 18),
        ("9 / 10", 18),
        ("45 out of 50", 18),
        ("90%", 18),
        ("0", 0),
        ("22", 22),
        ("", None),
    ],
)
def test_a_mark_is_read_as_typed(text, mark):
    assert parse_mark(text, SCALE) == mark


@pytest.mark.parametrize(
    "text", ["B+", "18/0", "1,000", "nan", "1e3", "3-Apr", "18/20/2", "23", "-1", "30/20"]
)
def test_anything_else_is_refused_by_name(text):
    with pytest.raises(InputError) as caught:
        parse_mark(text, SCALE)
    assert text in caught.value.problem

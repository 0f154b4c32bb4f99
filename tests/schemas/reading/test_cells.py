import math

import pytest

from schemas.reading.cells import parse_number, quoted


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("4", 4),
        ("3,5", 3.5),
        ("3.5E+00", 3.5),
        ("\u22122", -2),
        ("\uff14", 4),
        ("4 - Good", 4),
        ("4 (Good)", 4),
        ("Good (4)", 4),
        ("4/5", 4),
        ("85%", 85),
        ("2. Marginal", 2),
    ],
)
def test_reads_numbers_as_people_write_them(text, number):
    assert parse_number(text) == number


@pytest.mark.parametrize("text", ["", "-", "N/A", "No Response"])
def test_a_missing_marker_is_never_zero(text):
    assert math.isnan(parse_number(text))


@pytest.mark.parametrize(
    "text", ["NaN", "inf", "1e999", "good", "about 4", "4-5", "3-Apr", "2026-03-04", "1_0", "3 or 4", "3 Apr"]
)
def test_other_text_is_no_number(text):
    assert parse_number(text) is None


def test_a_quoted_cell_is_one_short_line_without_escapes():
    assert quoted("a\n\x1b[31mb") == "'a [31mb'"
    assert len(quoted("x" * 10_000)) == 62

import re
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from schemas.options import OPTION_NAMES
from service.pages import wording


@pytest.mark.parametrize(
    ("value", "signed", "expected"),
    [
        (1234.56, False, "1,234.6"),
        (0.26, True, "+0.3"),
        (-0.26, True, "\N{MINUS SIGN}0.3"),
        (0.25, False, "0.3"),
        (8.35, False, "8.4"),
        (-0.01, True, "0.0"),
    ],
)
def test_numbers_are_rounded_without_a_signed_zero(value, signed, expected):
    assert wording.number(value, 1, signed) == expected


def test_a_plain_number_keeps_the_zeros_before_its_point():
    assert [wording.plain(value) for value in (100, 0, 2.50, None)] == ["100", "0", "2.5", wording.UNKNOWN]


def test_a_range_with_a_minus_is_not_written_with_a_dash():
    assert wording.interval({"low": -1, "high": 2}, 0) == "\N{MINUS SIGN}1 to 2"
    assert wording.interval({"low": 1, "high": 2}, 0) == "1\N{EN DASH}2"


def test_a_chance_is_never_rounded_to_certainty():
    assert [wording.percent(share) for share in (0, 0.004, 0.5, 0.996, 1)] == [
        "<1%",
        "<1%",
        "50%",
        ">99%",
        "100%",
    ]


@given(st.text(st.characters()))
def test_printable_text_has_no_control_codes_and_can_be_encoded(text):
    assert not {"Cc", "Cs"} & {unicodedata.category(character) for character in wording.printable(text)}


@pytest.mark.parametrize("name", OPTION_NAMES)
def test_every_option_is_put_into_words(name):
    assert "option" not in wording.in_words(f"Give the {name} option.")
    if "_" in name:
        flag = name.replace("_", "-")
        assert not re.search(f"{name}|{flag}", wording.in_words(f"Give `{name}`, {name} or --{flag}."))

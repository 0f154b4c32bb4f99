import pytest

from schemas.errors import InputError
from schemas.options import Options, OptionsSchema, load_options
from schemas.review_set import Person, Scale

EVERYTHING = {
    "course": 12,
    "scale": "-2:2.5",
    "rubric": '[{"id": "x", "weight": 0}]',
    "roster": "Class list\n\nStudent ID;Name;Group;Submitted;Shoe\n007;Zo\u00eb;t1;No;38\n",
    "columns": "author=Writer,criteria=Flow|Logic",
    "seed": "0",
    "replace": "true",
}


def test_loads_the_text_of_flags_and_queries():
    options = load_options(EVERYTHING)
    assert (options.course, options.scale, options.seed, options.replace) == ("12", Scale(-2, 2.5), 0, True)
    assert options.roster == (Person("007", "Zo\u00eb", team="t1", submitted=False),)
    assert options.columns == {"author": ("Writer",), "criteria": ("Flow", "Logic")}


def test_saved_defaults_load_back_the_same():
    options = load_options(EVERYTHING)
    assert load_options(OptionsSchema().dump(options)) == options
    assert OptionsSchema().dump(Options()) == {}


def test_given_values_lie_over_the_defaults():
    options = load_options({"seed": 1, "round": ""}, Options(seed=5, round="2"))
    assert (options.seed, options.round) == (1, "2")


def test_a_column_mapping_works_in_either_direction():
    assert load_options({"columns": {"Writer": "author"}}).columns == {"author": ("Writer",)}


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("scale", "5:1"),
        ("scale", "1-5"),
        ("scale", ":5"),
        ("scale", "0:1e300"),
        ("model", "best"),
        ("seed", -1),
        ("encoding", "zlib"),
        ("rubric", [{"id": "x", "weight": -1}]),
        ("rubric", [{"id": "x", "high": "tall"}]),
        ("roster", [{"id": "a", "team": "1"}, {"id": "a", "team": "2"}]),
        ("columns", "writer=Author name"),
        ("colour", "red"),
    ],
)
def test_a_bad_option_is_named(name, value):
    with pytest.raises(InputError, match=f"The option '{name}"):
        load_options({name: value})


@pytest.mark.parametrize(
    ("text", "expected"),
    [("A=B,C=D", {"A": "B", "C": "D"}), ("A=Lee, Ann;Ash, Ada=D", {"A": "Lee, Ann", "Ash, Ada": "D"})],
)
def test_joined_names_may_hold_commas(text, expected):
    assert load_options({"joined_names": text}).joined_names == expected


def test_a_column_named_twice_keeps_both_headers():
    assert load_options({"columns": "criteria=A,criteria=B"}).columns == {"criteria": ("A", "B")}

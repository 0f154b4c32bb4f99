import json

import pytest
from click.testing import CliRunner

from service.cli import main
from tests.schemas.reading_steps import CLASS, case


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = {
        "class.csv": CLASS,
        "typed.csv": case("reading/typed-names"),
        "raters.csv": case("reading/numbered-raters"),
        "marks.csv": "id,grade\na,18/20\nb,12/20\nc,15/20\n",
        "out.csv": "author,reviewer\nb,a\n",
        "empty.csv": "",
        "bad.csv": "colour\nred\n",
    }
    for name, content in files.items():
        (tmp_path / name).write_text(content)


def run(*arguments):
    return CliRunner().invoke(main, arguments, catch_exceptions=False)


def understood(*arguments):
    [assignment] = json.loads(run("check", "--json", *arguments).stdout)["assignments"]
    return assignment


def test_marks_and_exclusions_apply_even_to_a_model_that_needs_marks():
    account = understood("class.csv", "--grades", "marks.csv", "--exclude", "out.csv", "--model", "goldin")
    counts = account["input"]["counts"]
    assert (account["model"], counts["instructor_grades"], counts["peer_reviews"]) == ("goldin", 3, 7)


@pytest.mark.parametrize("flag", ["--roster", "--rubric", "--grades", "--exclude"])
def test_an_error_names_the_file_that_it_is_about(flag):
    result = run("check", "class.csv", flag, "bad.csv")
    assert (result.exit_code, "In bad.csv" in result.stderr, "class.csv" in result.stderr) == (2, True, False)


def test_an_empty_roster_is_not_passed_over():
    assert "In empty.csv" in run("check", "class.csv", "--roster", "empty.csv").stderr


def test_a_bad_flag_is_not_blamed_on_the_export():
    assert "class.csv" not in run("check", "class.csv", "--scale", "5:1").stderr


def test_a_flag_given_twice_adds_up_or_is_refused():
    joins = ("--joined-names", "Ada=Ada Ash", "--joined-names", '{"Ash, Ada": "Ada Ash"}')
    assert understood("typed.csv", *joins)["input"]["counts"]["authors"] == 6
    assert "twice" in run("check", "class.csv", "--scale", "1:5", "--scale", "0:5").stderr


def test_a_refusal_that_asks_gives_the_flag_for_each_answer():
    result = run("report", "raters.csv")
    assert (result.exit_code, "--numbering separate" in result.stderr) == (2, True)

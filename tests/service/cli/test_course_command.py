import json

import pytest
from click.testing import CliRunner

from schemas.report.course import CourseViewSchema
from service.cli import main
from tests.service.pages.classes import RELEASED, csv_rows, entry
from tests.simulation.ratings import simulate_class, to_csv
from tests.simulation.term import around


def course(*arguments):
    return CliRunner().invoke(main, ["course", *map(str, arguments)])


@pytest.fixture
def saved(tmp_path):
    """Reports as the last release saved them, in which Ben has 3.5 out of 7."""

    def save(name, **others):
        report = json.loads(RELEASED.read_text()) | {"course": "c", "assignment": None} | others
        report["students"] = [entry(report, "students", "ben") | {"grade": around(3.5)}]
        (tmp_path / name).write_text(json.dumps(report))
        return tmp_path / name

    return save


def test_exports_with_drafts_and_saved_reports_make_one_term(tmp_path, saved):
    rows = simulate_class(12, criteria=1, level=3, missing=0, half_filled=0).rows
    drafts = [row | {"round": 1} for row in rows]
    drafts += [row | {"round": 2, "score": min(row["score"] + 1, 7)} for row in rows]
    (tmp_path / "essay.csv").write_bytes(to_csv(drafts))
    files = [tmp_path / "essay.csv", saved("talk.json")]
    result = course(*files, "--scale", "1:7", "--out-of", 20, "--output", tmp_path / "out")
    assert result.exit_code == 0, result.output
    view = json.loads((tmp_path / "out/course.json").read_text())
    assert CourseViewSchema().validate(view) == {}
    assert [(each["assignment"], each["round"]) for each in view["assignments"]] == [
        ("essay", "2"),
        ("talk", None),
    ]
    assert view["assignments"][0]["gains"][0]["gain"]["mean"] == pytest.approx(1, abs=0.1)
    assert "From draft to draft" in (tmp_path / "out/course.html").read_text()
    ben = csv_rows((tmp_path / "out/course.csv").read_bytes())[0]
    assert (ben["id"], ben["essay"], ben["talk"]) == ("ben", "", "10.0")


def test_the_term_is_laid_out_for_an_lms_beside_json_on_standard_output(tmp_path, saved):
    result = course(
        saved("lab.json"), "-o", "-", "--gradebook", tmp_path / "g.csv", "--gradebook-format", "canvas"
    )
    assert json.loads(result.stdout)["students"][0]["mean_final_percent"] == 50
    assert csv_rows((tmp_path / "g.csv").read_bytes())[1]["lab (Peerlens)"] == "50.0"


def test_an_open_question_leaves_the_page_and_no_gradebook(tmp_path, saved):
    asking = saved("lab.json", questions=[{"code": "scale", "text": "Out of what?", "choices": []}])
    result = course(asking, "--output", tmp_path / "out")
    assert (result.exit_code, "Out of what?" in result.stderr) == (2, True)
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["course.html", "course.json"]


def test_files_that_are_not_one_term_are_refused_with_the_cause(tmp_path, saved):
    lab = saved("lab.json")
    (tmp_path / "broken.json").write_text('{"schema_version": 1, "students": 3}')
    for arguments, cause in (
        ([lab, lab, "-o", "-"], "given twice"),
        ([lab, saved("other.json", course="d"), "-o", "-"], "several courses"),
        ([tmp_path / "broken.json", "-o", "-"], "broken.json: This report is damaged"),
        ([lab, "-o", lab], "one of the command's inputs"),
    ):
        result = course(*arguments)
        assert (result.exit_code, cause in result.stderr) == (2, True), result.stderr

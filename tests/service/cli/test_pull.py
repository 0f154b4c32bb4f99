import json

import pytest
from click.testing import CliRunner

from service.cli import main
from tests.worker.lms import fake_canvas, fake_moodle


@pytest.fixture
def canvas():
    with fake_canvas.FakeCanvas() as site:
        site.add_assignment(39)
        site.add_assignment(40, rubric=None)
        yield site


def pull(*arguments, token=fake_canvas.TOKEN):
    return CliRunner().invoke(main, ["pull", *map(str, arguments)], env={"PEERLENS_LMS_TOKEN": token})


def test_a_course_is_reported_on_and_what_cannot_be_is_explained(canvas, tmp_path):
    options = ("--scale", "0:6", "--out-of", 25, "--weights", "work=90,completion=10")
    result = pull("canvas", canvas.url, "--course", 2, "--output", tmp_path, "--seed", 5, *options)
    [report] = [json.loads(path.read_text()) for path in tmp_path.glob("*.json")]
    assert (report["assignment"], len(report["students"]), report["fit"]["seed"]) == ("39", 12, 5)
    assert (report["title"], report["grading"]["high"], report["gradebook"]["out_of"]) == ("Essay 39", 12, 25)
    assert report["students"][0]["url"].endswith("/assignments/39/submissions/101")
    assert result.exit_code == 2
    assert "rubric" in result.stderr.partition("Error: 2 / 40:")[2]


def test_a_workshop_is_chosen_by_the_number_in_its_address_and_takes_marks(tmp_path):
    (tmp_path / "marks.csv").write_text("id,grade\n11,60\n")
    chosen = ("--course", 5, "--assignment", 908, "--grades", tmp_path / "marks.csv", "-o", "-")
    with fake_moodle.FakeMoodle() as moodle:
        moodle.add_workshop(7)
        moodle.add_workshop(8)
        result = pull("moodle", f"{moodle.url}/", *chosen, token=fake_moodle.TOKEN)
    report = json.loads(result.stdout)
    assert (result.exit_code, report["assignment"]) == (0, "8")
    assert (report["students"][0]["grade"]["mean"], report["grading"]["high"]) == (60, 80)


@pytest.mark.parametrize(
    ("arguments", "token", "status", "cause"),
    [
        ([], None, 2, "PEERLENS_LMS_TOKEN"),
        ([], "expired", 1, "refused the token"),
        (["--assignment", 41], fake_canvas.TOKEN, 2, "It has: 39 (Essay 39); 40 (Essay 40)"),
        (["--assignment", 40], fake_canvas.TOKEN, 2, "rubric"),
    ],
)
def test_a_failure_names_its_cause(canvas, arguments, token, status, cause):
    result = pull("canvas", canvas.url, "--course", 2, *arguments, token=token)
    assert (result.exit_code, cause in result.stderr) == (status, True)

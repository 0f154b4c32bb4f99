import json
import stat
import subprocess
import sys

import pytest
from click.testing import CliRunner

from service.cli import main, report_run
from stan_models.runtime.errors import CrashError
from tests.service.pages.classes import changed, csv_rows, ranking_class, report_on
from tests.simulation.ratings import simulate_class, to_csv

ROWS = simulate_class(8, reviews=3, criteria=2).rows


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "reviews.csv").write_bytes(to_csv(ROWS))
    names = [("bio", "hw1"), ("chem", "hw1"), ("../..", "a/b")]
    several = [
        row | {"course": course, "assignment": assignment} for course, assignment in names for row in ROWS
    ]
    (tmp_path / "several.csv").write_bytes(to_csv(several))
    return tmp_path


@pytest.fixture(scope="module")
def report(sampler):
    return report_on(ROWS, sampler)


@pytest.fixture
def fitted(monkeypatch, report):
    """Answers each fit with one real report, for tests of where reports go; lists the fits asked for."""
    asked = []

    def analyse(review_set, _):
        asked.append(review_set)
        return report | {"course": review_set.course, "assignment": review_set.assignment}, {}

    monkeypatch.setattr(report_run, "analyse_with_draws", analyse)
    return asked


def run(line):
    return CliRunner().invoke(main, ["report", *line.split()], catch_exceptions=False)


def written(folder):
    files = {str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file()}
    return sorted(files - {"reviews.csv", "several.csv"})


def test_the_real_command_writes_the_analysis_privately_and_loads_nothing_it_does_not_need(folder, report):
    program = (
        "import sys; from service.cli import main\n"
        "main(['report', 'reviews.csv', '--output', 'report.json'], standalone_mode=False)\n"
        "print(*{'rich', 'jinja2', 'flask', 'sqlalchemy', 'celery', 'scipy.stats'} & {*sys.modules})"
    )
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    assert result.stdout.strip() == ""
    assert result.stderr.count("Report: sampling\n") == 1
    assert json.loads((folder / "report.json").read_text())["students"] == report["students"]
    assert stat.S_IMODE((folder / "report.json").stat().st_mode) == 0o600


def test_without_an_output_it_prints_a_summary_and_writes_nothing(folder, fitted):
    result = run("reviews.csv")
    assert (result.exit_code, written(folder)) == (0, [])
    assert all(text in result.stdout for text in ("What to look at", "s8", "converged."))


@pytest.mark.parametrize(
    ("name", "start"), [("r.json", "{"), ("r.HTML", "<!doctype html>"), ("r.csv", "id,name,")]
)
def test_the_extension_chooses_the_format(folder, fitted, name, start):
    result = run(f"reviews.csv --output {name}")
    assert (result.exit_code, result.stdout, result.stderr) == (0, "", f"Wrote {name}\n")
    assert (folder / name).read_text("utf-8-sig").startswith(start)


def test_a_dash_prints_one_line_of_json_per_assignment(fitted):
    courses = [json.loads(line)["course"] for line in run("several.csv -o -").stdout.splitlines()]
    assert sorted(courses) == ["../..", "bio", "chem"]


def test_the_gradebook_and_students_pages_come_from_the_same_fit(folder, fitted):
    run("reviews.csv --gradebook grades.csv --student-pages pages")
    assert written(folder) == ["grades.csv", *(f"pages/s{number}.html" for number in range(1, 9))]
    assert (len(csv_rows((folder / "grades.csv").read_bytes())), len(fitted)) == (8, 1)


@pytest.mark.parametrize(("output", "extensions"), [("out", ["html", "json"]), ("out.json", ["json"])])
def test_several_assignments_go_into_a_directory_and_stay_inside_it(folder, fitted, output, extensions):
    assert run(f"several.csv -o {output}").exit_code == 0
    assert len(written(folder / "out")) == len(written(folder)) == 3 * len(extensions)
    assert {f"chem--hw1.{extension}" for extension in extensions} < set(written(folder / "out"))
    assert json.loads((folder / "out/bio--hw1.json").read_text())["course"] == "bio"


def test_all_outputs_of_several_assignments_can_share_a_directory(folder, fitted):
    run("several.csv -o out.csv --gradebook out --reviews out --student-pages out")
    assert {
        "out/bio--hw1.csv",
        "out/bio--hw1.gradebook.csv",
        "out/bio--hw1.reviews.csv",
        "out/bio--hw1/s1.html",
    } < set(written(folder))


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("-o report.pdf", "does not write '.pdf'"),
        ("-o reviews.csv", "inputs"),
        ("-o x/../reviews.csv", "inputs"),
        ("--roster roster.csv --gradebook roster.csv", "inputs"),
        ("-o same.csv --gradebook same.csv", "outputs"),
        ("-o reviews.csv/report.json", "Not a directory"),
        ("--student-pages several.csv", "Not a directory"),
        (f"-o {'long' * 70}.json", "too long"),
        ("--output=", "empty"),
        ("--reviews reviews.csv", "inputs"),
    ],
)
def test_an_unusable_output_is_refused_before_fitting(folder, fitted, flags, cause):
    (folder / "roster.csv").write_text("id,name\ns1,Ada\n")
    result = run(f"reviews.csv {flags}")
    assert (result.exit_code, fitted, written(folder)) == (2, [], ["roster.csv"])
    assert cause in result.stderr


@pytest.mark.parametrize(
    "content", [b"", b"author,reviewer\na,b\n", b"author,score\na,\x1b[2J\n", b"\xff\x00\x01"]
)
def test_bad_input_exits_with_status_2_and_a_plain_message(folder, content):
    (folder / "reviews.csv").write_bytes(content)
    result = run("reviews.csv -o out")
    assert (result.exit_code, written(folder)) == (2, [])
    assert result.stderr.startswith("Error: ")
    assert "\x1b" not in result.stderr


def test_rankings_refuse_a_table_of_scores_rather_than_write_an_empty_one(folder, fitted):
    (folder / "reviews.csv").write_bytes(to_csv(ranking_class(4)))
    result = run("reviews.csv --reviews scores.csv")
    assert (result.exit_code, fitted) == (2, [])
    assert "Leave out --reviews" in result.stderr


def test_an_assignment_that_cannot_be_analysed_does_not_stop_the_others(folder, fitted):
    rows = [row | {"assignment": "whole"} for row in ROWS] + [ROWS[0] | {"assignment": "thin"}]
    (folder / "several.csv").write_bytes(to_csv(rows))
    result = run("several.csv -o out.json")
    assert (result.exit_code, written(folder)) == (2, ["out/whole.json"])
    assert "Error: thin: " in result.stderr


def test_a_failed_fit_exits_with_status_1_and_keeps_the_old_report(folder, monkeypatch):
    def crash(*_):
        raise CrashError("The fit process died.")

    monkeypatch.setattr(report_run, "analyse_with_draws", crash)
    (folder / "report.json").write_text("old")
    result = run("reviews.csv -o report.json")
    assert (result.exit_code, result.stderr) == (1, "Error: Report: The fit process died.\n")
    assert (folder / "report.json").read_text() == "old"


def test_an_unconverged_fit_is_announced_even_when_only_a_file_is_written(monkeypatch, report):
    monkeypatch.setattr(report_run, "analyse_with_draws", lambda *_: (changed(report, converged=False), {}))
    assert "did not converge" in run("reviews.csv -o report.json").stderr

import base64
import json

import pytest
from click.testing import CliRunner

from schemas.reading.exports import read_export
from schemas.review_set_codec import dump_review_set
from service.cli import main
from tests.schemas.reading_steps import CLASS
from tests.simulation.export_writers import WRITERS, simulate_reviews
from worker.store.analyses import get_analysis, load_input


def check(content, *flags):
    return CliRunner().invoke(main, ["check", "-", *flags], input=content)


def test_shows_what_was_read_and_set_aside():
    result = check(CLASS + "d,a,peer,x,55\n")
    assert result.exit_code == 0
    for expected in (
        "peer reviews 8",
        "x: 1 to 5 (inferred)",
        "Set aside 1 score outside the scale",
        "Rows: 18",
    ):
        assert expected in result.stdout


def test_structured_options_come_from_a_file_or_as_text(tmp_path):
    (rubric := tmp_path / "rubric.csv").write_text("id,low,high,weight\nx,0,8,2\n")
    result = check(
        CLASS.replace("author", "Who"), "--json", "--rubric", str(rubric), "--columns", "author=Who"
    )
    [assignment] = json.loads(result.stdout)["assignments"]
    assert (assignment["rubric"][0]["weight"], assignment["input"]["columns"]["author"]) == (2, ["Who"])


def test_bad_input_exits_with_2_and_the_place():
    result = check(CLASS + 'd,a,peer,x,"1,234"\n')
    assert (result.exit_code, "row 18, column 'score'" in result.stderr) == (2, True)
    assert check(CLASS, "--roster", "missing.csv").exit_code == 2


@pytest.mark.parametrize(
    "name", ["xlsx", "forms", "matrix", "canvas", "moodle_backup", "openedx", "teammates"]
)
def test_the_command_an_upload_and_a_webhook_read_alike(name, tenant, store):
    content = WRITERS[name](simulate_reviews(6))
    assert (
        json.loads(check(content, "--json").stdout)
        == tenant.call("POST", "/v1/checks", 200, data=content).json
    )
    body = json.dumps({"file": base64.b64encode(content).decode()})
    [expected] = read_export(content).review_sets
    for analysis in (tenant.upload(content), *tenant.webhook(body).json["analyses"]):
        with store.reading() as session:
            stored = load_input(session, get_analysis(session, tenant.name, analysis["id"]))
        assert dump_review_set(stored) == dump_review_set(expected)

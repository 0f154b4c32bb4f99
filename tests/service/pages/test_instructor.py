import copy

import pytest
from markupsafe import Markup
from marshmallow import fields

from schemas.report.document import ReportSchema
from schemas.report.estimate import EstimateField
from schemas.report.grading import FLAG_CODES
from service.pages import wording
from service.pages.gradebook import gradebook_csv
from service.pages.instructor import render_instructor_page
from service.pages.overview import headlines, split_findings
from service.pages.people import directory_of
from service.pages.reviewer_table import FLAG_LABELS
from service.pages.student import StudentPages
from service.pages.student_table import student_listing
from service.pages.tables import report_csv
from tests.service.pages.classes import text_of


def test_every_finding_is_on_the_page_with_its_action(any_report):
    text = text_of(render_instructor_page(any_report))
    assert all(finding[part] in text for finding in any_report["findings"] for part in ("message", "action"))


def test_only_the_sections_of_the_model_appear(rating_report, ranking_report, goldin_report):
    def sections(report):
        html = render_instructor_page(report)
        return [name for name in ("criteria", "ranking", "models") if f'<section id="{name}"' in html]

    assert sections(rating_report) == ["criteria"]
    assert sections(ranking_report) == ["ranking"]
    assert sections(goldin_report) == ["criteria", "models"]


def test_the_comparison_gives_each_models_dic_and_the_conclusion(goldin_report):
    text = text_of(render_instructor_page(goldin_report))
    assert goldin_report["goldin"]["conclusion"] in text
    assert [wording.number(model["dic"], 1) in text for model in goldin_report["goldin"]["models"]] == [
        True
    ] * 3


def test_the_steps_to_a_grade_add_up_as_shown(rating_report):
    rows = student_listing(rating_report, directory_of(rating_report)).rows
    explained = [row.details["steps"] for row in rows if row.details["steps"]]
    assert len(explained) == 47
    for steps in explained:
        *parts, grade = (float(text.replace(wording.MINUS, "-")) for _, text in steps)
        assert sum(parts) == pytest.approx(grade)


@pytest.mark.parametrize(("actions", "warnings", "opening"), [(2, 9, 5), (7, 2, 7), (0, 0, 0)])
def test_the_page_opens_with_few_findings_but_hides_no_call_for_action(actions, warnings, opening):
    severities = ["action"] * actions + ["warning"] * warnings + ["info"] * 4
    findings = [{"severity": severity, "code": str(index)} for index, severity in enumerate(severities)]
    assert split_findings({"findings": findings}) == (findings[:opening], findings[opening:])


def test_a_quiet_report_opens_with_what_to_read():
    findings = [{"severity": "info", "code": code} for code in ("scale_inferred", "read_first")]
    assert split_findings({"findings": findings}) == (findings[1:], findings[:1])


def test_a_lone_criterion_is_not_repeated_beside_its_total(team_report):
    row = student_listing(team_report, directory_of(team_report)).rows[0]
    assert {len(review) for review in row.details["reviews"]} == {3}


@pytest.mark.parametrize(
    ("low", "high", "words"),
    [(0.1, 2, "more kindly"), (-2, -0.1, "more harshly"), (-0.1, 2, "no clear bias")],
)
def test_self_bias_is_claimed_only_when_its_interval_excludes_zero(rating_report, low, high, words):
    report = rating_report | {"self_bias": {"mean": (low + high) / 2, "low": low, "high": high}}
    assert words in next(line.meaning for line in headlines(report) if line.label == "Self-bias")


def test_every_flag_has_a_label():
    assert tuple(FLAG_LABELS) == FLAG_CODES


def test_a_toolbar_is_placed_as_markup(tiny_report):
    assert "<form></form>" in render_instructor_page(tiny_report, Markup("<form></form>"))


def without_estimates(value, field):
    """`value` with every estimate in it unknown."""
    if value is None or isinstance(field, EstimateField):
        return None
    if isinstance(field, fields.Nested):
        return {name: without_estimates(part, field.schema.fields[name]) for name, part in value.items()}
    if isinstance(field, fields.List):
        return [without_estimates(part, field.inner) for part in value]
    if isinstance(field, fields.Dict):
        return {name: without_estimates(part, field.value_field) for name, part in value.items()}
    return value


def test_a_report_that_can_tell_nothing_still_renders_everywhere(any_report):
    report = without_estimates(copy.deepcopy(any_report), fields.Nested(ReportSchema))
    report["fit"]["max_rhat"] = None
    for student in report["students"]:
        student["peer_mean"] = None
    pages, nobody = StudentPages(report), {"reviewers": [], "findings": []}
    for output in (
        text_of(render_instructor_page(report | dict.fromkeys(("grading", "rubric_quality")) | nobody)),
        text_of(pages.render(pages.readers[0])),
        report_csv(report).decode(),
        gradebook_csv(report).decode(),
    ):
        assert "None" not in output.replace("None yet", "")

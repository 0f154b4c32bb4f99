import copy
import json
import re
from itertools import zip_longest

import pytest
from markupsafe import Markup
from marshmallow import fields

from schemas.report.document import ReportSchema
from schemas.report.estimate import EstimateField
from schemas.report.grading import FLAG_CODES
from schemas.report.upgrade import upgrade_report
from service.pages import wording
from service.pages.course import render_course_page
from service.pages.gradebook import gradebook_csv, gradebook_rows
from service.pages.instructor import render_instructor_page
from service.pages.overview import headlines, reading_findings, split_findings
from service.pages.people import directory_of
from service.pages.reviewer_table import FLAG_LABELS, reviewer_listing
from service.pages.student import StudentPages
from service.pages.student_table import student_listing
from service.pages.tables import report_csv
from tests.service.pages.classes import RELEASED, entry, summary, text_of
from worker.analysis.course import course_view


def test_every_finding_is_on_the_page_with_its_action(any_report):
    text = text_of(render_instructor_page(any_report))
    assert all(
        wording.in_words(finding[part]) in text
        for finding in any_report["findings"]
        for part in ("message", "action")
    )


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


def test_the_table_follows_the_grade_and_shows_no_other_standing(rating_report):
    report = copy.deepcopy(rating_report)
    best = max((each for each in report["students"] if each["grade"]), key=lambda each: each["grade"]["mean"])
    best.update(grade={"mean": 0, "low": 0, "high": 0}, grade_source="instructor")
    listing = student_listing(report, directory_of(report))
    columns = {column.title: column for column in listing.columns}
    row = listing.ids.index(best["id"])
    assert row == sum(bool(each["grade"]) for each in report["students"]) - 1
    assert (columns["Grade"].cell(row).note, columns["Likely rank"].cell(row).value) == ("yours", None)
    assert "Proficiency" not in columns


def test_flagged_reviewers_are_listed_by_the_size_of_their_flag(rating_report):
    report = copy.deepcopy(rating_report)
    for reviewer, size in zip_longest(report["reviewers"], (0.1, 0, 0.4, 0.2)):
        reviewer["flags"] = (
            [{"code": "harsh", "message": "Low.", "partner": None, "size": size}] if size else []
        )
    assert reviewer_listing(report, directory_of(report)).ids[:4] == ["s03", "s04", "s01", "s02"]


@pytest.mark.parametrize(("actions", "warnings", "opening"), [(2, 9, 5), (7, 2, 7), (0, 0, 0)])
def test_the_page_opens_with_few_findings_but_hides_no_call_for_action(actions, warnings, opening):
    severities = ["action"] * actions + ["warning"] * warnings + ["info"] * 4
    findings = [{"severity": severity, "code": str(index)} for index, severity in enumerate(severities)]
    assert split_findings({"findings": findings}) == (findings[:opening], findings[opening:])


def test_one_card_lists_what_to_read_with_links_that_are_only_ever_web_addresses(rating_report):
    report = copy.deepcopy(rating_report)
    first, second, *_ = (
        entry(report, "students", each["student"]) for each in report["grading"]["read_first"]
    )
    first["url"], second["url"] = "https://lms.example/work?a=1&b=2", "javascript:alert(1)"
    html = render_instructor_page(report)
    card = html.partition('<section id="reading"')[2].partition("</section>")[0]
    assert card.count("<li>") == len(report["grading"]["read_first"])
    assert 'href="https://lms.example/work?a=1&amp;b=2"' in card
    assert "javascript:" not in html
    assert text_of(html).count(reading_findings(report)[0]["message"]) == 1


def test_criteria_get_one_answer_on_weights_and_what_more_reviews_would_buy(goldin_report):
    text = text_of(render_instructor_page(goldin_report))
    *_, three_more = goldin_report["rubric_quality"]["reliability_with_more"]
    assert f"or {three_more['mean']:.2f}." in text
    assert [words in text for words in ("per point of peer rating", "Grade weight", "Reviews needed")] == [
        True,
        False,
        False,
    ]


def test_an_open_question_heads_the_page_and_no_message_names_an_option(tiny_report):
    finding = {"code": "x", "severity": "action", "message": "Marks wait.", "students": [], "rows": []}
    finding["action"] = "Give the instructor_scale option, or fix --score-words."
    report = tiny_report | {"findings": [finding], "questions": [{"text": "What is instructor_scale?"}]}
    text = text_of(render_instructor_page(report))
    assert "no gradebook until this is answered. What is the scale of your marks?" in text
    assert not re.search("instructor.scale|score.words", text)


def test_a_report_of_the_last_release_renders_everywhere():
    report = upgrade_report(json.loads(RELEASED.read_text()))
    student = next(each for each in report["students"] if each["grade_source"] != "instructor")
    grade = wording.number(student["grade"]["mean"])
    steps = student_listing(report, directory_of(report)).parts[2].columns
    assert (steps[0].title, steps[-1].title[:6]) == ("Plain mean of the peers' totals", "Grade,")
    assert "Does the model describe" not in render_instructor_page(report)
    assert grade in text_of(StudentPages(report, show_grade=True).render(student["id"]))
    assert float(grade) in [row["grade"] for row in gradebook_rows(report)]
    assert student["id"] in render_course_page(course_view([report]))
    assert student["id"] in report_csv(report).decode() + summary(report)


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

import json
from pathlib import Path

from schemas.report.document import ReportSchema
from schemas.report.upgrade import upgrade_report

RELEASED = json.loads((Path(__file__).parents[1] / "service" / "pages" / "released-report.json").read_text())


def holds(new, old):
    """Whether everything in `old` is in `new`, in the same place."""
    if isinstance(old, dict):
        return all(holds(new[name], value) for name, value in old.items())
    if isinstance(old, list):
        return all(holds(*pair) for pair in zip(new, old, strict=True))
    return new == old


def test_a_released_report_keeps_every_value_and_gains_every_field():
    report = upgrade_report(RELEASED)
    assert holds(report, RELEASED)
    assert ReportSchema().validate(report) == {}
    assert report.keys() == ReportSchema().fields.keys()
    student = report["students"][0]
    assert student["final_grade"] == student["grade"] is not None
    assert (student["grade_explanation"]["review_totals"], student["grade_explanation"]["after_pull"]) == (
        [],
        None,
    )


def test_upgrading_twice_changes_nothing_more():
    report = upgrade_report(RELEASED)
    assert upgrade_report(report) == report
    assert "gradebook" not in RELEASED

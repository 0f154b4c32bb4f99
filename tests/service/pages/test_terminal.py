import copy

from service.pages.overview import NOT_CONVERGED
from tests.service.pages.classes import changed, summary


def test_every_model_has_a_summary_with_its_findings_that_fits_80_columns(any_report):
    text = summary(any_report, width=80)
    assert max(map(len, text.splitlines())) <= 80
    for finding in any_report["findings"]:
        assert " ".join(finding["message"].split()[:4]) in text


def test_markup_and_terminal_escapes_in_names_stay_text(tiny_report):
    report = copy.deepcopy(tiny_report) | {"assignment": "\x1b]0;title\x07"}
    report["students"][0]["name"] = "[red]A[/x] :smile: \x1b[2J\x9b"
    text = summary(report)
    assert r"[red]A[/x] :smile: \x1b[2J\x9b" in text
    assert "\x1b" not in text


def test_a_large_class_shows_both_ends_and_how_to_see_the_rest(rating_report):
    judged = [student for student in rating_report["students"] if student["proficiency"]]
    order = sorted(judged, key=lambda student: student["grade"]["mean"])
    table = summary(rating_report).partition("Likely")[2].partition("The highest")[0]
    assert [student["name"][:30] in table for student in (order[0], order[24], order[-1])] == [
        True,
        False,
        True,
    ]
    assert "--output report.html" in summary(rating_report)


def test_an_unconverged_fit_is_said_first_and_last(rating_report):
    lines = summary(changed(rating_report, converged=False)).splitlines()
    assert lines[2] == NOT_CONVERGED
    assert lines[-1].endswith("NOT CONVERGED.")


def test_each_submission_to_read_comes_with_its_reason(rating_report):
    readings = rating_report["grading"]["read_first"]
    assert readings
    assert all(reading["message"] in summary(rating_report, width=400) for reading in readings)


def test_a_ranking_gives_the_leaders_chances(ranking_report):
    best = max(ranking_report["students"], key=lambda student: student["chance_first"])
    table = summary(ranking_report).partition("Leader")[2].splitlines()
    assert f"{best['chance_first']:.0%}" in next(line for line in table if best["id"] in line)


def test_goldins_models_show_their_complexity_and_significant_slopes(goldin_report):
    text, models = summary(goldin_report), goldin_report["goldin"]["models"]
    assert all(f"{model['effective_parameters']:.1f} effective parameters" in text for model in models)
    assert text.count(") *") == sum(slope["significant"] for model in models for slope in model["slopes"]) > 0
    assert text.count("; cannot predict a grade") == 1


def test_an_open_question_and_the_largest_flags_come_first(rating_report):
    report = copy.deepcopy(rating_report) | {"questions": [{"text": "Out of what?"}]}
    for number, reviewer in enumerate(report["reviewers"]):
        reviewer["flags"] = [{"code": "harsh", "message": f"Seen {number}.", "size": number / 100}]
    text = summary(report)
    assert text.index("Out of what?") < text.index("Seen 47.") < text.index("Seen 40.")
    assert "Seen 39." not in text

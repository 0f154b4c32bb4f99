"""What a report says at a glance: its title, its units and its headline figures."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from schemas.findings import count_of
from schemas.report.document import Report
from schemas.report.gradebook import HIGHEST_FACTOR, LOWEST_FACTOR
from service.pages import wording
from service.pages.people import Entry

OPENING_FINDINGS = 5
_ON_READING = ("read_first", "enough_read", "no_grades")  # they say which submissions to grade
SEVERITY_LABELS = {"action": "Look first", "warning": "Caution", "info": "Note"}
NOT_CONVERGED = "The model did not converge. Do not use these estimates for grades."


class Headline(NamedTuple):
    label: str
    figure: str
    meaning: str


def is_ranking(report: Report) -> bool:
    return report["fit"]["model"] in ("bayesrank", "bayerank")


def point_decimals(report: Report) -> int:
    """For proficiency, leniency and self-bias."""
    return 2 if is_ranking(report) else scale_decimals(report["total_scale"])


def scale_decimals(scale: Entry | None) -> int:
    return wording.decimals_for(scale["high"] - scale["low"]) if scale else 1


def peers_maximum(report: Report) -> str:
    """For the end of a title, where the peers' totals stand beside grades with another maximum."""
    total, grading = report["total_scale"], report["grading"]
    if not (total and grading) or total["high"] == grading["high"]:
        return ""
    return f", out of {wording.plain(total['high'])}"


def scale_text(scale: Entry | None) -> str:
    if scale is None:
        return ""
    return f"{wording.plain(scale['low'])} to {wording.plain(scale['high'])}"


def itemised_criteria(report: Report) -> Sequence[Entry]:
    """The rubric's entries to show beside the total: none where the only one is the total."""
    rubric = report["rubric"]
    return [] if [entry["weight"] for entry in rubric] == [1] else rubric


def assignment_name(report: Report) -> str | None:
    name: str | None = report["title"] or report["assignment"]
    return name


def title_of(report: Report) -> str:
    name = assignment_name(report)
    return f"Peer review of {name}" if name else "Peer review report"


def context_of(report: Report) -> list[str]:
    """The course and the round, where the export names them."""
    return [f"{key.capitalize()} {report[key]}" for key in ("course", "round") if report.get(key)]


def size_of(report: Report) -> str:
    students = report["students"]
    received = sum(student["review_count"] for student in students)
    submitted = sum(student["status"] != "not_submitted" for student in students)
    noun = "peer rank" if is_ranking(report) else "peer review"
    return f"{count_of(submitted, 'submission')}, {count_of(received, noun)}"


def reading_findings(report: Report) -> list[Entry]:
    """They head the one list of what to read."""
    return [finding for finding in report["findings"] if finding["code"] in _ON_READING]


def other_findings(report: Report) -> list[Entry]:
    return [finding for finding in report["findings"] if finding["code"] not in _ON_READING]


def split_findings(report: Report) -> tuple[list[Entry], list[Entry]]:
    """The few findings to open with, and the rest. One that calls for action is never put away."""
    findings = other_findings(report)
    urgent, warnings, notes = (
        [finding for finding in findings if finding["severity"] == severity] for severity in SEVERITY_LABELS
    )
    room = max(OPENING_FINDINGS - len(urgent), 0)
    return urgent + warnings[:room], warnings[room:] + notes


def readings(report: Report) -> list[tuple[Entry, str]]:
    """Each submission to read, with the reason."""
    students = {student["id"]: student for student in report["students"]}
    if report["grading"]:
        return [(students[each["student"]], each["message"]) for each in report["grading"]["read_first"]]
    return [(students[key], "") for finding in reading_findings(report) for key in finding["students"]]


def headlines(report: Report) -> list[Headline]:
    parts = (
        _supported_model,
        _grades,
        _final_grade,
        _reliability,
        _instructor_agreement,
        _self_bias,
        _completion,
    )
    return [headline for part in parts for headline in part(report)]


def _supported_model(report: Report) -> Iterator[Headline]:
    goldin = report["goldin"] or {"models": ()}
    for model in goldin["models"]:
        if model["model"] == goldin["supported"]:
            yield Headline("Best supported model", model["model"], f"{model['description'].capitalize()}.")


def _grades(report: Report) -> Iterator[Headline]:
    grading = report["grading"]
    if not grading:
        yield Headline("Grades", "None yet", "Add your own grade for a few submissions to grade the rest.")
        return
    scale, points = scale_text(grading), wording.number(grading["expected_error"], scale_decimals(grading))
    sources = {student["grade_source"] for student in report["students"]}
    if "instructor" in sources and sources <= {"instructor", "none"}:
        yield Headline("Grades", "Your own", f"Every grade is one that you gave, on a scale of {scale}.")
    elif "team" in sources:
        meaning = (
            f"Your mark for the team times each member's contribution, kept from {LOWEST_FACTOR} to "
            f"{HIGHEST_FACTOR}, on a scale of {scale}."
        )
        yield Headline("Grades", "From teams' marks", meaning)
    elif grading["calibrated"]:
        given = count_of(grading["instructor_grades"] - len(grading["marks_set_aside"]), "mark")
        meaning = (
            f"Matched to the {given} that you gave, on a scale of {scale}. "
            f"The rest are typically {points} points from what you would give."
        )
        yield Headline("Grades", "Calibrated", meaning)
    else:
        meaning = (
            f"From the peers alone, on a scale of {scale}, and perhaps {points} points from what you would "
            "give."
        )
        yield Headline("Grades", "Uncalibrated", meaning)


def _final_grade(report: Report) -> Iterator[Headline]:
    out_of, weights = report["gradebook"]["out_of"], report["gradebook"]["weights"]
    if report["grading"] and (out_of or weights["work"] < 100):
        parts = ", ".join(f"{name} {weight:.3g}%" for name, weight in weights.items() if weight)
        figure = f"Out of {wording.plain(out_of)}" if out_of else "Weighted"
        yield Headline("Final grade", figure, f"{parts.capitalize()}.")


def _reliability(report: Report) -> Iterator[Headline]:
    if report["rubric_quality"] and (reliability := report["rubric_quality"]["reliability"]):
        words = ((0.8, "well"), (0.6, "fairly well"), (0.4, "only roughly"), (0.0, "poorly"))
        verdict = next(word for least, word in words if round(reliability["mean"], 2) >= least)
        likely = wording.interval(reliability)
        meaning = f"The reviews tell submissions apart {verdict} (likely {likely}; aim for 0.8)."
        yield Headline("Reliability", wording.number(reliability["mean"]), meaning)


def _instructor_agreement(report: Report) -> Iterator[Headline]:
    agreement = report["ranking"]["instructor"] if report["ranking"] else None
    if agreement and agreement["spearman"] is not None:
        meaning = (
            f"The rank correlation with your {agreement['source']} of {agreement['authors']:,} submissions; "
            f"1 is the same order. A plain count gives {wording.number(agreement['borda_spearman'])}."
        )
        yield Headline("Agreement with you", wording.number(agreement["spearman"]), meaning)


def _self_bias(report: Report) -> Iterator[Headline]:
    if bias := report["self_bias"]:
        decimals = point_decimals(report)
        verdict = "Students show no clear bias about their own work"
        if bias["low"] > 0 or bias["high"] < 0:
            manner = "kindly" if bias["low"] > 0 else "harshly"
            verdict = f"Students judge their own work more {manner} than their classmates' work"
        unit = "standard deviations" if is_ranking(report) else "points"
        meaning = f"{verdict} (likely {wording.interval(bias, decimals, signed=True)} {unit})."
        yield Headline("Self-bias", wording.number(bias["mean"], decimals, signed=True), meaning)


def _completion(report: Report) -> Iterator[Headline]:
    done = sum(reviewer["reviews_done"] for reviewer in report["reviewers"])
    assigned = sum(reviewer["reviews_assigned"] for reviewer in report["reviewers"])
    # Many exports list only the reviews that were done, so equal counts prove nothing.
    if done < assigned:
        yield Headline(
            "Reviews done", wording.percent(done / assigned), f"{done:,} of the {assigned:,} assigned."
        )

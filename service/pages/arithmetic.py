"""How a grade came about, as lines of running totals. Each is a column, with a value per student or None."""

from collections.abc import Sequence
from itertools import accumulate

from schemas.report.document import Report
from schemas.report.gradebook import HIGHEST_FACTOR, LOWEST_FACTOR
from service.pages import wording
from service.pages.columns import Column, filled, values_of
from service.pages.gradebook import GRADE_DECIMALS, gradebook_maximum, in_gradebook_points
from service.pages.overview import peers_maximum, scale_decimals, scale_text
from service.pages.people import Entry
from worker.analysis.final_grades import WORK_ALONE, ClassReviewing, grade_parts, grade_range

_CHANGES = {
    "leniency": "After allowing for harsh or lenient reviewers",
    "weighting": "After counting reliable reviews for more",
    "shrinkage": "After a small pull towards the class",
    "calibration": "After matching the instructor's standard and scale",
}
PART_LABELS = {"work": "The work", "reviewing": "Reviewing", "completion": "Reviews done"}


def step_decimals(report: Report) -> int:
    """Enough that the rounding does not spoil the next line."""
    return max(GRADE_DECIMALS, scale_decimals(report["total_scale"]) + 1)


def steps_by_hand(report: Report, students: Sequence[Entry]) -> list[Column]:
    """Each line follows from the one above, and the first from the table of reviews."""
    grading = report["grading"]
    if not grading or grading["pull"] is None:
        return steps_without_reviews(report, students)
    decimals = step_decimals(report)
    explanations = [student["grade_explanation"] or {} for student in students]
    pull = f"{wording.plain(100 * grading['pull'])}%"
    class_mean = wording.number(grading["class_mean"], decimals)
    lines = {
        "weighted_mean": "Sum of share \N{MULTIPLICATION SIGN} (total + correction)",
        "after_pull": f"Moved {pull} of the way to the class's mean of {class_mean}",
        "before_calibration": "Kept within the totals received, allowing for harshness at the top",
        "after_curve": "Through the source system's table of grades",
    }
    steps = [Column(title, values_of(explanations, name), decimals=decimals) for name, title in lines.items()]
    if grading["slope"] is not None and (grading["intercept"], grading["slope"]) != (0, 1):
        calibrated = [
            student["grade"]["mean"] - explanation["instructor"] if explanation and student["grade"] else None
            for student, explanation in zip(students, explanations, strict=True)
        ]
        steps.append(Column(_calibration_title(grading), calibrated, decimals=decimals))
    return filled(*steps, *_last_steps(report, students))


def _calibration_title(grading: Entry) -> str:
    purpose = "Matched to your marks" if grading["calibrated"] else "Put on the grades' scale"
    sign = "+" if grading["intercept"] >= 0 else wording.MINUS
    slope, intercept = f"{grading['slope']:.5g}", wording.number(abs(grading["intercept"]), 3)
    return f"{purpose}: \N{MULTIPLICATION SIGN} {slope} {sign} {intercept}, within {scale_text(grading)}"


def steps_without_reviews(report: Report, students: Sequence[Entry]) -> list[Column]:
    """From the peer mean, with nothing about any single review. A change that would not show is left out."""
    decimals = step_decimals(report)

    def running_totals(student: Entry) -> list[float | None]:
        explanation = student["grade_explanation"]
        if not (explanation and student["grade"]) or explanation["peer_mean"] is None:
            return [None] * (1 + len(_CHANGES))
        changes = [explanation[name] or 0 for name in _CHANGES]
        start, *totals = accumulate(changes, initial=explanation["peer_mean"])
        shown = (bool(round(change, decimals)) for change in changes)
        return [start, *(total if shows else None for total, shows in zip(totals, shown, strict=True))]

    titles = (f"Plain mean of the peers' totals{peers_maximum(report)}", *_CHANGES.values())
    lines = zip(titles, zip(*map(running_totals, students), strict=True), strict=False)
    steps = [Column(title, values, decimals=decimals) for title, values in lines]
    return filled(*steps, *_last_steps(report, students))


def _last_steps(report: Report, students: Sequence[Entry]) -> list[Column]:
    decimals, top = (
        step_decimals(report),
        wording.plain(report["grading"]["high"] if report["grading"] else None),
    )

    def grades(*sources: str) -> list[float | None]:
        return [
            student["grade"]["mean"] if student["grade"] and student["grade_source"] in sources else None
            for student in students
        ]

    of_teams = [student if student["grade_source"] == "team" else {} for student in students]
    factors = [each["contribution"]["mean"] if each.get("contribution") else None for each in of_teams]
    return [
        Column("The team's mark", values_of(of_teams, "team_mark"), decimals=decimals),
        Column(
            f"\N{MULTIPLICATION SIGN} the contribution, kept from {LOWEST_FACTOR} to {HIGHEST_FACTOR}",
            [None if each is None else min(max(each, LOWEST_FACTOR), HIGHEST_FACTOR) for each in factors],
            decimals=4,
        ),
        Column(f"Grade, out of {top} and no higher", grades("team"), decimals=decimals),
        Column(f"Grade, out of {top}: the instructor's own mark", grades("instructor"), decimals=decimals),
        Column(f"Grade, out of {top}", grades("calibrated", "uncalibrated"), decimals=decimals),
    ]


def has_own_final_grade(report: Report) -> bool:
    """Whether the gradebook's number can differ from the work's grade."""
    scale = grade_range(report)
    return scale is not None and (
        report["gradebook"]["weights"] != WORK_ALONE or gradebook_maximum(report) != scale.top
    )


def final_grades(report: Report, people: Sequence[Entry]) -> list[Entry | None]:
    """As the gradebook has them."""
    scale, out_of = grade_range(report), gradebook_maximum(report)
    return [in_gradebook_points(person["final_grade"], scale, out_of) for person in people]


def final_steps(
    report: Report, people: Sequence[tuple[Entry, Entry]], reviewing: ClassReviewing
) -> list[Column]:
    """The points that each part gives, and their sum. `people` are each person with their author entry."""
    scale, out_of = grade_range(report), gradebook_maximum(report)
    if not (out_of and has_own_final_grade(report)):
        return []
    parts = [
        grade_parts(author["grade"], scale, reviewing.of(person["id"]))
        if person["final_grade"] and not person.get("members")
        else {}
        for person, author in people
    ]
    weights: Entry = report["gradebook"]["weights"]
    steps = [
        Column(
            f"{PART_LABELS[name]}, out of {wording.plain(out_of * weight / 100)}",
            [part["mean"] * out_of * weight / 100 if (part := each.get(name)) else None for each in parts],
        )
        for name, weight in weights.items()
        if weight
    ]
    finals = [final and final["mean"] for final in final_grades(report, [person for person, _ in people])]
    return filled(*steps, Column(f"Final grade, out of {wording.plain(out_of)}", finals))

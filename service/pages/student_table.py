"""The instructor's table of students, and what stands behind each number."""

from collections.abc import Sequence
from functools import partial

from schemas.report.document import Report
from service.pages import wording
from service.pages.columns import Column, estimate_cells, filled, interval_cells, number_cells, values_of
from service.pages.listing import Details, Listing, Row
from service.pages.overview import is_ranking, itemised_criteria, point_decimals, scale_decimals, scale_text
from service.pages.people import Directory, Entry, name_of
from service.pages.plots import interval_plot

STATUS_LABELS = {
    "few_reviews": "Few reviews",
    "not_reviewed": "Not reviewed",
    "not_submitted": "Not submitted",
}
_GRADE_STEPS = {
    "leniency": "Allowing for harsh or lenient reviewers",
    "weighting": "Counting reliable reviews for more",
    "shrinkage": "Allowing for the class's spread and thin evidence",
    "calibration": "Matching your standard and scale",
    "instructor": "Keeping the grade that you gave",
}


def best_first(report: Report) -> list[Entry]:
    def standing(student: Entry) -> tuple[bool, float, float]:
        proficiency = student["proficiency"]
        return not proficiency, student["place"] or 0, -proficiency["mean"] if proficiency else 0

    return sorted(report["students"], key=standing)


def student_columns(report: Report, students: Sequence[Entry]) -> list[Column]:
    decimals, ranked = point_decimals(report), is_ranking(report)
    proficiency, peer_mean = values_of(students, "proficiency"), values_of(students, "peer_mean")
    grades = estimate_cells(values_of(students, "grade"), scale_decimals(report["grading"]))
    return filled(
        Column(
            "Grade",
            "The mark that you would probably give, or the one that you gave.",
            [
                cell._replace(note="yours") if student["grade_source"] == "instructor" else cell
                for student, cell in zip(students, grades, strict=True)
            ],
        ),
        Column(
            "Proficiency",
            "How far above or below the class the work stands, in standard deviations."
            if ranked
            else f"The total that an average peer would give, from {scale_text(report['total_scale'])}.",
            estimate_cells(proficiency, decimals, signed=ranked),
            plot=interval_plot(proficiency, [0.0] * len(students) if ranked else peer_mean),
        ),
        Column(
            "Peers' mean place" if ranked else "Peer mean",
            f"The plain average of the peers' {'ranks; 1 is best' if ranked else 'totals'}.",
            number_cells(peer_mean, partial(wording.number, decimals=1 if ranked else decimals)),
            minor=True,
        ),
        Column(
            "LMS grade",
            "The grade that the system behind the export worked out, on its own scale.",
            number_cells(values_of(students, "lms_grade"), wording.plain),
            minor=True,
        ),
        Column(
            "Likely rank",
            "The places in the class that the reviews leave open; 1 is best.",
            interval_cells(values_of(students, "rank")),
            minor=True,
        ),
        Column(
            "Reviews",
            f"The peer {'ranks' if ranked else 'reviews'} received.",
            number_cells(values_of(students, "review_count"), wording.plain),
            minor=True,
        ),
    )


def student_listing(report: Report, directory: Directory) -> Listing:
    students = best_first(report)
    readings = (report["grading"] or {}).get("read_first") or ()
    reasons = {reading["student"]: reading["message"] for reading in readings}
    rows = []
    for student in students:
        members = student["members"]
        tags = [("warning", STATUS_LABELS[student["status"]])] if student["status"] in STATUS_LABELS else []
        tags += [("info", "Worth reading")] if student["id"] in reasons else []
        also = [person.get(key) for person in (student, *members) for key in ("id", "name", "email")]
        details = {
            "facts": _facts(student, reasons.get(student["id"])),
            "steps": _grade_steps(student, scale_decimals(report["grading"])),
            **_reviews(report, student, directory),
        }
        anchor = directory["students"][student["id"]].anchor
        rows.append(Row(anchor, name_of(student), " ".join(filter(None, also)), tags, details))
    return Listing(rows, student_columns(report, students))


def _facts(student: Entry, reason_to_read: str | None) -> list[list[str]]:
    facts = {
        "Worth reading": reason_to_read,
        "Id": student["id"],
        "Members": ", ".join(map(name_of, student["members"])),
        "Likely rank": student["rank"] and wording.interval(student["rank"], 0),
        "Comparable within group": student["comparison_group"],
    }
    for label, field, write in (
        ("Chance of being first", "chance_first", wording.percent),
        ("Chance of the top three", "chance_top_three", wording.percent),
        ("Place they gave themselves", "self_rank", partial(wording.number, decimals=1)),
    ):
        facts[label] = None if student[field] is None else write(student[field])
    return [[label, str(fact)] for label, fact in facts.items() if fact not in (None, "")]


def _grade_steps(student: Entry, decimals: int) -> list[list[str]]:
    """Each step is the change in the rounded running total, so that what is shown adds up."""
    explanation = student["grade_explanation"]
    if not explanation or explanation["peer_mean"] is None or not student["grade"]:
        return []
    changes = {label: explanation[step] for step, label in _GRADE_STEPS.items() if explanation.get(step)}
    grade = student["grade"]["mean"]
    total = grade - sum(changes.values())
    steps = [["Plain mean of the peers' totals", wording.number(explanation["peer_mean"], decimals)]]
    shown = round(explanation["peer_mean"], decimals)
    for count, (label, change) in enumerate(changes.items(), start=1):
        total = grade if count == len(changes) else total + change
        steps.append([label, wording.number(round(total, decimals) - shown, decimals, signed=True)])
        shown = round(total, decimals)
    return [*steps, ["Grade", wording.number(grade, decimals)]]


def _reviews(report: Report, student: Entry, directory: Directory) -> Details:
    def row(review: Entry, unnamed: str, share: str) -> list[str]:
        reviewer = directory["reviewers"].get(review["reviewer"])
        label = " ".join(filter(None, (unnamed, review["review"])))
        scores = [wording.plain(review["scores"].get(criterion["id"])) for criterion in rubric]
        return [reviewer.name if reviewer else label, *scores, wording.plain(review["total"]), share]

    rubric = itemised_criteria(report)
    reviews = student["reviews"]
    shares = (student["grade_explanation"] or {}).get("review_shares") or [None] * len(reviews)
    rows = [
        row(review, "Review", wording.percent(share)) for review, share in zip(reviews, shares, strict=True)
    ]
    for review in student["self_reviews"]:
        name, *rest = row(review, "Author", "Not counted")
        rows.append([f"{name} (self)", *rest])
    if reviews and student["proficiency"]:
        by_criterion = student["criteria"] or {}
        estimates = [
            wording.estimate(by_criterion.get(entry["id"]), scale_decimals(entry)) for entry in rubric
        ]
        total = wording.estimate(student["proficiency"], point_decimals(report))
        rows.append(["Proficiency", *(text.replace(" (", "\n(") for text in (*estimates, total)), ""])
    return {"reviews": rows}

"""The instructor's table of students, and what stands behind each number."""

from collections.abc import Mapping, Sequence

from schemas.report.document import Report, StudentJson
from service.pages import wording
from service.pages.arithmetic import final_grades, final_steps, has_own_final_grade, steps_by_hand
from service.pages.columns import Cell, Column, filled, values_of, written
from service.pages.gradebook import gradebook_maximum
from service.pages.listing import Listing, Part, Tag
from service.pages.overview import (
    is_ranking,
    peers_maximum,
    point_decimals,
    readings,
    scale_decimals,
    scale_text,
)
from service.pages.people import Directory, Entry, name_of, search_terms, web_address
from service.pages.plots import interval_plot
from service.pages.review_tables import received_parts
from worker.analysis.final_grades import ClassReviewing

STATUS_LABELS = {
    "few_reviews": "Few reviews",
    "not_reviewed": "Not reviewed",
    "not_submitted": "Not submitted",
}
MARKED = ("instructor", "team")  # the sources of a grade that the peers' standing does not decide


def peers_order(student: Entry) -> tuple[bool, float, float]:
    proficiency = student["proficiency"]
    return not proficiency, student["place"] or 0, -proficiency["mean"] if proficiency else 0


def best_first(report: Report) -> list[StudentJson]:
    """By grade, and by the peers' view where grades tie or are missing."""
    students = sorted(report["students"], key=peers_order)
    if report["grading"]:
        students.sort(key=lambda student: -student["grade"]["mean"] if student["grade"] else float("inf"))
    return students


def student_columns(report: Report, students: Sequence[Entry]) -> list[Column]:
    decimals, ranked = point_decimals(report), is_ranking(report)
    contributions, proficiency = values_of(students, "contribution"), values_of(students, "proficiency")
    in_teams = any(contributions)
    # Otherwise it is a line of the grade's arithmetic, and would look like a second grade.
    shows_proficiency = ranked or report["goldin"] or not report["grading"]
    return filled(
        *_grade_columns(report, students, plotted=not (ranked or in_teams)),
        Column(
            "Contribution",
            contributions,
            "Their part in the team's work, by their teammates' ratings; 1 is an equal share.",
            plot=interval_plot(contributions, [1.0] * len(students)) if in_teams else None,
        ),
        Column("Team", values_of(students, "team"), "The team whose members rated them.", minor=True),
        Column(
            "Team's mark",
            values_of(students, "team_mark"),
            "Your mark for their team.",
            as_given=True,
            minor=True,
        ),
        Column(
            "Proficiency",
            proficiency if shows_proficiency else (),
            "How far above or below the class the work stands, in standard deviations."
            if ranked
            else f"The total that an average peer would give, from {scale_text(report['total_scale'])}.",
            decimals,
            signed=ranked,
            minor=not ranked and bool(report["grading"]),
            plot=interval_plot(proficiency, [0.0] * len(students)) if ranked else None,
        ),
        Column(
            "Peers' mean place" if ranked else f"Peer mean{peers_maximum(report)}",
            values_of(students, "peer_mean"),
            "The plain average of the peers' ranks; 1 is best."
            if ranked
            else f"The plain average of the peers' totals, from {scale_text(report['total_scale'])}.",
            1 if ranked else decimals,
            minor=True,
        ),
        Column(
            "LMS grade",
            values_of(students, "lms_grade"),
            "The grade that the system behind the export worked out, on its own scale.",
            as_given=True,
            minor=True,
        ),
        _rank_column(students),
        Column(
            "Reviews",
            values_of(students, "review_count"),
            f"The peer {'ranks' if ranked else 'reviews'} received.",
            as_given=True,
            minor=True,
        ),
    )


def _grade_columns(report: Report, students: Sequence[Entry], plotted: bool) -> list[Column]:
    grading = report["grading"]
    if not grading:
        return [
            Column("Your mark", values_of(students, "instructor_grade"), "As you gave it.", as_given=True)
        ]
    grades, decimals = values_of(students, "grade"), scale_decimals(grading)
    on_peers_scale = report["total_scale"] == {end: grading[end] for end in ("low", "high")}
    marks = values_of(students, "peer_mean") if on_peers_scale else [None] * len(students)
    shown = [
        Cell(grade["mean"], wording.number(grade["mean"], decimals), "yours")
        if grade and student["grade_source"] == "instructor"
        else grade
        for student, grade in zip(students, grades, strict=True)
    ]
    meaning = f"The mark that you would probably give, or the one that you gave, from {scale_text(grading)}."
    columns = [
        Column("Grade", shown, meaning, decimals, plot=interval_plot(grades, marks) if plotted else None)
    ]
    if has_own_final_grade(report):
        finals = [final and final["mean"] for final in final_grades(report, students)]
        meaning = f"What goes into the gradebook, out of {wording.plain(gradebook_maximum(report))}."
        columns.insert(0, Column("Final grade", finals, meaning))
    return columns


def _rank_column(students: Sequence[Entry]) -> Column:
    """Ratings within a team say nothing of a place in the class."""
    return Column(
        "Likely rank",
        [None if each["grade_source"] in MARKED or each["team"] else each["rank"] for each in students],
        "The places in the class that the reviews leave open; 1 is best. Blank where your mark decides.",
        decimals=0,
        ends_only=True,
        minor=True,
    )


def student_listing(
    report: Report, directory: Directory, values: Mapping[str, Mapping[str, str]] | None = None
) -> Listing:
    """`values` are those of Slots."""
    students, values = best_first(report), values or {}
    ids = values_of(students, "id")
    reasons = {student["id"]: reason for student, reason in readings(report)}
    steps = [Part("steps", "How the grade came about", steps_by_hand(report, students))]
    if has_own_final_grade(report):
        lines = final_steps(report, [(each, each) for each in students], ClassReviewing(report))
        steps.append(Part("steps", "The final grade", lines))
    received, *scores = received_parts(report, students, directory)
    fills = {"mark": values_of(students, "instructor_grade"), "team": values_of(students, "team")}
    for name in {name for own in values.values() for name in own}:
        usual = fills.get(name, [None] * len(ids))
        fills[name] = [values.get(key, {}).get(name, value) for key, value in zip(ids, usual, strict=True)]
    return Listing(
        "student",
        ids,
        [directory["students"][key] for key in ids],
        [search_terms(student) for student in students],
        _tags(report, students, reasons),
        student_columns(report, students),
        [_facts(students, reasons), received, *steps, *scores],
        [web_address(student) for student in students],
        fills,
    )


def _tags(report: Report, students: Sequence[Entry], reasons: Mapping[str, str]) -> list[list[Tag]]:
    low = {
        key for each in report["findings"] if each["code"] == "low_contribution" for key in each["students"]
    }
    aside = report["grading"]["marks_set_aside"] if report["grading"] else []
    tagged = (
        (low, ("action", "Low contribution")),
        (reasons, ("info", "Worth reading")),
        (set(aside), ("info", "Mark for them alone")),
    )
    return [
        ([("warning", STATUS_LABELS[student["status"]])] if student["status"] in STATUS_LABELS else [])
        + [tag for ids, tag in tagged if student["id"] in ids]
        for student in students
    ]


def _facts(students: Sequence[Entry], reasons: Mapping[str, str]) -> Part:
    columns = filled(
        Column("Worth reading", [reasons.get(student["id"]) for student in students]),
        Column("Id", values_of(students, "id")),
        Column("Email", values_of(students, "email")),
        Column("Team", values_of(students, "team")),
        Column("Members", [", ".join(map(name_of, student["members"])) for student in students]),
        _rank_column(students),
        Column("Comparable within group", values_of(students, "comparison_group"), as_given=True),
        Column("Chance of being first", written(values_of(students, "chance_first"), wording.percent)),
        Column("Chance of the top three", written(values_of(students, "chance_top_three"), wording.percent)),
        Column("Place they gave themselves", values_of(students, "self_rank"), decimals=1),
    )
    return Part("facts", "", columns)

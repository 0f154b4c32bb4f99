"""One final grade per student: the only source of what a file or an LMS is given."""

from schemas.errors import InputError
from schemas.questions import Choice, Question
from schemas.report.document import Report
from service.pages.lms_files import GradeColumn, lms_csv, lms_identity
from service.pages.overview import assignment_name
from service.pages.people import Entry, people_of
from service.pages.tables import PERSON, Row, copied, rows_csv, spread
from service.pages.wording import rounded
from worker.analysis.final_grades import ClassReviewing, GradeRange, grade_parts, grade_range

GRADE_DECIMALS = 2
_MOODLE_MAXIMUM = 100.0  # of the grade item that its importer makes


class NoGradebookError(InputError):
    """The report cannot be turned into grades yet."""


def no_grades_error() -> NoGradebookError:
    return NoGradebookError("There is no grade to import.", fix="The report says why.", code="no_grades")


def require_gradebook(report: Report) -> None:
    """Raises NoGradebookError while a question is open, or if the final grade counts what is unknown."""
    _require_answers(report)
    weights = report["gradebook"]["weights"]
    if weights["reviewing"] or weights["completion"]:
        reviewing = ClassReviewing(report)
        for person, _ in people_of(report):
            _require_parts(report, grade_parts(None, None, reviewing.of(person["id"])))


def _require_answers(report: Report) -> None:
    for asked in report["questions"]:
        choices = tuple(Choice(**choice) for choice in asked["choices"])
        option = asked["option"] or next((name for choice in choices for name in choice.options), None)
        raise NoGradebookError(
            f"There is no gradebook until this is answered: {asked['text']}",
            fix=f"Answer with the {option} option." if option else "Answer it first.",
            code="open_question",
            question=Question(asked["code"], asked["text"], choices, asked["option"]),
        )


def gradebook_maximum(report: Report, layout: str = "peerlens") -> float | None:
    """None if the report has no grades."""
    scale = grade_range(report)
    if scale is None:
        return None
    chosen: float | None = report["gradebook"]["out_of"]
    return chosen or (_MOODLE_MAXIMUM if layout == "moodle" else scale.top - scale.zero)


def gradebook_rows(report: Report, layout: str = "peerlens") -> list[Row]:
    """One row per student, team members included. An unconverged fit gives no grade of its own."""
    require_gradebook(report)
    scale, out_of = grade_range(report), gradebook_maximum(report, layout)
    reviewing, converged = ClassReviewing(report), report["fit"]["converged"]
    reviewers = {reviewer["id"]: reviewer for reviewer in report["reviewers"]}
    rows = []
    for person, student in people_of(report):
        reviewer: Entry = reviewers.get(person["id"], {})
        parts = grade_parts(student["grade"], scale, reviewing.of(person["id"]))
        withheld = is_withheld(report, student)
        quality = reviewer.get("review_quality") if converged else None
        rows.append(
            copied(person, PERSON)
            | {"team": student["team"] if person is student else student["id"]}
            | spread("grade", None if withheld else in_gradebook_points(person["final_grade"], scale, out_of))
            | {
                "out_of": out_of,
                "grade_source": "not_converged" if withheld else student["grade_source"] or "none",
            }
            | copied(student, ("status", "peer_mean"))
            | copied(reviewer, ("reviews_done", "reviews_assigned"))
            | {"review_quality": quality and quality["mean"]}
            | {"contribution": student["contribution"] and student["contribution"]["mean"]}
            | {
                f"{name}_percent": round(100 * part["mean"], GRADE_DECIMALS) if part and converged else None
                for name, part in parts.items()
            }
            | copied(person, ("sis_id", "login", "section"))
        )
    return rows


def is_withheld(report: Report, student: Entry) -> bool:
    """Whether the student's final grade rests on a fit that did not converge."""
    if report["fit"]["converged"]:
        return False
    counts_reviewing = report["gradebook"]["weights"]["reviewing"] > 0
    return counts_reviewing or student["grade_source"] not in ("instructor", "team")


def in_gradebook_points(grade: Entry | None, scale: GradeRange | None, out_of: float | None) -> Entry | None:
    """A few marks on a ranked class set no scale, and stay as they were given."""
    if not (grade and scale and out_of):
        return grade
    # A small maximum needs more decimals to keep the percentage.
    decimals = GRADE_DECIMALS if out_of >= min(scale.top, 10) else 2 * GRADE_DECIMALS
    return {end: rounded(scale.share(value) * out_of, decimals) for end, value in grade.items()}


def _require_parts(report: Report, parts: Entry) -> None:
    for name in ("reviewing", "completion"):
        if parts[name] is None and report["gradebook"]["weights"][name]:
            cause = (
                "which of the graded students wrote the reviews"
                if parts["completion"] is None
                else "how good the reviews are"
            )
            raise NoGradebookError(
                f"The final grade counts {name}, but this export does not tell {cause}.",
                fix=f"Give {name} no weight or, if the authors are teams, add a list of their members.",
                code="no_reviewing_grade",
            )


def gradebook_csv(report: Report, layout: str = "peerlens") -> bytes:
    """`layout` is one of GRADEBOOK_LAYOUTS. Raises NoGradebookError."""
    rows = gradebook_rows(report, layout)
    if layout == "peerlens":
        return rows_csv(rows)
    out_of = gradebook_maximum(report, layout)
    grades = {row["id"]: row["grade"] for row in rows if row["grade"] is not None}
    if not (grades and out_of):
        raise no_grades_error()
    people = [lms_identity(person, report, layout) for person, _ in people_of(report)]
    return lms_csv(layout, people, [GradeColumn(assignment_name(report) or "Peer review", out_of, grades)])

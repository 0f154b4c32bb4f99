"""An assignment's report with the controls that correct it, its earlier reports, and its students' pages."""

from collections import Counter, defaultdict
from functools import partial

from flask import Response, jsonify, request

from schemas.corrections import Corrections
from schemas.report.document import Report
from schemas.review_set import Scale
from service.lti.grades import match_report
from service.pages.instructor import render_instructor_page
from service.pages.layout import Slots
from service.pages.overview import readings
from service.pages.people import Entry, directory_of
from service.pages.student import find_student, render_student_page
from service.pages.tables import report_csv
from service.web.context import store
from service.web.page_links import dating
from service.web.responses import collector_paused
from service.workspace.marks import is_correction, mark_fields
from service.workspace.pages import download, fragment, framed, head, page, page_blueprint
from service.workspace.standing import Standing, standing_of, titled_report
from service.workspace.visitors import ASSIGNMENT_PREFIX, Visitor, for_instructors, for_staff
from worker.store.corrections import corrections_of
from worker.store.errors import NotFoundError
from worker.store.lti_results import WAITING, scores_of
from worker.store.workspace import grade_settings

_MOST_MARKS_LISTED = 100  # the rest are in the table of students

blueprint = page_blueprint("reports", ASSIGNMENT_PREFIX)


@blueprint.get("")
@for_instructors
@collector_paused()
def show(visitor: Visitor, assignment_id: str) -> Response:
    with store().reading() as session:
        standing = standing_of(session, visitor, assignment_id)
        if standing.shown is None:
            return page("awaited", standing=standing, tab="report")
        report = titled_report(session, visitor, standing.shown, standing.settings)
        corrections = corrections_of(session, standing.shown)
    toolbar = fragment(
        "report_toolbar",
        standing=standing,
        analysis=standing.shown,
        questions=report["questions"],
        answerable=[each for each in report["questions"] if is_correction(each)],
    )
    slots = _controls(standing, report, corrections)
    return framed(render_instructor_page(report, toolbar, slots=slots, made_at=standing.shown.finished_at))


@blueprint.get("/progress")
@for_staff
def progress(visitor: Visitor, assignment_id: str) -> Response:
    with store().reading() as session:
        standing = standing_of(session, visitor, assignment_id)
        sending = None
        if standing.transfer and standing.transfer.due_at and visitor.sees_class:
            statuses = Counter(score.status for score in scores_of(session, standing.transfer))
            sending = f"{statuses.total() - statuses[WAITING]:,} of {statuses.total():,} done"
    is_sending = bool(standing.transfer and standing.transfer.due_at)
    return jsonify(
        version=standing.version,
        progress=standing.progress,
        replaces=bool(standing.pending),
        sending=sending,
        soon=is_sending or bool(standing.progress),
    )


@blueprint.get("/reports/<opaque:analysis_id>")
@for_instructors
@collector_paused()
def one_report(visitor: Visitor, assignment_id: str, analysis_id: str) -> Response:
    """As it was made: to read, or to save as a file."""
    with store().reading() as session:
        standing = standing_of(session, visitor, assignment_id)
        analysis = visitor.analysis(session, assignment_id, analysis_id)
        report = titled_report(session, visitor, analysis, standing.settings)
        dated = dating(session, analysis)
    match request.args.get("format"):
        case "csv":
            return download(report_csv(report), f"{standing.title} report.csv")
        case "html":
            return download(render_instructor_page(report, **dated).encode(), f"{standing.title} report.html")
    toolbar = fragment("earlier_toolbar", standing=standing, analysis=analysis)
    slots = Slots(head=head(), top=fragment("top", standing=standing, tab="history"))
    return framed(render_instructor_page(report, toolbar, slots=slots, **dated))


@blueprint.get("/reports/<opaque:analysis_id>/student")
@for_staff
@collector_paused()
def student_page(visitor: Visitor, assignment_id: str, analysis_id: str) -> Response:
    student_id = request.args.get("id", "")
    with store().reading() as session:
        analysis = visitor.analysis(session, assignment_id, analysis_id)
        report = titled_report(session, visitor, analysis, grade_settings(session, assignment_id))
    if find_student(report, student_id) is None or not _may_see(visitor, report, student_id):
        raise NotFoundError("student in this report")
    show_grade = "grade" in request.args and not report["questions"]
    toolbar = fragment(
        "student_toolbar",
        assignment_id=assignment_id,
        analysis=analysis,
        student_id=student_id,
        show_grade=show_grade,
    )
    return framed(
        render_student_page(report, student_id, toolbar, made_at=analysis.finished_at, show_grade=show_grade)
    )


def _may_see(visitor: Visitor, report: Report, student_id: str) -> bool:
    if visitor.launched is None or visitor.learners is None:
        return True
    pairs = match_report(store(), visitor.launched, report, visitor.learners).pairs
    return any(person.id == student_id for person, _ in pairs)


def _controls(standing: Standing, report: Report, corrections: Corrections) -> Slots:
    grading, students, directory = report["grading"], report["students"], directory_of(report)
    names = {
        id: mention.name for kind in ("reviewers", "students") for id, mention in directory[kind].items()
    }
    stored = {id: mark_fields(corrections, id) for id in corrections.instructor_grades}
    # A mark would settle the scale, and with it what the export's own marks mean.
    takes_marks = not any(
        "instructor_scale" in choice["options"]
        for asked in report["questions"]
        for choice in asked["choices"]
    )

    def fields(id: str, in_report: float | None) -> dict[str, str]:
        exported = {"mark": "" if in_report is None else f"{in_report:.6g}"}
        return {"author": id, "name": names.get(id, id), **(stored.get(id) or exported)}

    def beside(student: Entry) -> dict[str, str]:
        return fields(student["id"], student["instructor_grade"])

    part = partial(
        fragment,
        standing=standing,
        scale=corrections.instructor_scale
        or (Scale(grading["low"], grading["high"]) if grading else Scale(0, 100)),
        takes_marks=takes_marks,
    )
    marked = [beside(each) for each in students if corrections.instructor_grades.get(each["id"]) is not None]
    teams = defaultdict(list)
    for student in students:
        if student["team"]:
            teams[student["team"]].append(student)
    team_fields = [
        fields(team, members[0]["team_mark"]) | {"members": " · ".join(names[each["id"]] for each in members)}
        for team, members in sorted(teams.items())
    ]
    return Slots(
        head=head(),
        top=fragment("top", standing=standing, tab="report"),
        before_reading=part("team_marks", teams=team_fields, asks_for_readings=bool(readings(report))),
        reading=lambda student: part("reading_mark", fields=beside(student)),
        after_reading=part(
            "corrections",
            marked=marked[:_MOST_MARKS_LISTED],
            mark_count=len(marked),
            excluded=corrections.excluded_reviews,
            names=names,
            peers_scale=report["total_scale"],
        ),
        student=part("student_pattern"),
        review=part("review_pattern"),
        values=stored,
    )

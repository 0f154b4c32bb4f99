"""Choosing what goes into the gradebook, previewing it, and sending or downloading it."""

from dataclasses import asdict, fields
from math import isclose

from flask import Response, request

from schemas.errors import InputError
from schemas.options import load_options
from schemas.reading.cells import parse_number
from schemas.report.document import Report
from schemas.report.gradebook import GRADEBOOK_LAYOUTS
from schemas.review_set import GradeWeights
from service.lti.grades import preview_grades, send_grades
from service.pages.gradebook import NoGradebookError, gradebook_csv, gradebook_maximum, gradebook_rows
from service.pages.people import distinct_names, people_of
from service.pages.tables import Row
from service.web.context import store
from service.web.responses import collector_paused
from service.workspace.pages import download, page, page_blueprint, see_other
from service.workspace.previews import confirmed, preview, require_unchanged
from service.workspace.visitors import ASSIGNMENT_PREFIX, Visitor, for_instructors, for_staff
from worker.analysis.final_grades import with_final_grades
from worker.store.errors import NotFoundError
from worker.store.lti_results import scores_of
from worker.store.workspace import Settings, set_grade_settings

FIRST_ROWS = 300  # a browser is slow to lay out thousands

_PARTS = tuple(part.name for part in fields(GradeWeights))
_SOURCES = {
    "instructor": "Your mark",
    "calibrated": "Peers, adjusted to you",
    "team": "Your mark for the team",
}
_NO_GRADE = {
    "not_submitted": "Not submitted",
    "not_reviewed": "Not reviewed",
    "not_converged": "Not converged",
}

blueprint = page_blueprint("grades", f"{ASSIGNMENT_PREFIX}/grades")


@blueprint.get("")
@for_staff
def show(visitor: Visitor, assignment_id: str) -> Response:
    return _page(visitor, assignment_id)


@blueprint.post("")
@for_instructors
def choose(visitor: Visitor, assignment_id: str) -> Response:
    try:
        settings = _typed_settings()
    except InputError as error:
        return _page(visitor, assignment_id, error)
    with store().writing() as session:
        set_grade_settings(session, visitor.assignment(session, assignment_id), settings)
    return _back(visitor, assignment_id)


@blueprint.post("/file")
@for_instructors
def gradebook_file(visitor: Visitor, assignment_id: str) -> Response:
    report, layout = confirmed(visitor, assignment_id).report, request.form.get("layout")
    if layout == "moodle":
        report = without_maximum(report)
    elif layout == "moodle item":
        report, layout = with_final_grades(report, None, gradebook_maximum(report)), "moodle"
    if layout not in GRADEBOOK_LAYOUTS:
        raise NotFoundError("kind of gradebook")
    ending = "grades" if layout == "peerlens" else f"grades for {layout.title()}"
    return download(gradebook_csv(report, layout), f"{report['title']} {ending}.csv")


@blueprint.post("/transfer")
@for_staff
def send(visitor: Visitor, assignment_id: str) -> Response:
    seen = confirmed(visitor, assignment_id)
    if visitor.launched is None:
        raise NotFoundError("LMS course")
    with store().writing() as session:
        require_unchanged(session, visitor, assignment_id)
        send_grades(
            session,
            visitor.launched,
            seen.analysis,
            seen.report,
            seen.student_ids,
            overwrite="overwrite" in request.form,
            whole_class=visitor.sees_class,
        )
    return _back(visitor, assignment_id)


def without_maximum(report: Report) -> Report:
    """For a file from which Moodle makes a grade item: that has Moodle's maximum, whatever the file holds."""
    return report | {"gradebook": report["gradebook"] | {"out_of": None}}


def _typed_settings() -> Settings:
    weights = {part: parse_number(request.form.get(part, "").strip(" %") or "0") for part in _PARTS}
    known = [weight for weight in weights.values() if weight is not None and 0 <= weight <= 100]
    if len(known) < len(weights):
        raise InputError(
            "A weight is not a percentage.", fix="Type each as a number from 0 to 100.", code="invalid_value"
        )
    if not isclose(sum(known), 100, abs_tol=0.11):
        raise InputError(
            f"The weights add up to {sum(known):g}.", fix="Make them add up to 100.", code="invalid_value"
        )
    try:
        options = load_options({"out_of": request.form.get("out_of", "").strip(), "weights": weights})
    except InputError as error:
        raise InputError(
            "The maximum must be a number above 0.", fix="Type it as 20.", code="invalid_value"
        ) from error
    return {"out_of": options.out_of, "weights": asdict(options.weights)}


@collector_paused()
def _page(visitor: Visitor, assignment_id: str, mistake: InputError | None = None) -> Response:
    standing, seen = preview(visitor, assignment_id)
    with store().reading() as session:
        scores = scores_of(session, standing.transfer) if standing.transfer else ()
    if visitor.learners is not None:
        scores = [score for score in scores if score.user_id in visitor.learners]
    if seen is None:
        return page("awaited", standing=standing, tab="grades")
    report, refusal = seen.report, None
    try:
        rows = gradebook_rows(report)
    except NoGradebookError as error:
        rows, refusal = [], error
    sending = None
    if visitor.launched and seen.matching and not refusal:
        sending = preview_grades(store(), visitor.launched, seen.analysis, report, seen.matching)
    if not visitor.sees_class:
        own = {person.id for person, _ in seen.matching.pairs} if seen.matching else set()
        rows = [row for row in rows if row["id"] in own]
    names, out_of = distinct_names(person for person, _ in people_of(report)), gradebook_maximum(report)
    chosen = {
        name: f"{value:g}"
        for name, value in (report["gradebook"]["weights"] | {"out_of": out_of or 100}).items()
    }
    return page(
        "grades",
        422 if mistake else 200,
        standing=standing,
        preview=seen,
        typed=request.form if mistake else chosen,
        mistake=mistake,
        refusal=refusal,
        rows=sorted(rows, key=lambda row: names[row["id"]].casefold()),
        most_rows=None if "everyone" in request.args else FIRST_ROWS,
        names=names,
        out_of=out_of,
        sending=sending,
        scores=scores,
        is_sent_outdated=bool(
            sending and any(sending.grades.get(each.student_id) != each.grade for each in scores)
        ),
        source_of=_source_of,
    )


def _source_of(row: Row) -> str:
    if row["grade"] is None:
        return _NO_GRADE.get(row["status"]) or _NO_GRADE.get(row["grade_source"], "No mark to go by yet")
    return _SOURCES.get(row["grade_source"], "Peers") + (
        " (few reviews)" if row["status"] == "few_reviews" else ""
    )


def _back(visitor: Visitor, assignment_id: str) -> Response:
    return see_other(visitor.url("grades.show", assignment_id=assignment_id))

"""An instructor's pages for one assignment: its state, its corrections and its report."""

from math import ceil

from flask import Response, request

from service.pages.instructor import render_instructor_page
from service.pages.student import find_student, render_student_page
from service.web.context import store
from service.web.responses import report_response
from service.workspace.corrections_form import author_rows, changed_corrections, exclusion_key
from service.workspace.pages import fragment, framed, page, page_blueprint, see_other
from service.workspace.visitors import COURSE_PREFIX, Visitor, for_instructors
from worker.store.analyses import report_json
from worker.store.assignments import list_assignments, make_current
from worker.store.corrections import load_corrections, save_corrections, standing_input
from worker.store.errors import NotFoundError
from worker.store.lti_results import find_transfer, released_analyses, scores_of
from worker.store.tenants import lock_tenant

AUTHORS_PER_PAGE = 100

blueprint = page_blueprint("assignments", COURSE_PREFIX)


@blueprint.get("/assignments/<opaque:assignment_id>")
@for_instructors
def show(visitor: Visitor, assignment_id: str) -> Response:
    course = visitor.course
    with store().reading() as session:
        assignment = visitor.assignment(session, assignment_id)
        states = list_assignments(session, course.tenant_id, course.course)
        review_set, corrections = (
            standing_input(session, assignment),
            load_corrections(session, assignment_id),
        )
        transfer = find_transfer(session, course, assignment_id)
        page_count = ceil(len(review_set.authors) / AUTHORS_PER_PAGE)
        page_number = min(max(request.args.get("page", 1, int), 1), page_count)
        shown = range(len(review_set.authors))[(page_number - 1) * AUTHORS_PER_PAGE :][:AUTHORS_PER_PAGE]
        return page(
            "assignment",
            title=visitor.titles(session)(assignment.assignment),
            state=next(state for state in states if state.assignment.id == assignment_id),
            released=released_analyses(session, course).get(assignment_id),
            transfer=transfer,
            scores=scores_of(session, transfer) if transfer else (),
            review_set=review_set,
            names={person.id: person.name for person in review_set.roster if person.name},
            corrections=corrections,
            excluded={exclusion_key(each): each for each in corrections.excluded_reviews},
            authors=author_rows(review_set, corrections, shown),
            page_number=page_number,
            page_count=page_count,
        )


@blueprint.post("/assignments/<opaque:assignment_id>/corrections")
@for_instructors
def correct(visitor: Visitor, assignment_id: str) -> Response:
    with store().writing() as session:
        lock_tenant(session, visitor.course.tenant_id)
        assignment = visitor.assignment(session, assignment_id)
        stored = load_corrections(session, assignment_id)
        corrections = changed_corrections(stored, request.form)
        if corrections != stored:
            save_corrections(session, assignment, corrections)
    page_number = request.form.get("page", 1, int)
    return see_other(visitor.url("assignments.show", assignment_id=assignment_id, page=page_number))


@blueprint.get("/analyses/<opaque:analysis_id>")
@for_instructors
def report(visitor: Visitor, analysis_id: str) -> Response:
    with store().reading() as session:
        analysis = visitor.analysis(session, analysis_id)
        if (table := request.args.get("format")) in ("csv", "gradebook"):
            return report_response(report_json(session, analysis), table)
        shown = visitor.report(session, analysis)
    return framed(render_instructor_page(shown, fragment("toolbar", analysis=analysis)))


@blueprint.get("/analyses/<opaque:analysis_id>/student")
@for_instructors
def student_page(visitor: Visitor, analysis_id: str) -> Response:
    student_id = request.args.get("id", "")
    with store().reading() as session:
        shown = visitor.report(session, visitor.analysis(session, analysis_id))
    if find_student(shown, student_id) is None:
        raise NotFoundError("student in this report")
    back = fragment("back", url=visitor.url("publishing.preview", analysis_id=analysis_id))
    return framed(render_student_page(shown, student_id, back))


@blueprint.post("/analyses/<opaque:analysis_id>/acceptance")
@for_instructors
def accept(visitor: Visitor, analysis_id: str) -> Response:
    with store().writing() as session:
        analysis = visitor.analysis(session, analysis_id)
        make_current(session, analysis)
    return see_other(visitor.url("assignments.show", assignment_id=analysis.assignment_id))

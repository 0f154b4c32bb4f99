"""An assignment's earlier reports, its name, and its end."""

from flask import Response, request

from service.web.context import store
from service.workspace.pages import page, page_blueprint, see_other
from service.workspace.standing import standing_of
from service.workspace.targets import Assignments, typed_title
from service.workspace.visitors import ASSIGNMENT_PREFIX, Visitor, for_instructors
from worker.store.assignments import dismiss, history, rename_assignment
from worker.store.corrections import accept
from worker.store.erasure import erase

blueprint = page_blueprint("history", ASSIGNMENT_PREFIX)


@blueprint.get("/history")
@for_instructors
def show(visitor: Visitor, assignment_id: str) -> Response:
    with store().reading() as session:
        standing = standing_of(session, visitor, assignment_id)
        return page("history", standing=standing, analyses=history(session, assignment_id))


@blueprint.post("/reports/<opaque:analysis_id>/acceptance")
@for_instructors
def make_current(visitor: Visitor, assignment_id: str, analysis_id: str) -> Response:
    with store().writing() as session:
        accept(session, visitor.analysis(session, assignment_id, analysis_id))
    return see_other(visitor.url("reports.show", assignment_id=assignment_id))


@blueprint.post("/reports/<opaque:analysis_id>/dismissal")
@for_instructors
def set_aside(visitor: Visitor, assignment_id: str, analysis_id: str) -> Response:
    with store().writing() as session:
        dismiss(session, visitor.analysis(session, assignment_id, analysis_id))
    return see_other(visitor.url("reports.show", assignment_id=assignment_id))


@blueprint.post("/name")
@for_instructors
def rename(visitor: Visitor, assignment_id: str) -> Response:
    with store().writing() as session:
        assignment, title = visitor.assignment(session, assignment_id), typed_title(request.form.get("title"))
        Assignments(session, visitor, lock=True).require_free(title, but=assignment.id)
        rename_assignment(session, assignment, title)
    return see_other(visitor.url("history.show", assignment_id=assignment_id))


@blueprint.post("/deletion")
@for_instructors
def delete(visitor: Visitor, assignment_id: str) -> Response:
    with store().reading() as session:
        assignment = visitor.assignment(session, assignment_id)
    erase(store(), visitor.tenant_id, assignment.course, assignment.assignment)
    return see_other(visitor.url("courses.home"))

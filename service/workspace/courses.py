"""A course's screens: an instructor's assignments and term, or a student's released results."""

from collections.abc import Sequence

from flask import Response, jsonify, request

from schemas.report.document import Report
from service.pages.course import render_course_page
from service.pages.layout import Slots
from service.pages.student import render_student_page
from service.web.context import store
from service.web.page_links import dating
from service.web.responses import collector_paused, course_response
from service.workspace.grades import without_maximum
from service.workspace.pages import fragment, framed, head, page, page_blueprint
from service.workspace.standing import progress_of, titled_report, titles
from service.workspace.visitors import COURSE_PREFIX, Visitor, for_instructors, for_members, for_staff
from worker.analysis.course import course_view
from worker.store.assignments import (
    AssignmentState,
    list_assignments,
    pending_refit,
    round_reports,
    waiting_upload,
)
from worker.store.database import Session
from worker.store.errors import ConflictError, NotFoundError
from worker.store.links import count_links
from worker.store.lms import find_watch
from worker.store.lti_results import Release, released_analyses, releases_to
from worker.store.tables import Analysis
from worker.store.vault import digest
from worker.store.workspace import grade_settings, released_grades

blueprint = page_blueprint("courses", COURSE_PREFIX)


@blueprint.get("")
@for_members
def home(visitor: Visitor) -> Response:
    with store().reading() as session:
        title_of = titles(session, visitor)
        if not visitor.teaches:
            released = [
                visitor.assignment(session, row.assignment_id) for row, _ in _releases(session, visitor)
            ]
            return page("student_home", assignments=released, title_of=title_of)
        states = list_assignments(session, visitor.tenant_id, visitor.course)
        ids = [state.assignment.id for state in states]
        return page(
            "course",
            states=states,
            title_of=title_of,
            progress_of=progress_of,
            held={id for id in ids if waiting_upload(session, id)},
            link_counts={id: count_links(session, id) for id in ids},
            released=released_analyses(session, visitor.launched) if visitor.launched else {},
            watch=find_watch(session, visitor.tenant_id, visitor.course),
            version=_version(states),
        )


@blueprint.get("/progress")
@for_staff
def progress(visitor: Visitor) -> Response:
    with store().reading() as session:
        states = list_assignments(session, visitor.tenant_id, visitor.course)
    return jsonify(version=_version(states), soon=any(progress_of(state.latest) for state in states))


@blueprint.get("/results/<opaque:assignment_id>")
@for_members
def own_result(visitor: Visitor, assignment_id: str) -> Response:
    with store().reading() as session:
        for release, analysis in _releases(session, visitor):
            if release.assignment_id == assignment_id:
                settings = released_grades(session, analysis.id)
                report = titled_report(session, visitor, analysis, settings)
                back = fragment("back", url=visitor.url("courses.home"), text="All your results")
                return framed(
                    render_student_page(
                        report,
                        release.student_id,
                        back,
                        show_grade=settings is not None,
                        **dating(session, analysis),
                    )
                )
    raise NotFoundError("released result")


@blueprint.get("/term")
@for_instructors
@collector_paused()
def term(visitor: Visitor) -> Response:
    with store().reading() as session:
        analyses = round_reports(session, visitor.tenant_id, visitor.course)
        is_changing = any(pending_refit(session, each.assignment_id or "", each.round) for each in analyses)
        reports: list[Report] = [
            titled_report(session, visitor, each, grade_settings(session, each.assignment_id))
            for each in analyses
        ]
    if not reports:
        raise ConflictError(
            "The course has no report yet.", fix="Add an assignment first.", code="report_not_ready"
        )
    if (layout := request.args.get("format")) in ("csv", "canvas", "moodle"):
        if is_changing:
            problem = "A newer report is being made, which may change the grades."
            raise ConflictError(problem, fix="Try again in a moment.", code="refit_pending")
        return course_response([*map(without_maximum, reports)] if layout == "moodle" else reports, layout)
    made_at = max(each.finished_at for each in analyses if each.finished_at)
    slots, toolbar = (
        Slots(head=head(), top=fragment("course_top", tab="term", has_term=True)),
        fragment("term_toolbar"),
    )
    return framed(
        render_course_page(course_view(reports), toolbar, slots=slots, made_at=made_at, title=visitor.title)
    )


def _releases(session: Session, visitor: Visitor) -> list[tuple[Release, Analysis]]:
    return releases_to(session, visitor.launched, visitor.student_id) if visitor.launched else []


def _version(states: Sequence[AssignmentState]) -> str:
    parts = [(each.latest.id, each.latest.status, each.current and each.current.id) for each in states]
    return digest(repr(parts))[:16]

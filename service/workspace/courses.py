"""Where a launch lands: an instructor's assignments and upload, or a student's released results."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from flask import Response, request

from schemas.errors import InputError
from schemas.limits import MAX_BODY_BYTES
from schemas.options import OptionsSchema, load_options
from schemas.reading.exports import Export, Refusal, read_export
from schemas.review_set import ReviewSet
from service.pages.student import render_student_page
from service.web.context import store
from service.web.upload_slots import upload_slot
from service.workspace.pages import fragment, framed, page, page_blueprint, see_other
from service.workspace.visitors import COURSE_PREFIX, Visitor, for_instructors, for_members
from worker.store.assignments import list_assignments
from worker.store.errors import NotFoundError
from worker.store.lms import find_watch
from worker.store.lti_results import released_analyses, releases_to
from worker.store.submissions import pack, submit
from worker.store.tenants import get_tenant

FURTHER_OPTIONS = ("scale", "instructor_scale", "round", "model", "format", "values", "columns", "encoding")

blueprint = page_blueprint("courses", COURSE_PREFIX)


@blueprint.get("")
@for_members
def home(visitor: Visitor) -> Response:
    if visitor.visit.teaches:
        return _instructor_home(visitor)
    with store().reading() as session:
        releases = releases_to(session, visitor.course, visitor.visit.student_id)
        return page("student_home", releases=releases, title_of=visitor.titles(session))


@blueprint.get("/results/<opaque:assignment_id>")
@for_members
def own_result(visitor: Visitor, assignment_id: str) -> Response:
    with store().reading() as session:
        for release, analysis in releases_to(session, visitor.course, visitor.visit.student_id):
            if release.assignment_id == assignment_id:
                back = fragment("back", url=visitor.url("courses.home"))
                return framed(
                    render_student_page(visitor.report(session, analysis), release.student_id, back)
                )
    raise NotFoundError("released result")


@blueprint.post("/uploads")
@for_instructors
def upload(visitor: Visitor) -> Response:
    with upload_slot(request.content_length or MAX_BODY_BYTES):
        export = _read_upload(visitor)
        submissions = [pack(review_set) for review_set in _named(export, visitor)]
        with store().writing() as session:
            for submission in submissions:
                submit(session, visitor.course.tenant_id, submission, source="lti")
    if export.refused:
        return _instructor_home(visitor, refused=export.refused)
    return see_other(visitor.url("courses.home"))


def _instructor_home(visitor: Visitor, refused: Sequence[Refusal] = ()) -> Response:
    course, option_fields = visitor.course, OptionsSchema().fields
    with store().reading() as session:
        return page(
            "instructor_home",
            states=list_assignments(session, course.tenant_id, course.course),
            released=released_analyses(session, course),
            watch=find_watch(session, course.tenant_id, course.course),
            title_of=visitor.titles(session),
            further_options={name: option_fields[name] for name in FURTHER_OPTIONS},
            refused=refused,
        )


def _read_upload(visitor: Visitor) -> Export:
    if not request.files.get("file"):
        raise InputError("No file was chosen.", fix="Choose the export.", code="no_file")
    given: dict[str, Any] = {name: request.form.get(name) for name in FURTHER_OPTIONS}
    given |= {name: request.files[name].read() for name in ("roster", "rubric") if request.files.get(name)}
    with store().reading() as session:
        saved = load_options(get_tenant(session, visitor.course.tenant_id).defaults)
    # The saved roster spans the tenant, and a report would show it to this one course.
    defaults = replace(saved, course=None, assignment=None, roster=())
    return read_export(request.files["file"].read(), defaults, overrides=given)


def _named(export: Export, visitor: Visitor) -> list[ReviewSet]:
    """Whatever course the file names, it goes to the one that was launched."""
    name = load_options({"assignment": request.form.get("assignment")}).assignment
    review_sets = [replace(review_set, course=visitor.course.course) for review_set in export.review_sets]
    if len({review_set.course for review_set in export.review_sets}) > 1:
        raise InputError(
            "The file holds several courses.", fix="Upload this one alone.", code="several_courses"
        )
    if name and len(review_sets) + len(export.refused) > 1:
        fix = "Leave the name blank, and each keeps its own."
        raise InputError("The file holds several assignments.", fix=fix, code="several_assignments")
    if name:
        return [replace(review_sets[0], assignment=name)]
    if not all(review_set.assignment for review_set in review_sets):
        raise InputError(
            "The file does not name its assignment.", fix="Type a name.", code="unnamed_assignment"
        )
    return review_sets

"""Taking an export in: the file waits while its sender checks how it was read and says where it belongs."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Any

from flask import Response, request

from schemas.errors import InputError
from schemas.options import FORMATS, MODELS
from schemas.questions import ROLE_LABELS, ColumnRole, Question
from schemas.review_set import Person, ReviewSet
from service.web.context import store
from service.web.upload_slots import upload_slot
from service.workspace.answers import Answers, answers_in
from service.workspace.pages import page, page_blueprint, see_other
from service.workspace.targets import Assignments, Target
from service.workspace.visitors import COURSE_PREFIX, Visitor, for_instructors
from worker.store.assignments import rename_assignment
from worker.store.database import Session
from worker.store.errors import ConflictError
from worker.store.pending_uploads import (
    PendingUpload,
    drop_upload,
    find_upload,
    keep_upload,
    new_upload,
    remember_answers,
    remembered_answers,
)
from worker.store.rosters import course_roster, set_course_roster
from worker.store.saved_options import Upload, read_with_saved
from worker.store.submissions import PackedReviews, pack, submit
from worker.store.tables import Assignment
from worker.store.vault import digest

MOST_COLUMNS_SHOWN = 60
_OF_ONE_ASSIGNMENT = ("round", "instructor_scale", "roster", "assignment", "course")  # not remembered

blueprint = page_blueprint("uploads", f"{COURSE_PREFIX}/uploads")


@dataclass(frozen=True)
class Reading:
    upload: Upload | None
    error: InputError | None
    columns: Sequence[ColumnRole]

    @property
    def review_sets(self) -> Sequence[ReviewSet]:
        return self.upload.export.review_sets if self.upload else ()

    @property
    def questions(self) -> list[Question]:
        errors = [each.error for each in self.upload.export.refused] if self.upload else [self.error]
        asked = [error.question for error in errors if error and error.question]
        asked += [question for review_set in self.review_sets for question in review_set.questions]
        return list({question.text: question for question in asked}.values())


@blueprint.post("")
@for_instructors
def receive(visitor: Visitor) -> Response:
    file = request.files.get("file")
    if not file:
        raise InputError("No file was chosen.", fix="Go back and choose the export.", code="no_file")
    pending = new_upload(visitor.tenant_id, visitor.course, (file.filename or "")[-200:], file.read())
    _attach_files(pending)
    if assignment_id := request.form.get("assignment_id"):
        with store().reading() as session:
            pending.assignment_id = visitor.assignment(session, assignment_id).id
    if headers := [column.header for column in _read(pending).columns]:
        pending.headers_digest = digest(json.dumps(headers))
    with store().writing() as session:
        if remembered := remembered_answers(session, pending):
            pending.answers, pending.remembered = remembered, True
        keep_upload(session, pending)
    return _show_again(visitor, pending)


@blueprint.get("/<opaque:upload_id>")
@for_instructors
def show(visitor: Visitor, upload_id: str) -> Response:
    with store().reading() as session:
        pending = _pending(session, visitor, upload_id)
    return _page(visitor, pending)


@blueprint.post("/<opaque:upload_id>")
@for_instructors
def settle(visitor: Visitor, upload_id: str) -> Response:
    """Whatever changes the reading is shown first, so only what the instructor has seen is analysed."""
    action = request.form.get("action")
    if action == "discard":
        with store().writing() as session:
            drop_upload(session, _pending(session, visitor, upload_id).id)
        return see_other(visitor.url("courses.home"))
    with store().reading() as session:
        pending = _pending(session, visitor, upload_id)
    reading = _read(pending)
    targets = {name: text for name, text in request.form.items() if name.startswith(("target:", "title:"))}
    try:
        answers = {} if action == "forget" else _answers(pending, reading)
        has_files = any(request.files.values())
        if action == "analyse" and reading.upload and answers == pending.answers and not has_files:
            return _analyse(visitor, pending, reading.upload, targets)
    except InputError as error:
        pending.targets = targets
        return _page(visitor, pending, error)
    with store().writing() as session:
        pending = _pending(session, visitor, upload_id)
        pending.answers, pending.targets = answers, targets
        pending.remembered &= action != "forget"
        if "roster" in answers:
            pending.roster = None
        _attach_files(pending)
    return _show_again(visitor, pending)


def _pending(session: Session, visitor: Visitor, upload_id: str) -> PendingUpload:
    pending = find_upload(session, visitor.tenant_id, visitor.course, upload_id)
    if pending is None:
        raise _gone()
    return pending


def _gone() -> ConflictError:
    problem = "This file has been analysed or discarded already, or it waited too long."
    return ConflictError(problem, fix="If the course does not list it, add it again.", code="upload_gone")


def _attach_files(pending: PendingUpload) -> None:
    if roster := request.files.get("roster"):
        pending.roster = roster.read()
        pending.answers = {name: value for name, value in pending.answers.items() if name != "roster"}
    if rubric := request.files.get("rubric"):
        pending.rubric = rubric.read()


def _read(pending: PendingUpload, assignment: str | None = None, **options: Any) -> Reading:
    """An assignment's next export inherits its class list, so the reading depends on where the file goes."""
    if assignment is None and pending.assignment_id and not pending.targets:
        with store().reading() as session:
            assignment = session.get_one(Assignment, pending.assignment_id).assignment
    files = {name: content for name in ("roster", "rubric") if (content := getattr(pending, name))}
    content, place = pending.content, (pending.course, assignment)
    with upload_slot(len(content)):
        try:
            upload = read_with_saved(
                store(), pending.tenant_id, content, pending.answers | files | options, into=place
            )
        except InputError as error:
            return Reading(None, error, error.columns)
    return Reading(upload, None, upload.export.columns)


def _answers(pending: PendingUpload, reading: Reading) -> Answers:
    earlier = dict(pending.answers)
    roles = {column.name: column.role for column in reading.columns}
    changed = {
        name: role
        for name, was in roles.items()
        if (role := request.form.get(f"role:{name}")) and role != (was or "ignore")
    }
    if changed:
        earlier["columns"] = {}
        for name, role in (roles | changed).items():
            if role:
                earlier["columns"].setdefault(role, []).append(name)
    earlier.pop("roster", None)
    if "without_roster" in request.form:
        earlier["roster"] = []
    return answers_in(request.form, earlier)


def _page(visitor: Visitor, pending: PendingUpload, mistake: InputError | None = None) -> Response:
    reading = _read(pending)
    with store().reading() as session:
        assignments = Assignments(session, visitor)
    return page(
        "upload",
        422 if mistake else 200,
        pending=pending,
        reading=reading,
        mistake=mistake,
        assignments=assignments,
        targets=assignments.suggested(pending, reading.review_sets) | pending.targets,
        role_labels=ROLE_LABELS,
        most_columns=MOST_COLUMNS_SHOWN,
        formats=FORMATS,
        models=MODELS,
    )


def _show_again(visitor: Visitor, pending: PendingUpload) -> Response:
    return see_other(visitor.url("uploads.show", upload_id=pending.id))


def _analyse(visitor: Visitor, pending: PendingUpload, upload: Upload, fields: dict[str, str]) -> Response:
    with store().reading() as session:
        targets = Assignments(session, visitor).chosen(fields, upload.export.review_sets)
    pending.targets = fields
    packed = [(target, _packed(pending, target)) for target in targets]
    with store().writing() as session:
        if not drop_upload(session, pending.id):
            raise _gone()
        # Again under the lock, so that a colleague's new assignment of the same name is not replaced.
        if Assignments(session, visitor, lock=True).chosen(fields, upload.export.review_sets) != targets:
            raise ConflictError("The course has changed meanwhile.", fix="Try again.", code="course_changed")
        for target, drafts in packed:
            for draft in drafts:
                analysis = submit(
                    session, visitor.tenant_id, draft, source="workspace", replace=target.is_new
                )
            if target.is_new:
                rename_assignment(session, session.get_one(Assignment, analysis.assignment_id), target.title)
        lasting = {name: value for name, value in pending.answers.items() if name not in _OF_ONE_ASSIGNMENT}
        remember_answers(session, pending, lasting)
    if pending.roster:
        _keep_class_list(visitor, upload.export.options.roster)
    if len(targets) > 1:
        return see_other(visitor.url("courses.home"))
    return see_other(visitor.url("reports.show", assignment_id=analysis.assignment_id))


def _keep_class_list(visitor: Visitor, roster: Sequence[Person]) -> None:
    """Teams, and who submitted, change from one assignment to the next.

    A list of teams seldom has the LMS's ids or the whole class, so it does not replace the course's list.
    """
    if any(person.team for person in roster):
        with store().reading() as session:
            if course_roster(session, visitor.tenant_id, visitor.course):
                return
    people = [replace(person, team=None, submitted=None) for person in roster]
    set_course_roster(store(), visitor.tenant_id, visitor.course, people)


def _packed(pending: PendingUpload, target: Target) -> list[PackedReviews]:
    """The chosen round last. A new assignment also gets a report for each earlier round that allows one."""

    def packed(**options: str) -> list[PackedReviews]:
        upload = _read(pending, target.assignment, **options).upload
        if upload is None:
            return []
        place: dict[str, Any] = {"course": pending.course or None, "assignment": target.assignment}
        return [
            pack(
                replace(review_set, round=review_set.round or target.round, **place),
                roster,
                upload.joined_names,
            )
            for review_set, roster in zip(upload.export.review_sets, upload.rosters, strict=True)
            if (review_set.course, review_set.assignment) == target.in_file
        ]

    if not (last := packed()):
        problem = f"The file does not fit the class list of {target.title}."
        raise InputError(problem, fix="Add the class list that goes with it.", code="roster_mismatch")
    chosen = last[0].review_set
    earlier = takewhile(lambda round: round != chosen.round, chosen.rounds if target.is_new else ())
    return [*(each for round in earlier for each in packed(round=round)), *last]

"""Giving students their own pages: in the LMS, by personal links, or as files."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import timedelta
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile

from flask import Response, request

from service.cli.private_files import file_stems
from service.pages.gradebook import require_gradebook
from service.pages.people import Entry, distinct_names, email_of, name_of, people_of
from service.pages.student import StudentPages
from service.pages.tables import lines_csv
from service.web.context import is_reachable_by_others, public_url, store
from service.web.responses import collector_paused
from service.workspace.pages import download, page, page_blueprint, see_other
from service.workspace.previews import Confirmed, confirmed, preview, require_unchanged
from service.workspace.visitors import ASSIGNMENT_PREFIX, Visitor, for_instructors
from worker.store.database import Session
from worker.store.errors import NotFoundError
from worker.store.links import issue_links, list_links, move_links, revoke_links
from worker.store.lti_results import release, released_analyses, withdraw
from worker.store.tables import Analysis
from worker.store.workspace import forget_unseen_grades, release_grades, released_grades

LINK_DAYS = (30, 7, 90)  # the usual one first

blueprint = page_blueprint("releases", f"{ASSIGNMENT_PREFIX}/students")


@blueprint.get("")
@for_instructors
@collector_paused()
def show(visitor: Visitor, assignment_id: str) -> Response:
    standing, seen = preview(visitor, assignment_id)
    with store().reading() as session:
        links = list_links(session, Analysis.assignment_id == assignment_id)
        released = visitor.launched and released_analyses(session, visitor.launched).get(assignment_id)
        in_use = {link.analysis_id for link in links if link.student_id} | ({released} if released else set())
        grades = {id: released_grades(session, id) for id in in_use}
    people = [person for person, _ in people_of(seen.report)] if seen else []
    names = distinct_names(people)
    batches = defaultdict(list)
    for link in sorted(links, key=lambda link: names.get(link.student_id or "", "").casefold()):
        batches[link.analysis_id, link.expires_at].append(link)
    return page(
        "releases",
        standing=standing,
        preview=seen,
        names=names,
        batches=sorted(batches.items()),
        without_email=sum(not email_of(person) for person in people),
        links=links,
        released=released,
        with_grades={id for id, settings in grades.items() if settings is not None},
        has_other_settings=any(settings not in (None, standing.settings) for settings in grades.values()),
        is_reachable=is_reachable_by_others(),
        link_days=LINK_DAYS,
    )


@blueprint.post("/release")
@for_instructors
def release_in_lms(visitor: Visitor, assignment_id: str) -> Response:
    seen = _confirmed(visitor, assignment_id)
    if visitor.launched is None:
        raise NotFoundError("LMS course")
    with store().writing() as session:
        _publish(session, visitor, assignment_id, seen)
        release(session, visitor.launched, seen.analysis, seen.student_ids)
    return _back(visitor, assignment_id)


@blueprint.post("/withdrawal")
@for_instructors
def withdraw_from_lms(visitor: Visitor, assignment_id: str) -> Response:
    with store().writing() as session:
        assignment = visitor.assignment(session, assignment_id)
        if visitor.launched:
            withdraw(session, visitor.launched, assignment.id)
        forget_unseen_grades(session, assignment.id)
    return _back(visitor, assignment_id)


@blueprint.post("/links")
@for_instructors
def make_links(visitor: Visitor, assignment_id: str) -> Response:
    seen, days = _confirmed(visitor, assignment_id), request.form.get("days", type=int)
    lifetime = timedelta(days=days if days and days in LINK_DAYS else LINK_DAYS[0])
    people = [person for person, _ in people_of(seen.report)]
    with store().writing() as session:
        _publish(session, visitor, assignment_id, seen)
        tokens = issue_links(session, seen.analysis, lifetime, [person["id"] for person in people])
    table = _mail_merge(people, "link", [f"{public_url()}/pages/{token}" for token in tokens])
    return download(table, f"{seen.report['title']} links.csv")


@blueprint.post("/update")
@for_instructors
def update_links(visitor: Visitor, assignment_id: str) -> Response:
    seen = _confirmed(visitor, assignment_id)
    with store().writing() as session:
        _publish(session, visitor, assignment_id, seen)
    return _back(visitor, assignment_id)


@blueprint.post("/revocation")
@for_instructors
def revoke(visitor: Visitor, assignment_id: str) -> Response:
    link_id = request.form.get("link", "")
    with store().writing() as session:
        revoke_links(
            session, visitor.assignment(session, assignment_id).id, None if link_id == "all" else link_id
        )
        forget_unseen_grades(session, assignment_id)
    return _back(visitor, assignment_id)


@blueprint.post("/files")
@for_instructors
def pages_as_files(visitor: Visitor, assignment_id: str) -> Response:
    seen = _confirmed(visitor, assignment_id)
    pages = StudentPages(seen.report, made_at=seen.analysis.finished_at, show_grade="grades" in request.form)
    people = [person for person, _ in people_of(seen.report)]
    names = [f"{stem}.html" for stem in file_stems([(person["id"],) for person in people])]
    content = BytesIO()
    with ZipFile(content, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("students.csv", _mail_merge(people, "file", names))
        for person, name in zip(people, names, strict=True):
            archive.writestr(name, pages.render(person["id"]))
    return download(content.getvalue(), f"{seen.report['title']} pages.zip")


def _confirmed(visitor: Visitor, assignment_id: str) -> Confirmed:
    seen = confirmed(visitor, assignment_id)
    if "grades" in request.form:
        require_gradebook(seen.report)
    return seen


def _publish(session: Session, visitor: Visitor, assignment_id: str, seen: Confirmed) -> None:
    """Links that were sent earlier follow, so that nobody has to be mailed again."""
    require_unchanged(session, visitor, assignment_id)
    release_grades(session, seen.analysis.id, seen.settings if "grades" in request.form else None)
    move_links(session, seen.analysis, {each["id"] for pair in people_of(seen.report) for each in pair})


def _mail_merge(people: Sequence[Entry], header: str, values: list[str]) -> bytes:
    rows = (
        [name_of(person), email_of(person), person["id"], value]
        for person, value in zip(people, values, strict=True)
    )
    return lines_csv([["name", "email", "id", header], *rows])


def _back(visitor: Visitor, assignment_id: str) -> Response:
    return see_other(visitor.url("releases.show", assignment_id=assignment_id))

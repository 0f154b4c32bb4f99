"""Which Peerlens course an LMS course is. Two sites can both have a course 5, and must not share it."""

from typing import Any
from urllib.parse import urlsplit

from sqlalchemy import select

from worker.store.columns import new_id
from worker.store.database import Session
from worker.store.errors import ConflictError
from worker.store.lms import Connection, Watch, find_watch, is_watched
from worker.store.lti import LtiCourse, Platform, find_courses
from worker.store.tenants import lock_tenant


def host_of(url: str) -> str:
    return urlsplit(url).netloc.lower().removesuffix(":443")


def add_watch(
    session: Session, connection: Connection, lms_course: str, course: str | None, options: dict[str, Any]
) -> Watch:
    """Without `course`, it is the one that LTI launches from there open, or else has the LMS's own id."""
    tenant_id = lock_tenant(session, connection.tenant_id).id
    if is_watched(session, connection.id, lms_course):
        raise ConflictError("This course is watched already.", fix="Use that watch.", code="watch_exists")
    launched = find_courses(session, tenant_id, host=host_of(connection.site), lms_course=lms_course)
    name = course or (launched[0].course if launched else lms_course)
    opened_from_elsewhere = not (course or launched) and find_courses(session, tenant_id, course=name)
    if opened_from_elsewhere or find_watch(session, tenant_id, name):
        raise _taken(name)
    watch = Watch(
        id=new_id("watch"),
        tenant_id=tenant_id,
        connection_id=connection.id,
        lms_course=lms_course,
        course=name,
        options=options,
    )
    session.add(watch)
    session.flush()
    return watch


def launched_course(
    session: Session, platform: Platform, context_id: str, host: str, lms_course: str
) -> LtiCourse:
    """The course of a launch. Its first launch decides which Peerlens course it opens."""
    tenant_id = lock_tenant(session, platform.tenant_id).id
    for known in find_courses(session, tenant_id, platform_id=platform.id, context_id=context_id):
        return known
    query = select(Watch.course, Connection.site).join(Connection)
    query = query.where(Watch.tenant_id == tenant_id, Watch.lms_course == lms_course)
    watched = next((course for course, site in session.execute(query) if host_of(site) == host), None)
    name = watched or lms_course
    if find_courses(session, tenant_id, course=name) or (
        not watched and find_watch(session, tenant_id, name)
    ):
        name = f"{platform.id}:{context_id}"
    course = LtiCourse(
        id=new_id("course"),
        tenant_id=tenant_id,
        platform_id=platform.id,
        context_id=context_id,
        host=host,
        lms_course=lms_course,
        course=name,
    )
    session.add(course)
    session.flush()
    return course


def connection_of(session: Session, launched: LtiCourse) -> Connection | None:
    """Through which the same course of the same site is watched."""
    query = select(Connection).join(Watch)
    query = query.where(Watch.tenant_id == launched.tenant_id, Watch.lms_course == launched.lms_course)
    return next((each for each in session.scalars(query) if host_of(each.site) == launched.host), None)


def relink_course(session: Session, launched: LtiCourse, course: str) -> LtiCourse:
    """Under a new id, so that the visits, releases and transfers of the old link go with it."""
    lock_tenant(session, launched.tenant_id)
    if launched.course == course:
        return launched
    if find_courses(session, launched.tenant_id, course=course):
        raise _taken(course)
    kept = {column.name: getattr(launched, column.name) for column in LtiCourse.__table__.columns}
    session.delete(launched)
    session.flush()
    relinked = LtiCourse(**kept | {"id": new_id("course"), "course": course})
    session.add(relinked)
    return relinked


def _taken(course: str) -> ConflictError:
    return ConflictError(
        f"The course id '{course}' belongs to another LMS course.",
        fix="Give this one an id of its own in `course`.",
        code="course_taken",
    )

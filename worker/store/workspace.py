"""What instructors set in the workspace: their courses, each gradebook's settings, and released grades."""

from typing import Any

from sqlalchemy import ForeignKey, delete, exists, select, union
from sqlalchemy.orm import Mapped, mapped_column

from worker.store.columns import AssignmentId, Base, Key, TenantId
from worker.store.database import Session
from worker.store.lti import LtiCourse
from worker.store.lti_results import Release
from worker.store.tables import Analysis, Assignment, PageLink
from worker.store.tenants import lock_tenant

Settings = dict[str, Any]  # `out_of` and `weights`, as `with_final_grades` takes them


class AddedCourse(Base):
    """So that a course is listed before it has an assignment."""

    __tablename__ = "added_courses"

    tenant_id: Mapped[TenantId] = mapped_column(primary_key=True)
    course: Mapped[Key]


class GradeSettings(Base):
    __tablename__ = "grade_settings"

    assignment_id: Mapped[AssignmentId] = mapped_column(primary_key=True)
    settings: Mapped[dict[str, Any]]


class ReleasedGrades(Base):
    """The students' pages of this report show their grades, under the settings that were previewed."""

    __tablename__ = "released_grades"

    # To the report itself: erasing a student refits under the same id, and nobody has previewed that.
    analysis_id: Mapped[str] = mapped_column(
        ForeignKey("reports.analysis_id", ondelete="CASCADE"), primary_key=True
    )
    settings: Mapped[dict[str, Any]]


def add_course(session: Session, tenant_id: str, course: str) -> None:
    lock_tenant(session, tenant_id)
    session.merge(AddedCourse(tenant_id=tenant_id, course=course))


def course_titles(session: Session, tenant_id: str) -> dict[str, str | None]:
    """Every course of the tenant, with its title where an LMS has given one."""
    named = (select(table.course).filter_by(tenant_id=tenant_id) for table in (Assignment, AddedCourse))
    titles: dict[str, str | None] = dict.fromkeys(session.scalars(union(*named)))
    launched = session.execute(select(LtiCourse.course, LtiCourse.title).filter_by(tenant_id=tenant_id))
    return titles | {row.course: row.title for row in launched}


def grade_settings(session: Session, assignment_id: str | None) -> Settings:
    return session.scalar(select(GradeSettings.settings).filter_by(assignment_id=assignment_id)) or {}


def set_grade_settings(session: Session, assignment: Assignment, settings: Settings) -> None:
    lock_tenant(session, assignment.tenant_id)
    session.merge(GradeSettings(assignment_id=assignment.id, settings=settings))


def released_grades(session: Session, analysis_id: str) -> Settings | None:
    released = session.get(ReleasedGrades, analysis_id)
    return released.settings if released else None


def release_grades(session: Session, analysis_id: str, settings: Settings | None) -> None:
    """None takes the grades off the pages."""
    session.execute(delete(ReleasedGrades).filter_by(analysis_id=analysis_id))
    if settings is not None:
        session.add(ReleasedGrades(analysis_id=analysis_id, settings=settings))


def forget_unseen_grades(session: Session, assignment_id: str) -> None:
    """Once no student can open a report, a link that the API issues for it later starts without grades."""
    session.execute(
        delete(ReleasedGrades).where(
            ReleasedGrades.analysis_id.in_(select(Analysis.id).filter_by(assignment_id=assignment_id)),
            *(~exists().where(way.analysis_id == ReleasedGrades.analysis_id) for way in (PageLink, Release)),
        )
    )

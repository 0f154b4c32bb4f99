"""What an instructor has released or sent to the gradebook: always one analysis, and fixed learners."""

from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from sqlalchemy import JSON, ForeignKey, Select, UniqueConstraint, delete, false, insert, select, true, update
from sqlalchemy.orm import Mapped, mapped_column

from worker.store.columns import AnalysisId, AssignmentId, Base, Created, Key, TenantId, new_id, now
from worker.store.database import Session
from worker.store.errors import ConflictError
from worker.store.leases import lease_end, lock_if_held, take_lease
from worker.store.lti import LtiCourse, LtiCourseId
from worker.store.tables import Analysis
from worker.store.tenants import lock_tenant

WAITING = "waiting"
POSTED = "posted"  # the gradebook accepted it
SENT = "sent"  # and showed it when the column was read back
KEPT = "kept"  # a teacher's mark stays in its place
REFUSED = "refused"

LEASE_SECONDS = 300
RETRY_SECONDS = (10, 60, 300, 1800, 7200)


class Mark(NamedTuple):
    points: float
    out_of: float

    def __str__(self) -> str:
        return "a blank" if self == BLANK else f"{round(self.points, 2):g} of {self.out_of:g}"

    def scaled_to(self, out_of: float) -> "Mark":
        return Mark(round(self.points * out_of / self.out_of, 5), out_of)


BLANK = Mark(0, 0)  # an empty cell, which is also how an excused one reads


class Release(Base):
    """One learner's right to one page."""

    __tablename__ = "lti_releases"

    lti_course_id: Mapped[LtiCourseId] = mapped_column(primary_key=True)
    user_id: Mapped[Key]
    assignment_id: Mapped[AssignmentId] = mapped_column(primary_key=True, index=True)
    # To the report itself: erasing a student refits under the same id, and nobody has previewed that.
    analysis_id: Mapped[str] = mapped_column(
        ForeignKey("reports.analysis_id", ondelete="CASCADE"), index=True
    )
    tenant_id: Mapped[TenantId]
    student_id: Mapped[str]


class Transfer(Base):
    """The latest sending of an assignment's grades to the gradebook."""

    __tablename__ = "lti_transfers"
    __table_args__ = (UniqueConstraint("assignment_id", "lti_course_id"),)

    id: Mapped[Key]
    lti_course_id: Mapped[LtiCourseId]
    assignment_id: Mapped[AssignmentId]
    analysis_id: Mapped[AnalysisId] = mapped_column(index=True)
    label: Mapped[str]
    out_of: Mapped[float]
    overwrite: Mapped[bool] = mapped_column(server_default=false())  # even what a teacher typed
    whole_class: Mapped[bool] = mapped_column(server_default=true())
    created_at: Mapped[Created]
    due_at: Mapped[datetime | None] = mapped_column(
        default=now, index=True
    )  # or the lease's end; None when over
    lease: Mapped[str | None]
    failures: Mapped[int] = mapped_column(default=0)
    error: Mapped[str | None]


class Score(Base):
    __tablename__ = "lti_scores"

    transfer_id: Mapped[str] = mapped_column(
        ForeignKey("lti_transfers.id", ondelete="CASCADE"), primary_key=True
    )
    user_id: Mapped[Key]
    tenant_id: Mapped[TenantId]
    student_id: Mapped[str]
    grade: Mapped[float]
    status: Mapped[str] = mapped_column(default=WAITING)
    error: Mapped[str | None]


class SentMark(Base):
    """What Peerlens may have left in a learner's cell. No gradebook says who wrote one."""

    __tablename__ = "lti_sent_marks"

    lti_course_id: Mapped[LtiCourseId] = mapped_column(primary_key=True)
    assignment_id: Mapped[AssignmentId] = mapped_column(primary_key=True, index=True)
    user_id: Mapped[Key]
    tenant_id: Mapped[TenantId]
    student_id: Mapped[str]
    # The last one confirmed or else BLANK, and any posted since: an answer can be lost on its way.
    marks: Mapped[list[list[float]]] = mapped_column(JSON)


def release(session: Session, course: LtiCourse, analysis: Analysis, student_ids: Mapping[str, str]) -> None:
    """`student_ids` is by LTI user id. It replaces any earlier release of the assignment."""
    withdraw(session, course, analysis.assignment_id)
    shared = {
        "lti_course_id": course.id,
        "assignment_id": analysis.assignment_id,
        "analysis_id": analysis.id,
        "tenant_id": course.tenant_id,
    }
    rows = [{"user_id": user_id, "student_id": student_id} for user_id, student_id in student_ids.items()]
    _insert(session, Release, shared, rows)


def _insert(session: Session, table: type[Base], shared: dict[str, Any], rows: list[dict[str, Any]]) -> None:
    """Past the ORM, which would hold the write lock for ten times as long."""
    if rows:
        session.connection().execute(insert(table).values(shared), rows)


def withdraw(session: Session, course: LtiCourse, assignment_id: str | None) -> None:
    lock_tenant(session, course.tenant_id)
    session.execute(delete(Release).filter_by(lti_course_id=course.id, assignment_id=assignment_id))


def released_analyses(session: Session, course: LtiCourse) -> dict[str, str]:
    """By assignment."""
    query = select(Release.assignment_id, Release.analysis_id).filter_by(lti_course_id=course.id)
    return dict(session.execute(query.distinct()).all())


def releases_to(session: Session, course: LtiCourse, user_id: str | None) -> list[tuple[Release, Analysis]]:
    query = select(Release, Analysis).join(Analysis, Analysis.id == Release.analysis_id)
    query = query.where(Release.lti_course_id == course.id, Release.user_id == user_id)
    return [(row, analysis) for row, analysis in session.execute(query.order_by(Analysis.number))]


def find_transfer(session: Session, course: LtiCourse, assignment_id: str | None) -> Transfer | None:
    return session.scalar(select(Transfer).filter_by(lti_course_id=course.id, assignment_id=assignment_id))


def queue_transfer(
    session: Session,
    course: LtiCourse,
    analysis: Analysis,
    label: str,
    out_of: float,
    scores: Sequence[Score],
    *,
    overwrite: bool = False,
    whole_class: bool = True,
) -> None:
    """A sending for part of the class neither changes the column's maximum nor cuts another short."""
    lock_tenant(session, course.tenant_id)
    if earlier := find_transfer(session, course, analysis.assignment_id):
        session.refresh(earlier, with_for_update=True)
        if earlier.lease or (earlier.due_at and not whole_class):  # its last request could land after ours
            raise ConflictError(
                "Grades for this assignment are being sent just now.",
                fix="Wait until that has finished.",
                code="transfer_under_way",
            )
        session.delete(earlier)
        session.flush()
    transfer = Transfer(
        id=new_id("tr"),
        lti_course_id=course.id,
        assignment_id=analysis.assignment_id,
        analysis_id=analysis.id,
        label=label,
        out_of=out_of,
        overwrite=overwrite,
        whole_class=whole_class,
    )
    session.add(transfer)
    session.flush()
    rows = [{"user_id": each.user_id, "student_id": each.student_id, "grade": each.grade} for each in scores]
    _insert(session, Score, {"transfer_id": transfer.id, "tenant_id": course.tenant_id}, rows)


def scores_of(session: Session, transfer: Transfer) -> Sequence[Score]:
    return session.scalars(select(Score).filter_by(transfer_id=transfer.id).order_by(Score.student_id)).all()


def due_transfer(moment: datetime) -> Select[Transfer]:
    return select(Transfer).where(Transfer.due_at <= moment).order_by(Transfer.due_at).limit(1)


def lease_transfer(transfer: Transfer, moment: datetime) -> None:
    transfer.due_at = take_lease(transfer, LEASE_SECONDS)


def renew_transfer(session: Session, claimed: Transfer) -> Transfer:
    """The row, locked. Raises LeaseLostError."""
    transfer = lock_if_held(session, claimed)
    transfer.due_at = lease_end(LEASE_SECONDS)
    return transfer


def sent_marks(session: Session, lti_course_id: str, assignment_id: str) -> dict[str, list[Mark]]:
    """By LTI user id."""
    query = select(SentMark.user_id, SentMark.marks)
    rows = session.execute(query.filter_by(lti_course_id=lti_course_id, assignment_id=assignment_id))
    return {user_id: [Mark(*mark) for mark in marks] for user_id, marks in rows}


def remember_marks(session: Session, claimed: Transfer, marks: Mapping[str, Sequence[Mark]]) -> None:
    """By LTI user id, in place of what was remembered. Raises LeaseLostError."""
    transfer = renew_transfer(session, claimed)
    column = {"lti_course_id": transfer.lti_course_id, "assignment_id": transfer.assignment_id}
    session.execute(delete(SentMark).filter_by(**column).where(SentMark.user_id.in_(marks)))
    # From the stored scores, so that a student who has been erased meanwhile does not come back.
    students = select(Score.user_id, Score.student_id).filter_by(transfer_id=transfer.id)
    rows = [
        {"user_id": user_id, "student_id": student_id, "marks": list(marks[user_id])}
        for user_id, student_id in session.execute(students.where(Score.user_id.in_(marks)))
    ]
    tenant_id = session.get_one(LtiCourse, transfer.lti_course_id).tenant_id
    _insert(session, SentMark, column | {"tenant_id": tenant_id}, rows)


def forget_marks(session: Session, claimed: Transfer) -> None:
    """Raises LeaseLostError."""
    transfer = renew_transfer(session, claimed)
    column = {"lti_course_id": transfer.lti_course_id, "assignment_id": transfer.assignment_id}
    session.execute(delete(SentMark).filter_by(**column))


def record_scores(
    session: Session, claimed: Transfer, user_ids: Sequence[str], status: str, error: str | None = None
) -> None:
    """Raises LeaseLostError."""
    renew_transfer(session, claimed)
    scores = update(Score).filter_by(transfer_id=claimed.id).where(Score.user_id.in_(user_ids))
    session.execute(scores.values(status=status, error=error))


def finish_transfer(
    session: Session, claimed: Transfer, error: str | None = None, *, retry: bool = True
) -> None:
    """After an error the waiting scores are tried again, a few times. Raises LeaseLostError."""
    transfer = lock_if_held(session, claimed)
    transfer.lease, transfer.due_at, transfer.error = None, None, error
    if error and retry and transfer.failures < len(RETRY_SECONDS):
        transfer.due_at = now() + timedelta(seconds=RETRY_SECONDS[transfer.failures])
        transfer.failures += 1

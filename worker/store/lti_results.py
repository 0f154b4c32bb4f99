"""What an instructor has released or sent to the gradebook: always one analysis, and fixed learners."""

from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta

from sqlalchemy import ForeignKey, Select, UniqueConstraint, delete, select
from sqlalchemy.orm import Mapped, mapped_column

from worker.store.columns import AnalysisId, AssignmentId, Base, Created, Key, TenantId, new_id, now
from worker.store.database import Session
from worker.store.errors import ConflictError
from worker.store.lti import LtiCourse, LtiCourseId
from worker.store.tables import Analysis
from worker.store.tenants import lock_tenant

WAITING, SENT, REFUSED = "waiting", "sent", "refused"
LEASE = timedelta(minutes=5)
RETRY_SECONDS = (10, 60, 300, 1800, 7200)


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


def release(session: Session, course: LtiCourse, analysis: Analysis, student_ids: Mapping[str, str]) -> None:
    """`student_ids` is by LTI user id. It replaces any earlier release of the assignment."""
    withdraw(session, course, analysis.assignment_id)
    session.add_all(
        Release(
            lti_course_id=course.id,
            user_id=user_id,
            assignment_id=analysis.assignment_id,
            analysis_id=analysis.id,
            tenant_id=course.tenant_id,
            student_id=student_id,
        )
        for user_id, student_id in student_ids.items()
    )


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
) -> None:
    lock_tenant(session, course.tenant_id)
    if earlier := find_transfer(session, course, analysis.assignment_id):
        session.refresh(earlier, with_for_update=True)
        if earlier.lease:  # its last request could land after ours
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
    )
    session.add(transfer)
    session.flush()
    for score in scores:
        score.transfer_id, score.tenant_id = transfer.id, course.tenant_id
    session.add_all(scores)


def scores_of(session: Session, transfer: Transfer) -> Sequence[Score]:
    return session.scalars(select(Score).filter_by(transfer_id=transfer.id).order_by(Score.student_id)).all()


def due_transfer(moment: datetime) -> Select[Transfer]:
    return select(Transfer).where(Transfer.due_at <= moment).order_by(Transfer.due_at).limit(1)


def lease_transfer(transfer: Transfer, moment: datetime) -> None:
    transfer.lease, transfer.due_at = new_id("lease"), moment + LEASE


def record_score(session: Session, claimed: Transfer, score: Score, refusal: str | None) -> bool:
    """Renews the lease. False if it has been lost."""
    transfer = _still_held(session, claimed)
    if transfer is None:
        return False
    transfer.due_at = now() + LEASE
    if stored := session.get(Score, (claimed.id, score.user_id)):
        stored.status, stored.error = REFUSED if refusal else SENT, refusal
    return True


def finish_transfer(session: Session, claimed: Transfer, error: str | None = None) -> None:
    """After an error the waiting scores are tried again, a few times."""
    if transfer := _still_held(session, claimed):
        transfer.lease, transfer.due_at, transfer.error = None, None, error
        if error and transfer.failures < len(RETRY_SECONDS):
            transfer.due_at = now() + timedelta(seconds=RETRY_SECONDS[transfer.failures])
            transfer.failures += 1


def _still_held(session: Session, claimed: Transfer) -> Transfer | None:
    return session.scalar(select(Transfer).filter_by(id=claimed.id, lease=claimed.lease).with_for_update())

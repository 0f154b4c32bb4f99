"""Files that wait while an instructor checks how they were read, and the answers that a course remembers."""

import gzip
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import ForeignKey, delete, select
from sqlalchemy.orm import Mapped, mapped_column

from worker.store.columns import Base, Key, TenantId, new_id, now
from worker.store.database import Session
from worker.store.tenants import lock_tenant

UPLOAD_LIFETIME = timedelta(hours=2)
MOST_UPLOADS_OF_A_COURSE = 10


class PendingUpload(Base):
    """The only place where a whole file is kept, with its comments and essays."""

    __tablename__ = "pending_uploads"
    __table_args__ = ({"info": {"holds_students": True}},)

    id: Mapped[Key]
    tenant_id: Mapped[TenantId] = mapped_column(index=True)
    course: Mapped[str]
    # The assignment from whose page it was sent.
    assignment_id: Mapped[str | None] = mapped_column(ForeignKey("assignments.id", ondelete="CASCADE"))
    file_name: Mapped[str]
    packed_content: Mapped[bytes]
    roster: Mapped[bytes | None]
    rubric: Mapped[bytes | None]
    answers: Mapped[dict[str, Any]]  # options, as `load_options` takes them
    headers_digest: Mapped[str | None]  # None for a file that is no table
    remembered: Mapped[bool]  # the answers began as those for an earlier file
    targets: Mapped[dict[str, Any]]  # the fields that say under which assignments to save it
    expires_at: Mapped[datetime]

    @property
    def content(self) -> bytes:
        return gzip.decompress(self.packed_content)


class RememberedAnswers(Base):
    """For files with the same headers only: another form's columns and scale would misread a file."""

    __tablename__ = "remembered_answers"
    __table_args__ = ({"info": {"holds_students": True}},)  # joined names, and a matrix's headers

    tenant_id: Mapped[TenantId] = mapped_column(primary_key=True)
    course: Mapped[Key]
    headers_digest: Mapped[Key]
    answers: Mapped[dict[str, Any]]


def new_upload(tenant_id: str, course: str, file_name: str, content: bytes) -> PendingUpload:
    """Packing takes time, so it is done before the transaction."""
    return PendingUpload(
        id=new_id("upload"),
        tenant_id=tenant_id,
        course=course,
        file_name=file_name,
        packed_content=gzip.compress(content, compresslevel=1),
        answers={},
        remembered=False,
        targets={},
        expires_at=now() + UPLOAD_LIFETIME,
    )


def keep_upload(session: Session, upload: PendingUpload) -> None:
    lock_tenant(session, upload.tenant_id)
    session.add(upload)
    session.flush()
    newest_first = select(PendingUpload.id).filter_by(tenant_id=upload.tenant_id, course=upload.course)
    newest_first = newest_first.order_by(PendingUpload.expires_at.desc())
    for upload_id in session.scalars(newest_first.offset(MOST_UPLOADS_OF_A_COURSE)).all():
        drop_upload(session, upload_id)


def find_upload(session: Session, tenant_id: str, course: str, upload_id: str) -> PendingUpload | None:
    query = select(PendingUpload).filter_by(id=upload_id, tenant_id=tenant_id, course=course)
    return session.scalar(query.where(PendingUpload.expires_at > now()))


def drop_upload(session: Session, upload_id: str) -> bool:
    """False if it had gone already."""
    session.has_erased = True
    dropped = session.scalar(delete(PendingUpload).filter_by(id=upload_id).returning(PendingUpload.id))
    return dropped is not None


def remembered_answers(session: Session, upload: PendingUpload) -> dict[str, Any]:
    return session.scalar(select(RememberedAnswers.answers).filter_by(**_key(upload))) or {}


def remember_answers(session: Session, upload: PendingUpload, answers: dict[str, Any]) -> None:
    session.execute(delete(RememberedAnswers).filter_by(**_key(upload)))
    if upload.headers_digest and answers:
        session.add(RememberedAnswers(**_key(upload), answers=answers))


def _key(upload: PendingUpload) -> dict[str, str | None]:
    return {"tenant_id": upload.tenant_id, "course": upload.course, "headers_digest": upload.headers_digest}

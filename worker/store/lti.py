"""LTI platforms, their courses, and who has launched into them."""

import secrets
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Annotated, Any

from sqlalchemy import JSON, ForeignKey, UniqueConstraint, delete, select
from sqlalchemy.orm import Mapped, mapped_column

from worker.store.columns import Base, Created, Key, Sealed, TenantId, new_id, now
from worker.store.database import Session
from worker.store.errors import ConflictError, NotFoundError
from worker.store.tenants import lock_tenant
from worker.store.vault import digest

INVITATION_LIFETIME = timedelta(days=7)
VISIT_LIFETIME = timedelta(hours=4)

LtiCourseId = Annotated[str, mapped_column(ForeignKey("lti_courses.id", ondelete="CASCADE"))]


class ToolKey(Base):
    """One for each tenant. A shared key would let one tenant get tokens from another's platform."""

    __tablename__ = "lti_keys"

    tenant_id: Mapped[TenantId] = mapped_column(primary_key=True)
    private_key: Mapped[str] = mapped_column(Sealed)


class Invitation(Base):
    """Permission for one dynamic registration."""

    __tablename__ = "lti_invitations"

    digest: Mapped[Key]
    tenant_id: Mapped[TenantId]
    expires_at: Mapped[datetime]


class Platform(Base):
    __tablename__ = "lti_platforms"
    __table_args__ = (UniqueConstraint("tenant_id", "issuer", "client_id"),)

    id: Mapped[Key]
    tenant_id: Mapped[TenantId]
    issuer: Mapped[str]
    client_id: Mapped[str]
    deployment_ids: Mapped[list[str]] = mapped_column(
        JSON
    )  # empty until a dynamic registration's first launch
    auth_url: Mapped[str]
    token_url: Mapped[str]
    token_audience: Mapped[str | None]  # of token requests, where it is not `token_url`
    keys_url: Mapped[str]
    created_at: Mapped[Created]


class LtiCourse(Base):
    __tablename__ = "lti_courses"
    __table_args__ = (UniqueConstraint("platform_id", "context_id"), UniqueConstraint("tenant_id", "course"))

    id: Mapped[Key]
    tenant_id: Mapped[TenantId]
    platform_id: Mapped[str] = mapped_column(ForeignKey("lti_platforms.id", ondelete="CASCADE"))
    context_id: Mapped[str]
    host: Mapped[str]  # of the LMS
    lms_course: Mapped[str]  # its id in the LMS's own API
    course: Mapped[str]  # its id in Peerlens
    title: Mapped[str | None]
    members_url: Mapped[str | None]
    line_items_url: Mapped[str | None]


class Visit(Base):
    """A browser's session in one course, begun by a launch."""

    __tablename__ = "lti_visits"

    digest: Mapped[Key]
    nonce: Mapped[str] = mapped_column(unique=True)
    tenant_id: Mapped[TenantId]
    lti_course_id: Mapped[LtiCourseId] = mapped_column(index=True)
    teaches: Mapped[bool]
    student_id: Mapped[str | None]  # a learner's LTI user id
    frame_ancestors: Mapped[str]
    form_token: Mapped[str | None]  # for staff, who alone send forms
    user_digest: Mapped[str | None]
    # The LTI user ids of the only learners whom this member of staff may see; None for the whole class.
    learners: Mapped[list[str] | None] = mapped_column(JSON(none_as_null=True))
    expires_at: Mapped[datetime] = mapped_column(index=True)


def issue_invitation(session: Session, tenant_id: str) -> tuple[Invitation, str]:
    token = secrets.token_urlsafe(32)
    invitation = Invitation(digest=digest(token), tenant_id=tenant_id, expires_at=now() + INVITATION_LIFETIME)
    session.add(invitation)
    return invitation, token


def find_invitation(session: Session, tenant_id: str, token: str) -> Invitation | None:
    query = select(Invitation).filter_by(digest=digest(token), tenant_id=tenant_id)
    return session.scalar(query.where(Invitation.expires_at > now()))


def add_platform(session: Session, tenant_id: str, **registration: Any) -> Platform:
    lock_tenant(session, tenant_id)
    if find_platforms(session, tenant_id, issuer=registration["issuer"], client_id=registration["client_id"]):
        raise ConflictError(
            "This issuer and client id are registered already.",
            fix="Change or delete that registration.",
            code="platform_exists",
        )
    platform = Platform(id=new_id("lti"), tenant_id=tenant_id, **registration)
    session.add(platform)
    session.flush()
    return platform


def find_platforms(session: Session, tenant_id: str, **wanted: str) -> Sequence[Platform]:
    query = select(Platform).filter_by(tenant_id=tenant_id, **wanted)
    return session.scalars(query.order_by(Platform.created_at)).all()


def get_platform(session: Session, tenant_id: str, platform_id: str) -> Platform:
    for platform in find_platforms(session, tenant_id, id=platform_id):
        return platform
    raise NotFoundError("platform")


def find_courses(session: Session, tenant_id: str, **wanted: str) -> Sequence[LtiCourse]:
    query = select(LtiCourse).filter_by(tenant_id=tenant_id, **wanted)
    return session.scalars(query.order_by(LtiCourse.course)).all()


def begin_visit(session: Session, course: LtiCourse, nonce: str, **visit: Any) -> str | None:
    """The token for the browser, or None if this launch has been used before."""
    lock_tenant(session, course.tenant_id)
    if session.scalar(select(Visit).filter_by(nonce=nonce)):
        return None
    token = secrets.token_urlsafe(32)
    session.add(
        Visit(
            digest=digest(token),
            nonce=nonce,
            tenant_id=course.tenant_id,
            lti_course_id=course.id,
            expires_at=now() + VISIT_LIFETIME,
            **visit,
        )
    )
    return token


def form_token_for(session: Session, user_digest: str, earlier_token: str) -> str:
    """That of the same user's earlier visit in this browser, so that their other tabs go on working."""
    query = select(Visit.form_token).filter_by(digest=digest(earlier_token), user_digest=user_digest)
    return session.scalar(query) or secrets.token_urlsafe(32)


def find_visit(session: Session, lti_course_id: str, token: str) -> Visit | None:
    query = select(Visit).filter_by(digest=digest(token), lti_course_id=lti_course_id)
    return session.scalar(query.where(Visit.expires_at > now()))


def forget_expired(session: Session) -> None:
    for table in (Visit, Invitation):
        session.execute(delete(table).where(table.expires_at <= now()))

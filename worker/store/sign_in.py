"""Invitations that sign an instructor in without an LMS, and the browsers that they have signed in."""

import secrets
from collections.abc import Collection, Sequence
from datetime import datetime, timedelta

from sqlalchemy import ForeignKey, delete, func, select
from sqlalchemy.orm import Mapped, mapped_column

from worker.store.columns import Base, Created, Key, TenantId, new_id, now
from worker.store.database import Session
from worker.store.errors import NotFoundError
from worker.store.vault import digest

INVITATION_LIFETIME = timedelta(days=7)
SIGN_IN_LIFETIME = timedelta(days=30)


class InstructorInvitation(Base):
    """It works more than once: mail scanners open a link before its reader does."""

    __tablename__ = "invitations"

    id: Mapped[Key]
    tenant_id: Mapped[TenantId] = mapped_column(index=True)
    digest: Mapped[str] = mapped_column(unique=True)
    course: Mapped[str | None]  # None allows every course
    label: Mapped[str | None]
    created_at: Mapped[Created]
    opens_until: Mapped[datetime]
    expires_at: Mapped[datetime]  # or the end of its last session, whichever is later


class SignIn(Base):
    """A browser's session. It outlasts its invitation's link, but not its revocation."""

    __tablename__ = "sign_ins"

    digest: Mapped[Key]
    tenant_id: Mapped[TenantId]
    invitation_id: Mapped[str] = mapped_column(ForeignKey("invitations.id", ondelete="CASCADE"), index=True)
    course: Mapped[str | None]
    form_token: Mapped[str]
    expires_at: Mapped[datetime]

    def covers(self, tenant_id: str, course: str) -> bool:
        return self.tenant_id == tenant_id and self.course in (None, course)


def invite(
    session: Session,
    tenant_id: str,
    course: str | None = None,
    label: str | None = None,
    lifetime: timedelta = INVITATION_LIFETIME,
) -> tuple[InstructorInvitation, str]:
    """The row, and the token for the URL, which cannot be shown again."""
    token, until = secrets.token_urlsafe(32), now() + lifetime
    invitation = InstructorInvitation(
        id=new_id("invitation"),
        tenant_id=tenant_id,
        digest=digest(token),
        course=course,
        label=label,
        opens_until=until,
        expires_at=until,
    )
    session.add(invitation)
    session.flush()
    return invitation, token


def open_invitation(session: Session, token: str) -> InstructorInvitation | None:
    query = select(InstructorInvitation).filter_by(digest=digest(token))
    return session.scalar(query.where(InstructorInvitation.opens_until > now()))


def list_invitations(session: Session, tenant_id: str) -> list[tuple[InstructorInvitation, int]]:
    """Those that still let someone in, each with the number of browsers that it has signed in."""
    browsers = select(func.count()).where(
        SignIn.invitation_id == InstructorInvitation.id, SignIn.expires_at > now()
    )
    query = select(InstructorInvitation, browsers.scalar_subquery())
    query = query.where(InstructorInvitation.tenant_id == tenant_id, InstructorInvitation.expires_at > now())
    return [(row, count) for row, count in session.execute(query.order_by(InstructorInvitation.created_at))]


def revoke_invitation(session: Session, tenant_id: str, invitation_id: str) -> None:
    invitation = session.get(InstructorInvitation, invitation_id)
    if invitation is None or invitation.tenant_id != tenant_id:
        raise NotFoundError("invitation")
    session.delete(invitation)


def sign_in(session: Session, invitation: InstructorInvitation, earlier_token: str) -> str:
    """The token for the browser. It replaces `earlier_token`, whose open pages go on working."""
    earlier = session.get(SignIn, digest(earlier_token))
    token, until = secrets.token_urlsafe(32), now() + SIGN_IN_LIFETIME
    invitation.expires_at = max(invitation.expires_at, until)
    session.add(
        SignIn(
            digest=digest(token),
            tenant_id=invitation.tenant_id,
            invitation_id=invitation.id,
            course=invitation.course,
            form_token=earlier.form_token if earlier else secrets.token_urlsafe(32),
            expires_at=until,
        )
    )
    sign_out(session, [earlier_token])
    return token


def find_sign_ins(session: Session, tokens: Collection[str]) -> Sequence[SignIn]:
    """Those for a whole tenant come first."""
    query = select(SignIn).where(
        SignIn.digest.in_([digest(token) for token in tokens]), SignIn.expires_at > now()
    )
    return session.scalars(query.order_by(SignIn.course.is_not(None), SignIn.tenant_id, SignIn.course)).all()


def sign_out(session: Session, tokens: Collection[str]) -> None:
    session.execute(delete(SignIn).where(SignIn.digest.in_([digest(token) for token in tokens])))

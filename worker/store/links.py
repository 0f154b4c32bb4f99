"""Expiring links to one page of one report."""

import secrets
from datetime import timedelta

from sqlalchemy import select

from worker.store.columns import new_id, now
from worker.store.database import Session
from worker.store.errors import NotFoundError
from worker.store.tables import Analysis, PageLink
from worker.store.vault import digest


def issue_link(
    session: Session, analysis: Analysis, lifetime: timedelta, student_id: str | None = None
) -> tuple[PageLink, str]:
    """The row, and the token for the URL, which cannot be shown again."""
    token = secrets.token_urlsafe(32)
    link = PageLink(
        id=new_id("link"),
        tenant_id=analysis.tenant_id,
        analysis_id=analysis.id,
        student_id=student_id,
        digest=digest(token),
        expires_at=now() + lifetime,
    )
    session.add(link)
    session.flush()
    return link, token


def resolve_link(session: Session, token: str) -> PageLink:
    link = session.scalar(
        select(PageLink).where(PageLink.digest == digest(token), PageLink.expires_at > now())
    )
    if link is None:
        raise NotFoundError("link")
    return link


def revoke_link(session: Session, analysis: Analysis, link_id: str) -> None:
    link = session.get(PageLink, link_id)
    if link is None or link.analysis_id != analysis.id:
        raise NotFoundError("link")
    session.delete(link)

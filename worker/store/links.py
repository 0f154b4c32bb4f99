"""Expiring links to one page of one report."""

import secrets
from collections.abc import Collection, Sequence
from datetime import timedelta

from sqlalchemy import ColumnElement, delete, func, insert, select, update

from worker.store.columns import new_id, now
from worker.store.database import Session
from worker.store.errors import NotFoundError
from worker.store.tables import Analysis, PageLink
from worker.store.vault import digest


def issue_link(
    session: Session, analysis: Analysis, lifetime: timedelta, student_id: str | None = None
) -> tuple[PageLink, str]:
    """The row, and the token for the URL, which cannot be shown again."""
    [token] = issue_links(session, analysis, lifetime, [student_id])
    return resolve_link(session, token), token


def issue_links(
    session: Session, analysis: Analysis, lifetime: timedelta, student_ids: Sequence[str | None]
) -> list[str]:
    """A token for each student."""
    tokens = [secrets.token_urlsafe(32) for _ in student_ids]
    rows = [
        {"id": new_id("link"), "student_id": student_id, "digest": digest(token)}
        for student_id, token in zip(student_ids, tokens, strict=True)
    ]
    shared = {"tenant_id": analysis.tenant_id, "analysis_id": analysis.id, "expires_at": now() + lifetime}
    session.connection().execute(insert(PageLink).values(shared), rows)
    return tokens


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


def list_links(session: Session, which: ColumnElement[bool]) -> Sequence[PageLink]:
    """Those that work, oldest first. `which` is a condition on their analyses."""
    query = select(PageLink).join(Analysis).where(which, PageLink.expires_at > now())
    return session.scalars(query.order_by(PageLink.created_at, PageLink.id)).all()


def count_links(session: Session, assignment_id: str) -> int:
    query = select(func.count()).select_from(PageLink).join(Analysis)
    return (
        session.scalar(query.where(Analysis.assignment_id == assignment_id, PageLink.expires_at > now())) or 0
    )


def revoke_links(session: Session, assignment_id: str, link_id: str | None = None) -> None:
    """All of an assignment's, or one of them."""
    links = delete(PageLink).where(
        PageLink.analysis_id.in_(select(Analysis.id).filter_by(assignment_id=assignment_id))
    )
    session.execute(links if link_id is None else links.filter_by(id=link_id))


def move_links(session: Session, analysis: Analysis, student_ids: Collection[str]) -> None:
    """These students' links to other reports of the same round now open this one."""
    same_round = (Analysis.assignment_id == analysis.assignment_id) & Analysis.round.is_not_distinct_from(
        analysis.round
    )
    moved = [
        {"id": link.id, "analysis_id": analysis.id}
        for link in list_links(session, same_round)
        if link.student_id in student_ids and link.analysis_id != analysis.id
    ]
    if moved:
        session.execute(update(PageLink), moved)

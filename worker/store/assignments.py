"""Assignments and their reports: each round keeps one, and one of those is the assignment's current."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from itertools import groupby

from sqlalchemy import ColumnElement, and_, func, or_, select, update
from sqlalchemy.orm import aliased

from schemas.reading.building.rounds import possible_orders
from worker.store.analyses import lock_analysis
from worker.store.database import Session
from worker.store.errors import ConflictError, NotFoundError
from worker.store.tables import (
    CORRECTION,
    DISMISSED,
    FAILED,
    NOT_CONVERGED,
    SMALLER_CLASS,
    SUCCEEDED,
    SUPERSEDED,
    UNFINISHED,
    Analysis,
    Assignment,
)
from worker.store.tenants import lock_tenant


class Standing(Enum):
    ROUND = "whichever round stands for the assignment"


STANDING = Standing.ROUND
Round = str | None | Standing  # None is the round of an export that names none


@dataclass(frozen=True)
class AssignmentState:
    assignment: Assignment
    current: Analysis | None
    latest: Analysis  # differs from `current` while it waits, or if it failed or was held back


def find_assignment(session: Session, tenant_id: str, course: str | None, name: str) -> Assignment | None:
    query = select(Assignment).filter_by(tenant_id=tenant_id, course=course or "", assignment=name)
    return session.scalar(query)


def get_assignment(session: Session, tenant_id: str, course: str | None, name: str) -> Assignment:
    assignment = find_assignment(session, tenant_id, course, name)
    if assignment is None:
        raise NotFoundError("assignment")
    return assignment


def lock_assignment(session: Session, assignment: Assignment) -> Assignment:
    """Its row as it is now, for changing."""
    lock_tenant(session, assignment.tenant_id)
    session.flush()
    locked = session.get(Assignment, assignment.id, populate_existing=True)
    if locked is None:
        raise NotFoundError("assignment")
    return locked


def rename_assignment(session: Session, assignment: Assignment, title: str | None) -> None:
    """Its id stays, so that pulls, webhooks and links go on finding it."""
    lock_assignment(session, assignment).title = title or None


def list_courses(
    session: Session, tenant_id: str, after: str | None = None, limit: int | None = None
) -> Sequence[str]:
    query = select(Assignment.course).where(
        Assignment.tenant_id == tenant_id, Assignment.course > (after or "")
    )
    return session.scalars(query.distinct().order_by(Assignment.course).limit(limit)).all()


def list_assignments(session: Session, tenant_id: str, course: str) -> list[AssignmentState]:
    """In the order in which they first arrived."""
    current, latest = aliased(Analysis), aliased(Analysis)
    last_number = select(func.max(Analysis.number)).where(Analysis.assignment_id == Assignment.id)
    rows = session.execute(
        select(Assignment, current, latest)
        .select_from(Assignment)
        .join(
            latest,
            and_(latest.assignment_id == Assignment.id, latest.number == last_number.scalar_subquery()),
        )
        .outerjoin(current, and_(current.assignment_id == Assignment.id, current.is_current))
        .where(Assignment.tenant_id == tenant_id, Assignment.course == course)
        .order_by(Assignment.created_at, Assignment.assignment)
    )
    return [AssignmentState(*row) for row in rows]


def history(session: Session, assignment_id: str, limit: int | None = None) -> Sequence[Analysis]:
    """Newest first."""
    query = select(Analysis).filter_by(assignment_id=assignment_id)
    return session.scalars(query.order_by(Analysis.number.desc()).limit(limit)).all()


def round_reports(session: Session, tenant_id: str, course: str) -> list[Analysis]:
    """Assignments in the order in which they first arrived, and each one's earliest round first."""
    query = select(Analysis).join(Assignment, Assignment.id == Analysis.assignment_id)
    query = query.where(
        Assignment.tenant_id == tenant_id, Assignment.course == course, Analysis.is_round_report
    )
    reports = session.scalars(query.order_by(Assignment.created_at, Assignment.assignment))
    in_order = []
    for _, of_assignment in groupby(reports, lambda analysis: analysis.assignment_id):
        by_round = {analysis.round: analysis for analysis in of_assignment}
        named = possible_orders([round for round in by_round if round])[0]
        in_order += [by_round[round] for round in (None, *named) if round in by_round]
    return in_order


def current_analysis(session: Session, assignment_id: str, round: Round = STANDING) -> Analysis | None:
    if round is STANDING:
        return newest_analysis(session, assignment_id, Analysis.is_current.is_(True))
    return newest_analysis(session, assignment_id, Analysis.is_round_report.is_(True), of_round(round))


def has_newer_report(session: Session, analysis: Analysis) -> bool:
    """Of its own round."""
    in_use = analysis.assignment_id and current_analysis(session, analysis.assignment_id, analysis.round)
    return bool(in_use and in_use.number > analysis.number)


def standing_analysis(session: Session, assignment_id: str, round: Round = STANDING) -> Analysis | None:
    """The one whose export stands for the assignment or the round: the newest current or on its way."""
    in_use = analyses_in_use(session, [assignment_id])[assignment_id]
    if round is not STANDING:
        return last_of_round(in_use, round)
    return standing_among(in_use, session.scalar(select(Assignment.round).filter_by(id=assignment_id)))


def analyses_in_use(session: Session, assignment_ids: Sequence[str]) -> dict[str | None, list[Analysis]]:
    """By assignment, and newest first: its rounds' reports, and those on their way to be."""
    on_its_way = and_(Analysis.status.in_(UNFINISHED), Analysis.held.is_(None))
    query = select(Analysis).where(
        Analysis.assignment_id.in_(assignment_ids), Analysis.is_round_report | on_its_way
    )
    in_use = defaultdict(list)
    for analysis in session.scalars(query.order_by(Analysis.number.desc())):
        in_use[analysis.assignment_id].append(analysis)
    return in_use


def last_of_round(in_use: Sequence[Analysis], round: str | None) -> Analysis | None:
    return next((analysis for analysis in in_use if analysis.round == round), None)


def standing_among(in_use: Sequence[Analysis], awaited_round: str | None) -> Analysis | None:
    """The awaited round has none if its export failed; the current report's round then stands."""
    rounds = [awaited_round, *(analysis.round for analysis in in_use if analysis.is_current)]
    return next(filter(None, (last_of_round(in_use, round) for round in rounds)), None)


def pending_refit(session: Session, assignment_id: str, round: Round = STANDING) -> Analysis | None:
    """The unfinished analysis that is to take the current report's place."""
    standing = standing_analysis(session, assignment_id, round)
    return standing if standing and standing.status in UNFINISHED else None


def waiting_upload(session: Session, assignment_id: str) -> Analysis | None:
    """The newest export, if it is held back for a person to accept or dismiss; or a refit that is."""
    counts = or_(Analysis.source != CORRECTION, Analysis.held == NOT_CONVERGED)
    newest = newest_analysis(session, assignment_id, counts, Analysis.status != FAILED)
    return newest if newest and newest.held in (SMALLER_CLASS, NOT_CONVERGED) else None


def dismiss(session: Session, analysis: Analysis) -> None:
    """It stays in the history, from where it can still be made current."""
    analysis = lock_analysis(session, analysis)
    if analysis.held:
        analysis.held = DISMISSED


def newest_analysis(
    session: Session, assignment_id: str, *conditions: ColumnElement[bool]
) -> Analysis | None:
    query = select(Analysis).where(Analysis.assignment_id == assignment_id, *conditions)
    return session.scalar(query.order_by(Analysis.number.desc()).limit(1))


def of_round(round: str | None) -> ColumnElement[bool]:
    return Analysis.round.is_(None) if round is None else Analysis.round == round


def offer_as_current(session: Session, analysis: Analysis) -> None:
    """A new report becomes its round's, or its `held` says why not. Only the latest round's is current."""
    if analysis.assignment_id is None or analysis.held:
        return
    current = current_analysis(session, analysis.assignment_id)
    same_round = current_analysis(session, analysis.assignment_id, analysis.round)
    awaited_round = session.scalar(select(Assignment.round).filter_by(id=analysis.assignment_id))
    if current:
        takes_over = analysis.round in (awaited_round, current.round)
    else:  # as after an erasure, when an earlier draft's refit may well finish first
        awaited = standing_analysis(session, analysis.assignment_id, awaited_round)
        takes_over = awaited is None or analysis.round == awaited_round
    displaced = current if takes_over else same_round
    if same_round and same_round.number > analysis.number:
        analysis.held = SUPERSEDED
    elif displaced and displaced.converged and not analysis.converged:
        analysis.held = NOT_CONVERGED
    else:
        _promote(session, analysis, to_current=takes_over)


def make_current(session: Session, analysis: Analysis) -> None:
    """As it is. To accept a held export with the corrections made since, see `corrections.accept`."""
    analysis = lock_analysis(session, analysis)
    if analysis.assignment_id is None or analysis.status != SUCCEEDED:
        raise ConflictError(
            "Only a finished report of a named assignment can be current.",
            fix="Wait for the report, or send the export with an assignment id.",
            code="cannot_be_current",
        )
    session.execute(update(Assignment).filter_by(id=analysis.assignment_id).values(round=analysis.round))
    _promote(session, analysis, to_current=True)


def _promote(session: Session, analysis: Analysis, *, to_current: bool) -> None:
    siblings = update(Analysis).where(Analysis.assignment_id == analysis.assignment_id)
    session.execute(
        siblings.where(Analysis.is_round_report, of_round(analysis.round)).values(is_round_report=False)
    )
    if to_current:
        session.execute(siblings.where(Analysis.is_current).values(is_current=False))
    analysis.is_round_report, analysis.is_current, analysis.held = True, to_current, None

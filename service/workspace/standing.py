"""How an assignment stands: what its screens show at the top, and when they are out of date."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import orjson
from flask import request

from schemas.report.document import Report
from service.workspace.visitors import Visitor
from worker.analysis.final_grades import with_final_grades
from worker.store.analyses import report_json
from worker.store.assignments import (
    STANDING,
    current_analysis,
    history,
    pending_refit,
    round_reports,
    waiting_upload,
)
from worker.store.database import Session
from worker.store.links import count_links
from worker.store.lms import find_watch
from worker.store.lti_results import Transfer, find_transfer
from worker.store.tables import FAILED, QUEUED, UNFINISHED, Analysis, Assignment
from worker.store.vault import digest
from worker.store.workspace import Settings, grade_settings


@dataclass(frozen=True)
class Standing:
    assignment: Assignment
    title: str
    asked_round: str | None  # None for whichever is current
    shown: Analysis | None  # the report of that round
    pending: Analysis | None  # on its way to replace it
    waiting: Analysis | None  # an export that is held back
    setback: Analysis | None  # the newest attempt, if it failed
    rounds: Sequence[Analysis]
    settings: Settings
    transfer: Transfer | None
    link_count: int

    @property
    def progress(self) -> str | None:
        """What is under way, in a few words."""
        job = self.pending or self.waiting
        return progress_of(job) if job else None

    @property
    def version(self) -> str:
        """Changes whenever a screen of the assignment should be fetched again."""
        jobs = (self.shown, self.pending, self.waiting, self.setback, *self.rounds)
        parts = [job and (job.id, job.finished_at, job.held) for job in jobs]
        sending = self.transfer and (self.transfer.id, self.transfer.due_at is None, self.transfer.failures)
        return digest(repr((parts, self.title, self.settings, sending, self.link_count)))[:16]


def progress_of(analysis: Analysis) -> str | None:
    if analysis.status not in UNFINISHED:
        return None
    return "Waiting its turn" if analysis.status == QUEUED else analysis.stage or "Starting"


def standing_of(session: Session, visitor: Visitor, assignment_id: str) -> Standing:
    """For the round that the URL names, or else the current one."""
    assignment = visitor.assignment(session, assignment_id)
    asked = request.args.get("round")
    round = STANDING if asked is None else asked or None
    newest = next(iter(history(session, assignment.id, 1)), None)
    rounds = round_reports(session, visitor.tenant_id, visitor.course)
    return Standing(
        assignment,
        titles(session, visitor)(assignment),
        asked,
        current_analysis(session, assignment.id, round),
        pending_refit(session, assignment.id, round),
        waiting_upload(session, assignment.id),
        newest if newest and newest.status == FAILED else None,
        [each for each in rounds if each.assignment_id == assignment.id],
        grade_settings(session, assignment.id),
        find_transfer(session, visitor.launched, assignment.id) if visitor.launched else None,
        count_links(session, assignment.id),
    )


def titles(session: Session, visitor: Visitor) -> Callable[[Assignment], str]:
    """What to call an assignment: a pulled one's id is a bare number."""
    watch = find_watch(session, visitor.tenant_id, visitor.course)
    pulled = watch.assignments if watch else {}
    return lambda each: each.title or pulled.get(each.assignment, {}).get("name") or each.assignment


def titled_report(
    session: Session, visitor: Visitor, analysis: Analysis, settings: Settings | None
) -> Report:
    """Under today's names, and with the final grades that `settings` give."""
    title = titles(session, visitor)(session.get_one(Assignment, analysis.assignment_id))
    report: Report = orjson.loads(report_json(session, analysis)) | {"title": title, "course": visitor.title}
    return with_final_grades(report, **settings) if settings else report

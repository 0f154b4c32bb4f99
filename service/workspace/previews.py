"""Grades and pages leave only as they were previewed, and only from the current report."""

from dataclasses import dataclass
from hashlib import sha256

from flask import request
from itsdangerous import BadSignature, URLSafeTimedSerializer

from schemas.report.document import Report
from service.lti.grades import match_report
from service.lti.matching import Matching
from service.web.context import store
from service.workspace.standing import Standing, standing_of, titled_report
from service.workspace.visitors import Visitor
from worker.lms.site import SiteError
from worker.store.database import Session
from worker.store.errors import ConflictError
from worker.store.tables import Analysis
from worker.store.tenants import lock_tenant
from worker.store.workspace import Settings

PREVIEW_SECONDS = 3600


@dataclass(frozen=True)
class Preview:
    analysis: Analysis
    report: Report
    matching: Matching | None  # None without an LMS
    lms_error: str | None
    token: str


@dataclass(frozen=True)
class Confirmed:
    analysis: Analysis
    report: Report
    settings: Settings
    student_ids: dict[str, str]  # by LTI user id


def preview(visitor: Visitor, assignment_id: str) -> tuple[Standing, Preview | None]:
    """There is none while a report is on its way."""
    with store().reading() as session:
        standing = standing_of(session, visitor, assignment_id)
        if standing.shown is None or standing.pending:
            return standing, None
        report = titled_report(session, visitor, standing.shown, standing.settings)
    matching = lms_error = None
    if visitor.launched:
        try:
            matching = match_report(store(), visitor.launched, report, visitor.learners)
        except SiteError as error:
            lms_error = str(error)
    student_ids = {learner.user_id: person.id for person, learner in matching.pairs} if matching else {}
    token = _signer(visitor).dumps([_fingerprint(standing), student_ids])
    return standing, Preview(standing.shown, report, matching, lms_error, token)


def confirmed(visitor: Visitor, assignment_id: str) -> Confirmed:
    """What the posted preview showed. A transaction that acts on it must begin with `require_unchanged`."""
    with store().reading() as session:
        standing, analysis, student_ids = _verified(session, visitor, assignment_id)
        report = titled_report(session, visitor, analysis, standing.settings)
    return Confirmed(analysis, report, standing.settings, student_ids)


def require_unchanged(session: Session, visitor: Visitor, assignment_id: str) -> None:
    lock_tenant(session, visitor.tenant_id)
    _verified(session, visitor, assignment_id)


def _verified(
    session: Session, visitor: Visitor, assignment_id: str
) -> tuple[Standing, Analysis, dict[str, str]]:
    standing = standing_of(session, visitor, assignment_id)
    try:
        fingerprint, student_ids = _signer(visitor).loads(request.form.get("previewed", ""), PREVIEW_SECONDS)
    except BadSignature:
        fingerprint, student_ids = None, {}
    if standing.shown is None or standing.pending or fingerprint != _fingerprint(standing):
        raise ConflictError(
            "That preview is out of date, so nothing was sent, released or downloaded.",
            fix="Go back to the assignment, and look at the new one.",
            code="stale_preview",
        )
    if visitor.learners is not None:
        student_ids = {user: student for user, student in student_ids.items() if user in visitor.learners}
    return standing, standing.shown, student_ids


def _fingerprint(standing: Standing) -> str:
    """With the time, since erasing a student refits under the same id."""
    return repr((standing.shown and (standing.shown.id, standing.shown.finished_at), standing.settings))


def _signer(visitor: Visitor) -> URLSafeTimedSerializer:
    key = store().vault.signing_key("workspace preview")
    return URLSafeTimedSerializer(key, visitor.key, signer_kwargs={"digest_method": sha256})

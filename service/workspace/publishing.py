"""Releasing pages and sending grades. Both carry out a signed preview, and nothing else."""

import json
from dataclasses import dataclass
from hashlib import sha256
from typing import Any

from flask import Response, request
from itsdangerous import BadSignature, URLSafeTimedSerializer

from schemas.report.document import Report
from schemas.review_set import Person
from service.lti.matching import match
from service.pages.gradebook import gradebook_rows
from service.web.context import store
from service.workspace.pages import page, page_blueprint, see_other
from service.workspace.visitors import COURSE_PREFIX, Visitor, for_instructors
from worker.lti.services import CourseServices
from worker.store.analyses import report_json
from worker.store.database import Session
from worker.store.errors import ConflictError
from worker.store.lti_results import Score, queue_transfer, release, withdraw
from worker.store.tables import Analysis
from worker.store.tenants import lock_tenant

PREVIEW_SECONDS = 3600

blueprint = page_blueprint("publishing", COURSE_PREFIX)


@dataclass(frozen=True)
class Previewed:
    analysis: Analysis
    content: bytes  # the report
    student_ids: dict[str, str]  # by LTI user id


@blueprint.get("/analyses/<opaque:analysis_id>/preview")
@for_instructors
def preview(visitor: Visitor, analysis_id: str) -> Response:
    with store().reading() as session:
        analysis = visitor.analysis(session, analysis_id)
        content = report_json(session, analysis)
        title = visitor.titles(session)(analysis.assignment)
    report: Report = json.loads(content)
    rows = gradebook_rows(report)
    people = [Person(row["id"], row["name"], row["email"], row["lms_user_id"]) for row in rows]
    matching = match(people, CourseServices(store(), visitor.course).learners())
    student_ids = {learner.user_id: person.id for person, learner in matching.pairs}
    grades = _grades(report)
    return page(
        "preview",
        title=title,
        column=_column_label(title),
        analysis=analysis,
        matching=matching,
        rows={row["id"]: row for row in rows},
        grade_count=len(grades.keys() & student_ids.values()),
        out_of=_out_of(report),
        previewed=_signer(visitor).dumps([analysis.id, sha256(content).hexdigest(), student_ids]),
    )


@blueprint.post("/release")
@for_instructors
def release_pages(visitor: Visitor) -> Response:
    with store().writing() as session:
        previewed = _previewed(session, visitor)
        release(session, visitor.course, previewed.analysis, previewed.student_ids)
    return _back_to(visitor, previewed.analysis.assignment_id)


@blueprint.post("/transfer")
@for_instructors
def send_grades(visitor: Visitor) -> Response:
    with store().writing() as session:
        previewed = _previewed(session, visitor)
        report = json.loads(previewed.content)
        grades = _grades(report)
        scores = [
            Score(user_id=user_id, student_id=student_id, grade=grades[student_id])
            for user_id, student_id in previewed.student_ids.items()
            if student_id in grades
        ]
        if not scores:
            raise ConflictError("There is no grade to send.", fix="The preview says why.", code="no_grades")
        label = _column_label(visitor.titles(session)(previewed.analysis.assignment))
        queue_transfer(session, visitor.course, previewed.analysis, label, _out_of(report), scores)
    return _back_to(visitor, previewed.analysis.assignment_id)


@blueprint.post("/assignments/<opaque:assignment_id>/withdrawal")
@for_instructors
def withdraw_pages(visitor: Visitor, assignment_id: str) -> Response:
    with store().writing() as session:
        withdraw(session, visitor.course, visitor.assignment(session, assignment_id).id)
    return _back_to(visitor, assignment_id)


def _previewed(session: Session, visitor: Visitor) -> Previewed:
    stale = ConflictError("The preview is out of date.", fix="Open it again.", code="stale_preview")
    try:
        signed = request.form.get("previewed", "")
        analysis_id, report_digest, student_ids = _signer(visitor).loads(signed, max_age=PREVIEW_SECONDS)
    except BadSignature as error:
        raise stale from error
    lock_tenant(session, visitor.course.tenant_id)
    analysis = visitor.analysis(session, analysis_id)
    content = report_json(session, analysis)
    if sha256(content).hexdigest() != report_digest:  # erasing a student refits under the same id
        raise stale
    return Previewed(analysis, content, student_ids)


def _signer(visitor: Visitor) -> URLSafeTimedSerializer:
    key = store().vault.signing_key("lti preview")
    return URLSafeTimedSerializer(key, visitor.course.id, signer_kwargs={"digest_method": sha256})


def _grades(report: Report) -> dict[str, float]:
    rows = gradebook_rows(report) if _out_of(report) > 0 else ()
    return {row["id"]: row["grade"] for row in rows if row["grade"] is not None}


def _out_of(report: Report) -> float:
    grading: dict[str, Any] = report.get("grading") or {}
    return float(grading.get("high") or 0)


def _column_label(title: str) -> str:
    return f"{title[:200]} (Peerlens)"


def _back_to(visitor: Visitor, assignment_id: str | None) -> Response:
    return see_other(visitor.url("assignments.show", assignment_id=assignment_id))

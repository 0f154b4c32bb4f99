"""An instructor's corrections belong to the assignment, so they apply to every later export."""

from sqlalchemy import select

from schemas.corrections import Corrections, CorrectionsSchema, apply_corrections, check_corrections
from schemas.review_set import ReviewSet
from worker.store.analyses import load_input
from worker.store.assignments import standing_analysis
from worker.store.database import Session
from worker.store.errors import NotFoundError
from worker.store.submissions import pack, submit
from worker.store.tables import Analysis, Assignment
from worker.store.tenants import lock_tenant


def load_corrections(session: Session, assignment_id: str | None) -> Corrections:
    """To change them, call `lock_tenant` first, or two instructors' changes may overwrite each other."""
    stored = session.scalar(select(Assignment.corrections).filter_by(id=assignment_id))
    corrections: Corrections = CorrectionsSchema().load(stored or {})
    return corrections


def standing_input(session: Session, assignment: Assignment) -> ReviewSet:
    """The export that a correction would refit."""
    analysis = standing_analysis(session, assignment.id) or session.scalar(
        select(Analysis).filter_by(assignment_id=assignment.id).order_by(Analysis.number.desc()).limit(1)
    )
    if analysis is None:
        raise NotFoundError("assignment")
    return load_input(session, analysis)


def save_corrections(session: Session, assignment: Assignment, corrections: Corrections) -> Analysis:
    """Replaces them all, and queues the refit. Raises InputError if they do not suit the export."""
    lock_tenant(session, assignment.tenant_id)
    review_set = standing_input(session, assignment)
    check_corrections(review_set, _added(corrections, load_corrections(session, assignment.id)))
    apply_corrections(review_set, corrections)
    session.get_one(Assignment, assignment.id).corrections = CorrectionsSchema().dump(corrections)
    return submit(session, assignment.tenant_id, pack(review_set), source="correction", replace=True)


def _added(corrections: Corrections, before: Corrections) -> Corrections:
    """Earlier ones may concern students who have since left the export, which must not block new ones."""
    grades = dict(corrections.instructor_grades.items() - before.instructor_grades.items())
    excluded = set(before.excluded_reviews)
    reviews = tuple(review for review in corrections.excluded_reviews if review not in excluded)
    return Corrections(grades, corrections.instructor_scale, reviews)

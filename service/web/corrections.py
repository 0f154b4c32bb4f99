"""Adding to and undoing an assignment's corrections, in a writing transaction. Each queues the refit."""

from collections.abc import Collection

from schemas.corrections import Corrections, ExcludedReview, check_corrections
from worker.store.corrections import load_corrections, save_corrections, standing_input
from worker.store.database import Session
from worker.store.errors import NotFoundError
from worker.store.tables import Analysis, Assignment
from worker.store.tenants import lock_tenant


def add_corrections(session: Session, assignment: Assignment, added: Corrections) -> Analysis:
    lock_tenant(session, assignment.tenant_id)
    earlier = load_corrections(session, assignment.id)
    merged = Corrections(
        {**earlier.instructor_grades, **added.instructor_grades},
        added.instructor_scale or earlier.instructor_scale,
        tuple(dict.fromkeys(earlier.excluded_reviews + added.excluded_reviews)),
    )
    review_set = standing_input(session, assignment)
    # Earlier corrections may name people whom a later export lost; that must not block new ones.
    checked = (
        {*review_set.authors, *added.instructor_grades}
        if added.instructor_grades or added.instructor_scale
        else ()
    )
    grades = {author: grade for author, grade in merged.instructor_grades.items() if author in checked}
    check_corrections(review_set, Corrections(grades, merged.instructor_scale, added.excluded_reviews))
    return save_corrections(session, assignment, merged)


def undo_corrections(
    session: Session,
    assignment: Assignment,
    instructor_grades: Collection[str] = (),
    instructor_scale: bool = False,
    excluded_reviews: Collection[ExcludedReview] = (),
) -> Analysis:
    lock_tenant(session, assignment.tenant_id)
    earlier = load_corrections(session, assignment.id)
    authors, reviews = set(instructor_grades), set(excluded_reviews)
    if not (authors.issubset(earlier.instructor_grades) and reviews.issubset(earlier.excluded_reviews)):
        raise NotFoundError("correction")
    remaining = Corrections(
        {author: grade for author, grade in earlier.instructor_grades.items() if author not in authors},
        None if instructor_scale else earlier.instructor_scale,
        tuple(review for review in earlier.excluded_reviews if review not in reviews),
    )
    return save_corrections(session, assignment, remaining)

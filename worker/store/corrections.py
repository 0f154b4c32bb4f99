"""An instructor's corrections. They belong to one round of an assignment, and apply to its later exports."""

import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace

from sqlalchemy import exists, select, update

from schemas.corrections import Corrections, CorrectionsSchema, apply_corrections, check_corrections
from schemas.errors import InputError
from schemas.marks import mark_scale
from schemas.option_fields import ScaleField
from schemas.reading.building.mark_scales import STAFF_CRITERIA, UNKNOWN
from schemas.reading.cells import as_text, quoted
from schemas.review_set import ReviewSet, Scale
from worker.store.analyses import load_input, lock_analysis
from worker.store.assignments import (
    STANDING,
    Round,
    lock_assignment,
    make_current,
    newest_analysis,
    of_round,
    standing_analysis,
)
from worker.store.database import Session, Store
from worker.store.errors import ConflictError, NotFoundError
from worker.store.submissions import submit_again
from worker.store.tables import CORRECTION, QUEUED, Analysis, Assignment, RoundCorrections, StoredInput
from worker.store.tenants import lock_tenant

Change = Callable[[Corrections, ReviewSet], Corrections]

_MOST_TRIES = 20


@dataclass(frozen=True)
class Refit:
    analysis: Analysis
    corrections: Corrections


def corrections_of(session: Session, analysis: Analysis) -> Corrections:
    """Those that apply to its round now."""
    return load_corrections(session, analysis.assignment_id, analysis.round)


def load_corrections(session: Session, assignment_id: str | None, round: Round = STANDING) -> Corrections:
    if assignment_id is None:
        return Corrections()
    if round is STANDING:
        analysis = _correctable(session, assignment_id, round)
        round = analysis.round if analysis else None
    of_this_round = {"assignment_id": assignment_id, "round": round or ""}
    content = session.scalar(select(RoundCorrections.content).filter_by(**of_this_round))
    joined_names = session.scalar(select(Assignment.joined_names).filter_by(id=assignment_id))
    corrections: Corrections = CorrectionsSchema().load(json.loads(content or "{}"))
    return replace(corrections, joined_names=joined_names or {})


def change_corrections(
    store: Store, assignment: Assignment, change: Change, round: Round = STANDING
) -> Refit:
    """Saves what `change` makes of them, and queues the refit. Raises InputError if unsuitable.

    Call it outside any transaction. `change` runs again if a colleague's change or a new export came between.
    """
    for _ in range(_MOST_TRIES):
        with store.reading() as session:
            version = session.scalar(select(Assignment.corrections_version).filter_by(id=assignment.id))
            original = _to_correct(session, assignment, round)
            review_set, before = load_input(session, original), corrections_of(session, original)
        round = original.round  # marks for one draft must not land on a next one that arrives meanwhile
        with suppress(InputError):  # this change may be what leaves enough to fit
            if keep_mark_scale(store, original, review_set, before) != before:
                continue
        after = change(before, review_set)
        check_corrections(review_set, _added(after, before), earlier=after)
        saved = {"content": dump_corrections(after), "read_on": dump_scale(scale_read_on(review_set, after))}
        with store.writing() as session:
            locked = lock_assignment(session, assignment)
            standing = _to_correct(session, locked, round)
            if (locked.corrections_version, standing.id) == (version, original.id):
                session.merge(RoundCorrections(assignment_id=locked.id, round=round or "", **saved))
                locked.joined_names = dict(after.joined_names) or None
                locked.corrections_version += 1
                return Refit(_refit(session, standing), after)
    raise ConflictError("Others keep changing this assignment.", fix="Try again shortly.", code="busy")


def scale_read_on(review_set: ReviewSet, corrections: Corrections) -> Scale | None:
    """What marks without a stated scale are taken to be on. None if there are none, or that must be asked."""
    if not _has_unscaled_marks(corrections):
        return None
    corrected = apply_corrections(review_set, corrections)
    is_asked = any(question.code in (UNKNOWN, STAFF_CRITERIA) for question in corrected.questions)
    return None if is_asked else mark_scale(corrected)


def keep_mark_scale(
    store: Store, analysis: Analysis, review_set: ReviewSet, corrections: Corrections
) -> Corrections:
    """12 out of 14 must not become 12 out of 20, so an export that would do that makes 14 the stated scale.

    Stating it any sooner would take a guess for the instructor's word. Call it outside any transaction.
    """
    if not _has_unscaled_marks(corrections):
        return corrections
    with store.reading() as session:
        row = session.get(RoundCorrections, (analysis.assignment_id, analysis.round or ""))
    stored: Corrections = CorrectionsSchema().load(json.loads(row.content if row else "{}"))
    if row is None or row.read_on is None:  # though it may have been stated meanwhile
        return replace(corrections, instructor_scale=stored.instructor_scale)
    entered_on, now_on = ScaleField().deserialize(row.read_on), scale_read_on(review_set, corrections)
    if now_on and now_on.high == entered_on.high:
        return corrections
    content = dump_corrections(replace(stored, instructor_scale=entered_on))
    with store.writing() as session:
        lock_tenant(session, analysis.tenant_id)
        unchanged = {"assignment_id": row.assignment_id, "round": row.round, "content": row.content}
        stated = {"content": content, "read_on": None, "changed_at": row.changed_at}
        session.execute(update(RoundCorrections).filter_by(**unchanged).values(stated))
        following = Assignment.corrections_version + 1
        session.execute(
            update(Assignment).filter_by(id=row.assignment_id).values(corrections_version=following)
        )
    return replace(corrections, instructor_scale=entered_on)


def _has_unscaled_marks(corrections: Corrections) -> bool:
    """A zero is the same on every scale."""
    return corrections.instructor_scale is None and any(corrections.instructor_grades.values())


def dump_scale(scale: Scale | None) -> str | None:
    return f"{scale.low}:{scale.high}" if scale else None


def require_marks_unchanged(stored: Corrections, seen: Mapping[str, float | None]) -> None:
    """`seen` holds the marks as their editor last saw them, with None for no mark."""
    for author, mark in seen.items():
        if (current := stored.instructor_grades.get(author)) != mark:
            change = "removed" if current is None else f"set to {as_text(current)}"
            raise ConflictError(
                f"The mark of {quoted(author)} was {change} by someone else meanwhile.",
                fix="Look at theirs, then save yours again if it should stand.",
                code="mark_changed",
            )


def accept(session: Session, analysis: Analysis) -> Analysis:
    """Makes it current. Returns it, or the refit of a held export that lacks later corrections."""
    analysis = lock_analysis(session, analysis)
    was_held = analysis.held is not None
    make_current(session, analysis)
    of_its_round = {"assignment_id": analysis.assignment_id, "round": analysis.round or ""}
    changed_at = session.scalar(select(RoundCorrections.changed_at).filter_by(**of_its_round))
    if was_held and changed_at and changed_at > analysis.created_at:
        return submit_again(session, analysis)
    return analysis


def dump_corrections(corrections: Corrections) -> str:
    """As a RoundCorrections holds them."""
    return json.dumps(CorrectionsSchema(exclude=["joined_names"]).dump(corrections))


def _refit(session: Session, standing: Analysis) -> Analysis:
    """A refit reads the corrections when it starts, so one that still waits serves for these too."""
    if (standing.source, standing.status) == (CORRECTION, QUEUED):
        return standing
    return submit_again(session, standing)


def _to_correct(session: Session, assignment: Assignment, round: Round) -> Analysis:
    analysis = _correctable(session, assignment.id, round)
    if analysis is None:
        raise NotFoundError("assignment" if round is STANDING else "round")
    return analysis


def _correctable(session: Session, assignment_id: str, round: Round) -> Analysis | None:
    """Where nothing stands, a correction may be what a failed export needs."""
    has_input = exists().where(StoredInput.analysis_id == Analysis.id)
    conditions = [has_input] if round is STANDING else [has_input, of_round(round)]
    return standing_analysis(session, assignment_id, round) or newest_analysis(
        session, assignment_id, *conditions
    )


def _added(after: Corrections, before: Corrections) -> Corrections:
    """Earlier ones may concern students who have since left the export, which must not block new ones."""
    marks = dict(after.instructor_grades.items() - before.instructor_grades.items())
    excluded, overrides = set(before.excluded_reviews), set(before.overrides) - marks.keys()
    return Corrections(
        marks,
        None if after.instructor_scale == before.instructor_scale else after.instructor_scale,
        tuple(review for review in after.excluded_reviews if review not in excluded),
        tuple(author for author in after.overrides if author not in overrides),
        dict(after.joined_names.items() - before.joined_names.items()),
    )

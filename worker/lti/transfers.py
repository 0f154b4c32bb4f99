"""Sending the grades that an instructor has confirmed: read the column, post, and read it back."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

from schemas.findings import count_of
from worker.lms.site import SiteError
from worker.lti.gradebook import Column, Gradebook, same_percentage, typed_marks
from worker.process.logs import logging_ids
from worker.store.database import Store
from worker.store.leases import LeaseLostError, claim_each_due
from worker.store.lti import LtiCourse, forget_expired
from worker.store.lti_results import (
    BLANK,
    KEPT,
    POSTED,
    REFUSED,
    SENT,
    WAITING,
    Mark,
    Transfer,
    due_transfer,
    finish_transfer,
    forget_marks,
    lease_transfer,
    record_scores,
    remember_marks,
    scores_of,
    sent_marks,
)
from worker.store.tables import Analysis, Assignment

ROWS_PER_WRITE = 500

_UNREADABLE = (
    "The LMS does not let Peerlens read the column, so it cannot tell what a teacher typed there. "
    "Its administrator can allow the service 'result.readonly'. Or send again and choose to overwrite."
)
_REPLACED = "Another report became the current one before these grades had all been sent."

log = logging.getLogger(__name__)


def send_due_transfers(store: Store) -> None:
    for transfer in claim_each_due(store, due_transfer, lease_transfer):
        with logging_ids(transfer_id=transfer.id), suppress(LeaseLostError):
            with store.reading() as session:
                analysis = session.get(Analysis, transfer.analysis_id)
            is_current = analysis is not None and analysis.is_current
            error, retry = _try_sending(store, transfer) if is_current else (_REPLACED, False)
            with store.writing() as session:
                finish_transfer(session, transfer, error, retry=retry)


def _try_sending(store: Store, transfer: Transfer) -> tuple[str | None, bool]:
    """The error, and whether to try again."""
    try:
        _Attempt(store, transfer).run()
    except SiteError as failure:
        return str(failure), failure.code != "other_maximum"
    except LeaseLostError:
        raise
    except Exception:
        log.exception("Transfer crashed")
        return "The transfer failed in Peerlens. Its log has the details.", True
    return None, False


def forget_expired_visits(store: Store) -> None:
    with store.writing() as session:
        forget_expired(session)


class _Attempt:
    def __init__(self, store: Store, transfer: Transfer) -> None:
        self._store = store
        self._transfer = transfer
        with store.reading() as session:
            course = session.get_one(LtiCourse, transfer.lti_course_id)
            assignment = session.get_one(Assignment, transfer.assignment_id)
            scores = scores_of(session, transfer)
            self._sent = sent_marks(session, course.id, assignment.id)
        self._marks = {score.user_id: Mark(score.grade, transfer.out_of) for score in scores}
        self._statuses = {score.user_id: score.status for score in scores}
        self._gradebook = Gradebook(store, course, assignment)

    def run(self) -> None:
        """Raises SiteError."""
        column = self._gradebook.find_column()
        shown = self._gradebook.marks(column) if column else {}
        # An unreadable column that this very transfer added, on an earlier attempt, holds nothing to keep.
        is_begun = POSTED in self._statuses.values()
        if shown is None and not self._transfer.overwrite and not is_begun:
            raise SiteError("unreadable", _UNREADABLE)
        column = column or self._add_column()
        is_resized = column.out_of != self._transfer.out_of
        if is_resized:
            column = self._resized(column)
        if shown and not self._transfer.overwrite:
            self._keep(typed_marks(shown, self._sent), is_resized)
        if shown and is_resized:
            self._keep_percentages(column, shown)
        self._post(column, shown)
        self._confirm(column)
        if waiting := self._with_status(WAITING):
            raise SiteError("not_taken", f"The gradebook has not taken {count_of(len(waiting), 'grade')}.")

    def _add_column(self) -> Column:
        self._sent = {}  # of a column that has been deleted
        with self._store.writing() as session:
            forget_marks(session, self._transfer)
        return self._gradebook.add_column(self._transfer.label, self._transfer.out_of)

    def _resized(self, column: Column) -> Column:
        out_of = self._transfer.out_of
        if not self._transfer.whole_class:
            message = f"The column is not out of {out_of:g}. A teacher of the whole class must send first."
            raise SiteError("other_maximum", message)
        return self._gradebook.set_maximum(column, out_of)

    def _keep(self, typed: Mapping[str, Mark], is_resized: bool) -> None:
        kept = {id: typed[id] for id in self._with_status(WAITING) if id in typed}
        # Or a later maximum could give a teacher's mark the points of an old one of ours.
        self._remember({user_id: [BLANK] for user_id, mark in kept.items() if mark != BLANK})
        for user_id, mark in kept.items():
            reason = f"The gradebook held {mark}, which Peerlens did not put there. It was kept."
            if mark == BLANK:
                reason = "Someone cleared or excused the grade that Peerlens had sent. It was left so."
            elif is_resized:
                reason += f" It should now show as {mark.scaled_to(self._transfer.out_of)}."
            self._record([user_id], KEPT, reason)

    def _keep_percentages(self, column: Column, before: Mapping[str, Mark]) -> None:
        """Canvas keeps the points under a new maximum, which would turn 14 of 15 into 14 of 100."""
        staying = {id: mark for id, mark in before.items() if self._statuses.get(id) != WAITING}
        after = (self._gradebook.marks(column) if staying else None) or {}
        for user_id, mark in staying.items():
            shown = after.get(user_id)
            if shown and not (shown.out_of == column.out_of and same_percentage(shown, mark)):
                self._gradebook.post(column, user_id, mark.scaled_to(self._transfer.out_of), replaces=True)

    def _post(self, column: Column, shown: Mapping[str, Mark] | None) -> None:
        waiting = self._with_status(WAITING)
        self._remember({id: list({*self._sent.get(id, [BLANK]), self._marks[id]}) for id in waiting})
        for user_id in waiting:
            replaces = self._transfer.overwrite or user_id in (shown or ())
            refusal = self._gradebook.post(column, user_id, self._marks[user_id], replaces=replaces)
            if refusal is None:
                self._record([user_id], POSTED)
            else:
                self._record([user_id], WAITING if refusal.may_pass else REFUSED, refusal.reason)

    def _confirm(self, column: Column) -> None:
        posted = self._with_status(POSTED)
        shown = self._gradebook.marks(column) if posted else None
        if shown is None:
            return
        confirmed = []
        for user_id in posted:
            mark, sent = shown.get(user_id), self._marks[user_id]
            if mark and same_percentage(mark, sent):
                confirmed.append(user_id)
            elif mark and sent.points > sent.out_of and mark.points == mark.out_of:
                self._remember({user_id: [mark]})
                self._record([user_id], SENT, f"The gradebook allows no bonus, so it shows {sent} as {mark}.")
            else:
                self._record([user_id], WAITING, f"The gradebook accepted it, but shows {mark or 'nothing'}.")
        self._record(confirmed, SENT)
        self._remember({user_id: [self._marks[user_id]] for user_id in confirmed})

    def _with_status(self, wanted: str) -> list[str]:
        return [user_id for user_id, status in self._statuses.items() if status == wanted]

    def _record(self, user_ids: Sequence[str], status: str, error: str | None = None) -> None:
        for batch in _batches(user_ids):
            with self._store.writing() as session:
                record_scores(session, self._transfer, batch, status, error)
        self._statuses |= dict.fromkeys(user_ids, status)

    def _remember(self, marks: Mapping[str, Sequence[Mark]]) -> None:
        for batch in _batches(list(marks)):
            with self._store.writing() as session:
                remember_marks(session, self._transfer, {user_id: marks[user_id] for user_id in batch})


def _batches(user_ids: Sequence[str]) -> Iterator[Sequence[str]]:
    return (user_ids[start : start + ROWS_PER_WRITE] for start in range(0, len(user_ids), ROWS_PER_WRITE))

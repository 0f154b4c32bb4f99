"""Under which assignment each part of an uploaded file is saved. Nothing is replaced unasked."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import PurePath

from schemas.errors import InputError
from schemas.options import load_options
from schemas.reading.cells import folded, quoted
from schemas.review_set import ReviewSet
from service.workspace.standing import titles
from service.workspace.visitors import Visitor
from worker.store.assignments import analyses_in_use, list_assignments, standing_among
from worker.store.database import Session
from worker.store.pending_uploads import PendingUpload
from worker.store.tenants import lock_tenant

NEW, SKIP = "new", "skip"
_NEXT_DRAFT = "next:"  # before an assignment's id


@dataclass(frozen=True)
class Target:
    in_file: tuple[str | None, str | None]  # the course and the assignment that the file names
    assignment: str
    title: str
    is_new: bool
    round: str | None = None  # for a file that names none


def typed_title(text: str | None) -> str:
    title = load_options({"assignment": text}).assignment
    if title is None:
        raise InputError("The assignment has no name.", fix="Type one.", code="unnamed_assignment")
    return title


class Assignments:
    """Those of the course. The form has the fields `target:N` and `title:N` for the file's Nth assignment."""

    def __init__(self, session: Session, visitor: Visitor, lock: bool = False) -> None:
        if lock:
            lock_tenant(session, visitor.tenant_id)
        found = [each.assignment for each in list_assignments(session, visitor.tenant_id, visitor.course)]
        title_of = titles(session, visitor)
        self.names = {each.id: each.assignment for each in found}
        self.titles = {each.id: title_of(each) for each in found}
        in_use = analyses_in_use(session, list(self.names))
        self._rounds = {id: {each.round for each in in_use[id]} for id in self.names}
        standing = {each.id: standing_among(in_use[each.id], each.round) for each in found}
        self._standing_rounds = {id: analysis.round for id, analysis in standing.items() if analysis}

    def suggested(self, pending: PendingUpload, review_sets: Sequence[ReviewSet]) -> dict[str, str]:
        """A target is left blank wherever the instructor must choose."""
        is_one_course = len({each.course for each in review_sets}) == 1
        fields: dict[str, str] = {}
        for place, review_set in enumerate(review_sets):
            named = review_set.title or review_set.assignment
            title = named or PurePath(pending.file_name).stem
            known = self._called(review_set.assignment) | self._called(title)
            if pending.assignment_id:
                # With no assignment or round in the file, it may hold late reviews or the next draft.
                is_meant = (
                    pending.assignment_id in known
                    if named
                    else bool(review_set.round) and len(review_sets) == 1
                )
                target = pending.assignment_id if is_meant else ""
            else:
                target = "" if known else NEW
            fields |= {f"target:{place}": target if is_one_course else "", f"title:{place}": title}
        return fields

    def chosen(self, fields: Mapping[str, str], review_sets: Sequence[ReviewSet]) -> list[Target]:
        """Raises InputError."""
        targets: list[Target] = []
        for place, review_set in enumerate(review_sets):
            choice, in_file = fields.get(f"target:{place}", ""), (review_set.course, review_set.assignment)
            known_id = choice.removeprefix(_NEXT_DRAFT)
            if choice == NEW:
                title = typed_title(fields.get(f"title:{place}"))
                self.require_free(title, also=[each.title for each in targets])
                taken = {*self.names.values(), *(each.assignment for each in targets)}
                # The file's own id is kept where it can be, so that a later pull finds the assignment.
                wanted = review_set.assignment or title
                ids = (wanted if number == 1 else f"{wanted[:240]} ({number})" for number in count(1))
                targets.append(Target(in_file, next(id for id in ids if id not in taken), title, True))
            elif (name := self.names.get(known_id)) and all(each.assignment != name for each in targets):
                round = (
                    self._standing_rounds.get(known_id) if choice == known_id else self._next_round(known_id)
                )
                targets.append(Target(in_file, name, self.titles[known_id], False, round))
            elif choice != SKIP:
                problem = "Each assignment of the file needs a place of its own."
                raise InputError(problem, fix="Choose where to save it.", code="no_target")
        if not targets:
            raise InputError("Everything is left out.", fix="Choose what to save.", code="no_target")
        return targets

    def require_free(self, title: str, but: str | None = None, also: Sequence[str] = ()) -> None:
        others = [each for id, each in self.titles.items() if id != but]
        if folded(title) in map(folded, (*others, *also)):
            problem = f"The course already has an assignment called {quoted(title)}."
            raise InputError(problem, fix="Type another name.", code="name_taken")

    def _next_round(self, id: str) -> str:
        taken = self._rounds[id]
        return next(name for name in map(str, count(len(taken) + 1)) if name not in taken)

    def _called(self, name: str | None) -> set[str]:
        return {
            id for id in self.names if name and folded(name) in map(folded, (self.names[id], self.titles[id]))
        }

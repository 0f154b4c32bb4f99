"""Erasing one student from everything, while the rest of the class keeps its reports.

Each piece is rewritten outside the write lock, and saved only if nobody has changed it meanwhile.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import ColumnElement, Table, and_, delete, false, or_, select, update

from schemas.corrections import without_student
from schemas.errors import InputError
from schemas.events import OPTION
from schemas.reading.building.model_requirements import require_fittable
from schemas.reading.building.roster_matching import name_key
from schemas.reading.cells import spelling_key
from schemas.review_set import ReviewSet
from worker.store.analyses import load_input
from worker.store.assignments import waiting_upload
from worker.store.corrections import dump_corrections, load_corrections
from worker.store.database import Session, Store
from worker.store.erasure import (
    delete_dependents,
    delete_in_steps,
    erase_analyses,
    last_step,
    step,
    table_of,
    tables_with,
    within,
)
from worker.store.events import collected_option
from worker.store.jobs import requeue
from worker.store.rosters import assignment_roster, course_roster, dump_roster, load_roster, roster_sent_with
from worker.store.submissions import PackedReviews, pack, people_in
from worker.store.tables import (
    FAILED,
    UNFINISHED,
    Analysis,
    Assignment,
    CollectedEntry,
    Collection,
    CourseRoster,
    RoundCorrections,
    StoredInput,
    StoredReport,
)
from worker.store.tenants import get_tenant, saved_defaults, set_defaults

Place = tuple[str, str | None]  # a course and an assignment

_KNOWN_BY = ("id", "name", "email", "lms_user_id", "sis_id", "login")


@dataclass(frozen=True)
class Erased:
    deleted: int
    refitted: list[Analysis]
    collected: int = 0  # reviews and withdrawals that came as events


@dataclass
class _Student:
    id: str
    scope: dict[str, str]  # the tenant, and perhaps one course
    typed: dict[Place, set[str]] = field(
        default_factory=dict
    )  # names that an assignment has joined to theirs
    aliases: set[str] = field(default_factory=set)  # in rosters and on platforms
    classmates: set[str] = field(default_factory=set)

    @property
    def tenant_id(self) -> str:
        return self.scope["tenant_id"]

    def names_in(self, holder: Analysis | Collection) -> set[str]:
        """In another assignment the same typed name may mean someone else."""
        return {self.id, *self.typed.get((holder.course or "", holder.assignment), ())}

    def is_entry(self, person: Mapping[str, Any]) -> bool:
        """A roster may be keyed by other ids than the reviews are."""
        if person["id"] in self.classmates:
            return False
        known_as = (person.get(name) for name in _KNOWN_BY)
        return person["id"] in self.aliases or any(id_ and self.is_spelled(id_) for id_ in known_as)

    def is_spelled(self, text: str) -> bool:
        """Also in another letter case, unless the reports took that for another student."""
        return text not in self.classmates and spelling_key(text) == spelling_key(self.id)


def erase_student(store: Store, tenant_id: str, student_id: str, course: str | None = None) -> Erased:
    """Every report that the student's reviews went into goes. Call it outside any transaction.

    Those still in use are fitted again without the student, under the same id. Earlier versions are deleted.
    """
    scope = {"tenant_id": tenant_id} if course is None else {"tenant_id": tenant_id, "course": course}
    student = _identify(store, student_id, scope)
    # First what could bring the student into a new analysis, and what only the inputs' aliases can find.
    collected = _erase_from_collections(store, student)  # while the rosters still tell their other ids
    _erase_from_defaults(store, student)
    _erase_from_course_rosters(store, student)
    _erase_own_rows(store, student)
    deleted, refitted = _erase_from_analyses(store, student)
    _erase_from_corrections(store, student)
    _erase_own_rows(store, student)
    with last_step(store, tenant_id):
        return Erased(deleted, refitted, collected)


def _identify(store: Store, student_id: str, scope: dict[str, str]) -> _Student:
    student = _Student(student_id, scope)
    with store.reading() as session:
        get_tenant(session, student.tenant_id)
        joins = select(Assignment.course, Assignment.assignment, Assignment.joined_names).filter_by(**scope)
        for course, assignment, joined_names in session.execute(joins):
            student.typed[course, assignment] = _typed_for(student_id, joined_names or {})
        for analysis in _mentioning(session, student):
            review_set = load_input(session, analysis)
            student.classmates |= {*review_set.authors, *review_set.reviewers} - student.names_in(analysis)
            for person in review_set.roster:
                if person.id == student_id:
                    student.aliases |= person.identifiers
        for table in tables_with("student_id", "user_id"):
            student.aliases |= set(
                session.scalars(select(table.c.user_id).where(_own_rows(table, student, {student_id})))
            )
    return student


def _typed_for(student_id: str, joined_names: Mapping[str, str]) -> set[str]:
    return {typed for typed, meant in joined_names.items() if meant == student_id}


def _mentioning(session: Session, student: _Student) -> Iterator[Analysis]:
    names = {student.id}.union(*student.typed.values())
    mentions = or_(*(StoredInput.people.contains(json.dumps(name), autoescape=True) for name in names))
    query = select(Analysis).filter_by(**student.scope).join(StoredInput).where(mentions)
    for analysis in session.scalars(query.order_by(Analysis.number)).all():
        # SQLite's search ignores letter case.
        if not student.names_in(analysis).isdisjoint(json.loads(_people(session, analysis) or "[]")):
            yield analysis


def _people(session: Session, analysis: Analysis) -> str | None:
    return session.scalar(select(StoredInput.people).filter_by(analysis_id=analysis.id))


def _erase_from_analyses(store: Store, student: _Student) -> tuple[int, list[Analysis]]:
    """Until none is left, as a correction may copy an input meanwhile."""
    deleted, refitted = 0, dict[str, Analysis]()
    while True:
        with store.reading() as session:
            found = {analysis: _is_in_use(session, analysis) for analysis in _mentioning(session, student)}
        if not found:
            return deleted, list(refitted.values())
        doomed = []
        for analysis, is_in_use in found.items():
            try:
                if not is_in_use:
                    doomed.append(analysis.id)
                elif refit := _rewrite_input(store, analysis, student):
                    refitted[refit.id] = refit
            except InputError:  # too little of the class is left
                doomed.append(analysis.id)
        deleted += erase_analyses(store, student.tenant_id, Analysis.id.in_(doomed))


def _is_in_use(session: Session, analysis: Analysis) -> bool:
    if analysis.status in UNFINISHED or analysis.is_round_report:
        return True
    if analysis.status == FAILED:
        return False
    return analysis.assignment_id is None or waiting_upload(session, analysis.assignment_id) is analysis


def _rewrite_input(store: Store, analysis: Analysis, student: _Student) -> Analysis | None:
    """Returns the analysis if it must be fitted again. Raises InputError if it cannot be."""
    with store.reading() as session:
        people = _people(session, analysis)
        review_set, roster = load_input(session, analysis), roster_sent_with(session, analysis)
    names = student.names_in(analysis)
    took_part = names & people_in(review_set)
    rest = pack(
        _without(review_set, took_part),
        [person for person in roster if not (person.id in names or student.is_entry(vars(person)))],
    )
    if took_part:
        delete_dependents(
            store, student.tenant_id, table_of(StoredReport), StoredReport.analysis_id == analysis.id
        )
    with step(store, student.tenant_id) as session:
        if _people(session, analysis) != people:
            return None
        session.execute(update(StoredInput).filter_by(analysis_id=analysis.id).values(rest.stored))
        return _refit(session, analysis.id, rest) if took_part else None


def _without(review_set: ReviewSet, names: set[str]) -> ReviewSet:
    for name in names:
        review_set = without_student(review_set, name)
    require_fittable(review_set)
    if names & people_in(review_set):
        raise InputError("The student cannot be taken out.", fix="Erase the analysis.", code="inseparable")
    return review_set


def _refit(session: Session, analysis_id: str, rest: PackedReviews) -> Analysis:
    session.execute(delete(StoredReport).filter_by(analysis_id=analysis_id))
    analysis = session.get_one(Analysis, analysis_id)
    analysis.student_count, analysis.review_count = rest.counts["student_count"], rest.counts["review_count"]
    analysis.is_current = analysis.is_round_report = False
    analysis.converged, analysis.finished_at, analysis.attempts = None, None, 0
    requeue(session, analysis)
    return analysis


def _erase_from_corrections(store: Store, student: _Student) -> None:
    corrected = select(Assignment.id).filter_by(**student.scope).where(Assignment.corrections_version > 0)
    with store.reading() as session:
        assignment_ids = session.scalars(corrected).all()
    for assignment_id in assignment_ids:
        while not _rewrite_corrections(store, assignment_id, student):
            pass


def _rewrite_corrections(store: Store, assignment_id: str, student: _Student) -> bool:
    """False if they changed meanwhile."""
    of_assignment = {"assignment_id": assignment_id}
    with store.reading() as session:
        version = session.scalar(select(Assignment.corrections_version).filter_by(id=assignment_id))
        rounds = session.scalars(select(RoundCorrections.round).filter_by(**of_assignment)).all()
        rounds = rounds or [""]  # an export may have joined names
        before = {round: load_corrections(session, assignment_id, round) for round in rounds}
    after = {round: corrections.without_student(student.id) for round, corrections in before.items()}
    if after == before:
        return True
    contents = {round: dump_corrections(corrections) for round, corrections in after.items()}
    with step(store, student.tenant_id) as session:
        assignment = session.get(Assignment, assignment_id)
        if assignment is None or assignment.corrections_version != version:
            return False
        for round, content in contents.items():
            session.execute(
                update(RoundCorrections).filter_by(**of_assignment, round=round).values(content=content)
            )
        assignment.joined_names = dict(after[rounds[0]].joined_names) or None
        assignment.corrections_version += 1
    return True


def _erase_from_defaults(store: Store, student: _Student) -> None:
    while "course" not in student.scope:
        with store.reading() as session:
            defaults = saved_defaults(session, student.tenant_id)
        if (rest := _options_without(defaults, student)) == defaults:
            return
        with step(store, student.tenant_id) as session:
            if saved_defaults(session, student.tenant_id) == defaults:
                set_defaults(session, student.tenant_id, rest)


def _erase_from_course_rosters(store: Store, student: _Student) -> None:
    with store.reading() as session:
        rosters = session.execute(
            select(CourseRoster.course, CourseRoster.roster).filter_by(**student.scope)
        ).all()
    for course, content in rosters:
        roster = load_roster(content)
        rest = [person for person in roster if not student.is_entry(vars(person))]
        if len(rest) < len(roster):
            unchanged = {"tenant_id": student.tenant_id, "course": course, "roster": content}
            without = dump_roster(rest)
            change = update(CourseRoster).values(roster=without) if without else delete(CourseRoster)
            with step(store, student.tenant_id) as session:
                session.execute(change.filter_by(**unchanged))


def _options_without(options: Mapping[str, Any], student: _Student) -> dict[str, Any]:
    rest = dict(options)
    if roster := options.get("roster"):
        rest["roster"] = [person for person in roster if not student.is_entry(person)]
    if joined_names := options.get("joined_names"):
        rest["joined_names"] = {
            typed: meant for typed, meant in joined_names.items() if student.id not in (typed, meant)
        }
    return rest


def _erase_from_collections(store: Store, student: _Student) -> int:
    with store.reading() as session:
        collections = session.scalars(select(Collection).filter_by(**student.scope)).all()
    return sum(_erase_from_collection(store, collection, student) for collection in collections)


def _roster_of(session: Session, collection: Collection) -> Sequence[Mapping[str, Any]]:
    """The one that its rows are read with."""
    tenant_id, course = collection.tenant_id, collection.course
    if own := collected_option(session, collection, "roster"):
        return list(own)
    kept = assignment_roster(session, tenant_id, course, collection.assignment)
    kept = kept or course_roster(session, tenant_id, course)
    return [vars(person) for person in kept] or saved_defaults(session, tenant_id).get("roster") or []


def _other_ids(student: _Student, named: set[str], roster: Sequence[Mapping[str, Any]]) -> set[str]:
    """Those of `named` that the roster gives to the student and to nobody else, such as an email address."""

    def key(id_: str) -> str:
        return spelling_key(name_key(id_))

    entries = [{key(person[name]) for name in _KNOWN_BY if person.get(name)} for person in roster]
    erased = key(student.id)
    own = [ids for ids in entries if erased in ids]
    if len(own) != 1:
        return set()
    theirs = own[0].difference(*(ids for ids in entries if erased not in ids))
    if student.id.isdecimal():  # then a second number is more likely a classmate whom the roster lacks
        theirs = {id_ for id_ in theirs if not id_.isdecimal()}
    return {id_ for id_ in named - student.classmates if id_ and key(id_) in theirs}


def _erase_from_collection(store: Store, collection: Collection, student: _Student) -> int:
    entry = CollectedEntry
    inside = entry.collection_id == collection.id
    with store.reading() as session:
        names = select(entry.author).where(inside).union(select(entry.reviewer).where(inside))
        named, spellings = set(session.scalars(names)), student.names_in(collection)
        if student.id in named:  # reading takes these for slips
            spellings |= set(filter(student.is_spelled, named))
        spellings |= _other_ids(student, named, _roster_of(session, collection))
        options = session.execute(select(entry.key, entry.content).where(inside, entry.kind == OPTION)).all()
    rewritten = []
    for key, content in options:
        option = json.loads(content)
        spellings |= _typed_for(student.id, option.get("joined_names") or {})
        if (rest := _options_without(option, student)) != option:
            rewritten.append((key, content, json.dumps(rest)))
    theirs = and_(inside, or_(entry.author.in_(spellings), entry.reviewer.in_(spellings)))
    count = delete_in_steps(store, student.tenant_id, table_of(entry), theirs)
    if not (count or rewritten):
        return 0
    with step(store, student.tenant_id) as session:
        for key, content, without in rewritten:
            session.execute(
                update(entry).where(inside).filter_by(key=key, content=content).values(content=without)
            )
        # A report that is being put together from the reviews as they were must not be stored.
        following = Collection.version + 1
        changes = {"version": following, "reported_version": following, "refusal": None}
        session.execute(update(Collection).filter_by(id=collection.id).values(changes))
    return count


def _erase_own_rows(store: Store, student: _Student) -> None:
    ids = {student.id} | student.aliases - student.classmates
    for table in tables_with("student_id"):
        delete_in_steps(store, student.tenant_id, table, _own_rows(table, student, ids))
    # Such as files that have not been read yet, in which a student cannot be told from the rest.
    for table in tables_with(*student.scope):
        if table.info.get("holds_students"):
            delete_in_steps(store, student.tenant_id, table, within(table, student.scope))


def _own_rows(table: Table, student: _Student, ids: set[str]) -> ColumnElement[bool]:
    theirs = and_(table.c.tenant_id == student.tenant_id, table.c.student_id.in_(ids))
    return and_(theirs, _belongs_to(table, student.scope["course"])) if "course" in student.scope else theirs


def _belongs_to(table: Table, course: str) -> ColumnElement[bool]:
    """By its own column, or through the rows that it hangs from."""
    if "course" in table.c:
        return table.c.course == course
    parents = [
        key.parent.in_(select(key.column).where(_belongs_to(key.column.table, course)))
        for key in table.foreign_keys
    ]
    return or_(false(), *parents)

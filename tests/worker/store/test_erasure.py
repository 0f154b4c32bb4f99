from dataclasses import replace
from datetime import timedelta

import pytest

from schemas.corrections import Corrections, ExcludedReview
from schemas.review_set import Person
from tests.worker.school import review_set
from tests.worker.store.contents import everything_stored, rows_by_table
from worker.store import analyses, credentials, erasure, links, receipts, tenants
from worker.store.corrections import change_corrections, load_corrections
from worker.store.errors import NotFoundError
from worker.store.leases import LeaseLostError
from worker.store.rosters import course_roster, set_course_roster
from worker.store.student_erasure import Erased, erase_student
from worker.store.submissions import pack, submit
from worker.tasks.upkeep import apply_retention

ADA = "pupil-003"
CLASS = replace(review_set(12, "pupil-"), roster=(Person(ADA, "Ada Quill", "ada@school.example"),))


def use_everything(school, **names):
    """An earlier report, and a current one with corrections, a link and a receipt."""
    school.analysed(CLASS, **names)
    corrections = Corrections({ADA: 5.0, "pupil-005": 4.0}, None, (ExcludedReview("pupil-004", ADA),))
    change_corrections(school.store, school.assignment(**names), lambda *_: corrections)
    current = school.complete(school.claim())
    school.write(links.issue_link, current, timedelta(hours=1), ADA)
    school.write(
        lambda session: receipts.keep_answer(
            session,
            school.id,
            receipts.RequestKey(current.id, "body"),
            names,
            [analyses.get_analysis(session, school.id, current.id)],
        )
    )
    return current


def test_an_erased_tenant_leaves_no_row_or_byte_and_others_lose_nothing(school, other):
    other.analysed()
    before = rows_by_table(school.store)
    use_everything(school)
    school.write(credentials.issue_key, school.id)
    assert b"pupil-" in everything_stored(school.store)

    erasure.erase(school.store, school.id)
    assert b"pupil-" not in everything_stored(school.store)
    assert rows_by_table(school.store) == {
        table: [row for row in rows if school.id not in row.values()] for table, rows in before.items()
    }


@pytest.mark.parametrize("scope", ["assignment", "course"])
def test_an_erased_assignment_or_course_leaves_no_row_or_byte(school, other, scope):
    kept = [school.analysed(course="physics"), other.analysed()]
    use_everything(school, course="biology", assignment="secret-essay")
    if scope == "course":
        erasure.erase(school.store, school.id, "biology")
    else:
        erasure.erase(school.store, school.id, "biology", "secret-essay")
    stored = everything_stored(school.store)
    assert (b"pupil-" in stored, b"secret-essay" in stored) == (False, False)
    assert {row["id"] for row in rows_by_table(school.store)["analyses"]} == {
        analysis.id for analysis in kept
    }


def test_a_mistyped_course_does_not_look_erased(school):
    school.analysed()
    with pytest.raises(NotFoundError):
        erasure.erase(school.store, school.id, "Biology")


def test_an_erased_student_leaves_no_trace_and_the_class_gets_a_new_report(school):
    current, unnamed = use_everything(school), school.analysed(CLASS, assignment=None)
    school.write(tenants.set_defaults, school.id, {"roster": [{"id": ADA, "name": "Ada Quill"}]})
    erased = erase_student(school.store, school.id, ADA)

    assert (erased.deleted, {analysis.id for analysis in erased.refitted}) == (1, {current.id, unnamed.id})
    stored = everything_stored(school.store)
    assert [text for text in (ADA, "Quill", "ada@") if text.encode() in stored] == []
    school.complete(school.claim())
    school.complete(school.claim())
    assert school.current_id() == current.id
    assert len(school.read(analyses.load_report, current)["students"]) == 11
    assert school.read(load_corrections, current.assignment_id) == Corrections({"pupil-005": 4.0})


def test_a_fit_under_way_cannot_bring_an_erased_student_back(school):
    school.submit(CLASS)
    running = school.claim()
    erase_student(school.store, school.id, ADA)
    with pytest.raises(LeaseLostError):
        school.complete(running)


def test_erasing_a_student_spares_namesakes_elsewhere(school, other):
    inside = school.analysed(CLASS)
    spared = [(school, school.analysed(CLASS, course="physics")), (other, other.analysed(CLASS))]
    spared.append((school, school.analysed(review_set(12, "PUPIL-"), assignment="hw2")))
    erased = erase_student(school.store, school.id, ADA, "biology")
    assert [analysis.id for analysis in erased.refitted] == [inside.id]
    assert {tenant.fresh(analysis).status for tenant, analysis in spared} == {"succeeded"}


def test_a_class_too_small_to_refit_is_deleted(school):
    school.analysed(review_set(4))
    erase_student(school.store, school.id, "s000")
    assert erase_student(school.store, school.id, "s001") == Erased(1, [])


def test_retention_erases_what_is_finished_and_old_by_the_shorter_period(school, other):
    old, recent, others = school.analysed(CLASS, assignment="old"), school.analysed(), other.analysed()
    waiting = school.submit()
    for analysis, days in [(old, 31), (recent, 29), (others, 400), (waiting, 31)]:
        school.backdate(analysis, "created_at", days=days)

    def left():
        apply_retention(school.store)
        return {row["id"] for row in rows_by_table(school.store)["analyses"]}

    assert len(left()) == 4
    school.write(tenants.set_retention, school.id, 30)
    assert left() == {recent.id, others.id, waiting.id}
    assert b"pupil-" not in everything_stored(school.store)
    school.store.settings = replace(school.store.settings, retention_days=7)
    assert left() == {waiting.id}


def test_an_earlier_draft_is_never_current_while_the_rounds_are_refitted(school):
    first, second = school.analysed(CLASS, round="1"), school.analysed(CLASS, round="2")
    erase_student(school.store, school.id, ADA)
    assert (school.complete(school.claim()).id, school.current_id()) == (first.id, None)
    school.complete(school.claim())
    assert (school.fresh(first).is_round_report, school.current_id()) == (True, second.id)


def test_an_erased_student_leaves_kept_rosters_and_joined_names(school):
    classmate = Person("pupil-004", "Ben Ash")
    set_course_roster(school.store, school.id, "biology", [*CLASS.roster, classmate])
    packed = pack(
        replace(CLASS, course="biology", assignment="hw1"), [*CLASS.roster, classmate], {"Adda": ADA}
    )
    school.write(submit, school.id, packed, source="api")
    erase_student(school.store, school.id, ADA, "biology")
    assert [text for text in (ADA, "Quill", "Adda") if text.encode() in everything_stored(school.store)] == []
    assert school.read(course_roster, school.id, "biology") == (classmate,)


def test_a_name_joined_to_the_erased_student_means_someone_else_in_another_assignment(school):
    joined = pack(replace(CLASS, course="biology", assignment="hw1"), (), {"s001": ADA})
    school.write(submit, school.id, joined, source="api")
    school.complete(school.claim())
    namesakes = school.analysed(assignment="hw2")
    erase_student(school.store, school.id, ADA)
    assert school.fresh(namesakes).status == "succeeded"

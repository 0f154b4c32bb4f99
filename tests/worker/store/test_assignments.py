from itertools import permutations

import pytest

from tests.worker.school import review_set
from worker.store import analyses, assignments, jobs
from worker.store.errors import ConflictError, NotFoundError


def test_a_corrected_export_becomes_current_and_the_old_report_is_kept(school):
    old, new = school.analysed(review_set(12)), school.analysed(review_set(11))
    assert school.current_id() == new.id
    assert len(school.read(analyses.load_report, old)["students"]) == 12


def test_the_newest_export_is_current_in_whatever_order_the_fits_finish(school):
    for order in permutations(range(3)):
        submitted = [school.submit(assignment=str(order)) for _ in range(3)]
        claimed = [school.claim() for _ in range(3)]
        for index in order:
            school.complete(claimed[index])
        assert [school.fresh(analysis).is_current for analysis in submitted] == [False, False, True]


@pytest.mark.parametrize(
    "partial", [review_set(6), review_set(12, "another-section-"), review_set(12, skip=2)]
)
def test_an_export_that_lost_much_of_the_class_needs_replace(school, partial):
    whole = school.analysed()
    held = school.analysed(partial)
    assert (held.status, held.held, school.current_id()) == ("succeeded", "smaller_class", whole.id)
    assert school.analysed(partial).held == "smaller_class"
    assert school.analysed(partial, replace=True).id == school.current_id()


def test_a_partial_export_is_measured_against_a_whole_one_that_still_waits(school):
    school.submit(review_set(12))
    assert school.submit(review_set(6)).held == "smaller_class"


def test_a_person_can_accept_a_held_report(school):
    school.analysed()
    held = school.analysed(review_set(6))
    school.write(assignments.make_current, held)
    assert (school.current_id(), school.fresh(held).held) == (held.id, None)


def test_an_unconverged_fit_never_displaces_a_converged_one(school):
    assert school.analysed(converged=False).id == school.current_id()
    good = school.analysed()
    assert school.analysed(converged=False, replace=True).held == "not_converged"
    assert school.current_id() == good.id


def test_a_failure_leaves_the_report_current_and_shows_beside_it(school):
    good, failed = school.analysed(), school.submit()
    school.write(jobs.fail_job, school.claim(), "deadline", "Out of time.")
    (state,) = school.read(assignments.list_assignments, school.id, "biology")
    assert (state.current.id, state.latest.id, state.latest.error) == (good.id, failed.id, "Out of time.")
    with pytest.raises(ConflictError):
        school.write(assignments.make_current, failed)


def test_an_export_without_an_assignment_id_replaces_nothing(school):
    named, unnamed = school.analysed(), school.analysed(assignment=None)
    assert (school.current_id(), unnamed.is_current, unnamed.held) == (named.id, False, None)


def test_assignments_of_one_name_never_collide(school, other):
    places = [
        (school, "a/b", "c"),
        (school, "a", "b/c"),
        (school, "A", "b/c"),
        (school, None, "c"),
        (other, "a/b", "c"),
    ]
    made = [tenant.analysed(course=course, assignment=name).id for tenant, course, name in places]
    assert [tenant.current_id(course, name) for tenant, course, name in places] == made
    assert set(school.read(assignments.list_courses, school.id)) == {"A", "a", "a/b"}
    with pytest.raises(NotFoundError):
        other.read(analyses.get_analysis, other.id, made[0])


@pytest.mark.parametrize("text", ["nul\0", "\ud800", "'; --", "%"])
def test_any_text_can_be_looked_up(school, text):
    school.analysed()
    assert school.read(analyses.list_analyses, school.id, course=text) == []
    with pytest.raises(NotFoundError):
        school.read(analyses.get_analysis, school.id, text)


def test_pages_of_analyses_neither_skip_nor_repeat_as_more_arrive(school, other):
    made = [school.submit(assignment=f"hw{number}").id for number in range(5)]
    first = school.read(analyses.list_analyses, school.id, limit=3)
    school.submit()
    other.submit()
    rest = school.read(analyses.list_analyses, school.id, before=first[-1].number)
    assert [analysis.id for analysis in (*first, *rest)] == made[::-1]


def test_rounds_are_listed_in_their_own_order_whichever_came_first(school):
    for round in ("final", "draft 10", "draft 2"):
        school.analysed(round=round)
    listed = school.read(assignments.round_reports, school.id, "biology")
    assert [analysis.round for analysis in listed] == ["draft 2", "draft 10", "final"]

from concurrent.futures import ThreadPoolExecutor

import pytest

from schemas.corrections import Corrections, ExcludedReview
from schemas.errors import InputError
from tests.worker.school import review_set
from worker.store import analyses, assignments, erasure
from worker.store.corrections import (
    accept,
    change_corrections,
    corrections_of,
    load_corrections,
    require_marks_unchanged,
)
from worker.store.errors import ConflictError
from worker.store.tables import Analysis

CORRECTIONS = Corrections({"s011": 5.0}, None, (ExcludedReview("s001", "s000"),))


def test_a_correction_refits_the_newest_whole_export(school):
    school.analysed(review_set(13))
    school.submit(review_set(12))
    school.submit(review_set(5))
    refit = school.correct(CORRECTIONS)
    assert (refit.status, refit.source) == ("queued", "correction")
    assert school.read(analyses.load_input, refit).authors == review_set(12).authors


def test_corrections_survive_the_next_export_and_stay_with_their_assignment(school):
    school.analysed()
    school.correct(CORRECTIONS)
    assert school.read(load_corrections, school.submit().assignment_id) == CORRECTIONS
    for elsewhere in (school.submit(course="physics"), school.submit(assignment=None)):
        assert school.read(load_corrections, elsewhere.assignment_id) == Corrections()


def test_a_grade_for_a_stranger_is_refused_but_one_for_a_student_who_left_blocks_nothing(school):
    school.analysed()
    school.correct(CORRECTIONS)
    school.submit(review_set(11))
    with pytest.raises(InputError, match="not an author"):
        school.correct(Corrections({"stranger": 5.0}))
    assert school.read(load_corrections, school.assignment().id) == CORRECTIONS
    assert school.correct(Corrections({"s011": 5.0, "s002": 4.0}))


def test_marks_stay_with_their_round_which_keeps_its_own_report(school):
    school.analysed(round="1")
    school.correct(CORRECTIONS)
    first = school.complete(school.claim())
    second = school.analysed(review_set(skip=4), round="2")
    assert (school.current_id(), school.read(corrections_of, second)) == (second.id, Corrections())
    assert [each.id for each in school.read(assignments.round_reports, school.id, "biology")] == [
        first.id,
        second.id,
    ]

    school.correct(Corrections({"s002": 4.0}), round="1")
    assert school.read(assignments.pending_refit, second.assignment_id) is None
    refit = school.complete(school.claim())
    assert (refit.is_round_report, school.current_id()) == (True, second.id)
    assert school.read(corrections_of, refit).instructor_grades == {"s011": 5.0, "s002": 4.0}
    assert [school.read(assignments.has_newer_report, each) for each in (first, refit)] == [True, False]


def test_a_rounds_marks_go_with_its_last_analysis(school):
    first = school.analysed(round="1")
    school.correct(CORRECTIONS)
    school.submit(round="2")
    erasure.erase_analyses(school.store, school.id, Analysis.round == "1")
    assert school.read(corrections_of, first) == Corrections()


def test_marks_saved_at_once_are_all_kept_and_share_one_refit(school):
    school.analysed()
    marks = {f"s{number:03d}": 4.0 for number in range(6)}
    with ThreadPoolExecutor(6) as pool:
        refits = set(pool.map(lambda id_: school.correct(Corrections({id_: 4.0})).id, marks))
    assignment = school.assignment()
    assert school.read(load_corrections, assignment.id).instructor_grades == marks
    assert refits == {school.read(assignments.pending_refit, assignment.id).id}


def test_a_mark_saved_while_a_refit_runs_gets_another(school):
    school.analysed()
    running = school.correct(CORRECTIONS)
    school.claim()
    assert school.correct(Corrections({"s002": 4.0})).id != running.id


def test_a_mark_that_a_colleague_changed_meanwhile_is_not_overwritten(school):
    school.analysed()

    def mark_unmarked(stored, _):
        require_marks_unchanged(stored, {"s011": None})
        school.correct(CORRECTIONS)  # between this reading and its saving
        return stored.merged(Corrections({"s011": 2.0}))

    with pytest.raises(ConflictError, match="set to 5"):
        change_corrections(school.store, school.assignment(), mark_unmarked)
    assert school.read(load_corrections, school.assignment().id) == CORRECTIONS


def test_an_accepted_export_gets_the_marks_that_were_saved_while_it_was_held(school):
    school.analysed()
    held = school.analysed(review_set(skip=4))
    school.correct(Corrections({"s002": 4.0}))
    school.complete(school.claim())
    assert school.read(assignments.waiting_upload, held.assignment_id).id == held.id
    refit = school.write(accept, held)
    assert (school.current_id(), refit.status) == (held.id, "queued")
    assert school.read(assignments.waiting_upload, held.assignment_id) is None
    assert school.complete(school.claim()).is_current

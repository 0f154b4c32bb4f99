import pytest

from schemas.corrections import Corrections, ExcludedReview
from schemas.errors import InputError
from tests.worker.school import review_set
from worker.store import analyses
from worker.store.corrections import load_corrections, save_corrections

CORRECTIONS = Corrections({"s011": 5.0}, None, (ExcludedReview("s001", "s000"),))


def test_a_correction_refits_the_newest_whole_export(school):
    school.analysed(review_set(13))
    school.submit(review_set(12))
    school.submit(review_set(5))
    refit = school.write(save_corrections, school.assignment(), CORRECTIONS)
    assert (refit.status, refit.source) == ("queued", "correction")
    assert school.read(analyses.load_input, refit).authors == review_set(12).authors


def test_corrections_survive_the_next_export_and_stay_with_their_assignment(school):
    school.analysed()
    school.write(save_corrections, school.assignment(), CORRECTIONS)
    assert school.read(load_corrections, school.submit().assignment_id) == CORRECTIONS
    for elsewhere in (school.submit(course="physics"), school.submit(assignment=None)):
        assert school.read(load_corrections, elsewhere.assignment_id) == Corrections()


def test_a_grade_for_a_stranger_is_refused_but_one_for_a_student_who_left_blocks_nothing(school):
    school.analysed()
    school.write(save_corrections, school.assignment(), CORRECTIONS)
    school.submit(review_set(11))
    with pytest.raises(InputError, match="not an author"):
        school.write(save_corrections, school.assignment(), Corrections({"stranger": 5.0}))
    assert school.read(load_corrections, school.assignment().id) == CORRECTIONS
    assert school.write(save_corrections, school.assignment(), Corrections({"s011": 5.0, "s002": 4.0}))

import time
from contextlib import closing
from dataclasses import replace
from datetime import timedelta

import pytest

from schemas.corrections import Corrections, ExcludedReview
from tests.worker.school import School, review_set
from worker.process.connections import open_store
from worker.process.shutdown import Shutdown
from worker.settings import Settings
from worker.store import jobs
from worker.store.analyses import load_report
from worker.store.columns import now
from worker.store.corrections import change_corrections
from worker.store.database import FITS
from worker.tasks.fit import Fitter


@pytest.fixture
def school(tmp_path):
    with closing(open_store(Settings(data_dir=tmp_path))) as store:
        yield School(store)


def fit_all(school):
    with closing(Fitter(school.store, FITS, Shutdown())) as fitter:
        while school.read(fitter.has_work):
            fitter.work_once()


def test_corrections_reach_the_report_of_the_next_export(school):
    school.analysed()
    corrections = Corrections({"s005": 6.0}, None, (ExcludedReview("s001", "s000"),))
    change_corrections(school.store, school.assignment(), lambda *_: corrections)
    school.complete(school.claim())
    analysis = school.submit(review_set(13))
    fit_all(school)
    students = {student["id"]: student for student in school.read(load_report, analysis)["students"]}
    assert students["s005"]["instructor_grade"] == 6
    assert (students["s001"]["review_count"], students["s002"]["review_count"]) == (2, 3)


def test_a_fit_past_its_deadline_fails_at_once_with_that_cause(school):
    school.store.settings = replace(school.store.settings, fit_deadline_seconds=1e-6)
    analysis = school.submit()
    fit_all(school)
    assert (school.fresh(analysis).error_code, school.fresh(analysis).attempts) == ("deadline", 1)


def test_a_fault_of_ours_is_a_stated_failure_that_quotes_no_data(school, monkeypatch):
    monkeypatch.setattr("worker.analysis.report.analyse", lambda reviews, _: {}[reviews.authors[0]])
    analysis = school.submit()
    fit_all(school)
    assert (school.fresh(analysis).status, school.fresh(analysis).error_code) == ("failed", "internal_error")
    assert "s000" not in school.fresh(analysis).error


def test_a_job_that_overruns_gives_way_only_to_one_that_waits(school, monkeypatch):
    monkeypatch.setattr("worker.tasks.fit.OVERRUN_SECONDS", 0)
    slow, waiting = school.submit(), school.submit(review_set(13))
    fit_all(school)
    slow, waiting = school.fresh(slow), school.fresh(waiting)
    assert (slow.status, slow.large, slow.attempts) == ("queued", True, 0)
    assert (waiting.status, waiting.large) == ("succeeded", False)


def test_fits_let_a_burst_pass_but_do_not_wait_for_an_endless_one(school, monkeypatch):
    clock = {"now": now()}
    monkeypatch.setattr(jobs, "now", lambda: clock["now"])
    for number in range(jobs.BURST_JOBS + 1):
        assert not school.read(jobs.in_a_burst)
        school.submit(course=f"course{number}")
    assert school.read(jobs.in_a_burst)

    started = []
    monkeypatch.setattr(Fitter, "run", lambda _, job: started.append(time.monotonic()))
    monkeypatch.setattr("worker.tasks.fit.BURST_WAIT_SECONDS", 0.3)
    asked = time.monotonic()
    with closing(Fitter(school.store, FITS, Shutdown())) as fitter:
        fitter.work_once()
    assert started[0] - asked >= 0.3

    clock["now"] = now() + timedelta(seconds=1)
    assert not school.read(jobs.in_a_burst)

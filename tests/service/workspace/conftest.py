import pytest

from schemas.corrections import apply_corrections
from tests.service.workspace.reader import Reader
from worker.analysis.report import analyse
from worker.store.analyses import load_input
from worker.store.corrections import corrections_of
from worker.store.database import FITS
from worker.store.jobs import Outcome, claim_job, complete_job


@pytest.fixture
def invited(app, tenant):
    """Call it for another instructor of course 5, in a browser of their own."""
    return lambda: Reader(app).accept(tenant.name)


@pytest.fixture
def newcomer(invited):
    """In a course that is still empty."""
    return invited()


@pytest.fixture
def teacher(invited, tenant, finish):
    """At the report of the course's one assignment."""
    tenant.upload(course="5", assignment="Essay")
    finish()
    return invited().go("Essay")


@pytest.fixture
def fit(store, sampler):
    """Call it to do the worker's part in full, where `finish` only hands out a prepared report."""

    def fit_queued():
        while True:
            with store.writing() as session:
                if (job := claim_job(session, FITS)) is None:
                    return
                review_set = apply_corrections(load_input(session, job), corrections_of(session, job))
            outcome = Outcome.of(analyse(review_set, sampler))
            with store.writing() as session:
                complete_job(session, job, outcome)

    return fit_queued

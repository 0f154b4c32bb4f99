from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.worker.school import review_set
from worker.store import analyses, deliveries, jobs, submissions
from worker.store.database import FITS, LARGE_FITS, Store
from worker.store.errors import ConflictError
from worker.store.leases import LeaseLostError
from worker.tasks.upkeep import recover_lost_jobs


def lose_worker(school, job):
    school.backdate(job, "due_at", seconds=1)
    recover_lost_jobs(school.store)


def events(school):
    return [delivery.event for delivery in school.read(deliveries.list_deliveries, school.id)]


def test_workers_that_claim_together_never_share_a_job(school, other):
    submitted = [tenant.submit(assignment=f"hw{n}").id for n in range(10) for tenant in (school, other)]

    def drain(_):
        claimed = []
        while school.read(jobs.has_due_job, FITS):
            claimed += [job.id for job in [school.claim()] if job]
        return claimed

    with ThreadPoolExecutor(6) as pool:
        claimed = [job for share in pool.map(drain, range(6)) for job in share]
    assert sorted(claimed) == sorted(submitted)


def test_of_two_workers_with_the_same_job_only_the_holder_of_the_lease_finishes_it(school):
    school.submit()
    stale = school.claim()
    lose_worker(school, stale)
    holder = school.claim()

    with pytest.raises(LeaseLostError):
        school.write(jobs.renew_lease, stale, "sampling")
    with pytest.raises(LeaseLostError):
        school.complete(stale)
    assert school.complete(holder).status == "succeeded"
    with pytest.raises(LeaseLostError):
        school.write(jobs.fail_job, stale, "late", "Too late.")
    with pytest.raises(LeaseLostError):
        school.complete(holder)
    assert events(school) == ["report.ready"]


def test_a_lease_renewed_just_before_the_sweep_acts_is_kept(school):
    school.submit()
    job = school.claim()
    school.backdate(job, "due_at", seconds=1)
    (expired,) = school.read(jobs.expired_jobs)
    school.write(jobs.renew_lease, job, "sampling")
    school.write(jobs.recover_job, expired)
    assert (school.fresh(job).status, school.fresh(job).stage) == ("running", "sampling")


def test_a_job_that_keeps_killing_its_worker_fails_and_blocks_nothing(school):
    poison, innocent = school.submit(), school.submit(assignment="hw2")
    for _ in range(jobs.MAX_ATTEMPTS):
        job = school.claim()
        assert job.id == poison.id
        lose_worker(school, job)
    assert (school.fresh(poison).status, school.fresh(poison).error_code) == ("failed", "worker_lost")
    assert events(school) == ["report.failed"]
    assert school.claim().id == innocent.id


def test_a_job_waits_before_its_retry_and_lets_others_pass(school):
    first, second = school.submit(), school.submit(assignment="hw2")
    school.write(jobs.retry_job, school.claim(), "fit_failed", "It died.")
    assert school.claim().id == second.id
    assert school.fresh(first).due_at > school.fresh(first).created_at


def test_shutdowns_cost_a_job_no_attempts(school):
    school.submit()
    for _ in range(jobs.MAX_ATTEMPTS + 1):
        school.write(jobs.release_job, school.claim())
    assert school.claim().attempts == 1


def test_a_busy_tenant_does_not_starve_another(school, other):
    for number in range(5):
        school.submit(assignment=f"hw{number}")
    school.claim()
    other.submit(assignment="a")
    other.submit(assignment="b")
    assert [school.claim().tenant_id for _ in range(4)] == ["other", "school", "other", "school"]


def test_a_busy_course_does_not_starve_another_of_its_tenant(school):
    for number in range(6):
        school.submit(course="busy", assignment=f"hw{number}")
    school.claim()
    school.submit(course="quiet", assignment="a")
    school.submit(course="quiet", assignment="b")
    assert [school.claim().course for _ in range(4)] == ["busy", "quiet", "busy", "quiet"]


def test_a_large_class_has_a_queue_of_its_own(school):
    large = school.submit(review_set(20_000), course="mooc")
    small = school.submit()
    assert school.claim(FITS).id == small.id
    assert school.claim(FITS) is None
    assert school.claim(LARGE_FITS).id == large.id


def test_a_cancelled_job_is_never_started_or_finished(school):
    running, waiting = school.submit(), school.submit(assignment="hw2")
    claimed = school.claim()
    for analysis in (running, waiting, waiting):
        school.write(jobs.cancel_job, analysis)
        assert (school.fresh(analysis).status, school.fresh(analysis).error_code) == ("failed", "cancelled")
    assert school.claim() is None
    with pytest.raises(LeaseLostError):
        school.complete(claimed)
    assert events(school) == ["report.failed"] * 2


def test_a_finished_job_cannot_be_cancelled(school):
    done = school.analysed()
    with pytest.raises(ConflictError):
        school.write(jobs.cancel_job, done)
    assert school.read(analyses.load_report, done)["fit"]["converged"]


def test_workers_are_woken_after_the_commit_and_not_after_a_rollback(school):
    seen = []
    store = Store(school.store.settings, lambda queue: seen.append(school.read(jobs.has_due_job, queue)))

    def submit(then):
        with store.writing() as session:
            submissions.submit(session, school.id, submissions.pack(review_set()), source="api")
            then()

    with pytest.raises(ZeroDivisionError):
        submit(then=lambda: 1 / 0)
    assert not school.read(jobs.has_due_job, FITS)
    submit(then=lambda: None)
    store.close()
    assert seen == [True]

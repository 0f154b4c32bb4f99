from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import timedelta
from functools import partial

import pytest
from sqlalchemy import delete, select, update

from schemas.corrections import Corrections, ExcludedReview, apply_corrections
from tests.worker.lms import fake_canvas, fake_moodle
from tests.worker.lms.pulls import scores_in
from tests.worker.school import School
from worker.lms.watching import pull_due_watches
from worker.store import analyses, assignments, corrections, erasure, lms
from worker.store.columns import now
from worker.store.leases import claim_each_due
from worker.store.lms_courses import add_watch
from worker.store.schema import all_tables


class Watcher(School):
    def __init__(self, store, site, system="canvas", name="school", **options):
        store.settings = replace(store.settings, allowed_hosts=("127.0.0.1",))
        super().__init__(store, name)
        fake = {"canvas": fake_canvas, "moodle": fake_moodle}[system]
        self.connection = self.write(lms.add_connection, self.id, system, site.url, fake.TOKEN)
        self.watch_id = self.write(add_watch, self.connection, fake.COURSE, None, options).id

    @property
    def watch(self):
        return self.read(lms.get_watch, self.id, self.watch_id)

    @property
    def analyses(self):
        return self.read(analyses.list_analyses, self.id)

    def set(self, **columns):
        self.write(lambda session: session.execute(update(lms.Watch).values(columns)))

    def pull(self, **options):
        """The assignments that it queued."""
        before = len(self.analyses)
        self.write(lambda session: lms.pull_now(session, session.get(lms.Watch, self.watch_id), **options))
        pull_due_watches(self.store)
        return sorted(analysis.assignment for analysis in self.analyses[: len(self.analyses) - before])

    def event(self, moment):
        self.write(lms.note_event, self.connection.id, fake_canvas.COURSE, moment)


def test_only_an_assignment_whose_reviews_changed_is_fitted_again(store, canvas):
    canvas.add_assignment(40)
    watcher = Watcher(store, canvas, seed=7)
    assert watcher.pull() == ["39", "40"]
    assert watcher.read(analyses.load_input, watcher.analyses[0]).seed == 7
    assert watcher.pull() == []

    canvas.assessments.reverse()
    canvas.assessments[0]["data"][0]["comments"] = "Reworded"
    assert watcher.pull() == []
    canvas.assess(40, 101, 108, [1, 2])
    assert watcher.pull() == ["40"]
    assert watcher.pull(refit=True) == ["39", "40"]


@pytest.mark.parametrize(
    "range_option", [{"scale": "0:8"}, {"rubric": [{"id": "_10", "high": 8}, {"id": "_11", "high": 8}]}]
)
def test_a_watchs_options_win_over_what_the_lms_states(store, canvas, range_option):
    canvas.assess(39, 101, 102, [8, 8])
    watcher = Watcher(store, canvas, out_of=25, weights="work=60,completion=40", **range_option)
    watcher.pull()
    pulled = watcher.read(analyses.load_input, watcher.analyses[0])
    assert (pulled.total_scale.high, scores_in(pulled)["101", "102"]) == (16, [8, 8])
    assert (pulled.out_of, pulled.grade_weights.completion) == (25, 40)


def test_an_unchanged_workshop_costs_no_call_for_each_assessment(store, moodle):
    watcher = Watcher(store, moodle, "moodle")
    assert watcher.pull() == ["7"]
    moodle.seen.clear()
    assert watcher.pull() == []
    assert len(moodle.calls("mod_workshop_get_assessment_form_definition")) == 1
    moodle.assess(7, 11, 12, [1, 2])
    assert watcher.pull() == ["7"]


@pytest.mark.parametrize(
    ("loss", "status"),
    [
        (lambda canvas: canvas.assessments.clear(), "unusable"),
        (lambda canvas: canvas.associations.clear(), "failed"),
        (lambda canvas: canvas.assignments.clear(), "gone"),
    ],
)
def test_vanished_reviews_leave_the_report_and_show_their_cause(store, canvas, loss, status):
    watcher = Watcher(store, canvas)
    watcher.pull()
    good = watcher.complete(watcher.claim())
    kept = (canvas.assessments[:], canvas.associations[:], dict(canvas.assignments))
    loss(canvas)
    for _ in range(2):
        assert watcher.pull() == []
        assert watcher.watch.assignments["39"]["status"] == status
        assert watcher.watch.assignments["39"]["error"]
    assert watcher.fresh(good).is_current

    canvas.assessments, canvas.associations, canvas.assignments = kept
    assert (watcher.pull(), watcher.watch.assignments["39"]["error"]) == ([], None)


def test_one_broken_assignment_stops_no_other(store, canvas):
    canvas.add_assignment(40, rubric=None)
    canvas.add_assignment(41)
    canvas.fail("/39/submissions", ({}, 403))
    watcher = Watcher(store, canvas)
    assert watcher.pull() == ["41"]
    assert "rubric" in watcher.watch.assignments["40"]["error"]
    assert watcher.pull() == ["39"]


def test_a_failed_pull_shows_its_cause_backs_off_and_resumes_with_a_new_token(store, canvas):
    watcher = Watcher(store, canvas)

    def replace_token(session, token):
        lms.replace_token(session, session.merge(watcher.connection), token)

    watcher.write(replace_token, "expired")
    waits = []
    for _ in range(7):
        assert (watcher.pull(), watcher.watch.error_code) == ([], "bad_token")
        waits.append(round((watcher.watch.due_at - watcher.watch.pulled_at) / timedelta(minutes=1)))
    assert waits == [1, 2, 4, 8, 16, 30, 30]
    watcher.write(replace_token, fake_canvas.TOKEN)
    pull_due_watches(store)
    assert (len(watcher.analyses), watcher.watch.error) == (1, None)


def test_a_course_is_pulled_when_due_and_once_among_several_workers(store, canvas):
    watcher = Watcher(store, canvas)
    with ThreadPoolExecutor(4) as workers:
        list(workers.map(pull_due_watches, [store] * 4))
    pull_due_watches(store)
    assert (len(canvas.calls("/rubrics/")), len(watcher.analyses)) == (1, 1)
    watcher.set(due_at=now())
    pull_due_watches(store)
    assert len(canvas.calls("/rubrics/")) == 2


def test_the_pull_of_a_dead_worker_is_taken_over(store, canvas):
    watcher = Watcher(store, canvas)
    watcher.set(lease="dead", lease_ends_at=now() + timedelta(minutes=5), due_at=now() + timedelta(hours=1))
    assert watcher.pull() == []
    watcher.set(lease_ends_at=now(), due_at=now() + timedelta(hours=1))
    pull_due_watches(store)
    assert len(watcher.analyses) == 1


def test_a_pull_whose_watch_ended_meanwhile_stores_nothing(store, canvas):
    watcher = Watcher(store, canvas)
    canvas.fail(
        "/rubrics/", lambda: watcher.write(lambda session: session.execute(delete(lms.Watch))) and None
    )
    assert watcher.pull() == []


def test_a_burst_of_events_is_one_pull_after_its_end_or_after_ten_quiet_periods(store, canvas):
    watcher = Watcher(store, canvas)
    watcher.pull()
    start, due = now(), []
    for seconds in range(0, 700, 50):
        watcher.event(start + timedelta(seconds=seconds))
        due.append((watcher.watch.due_at - start).total_seconds())
    assert due == [*range(60, 600, 50), 600, 600, 600]


def test_an_event_during_a_pull_brings_about_another(store, canvas):
    watcher = Watcher(store, canvas)
    store.settings = replace(store.settings, pull_quiet_seconds=0)
    canvas.fail("/peer_reviews", lambda: canvas.assess(39, 101, 108, [1, 2]) or watcher.event(now()))
    assert watcher.pull() == ["39", "39"]


def test_an_exclusion_outlasts_a_review_that_is_saved_again(store, canvas):
    watcher = Watcher(store, canvas)
    watcher.pull()
    assignment = watcher.read(assignments.get_assignment, watcher.id, "2", "39")
    excluding = Corrections({}, None, (ExcludedReview("101", "102"),))
    corrections.change_corrections(store, assignment, lambda *_: excluding)
    canvas.assess(39, 101, 102, [0, 1])
    assert watcher.pull() == ["39"]
    pulled = watcher.read(analyses.load_input, watcher.analyses[0])
    fitted = apply_corrections(pulled, watcher.read(corrections.corrections_of, watcher.analyses[0]))
    assert scores_in(pulled).keys() - scores_in(fitted).keys() == {("101", "102")}


def test_an_erased_assignment_stays_away_and_an_erased_course_or_tenant_leaves_nothing(store, canvas):
    watcher = Watcher(store, canvas)
    watcher.pull()
    erasure.erase(store, watcher.id, "2", "39")
    assert watcher.pull() == []
    erasure.erase(store, watcher.id, "2")
    assert watcher.read(lms.list_watches, watcher.id) == []
    erasure.erase(store, watcher.id)
    assert watcher.read(lms.list_connections, watcher.id) == []


def test_neither_the_token_nor_comments_nor_essays_are_stored_or_logged(store, canvas, caplog):
    caplog.set_level("DEBUG", "worker")
    watcher = Watcher(store, canvas)
    watcher.pull()
    with store.reading() as session:
        stored = repr([session.execute(select(table)).all() for table in all_tables().sorted_tables])
    stored += repr(watcher.read(analyses.load_input, watcher.analyses[0]))
    assert "Pull finished" in caplog.text
    assert not [text for text in (fake_canvas.TOKEN, "own words") if text in stored + caplog.text]


def test_a_course_with_events_goes_before_routine_pulls_and_a_busy_tenant_leaves_threads_free(store, canvas):
    watcher = Watcher(store, canvas)
    routine = []
    for course in ("3", "4"):
        connection = watcher.write(lms.add_connection, watcher.id, "canvas", canvas.url, "token")
        routine.append(watcher.write(add_watch, connection, course, None, {}))
    watcher.write(lms.note_event, routine[1].connection_id, "4", now())
    other = Watcher(store, canvas, name="college")
    taken = claim_each_due(store, lms.due_watch, partial(lms.lease_watch, interval_seconds=60))
    assert [watch.id for watch in taken] == [routine[1].id, watcher.watch_id, other.watch_id]

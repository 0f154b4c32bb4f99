import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from schemas.events import read_event
from tests.simulation.ratings import simulate_class
from worker.store import analyses, event_reports, events
from worker.store.event_reports import make_due_reports, make_report
from worker.store.receipts import RequestKey
from worker.store.student_erasure import erase_student

ROWS = simulate_class(12, criteria=1, missing=0).rows


def record(school, kind, key=None, **data):
    body = json.dumps({"type": kind, "data": {"course": "biology", "assignment": "hw1", **data}})
    return events.record_event(
        school.store, school.id, read_event(body.encode(), key), key and RequestKey(key, "body")
    )


def test_twins_that_arrive_together_count_once_and_two_workers_make_one_report(school):
    school.store.settings = replace(school.store.settings, pull_quiet_seconds=0)

    def send(number):
        record(school, "review.submitted", f"msg-{number // 2}", reviews=[ROWS[number // 2]])

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(send, range(2 * len(ROWS))))
        collection = record(school, "assignment.closed").collection
        assert collection.version == len(ROWS) + 1
        reports = [pool.submit(make_due_reports, school.store) for _ in range(2)]
        reports.append(pool.submit(make_report, school.store, collection))
    made = [report.result() for report in reports][-1]
    assert [analysis.id for analysis in school.read(analyses.list_analyses, school.id)] == [made.id]


def test_a_report_that_is_being_put_together_cannot_bring_an_erased_student_back(school, monkeypatch):
    collection = record(school, "review.submitted", reviews=ROWS).collection
    read = event_reports.read_rows

    def read_during_erasure(*arguments, **options):
        erase_student(school.store, school.id, "s03")
        return read(*arguments, **options)

    monkeypatch.setattr(event_reports, "read_rows", read_during_erasure)
    assert "s03" not in school.read(analyses.load_input, make_report(school.store, collection)).authors

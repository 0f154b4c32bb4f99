import gc
import json

import pytest
from flask import Flask

from service.web.responses import course_response, report_response
from tests.service.pages.classes import csv_rows
from tests.simulation.term import report, student
from worker.store.errors import ConflictError

REVIEWERS = [
    {"id": key, "reviews_done": done, "reviews_assigned": 4} for key, done in (("ann", 4), ("bo", 2))
]
REPORT = report([student("ann", 5), student("bo", 5)], REVIEWERS, assignment="Lab")
SETTINGS = {"out_of": 20, "weights": {"work": 50, "completion": 50}}


@pytest.fixture(autouse=True)
def in_a_request():
    with Flask(__name__).test_request_context():
        yield


@pytest.mark.parametrize(
    ("layout", "column"),
    [("gradebook", "grade"), ("canvas", "Lab (Peerlens)"), ("moodle", "Lab (Peerlens, out of 20)")],
)
def test_a_gradebook_takes_the_maximum_and_the_weights_of_its_request(layout, column):
    rows = csv_rows(report_response(json.dumps(REPORT).encode(), layout, **SETTINGS).data)
    assert [row[column] for row in rows[-2:]] == ["15.0", "10.0"]


def test_the_terms_gradebook_takes_them_too():
    assert [row["Lab"] for row in csv_rows(course_response([REPORT], "csv", **SETTINGS).data)] == [
        "15.0",
        "10.0",
    ]


def test_an_open_question_is_a_conflict_that_carries_it():
    asking = report(REPORT["students"], questions=[{"code": "scale", "text": "Out of what?"}])
    for answer in (
        lambda: report_response(json.dumps(asking).encode(), "canvas"),
        lambda: course_response([asking], "csv"),
    ):
        with pytest.raises(ConflictError) as refusal:
            answer()
        assert (refusal.value.question.text, gc.isenabled()) == ("Out of what?", True)

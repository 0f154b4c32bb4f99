import json
import logging

from worker.process.logs import JsonFormatter, logging_ids


def test_a_line_has_its_ids_and_the_place_of_an_error_but_not_its_text(caplog):
    caplog.handler.setFormatter(JsonFormatter())
    name = "Ada"
    with logging_ids(request_id="r1"), logging_ids(job_id="j1"):
        try:
            {}[name]
        except KeyError:
            logging.getLogger("worker.tasks.fit").exception("Job failed", extra={"attempt": 2})
    logging.getLogger("urllib3").warning("Could not parse %s", f"/students/{name}")

    ours, theirs = map(json.loads, caplog.text.splitlines())
    assert ours.items() >= {"request_id": "r1", "job_id": "j1", "attempt": 2, "error": "KeyError"}.items()
    assert "test_logs.py" in ours["stack"][-1]
    assert "job_id" not in theirs
    assert name not in caplog.text

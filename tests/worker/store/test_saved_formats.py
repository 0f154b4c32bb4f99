import gzip
from contextlib import closing
from dataclasses import replace

import pytest

from tests.worker.store.contents import rows_by_table
from tests.worker.store.save_format import FORMATS, KEY
from worker.process.connections import open_store
from worker.store import analyses, backup, credentials, erasure, jobs
from worker.store.corrections import load_corrections
from worker.store.database import FITS

SAVED = sorted(FORMATS.glob("*.db.gz"))


@pytest.fixture
def restored(request, blank_settings, tmp_path):
    """The latest format, unless the test names another."""
    (tmp_path / "saved.db").write_bytes(gzip.decompress(getattr(request, "param", SAVED[-1]).read_bytes()))
    with closing(open_store(replace(blank_settings, secret_key=KEY))) as store:
        backup.restore(store, tmp_path / "saved.db")
        yield store


def tables_in_use(store):
    return {table for table, rows in rows_by_table(store).items() if rows}


@pytest.mark.parametrize("restored", SAVED, indirect=True, ids=lambda path: path.name)
def test_every_saved_format_still_gives_its_report_secret_and_waiting_job(restored):
    with restored.writing() as session:
        waiting, done = analyses.list_analyses(session, "school")
        assert len(analyses.load_report(session, done)["students"]) == 12
        assert credentials.webhook_secrets(session, "school")[0].startswith("whsec_")
        assert jobs.claim_job(session, FITS).id == waiting.id
        assert len(analyses.load_input(session, waiting).peer) == 36
        assert load_corrections(session, waiting.assignment_id).instructor_grades == {"s005": 6}


def test_erasing_a_tenant_empties_every_table(restored):
    assert rows_by_table(restored).keys() - tables_in_use(restored) >= {"heartbeats"}
    with restored.writing() as session:
        erasure.erase_tenant(session, "school")
    assert tables_in_use(restored) == set()


def test_erasing_a_student_reaches_every_table_but_only_in_the_course_named(restored):
    before = rows_by_table(restored)
    with restored.writing() as session:
        erasure.erase_student(session, "school", "s003", "physics")
    assert rows_by_table(restored) == before
    with restored.writing() as session:
        erasure.erase_student(session, "school", "s003", "biology")
    assert "s003" not in repr(rows_by_table(restored))

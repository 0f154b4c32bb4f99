"""Erasure, retention and backup on rows made up from each table's columns, so that none is forgotten."""

from contextlib import closing
from dataclasses import replace
from datetime import timedelta

import pytest
from sqlalchemy import JSON, insert

from schemas.review_set import Person
from tests.worker.store.contents import rows_by_table
from worker.process.connections import open_store
from worker.store import backup, erasure
from worker.store.columns import AnyText, Moment, Sealed, now
from worker.store.rosters import dump_roster
from worker.store.schema import all_tables
from worker.store.student_erasure import erase_student
from worker.store.tables import Tenant
from worker.store.vault import KEY_FILE
from worker.tasks.upkeep import apply_retention

TABLES = [table for table in all_tables().sorted_tables if table.name != "heartbeats"]
HOLD_STUDENTS = {
    *(table.name for table in TABLES if "student_id" in table.c or table.info.get("holds_students")),
    *("collected_entries", "course_rosters"),
}
# These belong to the tenant. Any other table's rows must go with their course.
OUTLIVE_A_COURSE = {
    *("tenants", "api_keys", "webhook_secrets", "lms_connections"),
    *("lti_platforms", "lti_keys", "lti_invitations"),
}


def made_up(column, name, vault):
    """Every text is the tenant's name, which makes each foreign key hold."""
    if isinstance(column.type, Sealed):
        return vault.seal(name)
    if isinstance(column.type, Moment):
        return now() + timedelta(hours=1)
    if isinstance(column.type, JSON):
        return {}
    if column.name == "roster":
        return dump_roster([Person(name)])
    if column.name in ("people", "content") and isinstance(column.type, AnyText):
        return "{}"
    return name if isinstance(column.type, AnyText) else column.type.python_type()


@pytest.fixture
def filled(store):
    with store.writing() as session:
        for name in ("ours", "theirs"):
            for table in TABLES:
                session.execute(
                    insert(table), {each.name: made_up(each, name, store.vault) for each in table.c}
                )
    return store


def left_of(store, name):
    tables = rows_by_table(store)
    return {table for table, rows in tables.items() if any(name in row.values() for row in rows)}


def test_erasing_a_tenant_empties_every_table_of_it_alone(filled):
    erasure.erase(filled, "ours")
    assert (left_of(filled, "ours"), left_of(filled, "theirs")) == (set(), {table.name for table in TABLES})


def test_erasing_a_course_leaves_only_what_is_the_tenants(filled):
    erasure.erase(filled, "ours", "ours")
    assert (left_of(filled, "ours"), len(left_of(filled, "theirs"))) == (OUTLIVE_A_COURSE, len(TABLES))


def test_erasing_an_assignment_reaches_every_table_that_names_one(filled):
    erasure.erase(filled, "ours", "ours", "ours")
    naming = {
        table.name for table in TABLES if {"assignment", "assignment_id", "analysis_id"} & set(table.c.keys())
    }
    assert left_of(filled, "ours") & naming == set()


def test_erasing_a_student_reaches_every_table_that_holds_one_but_only_in_the_course_named(filled):
    before = rows_by_table(filled)
    erase_student(filled, "ours", "ours", "elsewhere")
    assert rows_by_table(filled) == before
    erase_student(filled, "ours", "ours", "ours")
    assert (left_of(filled, "ours") & HOLD_STUDENTS, len(left_of(filled, "theirs"))) == (set(), len(TABLES))


def test_whatever_expires_is_deleted_once_it_has(filled, monkeypatch):
    erasure.erase_lapsed(filled)
    assert len(left_of(filled, "ours")) == len(TABLES)
    monkeypatch.setattr(erasure, "now", lambda: now() + timedelta(hours=2))
    erasure.erase_lapsed(filled)
    assert left_of(filled, "ours") & {table.name for table in TABLES if "expires_at" in table.c} == set()


def test_a_backup_holds_every_table(filled, blank_settings, tmp_path):
    backup.back_up(filled, tmp_path / "backup.db")
    key = (filled.settings.data_dir / KEY_FILE).read_text()
    with closing(open_store(replace(blank_settings, secret_key=(key,)))) as restored:
        backup.restore(restored, tmp_path / "backup.db")
        assert rows_by_table(restored) == rows_by_table(filled)


def test_retention_leaves_no_row_that_holds_a_student(filled, monkeypatch):
    with filled.writing() as session:
        session.get(Tenant, "ours").retention_days = 1
    monkeypatch.setattr(erasure, "now", lambda: now() + timedelta(days=2))
    apply_retention(filled)
    holding = {*HOLD_STUDENTS, "inputs", "reports", "corrections", "assignments"}
    assert (left_of(filled, "ours") & holding, "course_rosters" in left_of(filled, "theirs")) == (set(), True)

"""Rounds, kept rosters, reviews that arrive as events, and new fields of reports."""

import gzip
import json
from typing import Any

import orjson
import sqlalchemy as sa
from alembic import op

from schemas.marks import mark_scale
from schemas.report.upgrade import upgrade_report
from schemas.review_set import ReviewSet
from schemas.review_set_codec import load_review_set
from worker.store.coverage import Coverage

revision = "0005"
down_revision = "0004"

_LAST_CORRECTED = """
    SELECT id FROM analyses WHERE assignment_id = :id ORDER BY source = 'correction' DESC, number DESC LIMIT 1
"""


def upgrade() -> None:
    op.add_column("tenants", sa.Column("callback_disabled_at", sa.DateTime()))
    op.add_column("assignments", sa.Column("title", sa.Text()))
    op.add_column("assignments", sa.Column("round", sa.Text()))
    op.add_column("assignments", sa.Column("joined_names", sa.JSON()))
    op.add_column(
        "assignments", sa.Column("corrections_version", sa.Integer(), nullable=False, server_default="0")
    )
    op.add_column("analyses", sa.Column("round", sa.Text()))
    op.add_column(
        "analyses", sa.Column("is_round_report", sa.Boolean(), nullable=False, server_default=sa.false())
    )
    op.add_column("inputs", sa.Column("coverage", sa.LargeBinary()))
    op.add_column("inputs", sa.Column("roster", sa.LargeBinary()))
    _create(
        "corrections",
        ("assignment_id", "round"),
        {"assignment_id": "assignments"},
        *_texts("assignment_id", "round", "content"),
        sa.Column("changed_at", sa.DateTime(), nullable=False),
    )
    _create(
        "course_rosters",
        ("tenant_id", "course"),
        {"tenant_id": "tenants"},
        *_texts("tenant_id", "course"),
        sa.Column("roster", sa.LargeBinary(), nullable=False),
    )
    _create_collections()
    _read_inputs()
    _settle_rounds()
    _move_corrections()
    op.drop_column("assignments", "corrections")
    _upgrade_reports()
    _upgrade_answers()


def _create_collections() -> None:
    _create(
        "collections",
        ("id",),
        {"tenant_id": "tenants"},
        *_texts("id", "tenant_id", "course", "assignment"),
        *(sa.Column(name, sa.DateTime(), nullable=False) for name in ("created_at", "last_event_at")),
        *(sa.Column(name, sa.Integer(), nullable=False) for name in ("version", "reported_version")),
        *(
            sa.Column(name, sa.DateTime())
            for name in ("due_at", "due_set_at", "closed_at", "report_at", "burst_at")
        ),
        sa.Column("from_course_key", sa.Boolean(), nullable=False),
        sa.Column("reported_digest", sa.Text()),
        sa.Column("analysis_id", sa.Text()),
        sa.Column("refusal", sa.JSON()),
        sa.UniqueConstraint(
            "tenant_id", "course", "assignment", name="uq_collections_tenant_id_course_assignment"
        ),
    )
    op.create_index("ix_collections_report_at", "collections", ["report_at"])
    _create(
        "collected_entries",
        ("collection_id", "key"),
        {"collection_id": "collections"},
        *_texts("collection_id", "key", "kind", "author", "reviewer", "review", "round", "content"),
        sa.Column("happened_at", sa.DateTime(), nullable=False),
        sa.Column("arrival", sa.Integer(), nullable=False),
    )
    _create(
        "event_receipts",
        ("tenant_id", "key"),
        {"tenant_id": "tenants", "collection_id": "collections"},
        *_texts("tenant_id", "key", "collection_id", "fingerprint"),
    )
    op.create_index("ix_event_receipts_collection_id", "event_receipts", ["collection_id"])


def _texts(*names: str) -> list[sa.Column[str]]:
    return [sa.Column(name, sa.Text(), nullable=False) for name in names]


def _create(table: str, primary_key: tuple[str, ...], parents: dict[str, str], *columns: Any) -> None:
    foreign_keys = [
        sa.ForeignKeyConstraint([column], [f"{parent}.id"], name=f"fk_{table}_{column}", ondelete="CASCADE")
        for column, parent in parents.items()
    ]
    op.create_table(table, *columns, *foreign_keys, sa.PrimaryKeyConstraint(*primary_key, name=f"pk_{table}"))


def _run(statement: str, **values: Any) -> sa.Result[Any]:
    return op.get_bind().execute(sa.text(statement), values)


def _input_of(analysis_id: str) -> ReviewSet:
    content = _run("SELECT content FROM inputs WHERE analysis_id = :id", id=analysis_id).scalar_one()
    return load_review_set(content)


def _read_inputs() -> None:
    for id_ in _run("SELECT analysis_id FROM inputs").scalars().all():
        review_set = _input_of(id_)
        coverage = Coverage.of(review_set).dump()
        _run("UPDATE inputs SET coverage = :coverage WHERE analysis_id = :id", id=id_, coverage=coverage)
        _run("UPDATE analyses SET round = :round WHERE id = :id", id=id_, round=review_set.round)


def _settle_rounds() -> None:
    """The current report is its round's. Any other round keeps the last of its own that was not held back."""
    _run("""
        UPDATE analyses SET is_round_report = TRUE WHERE id IN (
            SELECT id FROM (
                SELECT id, row_number() OVER (
                    PARTITION BY assignment_id, round ORDER BY is_current DESC, number DESC
                ) AS place
                FROM analyses
                WHERE status = 'succeeded' AND held IS NULL AND assignment_id IN (
                    SELECT assignment_id FROM analyses WHERE is_current OR status IN ('queued', 'running')
                )
            ) AS ranked
            WHERE place = 1
        )
    """)
    _run("""
        UPDATE assignments SET round = (
            SELECT round FROM analyses
            WHERE assignment_id = assignments.id
                AND (is_current OR (status IN ('queued', 'running') AND held IS NULL))
            ORDER BY number DESC LIMIT 1
        )
    """)


def _move_corrections() -> None:
    """To the round that they were last entered for."""
    assignments = sa.table("assignments", sa.column("id"), sa.column("corrections", sa.JSON()))
    query = sa.select(assignments).where(assignments.c.corrections.is_not(None))
    for id_, corrections in op.get_bind().execute(query).all():
        analysis_id = _run(_LAST_CORRECTED, id=id_).scalar_one()
        _run(
            """
            INSERT INTO corrections (assignment_id, round, content, changed_at)
            SELECT assignment_id, coalesce(round, ''), :content, created_at FROM analyses WHERE id = :id
            """,
            id=analysis_id,
            content=json.dumps(_with_scale(corrections, analysis_id)),
        )
        _run("UPDATE assignments SET corrections_version = 1 WHERE id = :id", id=id_)


def _with_scale(corrections: dict[str, Any], analysis_id: str) -> dict[str, Any]:
    """Moodle's exports now state the workshop's maximum, which earlier marks were not out of."""
    if corrections.get("instructor_scale") or not corrections.get("instructor_grades"):
        return corrections
    review_set = _input_of(analysis_id)
    if review_set.account["format"] != "moodle":
        return corrections
    scale = mark_scale(review_set)
    return corrections | {"instructor_scale": f"{scale.low}:{scale.high}"}


def _upgrade_reports() -> None:
    for id_ in _run("SELECT analysis_id FROM reports").scalars().all():
        content = _run("SELECT content FROM reports WHERE analysis_id = :id", id=id_).scalar_one()
        report = upgrade_report(orjson.loads(gzip.decompress(content)))
        content = gzip.compress(orjson.dumps(report), compresslevel=3)
        _run("UPDATE reports SET content = :content WHERE analysis_id = :id", id=id_, content=content)


def _upgrade_answers() -> None:
    """A repeated request gets these again, and an analysis now always has a `round`."""
    receipts = sa.table("receipts", sa.column("tenant_id"), sa.column("key"), sa.column("answer", sa.JSON()))
    for tenant_id, key, answer in op.get_bind().execute(sa.select(receipts)).all():
        for analysis in answer["analyses"]:
            analysis["round"] = _run("SELECT round FROM analyses WHERE id = :id", id=analysis["id"]).scalar()
        op.execute(receipts.update().filter_by(tenant_id=tenant_id, key=key).values(answer=answer))

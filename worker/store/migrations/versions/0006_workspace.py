"""Invitations and their sessions, waiting uploads, and what instructors set in the workspace."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def _text(name: str, nullable: bool = False) -> sa.Column[str]:
    return sa.Column(name, sa.Text(), nullable=nullable)


def _cascade(table: str, column: str, parent: str) -> sa.ForeignKeyConstraint:
    return sa.ForeignKeyConstraint([column], [parent], name=f"fk_{table}_{column}", ondelete="CASCADE")


def upgrade() -> None:
    op.create_table(
        "invitations",
        _text("id"),
        _text("tenant_id"),
        _text("digest"),
        _text("course", nullable=True),
        _text("label", nullable=True),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("opens_until", sa.DateTime(), nullable=False),
        sa.Column("expires_at", sa.DateTime(), nullable=False),
        _cascade("invitations", "tenant_id", "tenants.id"),
        sa.PrimaryKeyConstraint("id", name="pk_invitations"),
        sa.UniqueConstraint("digest", name="uq_invitations_digest"),
    )
    op.create_index("ix_invitations_tenant_id", "invitations", ["tenant_id"])
    op.create_table(
        "sign_ins",
        _text("digest"),
        _text("tenant_id"),
        _text("invitation_id"),
        _text("course", nullable=True),
        _text("form_token"),
        sa.Column("expires_at", sa.DateTime(), nullable=False),
        _cascade("sign_ins", "tenant_id", "tenants.id"),
        _cascade("sign_ins", "invitation_id", "invitations.id"),
        sa.PrimaryKeyConstraint("digest", name="pk_sign_ins"),
    )
    op.create_index("ix_sign_ins_invitation_id", "sign_ins", ["invitation_id"])
    op.create_table(
        "pending_uploads",
        _text("id"),
        _text("tenant_id"),
        _text("course"),
        _text("assignment_id", nullable=True),
        _text("file_name"),
        sa.Column("packed_content", sa.LargeBinary(), nullable=False),
        sa.Column("roster", sa.LargeBinary(), nullable=True),
        sa.Column("rubric", sa.LargeBinary(), nullable=True),
        sa.Column("answers", sa.JSON(), nullable=False),
        _text("headers_digest", nullable=True),
        sa.Column("remembered", sa.Boolean(), nullable=False),
        sa.Column("targets", sa.JSON(), nullable=False),
        sa.Column("expires_at", sa.DateTime(), nullable=False),
        _cascade("pending_uploads", "tenant_id", "tenants.id"),
        _cascade("pending_uploads", "assignment_id", "assignments.id"),
        sa.PrimaryKeyConstraint("id", name="pk_pending_uploads"),
    )
    op.create_index("ix_pending_uploads_tenant_id", "pending_uploads", ["tenant_id"])
    op.create_table(
        "remembered_answers",
        _text("tenant_id"),
        _text("course"),
        _text("headers_digest"),
        sa.Column("answers", sa.JSON(), nullable=False),
        _cascade("remembered_answers", "tenant_id", "tenants.id"),
        sa.PrimaryKeyConstraint("tenant_id", "course", "headers_digest", name="pk_remembered_answers"),
    )
    op.create_table(
        "added_courses",
        _text("tenant_id"),
        _text("course"),
        _cascade("added_courses", "tenant_id", "tenants.id"),
        sa.PrimaryKeyConstraint("tenant_id", "course", name="pk_added_courses"),
    )
    for table, key, parent in (
        ("grade_settings", "assignment_id", "assignments.id"),
        ("released_grades", "analysis_id", "reports.analysis_id"),
    ):
        op.create_table(
            table,
            _text(key),
            sa.Column("settings", sa.JSON(), nullable=False),
            _cascade(table, key, parent),
            sa.PrimaryKeyConstraint(key, name=f"pk_{table}"),
        )
    op.add_column("lti_visits", _text("form_token", nullable=True))
    op.add_column("lti_visits", _text("user_digest", nullable=True))
    op.add_column("lti_visits", sa.Column("learners", sa.JSON(), nullable=True))
    # An earlier instructor's visit says nothing of group limits, so it ends: they launch again.
    op.execute("UPDATE lti_visits SET expires_at = '2000-01-01 00:00:00.000000' WHERE teaches")

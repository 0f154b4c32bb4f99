"""LTI platforms, courses, visits, releases and gradebook transfers."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "lti_invitations",
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("tenant_id", sa.Text(), nullable=False),
        sa.Column("expires_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(
            ["tenant_id"], ["tenants.id"], name="fk_lti_invitations_tenant_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("digest", name="pk_lti_invitations"),
    )
    op.create_table(
        "lti_keys",
        sa.Column("tenant_id", sa.Text(), nullable=False),
        sa.Column("private_key", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["tenant_id"], ["tenants.id"], name="fk_lti_keys_tenant_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("tenant_id", name="pk_lti_keys"),
    )
    op.create_table(
        "lti_platforms",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("tenant_id", sa.Text(), nullable=False),
        sa.Column("issuer", sa.Text(), nullable=False),
        sa.Column("client_id", sa.Text(), nullable=False),
        sa.Column("deployment_ids", sa.JSON(), nullable=False),
        sa.Column("auth_url", sa.Text(), nullable=False),
        sa.Column("token_url", sa.Text(), nullable=False),
        sa.Column("keys_url", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(
            ["tenant_id"], ["tenants.id"], name="fk_lti_platforms_tenant_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_lti_platforms"),
        sa.UniqueConstraint(
            "tenant_id", "issuer", "client_id", name="uq_lti_platforms_tenant_id_issuer_client_id"
        ),
    )
    op.create_table(
        "lti_courses",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("tenant_id", sa.Text(), nullable=False),
        sa.Column("platform_id", sa.Text(), nullable=False),
        sa.Column("context_id", sa.Text(), nullable=False),
        sa.Column("host", sa.Text(), nullable=False),
        sa.Column("lms_course", sa.Text(), nullable=False),
        sa.Column("course", sa.Text(), nullable=False),
        sa.Column("title", sa.Text(), nullable=True),
        sa.Column("members_url", sa.Text(), nullable=True),
        sa.Column("line_items_url", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(
            ["platform_id"], ["lti_platforms.id"], name="fk_lti_courses_platform_id", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["tenant_id"], ["tenants.id"], name="fk_lti_courses_tenant_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_lti_courses"),
        sa.UniqueConstraint("platform_id", "context_id", name="uq_lti_courses_platform_id_context_id"),
        sa.UniqueConstraint("tenant_id", "course", name="uq_lti_courses_tenant_id_course"),
    )
    op.create_table(
        "lti_transfers",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("lti_course_id", sa.Text(), nullable=False),
        sa.Column("assignment_id", sa.Text(), nullable=False),
        sa.Column("analysis_id", sa.Text(), nullable=False),
        sa.Column("label", sa.Text(), nullable=False),
        sa.Column("out_of", sa.Double(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("due_at", sa.DateTime(), nullable=True),
        sa.Column("lease", sa.Text(), nullable=True),
        sa.Column("failures", sa.Integer(), nullable=False),
        sa.Column("error", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(
            ["analysis_id"], ["analyses.id"], name="fk_lti_transfers_analysis_id", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["assignment_id"], ["assignments.id"], name="fk_lti_transfers_assignment_id", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["lti_course_id"], ["lti_courses.id"], name="fk_lti_transfers_lti_course_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_lti_transfers"),
        sa.UniqueConstraint(
            "assignment_id", "lti_course_id", name="uq_lti_transfers_assignment_id_lti_course_id"
        ),
    )
    op.create_index("ix_lti_transfers_analysis_id", "lti_transfers", ["analysis_id"])
    op.create_index("ix_lti_transfers_due_at", "lti_transfers", ["due_at"])
    op.create_table(
        "lti_visits",
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("nonce", sa.Text(), nullable=False),
        sa.Column("tenant_id", sa.Text(), nullable=False),
        sa.Column("lti_course_id", sa.Text(), nullable=False),
        sa.Column("teaches", sa.Boolean(), nullable=False),
        sa.Column("student_id", sa.Text(), nullable=True),
        sa.Column("frame_ancestors", sa.Text(), nullable=False),
        sa.Column("expires_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(
            ["lti_course_id"], ["lti_courses.id"], name="fk_lti_visits_lti_course_id", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["tenant_id"], ["tenants.id"], name="fk_lti_visits_tenant_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("digest", name="pk_lti_visits"),
        sa.UniqueConstraint("nonce", name="uq_lti_visits_nonce"),
    )
    op.create_index("ix_lti_visits_expires_at", "lti_visits", ["expires_at"])
    op.create_index("ix_lti_visits_lti_course_id", "lti_visits", ["lti_course_id"])
    op.create_table(
        "lti_releases",
        sa.Column("lti_course_id", sa.Text(), nullable=False),
        sa.Column("user_id", sa.Text(), nullable=False),
        sa.Column("assignment_id", sa.Text(), nullable=False),
        sa.Column("analysis_id", sa.Text(), nullable=False),
        sa.Column("tenant_id", sa.Text(), nullable=False),
        sa.Column("student_id", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["analysis_id"], ["reports.analysis_id"], name="fk_lti_releases_analysis_id", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["assignment_id"], ["assignments.id"], name="fk_lti_releases_assignment_id", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["lti_course_id"], ["lti_courses.id"], name="fk_lti_releases_lti_course_id", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["tenant_id"], ["tenants.id"], name="fk_lti_releases_tenant_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("lti_course_id", "user_id", "assignment_id", name="pk_lti_releases"),
    )
    op.create_index("ix_lti_releases_analysis_id", "lti_releases", ["analysis_id"])
    op.create_index("ix_lti_releases_assignment_id", "lti_releases", ["assignment_id"])
    op.create_table(
        "lti_scores",
        sa.Column("transfer_id", sa.Text(), nullable=False),
        sa.Column("user_id", sa.Text(), nullable=False),
        sa.Column("tenant_id", sa.Text(), nullable=False),
        sa.Column("student_id", sa.Text(), nullable=False),
        sa.Column("grade", sa.Double(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("error", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(
            ["tenant_id"], ["tenants.id"], name="fk_lti_scores_tenant_id", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["transfer_id"], ["lti_transfers.id"], name="fk_lti_scores_transfer_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("transfer_id", "user_id", name="pk_lti_scores"),
    )

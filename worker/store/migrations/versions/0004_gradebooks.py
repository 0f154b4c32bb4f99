"""What Peerlens has put in a gradebook, and a platform's token audience."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

_PARENTS = {"lti_course_id": "lti_courses", "assignment_id": "assignments", "tenant_id": "tenants"}
_SENT_SO_FAR = """
    SELECT lti_course_id, assignment_id, user_id, tenant_id, student_id, grade, out_of
    FROM lti_scores JOIN lti_transfers ON lti_transfers.id = transfer_id
    WHERE status = 'sent'
"""


def upgrade() -> None:
    op.add_column("lti_platforms", sa.Column("token_audience", sa.Text(), nullable=True))
    for name, default in (("overwrite", sa.false()), ("whole_class", sa.true())):
        op.add_column("lti_transfers", sa.Column(name, sa.Boolean(), nullable=False, server_default=default))
    texts = ("lti_course_id", "assignment_id", "user_id", "tenant_id", "student_id")
    sent_marks = op.create_table(
        "lti_sent_marks",
        *(sa.Column(name, sa.Text(), nullable=False) for name in texts),
        sa.Column("marks", sa.JSON(), nullable=False),
        *(
            sa.ForeignKeyConstraint(
                [name], [f"{parent}.id"], name=f"fk_lti_sent_marks_{name}", ondelete="CASCADE"
            )
            for name, parent in _PARENTS.items()
        ),
        sa.PrimaryKeyConstraint("lti_course_id", "assignment_id", "user_id", name="pk_lti_sent_marks"),
    )
    op.create_index("ix_lti_sent_marks_assignment_id", "lti_sent_marks", ["assignment_id"])
    rows = [
        {name: row[name] for name in texts} | {"marks": [[row["grade"], row["out_of"]]]}
        for row in op.get_bind().execute(sa.text(_SENT_SO_FAR)).mappings()
    ]
    op.bulk_insert(sent_marks, rows)

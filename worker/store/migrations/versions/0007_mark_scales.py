"""What marks that were entered without a scale were read as out of."""

import gzip
import json
from contextlib import suppress

import orjson
import sqlalchemy as sa
from alembic import op

from schemas.corrections import CorrectionsSchema
from schemas.errors import InputError
from schemas.review_set import Scale
from schemas.review_set_codec import load_review_set
from worker.store.corrections import dump_scale, scale_read_on

revision = "0007"
down_revision = "0006"

_LAST_INPUT = """
    SELECT inputs.content, reports.content FROM analyses
    JOIN inputs ON inputs.analysis_id = analyses.id LEFT JOIN reports ON reports.analysis_id = analyses.id
    WHERE assignment_id = :id AND coalesce(round, '') = :round AND held IS NULL AND status != 'failed'
    ORDER BY number DESC LIMIT 1
"""
_NOTE_SCALE = "UPDATE corrections SET read_on = :scale WHERE assignment_id = :id AND round = :round"


def upgrade() -> None:
    op.add_column("corrections", sa.Column("read_on", sa.Text()))
    run = op.get_bind().execute
    for id_, round, content in run(sa.text("SELECT assignment_id, round, content FROM corrections")).all():
        place, corrections = {"id": id_, "round": round}, CorrectionsSchema().load(json.loads(content))
        if corrections.instructor_scale or not corrections.instructor_grades:
            continue
        for reviews, report in run(sa.text(_LAST_INPUT), place).all():
            with suppress(InputError):  # too little is left to fit
                scale = _shown_scale(report) or scale_read_on(load_review_set(reviews), corrections)
                run(sa.text(_NOTE_SCALE), place | {"scale": dump_scale(scale)})


def _shown_scale(content: bytes | None) -> Scale | None:
    """The first release inferred scales, such as 20, that are now asked about. Its reports keep theirs."""
    report = orjson.loads(gzip.decompress(content)) if content else {"findings": []}
    is_inferred = any(finding["code"] == "instructor_scale_inferred" for finding in report["findings"])
    grading = report.get("grading")
    return Scale(grading["low"], grading["high"]) if is_inferred and grading else None

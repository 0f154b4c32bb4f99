"""Saves a backup of simulated data, with a row in every table, for later migrations to be tested on.

Run `python -m tests.worker.store.save_format` after adding a migration, and keep the earlier files.
"""

import gzip
import tempfile
from contextlib import closing
from datetime import timedelta
from pathlib import Path

from sqlalchemy import text

from schemas.corrections import Corrections, ExcludedReview
from tests.worker.school import School
from worker.process.connections import open_store
from worker.process.shutdown import Shutdown
from worker.settings import Settings
from worker.store import analyses, backup, credentials, links, lms, lti, lti_results, receipts
from worker.store.corrections import save_corrections
from worker.store.database import FITS
from worker.tasks.fit import Fitter

FORMATS = Path(__file__).with_name("formats")
KEY = ("the key of the saved formats, which guards nothing",)
SITE = "https://lms.example"


def add_lms_and_lti(session, analysis):
    tenant = analysis.tenant_id
    connection = lms.add_connection(session, tenant, "canvas", SITE, "simulated-token")
    urls = dict.fromkeys(["issuer", "auth_url", "token_url", "keys_url"], SITE)
    platform = lti.add_platform(session, tenant, client_id="1", deployment_ids=["1"], **urls)
    place = {"tenant_id": tenant, "lms_course": "7", "course": analysis.course}
    course = lti.LtiCourse(id="course", platform_id=platform.id, context_id="c", host="lms.example", **place)
    watch = lms.Watch(id="watch", connection_id=connection.id, options={}, **place)
    session.add_all(
        [course, watch, lti.ToolKey(tenant_id=tenant, private_key=session.vault.seal("simulated"))]
    )
    session.flush()
    lti.issue_invitation(session, tenant)
    lti.begin_visit(session, course, "nonce", teaches=False, student_id="user-3", frame_ancestors=SITE)
    lti_results.release(session, course, analysis, {"user-3": "s003"})
    scores = [lti_results.Score(user_id="user-3", student_id="s003", grade=5)]
    lti_results.queue_transfer(session, course, analysis, "Homework 1", 7, scores)


def fill(store):
    school = School(store, callback_url=f"{SITE}/callback")
    school.write(credentials.issue_key, school.id)
    fitted = school.submit()
    with closing(Fitter(store, FITS, Shutdown())) as fitter:
        fitter.work_once()
    with store.writing() as session:
        fitted = analyses.get_analysis(session, school.id, fitted.id)
        receipts.keep_answer(
            session,
            school.id,
            receipts.RequestKey("msg_1", "body"),
            {"analyses": [{"id": fitted.id}]},
            [fitted],
        )
        links.issue_link(session, fitted, timedelta(days=1), "s003")
        add_lms_and_lti(session, fitted)
    corrections = Corrections({"s005": 6.0}, None, (ExcludedReview("s001", "s000"),))
    school.write(save_corrections, school.assignment(), corrections)


if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(open_store(Settings(data_dir=Path(folder), secret_key=KEY))) as store,
    ):
        fill(store)
        backup.back_up(store, Path(folder, "backup.db"))
        with store.reading() as session:
            revision = session.scalar(text("SELECT version_num FROM alembic_version"))
        (FORMATS / f"{revision}.db.gz").write_bytes(gzip.compress(Path(folder, "backup.db").read_bytes()))

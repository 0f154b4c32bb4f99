"""Saves a database of simulated classes, and what the API said of it, for migrations to be tested on.

It runs against the code of release 626d6ba, whose module names it uses:
`cd CHECKOUT && PYTHONPATH=$PWD python PATH/TO/make_0003.py`.
"""

import gzip
import json
import tempfile
from contextlib import closing
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

from benchmarks.rankings.simulation import simulate_rankings
from benchmarks.simulation import simulate_class, to_csv
from schemas.exports import read_rows
from sqlalchemy import text
from worker.fitting import Fitter
from worker.runtime import open_store
from worker.shutdown import Shutdown

from service.app import create_app
from tests.service.tenants import NEVER_REQUESTED, Tenant
from worker.settings import Settings
from worker.store import analyses, backup, jobs, links, lms, lti, lti_results, submissions
from worker.store.database import FITS

FORMATS = Path(__file__).parent
KEY = ("the key of the saved formats, which guards nothing",)
SITE = "http://127.0.0.1:1"
LIFETIME = timedelta(days=36_500)
ROSTER = [{"id": f"s{n:02d}", "name": f"Pupil {n}", "email": f"p{n}@school.example"} for n in range(1, 13)]
GRADED = [{"author": f"s{n:02d}", "role": "instructor", "score": 9 + n} for n in range(1, 9)]


def ratings(seed=0, students=12, **columns):
    return [row | columns for row in simulate_class(students, seed=seed, criteria=3, missing=0).rows]


class Term:
    def __init__(self, app, fitter):
        self.store, self.fitter, self.tenant = app.extensions["store"], fitter, Tenant(app, "school")

    def fitted(self, analysis):
        self.fitter.work_once()
        assert self.tenant.get(f"/v1/analyses/{analysis}")["status"] == "succeeded"
        return analysis

    def upload(self, assignment, rows, **options):
        body = json.dumps({"course": "biology", "assignment": assignment, "reviews": rows, **options})
        return self.tenant.upload(body)["id"]

    def correct(self, assignment, **corrections):
        path = f"/v1/courses/biology/assignments/{assignment}/corrections"
        return self.tenant.call("POST", path, 202, json=corrections).json["analyses"][0]["id"]

    def workshop(self):
        """As if from Moodle, whose marks this release took on the rubric's total."""
        [read] = read_rows(ratings(4, course="biology", assignment="workshop")).review_sets
        packed = submissions.pack(replace(read, account=read.account | {"format": "moodle"}))
        with self.store.writing() as session:
            return submissions.submit(session, "school", packed, source="lms").id

    def analyses(self):
        """By what each stands for."""
        rows = ratings()
        excluded = [
            next(
                {"author": r["author"], "reviewer": r["reviewer"]}
                for r in rows
                if r["author"] != r["reviewer"]
            )
        ]
        marks = {"instructor_grades": {"s05": 71, "s06": 58, "s07": 84}, "instructor_scale": "0:100"}
        fitted = self.fitted
        return {
            "uncorrected": fitted(self.upload("lab", rows, roster=ROSTER, scale="1:7")),
            "corrected": fitted(self.correct("lab", **marks, excluded_reviews=excluded)),
            "held": fitted(self.upload("lab", ratings(students=6))),
            "ranked": fitted(self.upload("poster", simulate_rankings(10).rows())),
            "goldin": fitted(self.upload("memo", ratings(3) + GRADED, model="goldin-5.1a")),
            "first draft": fitted(self.upload("essay", ratings(1, round="1"))),
            "first draft marked": fitted(self.correct("essay", instructor_grades={"s01": 15})),
            "second draft": fitted(self.upload("essay", ratings(2, round="2"))),
            "workshop": fitted(self.workshop()),
            "workshop marked": fitted(self.correct("workshop", instructor_grades={"s02": 12})),
            "unnamed": fitted(self.tenant.upload(to_csv(ratings(5)))["id"]),
        }


def add_lms_and_lti(session, analysis):
    tenant = analysis.tenant_id
    connection = lms.add_connection(session, tenant, "canvas", SITE, "simulated-token")
    urls = dict.fromkeys(["issuer", "auth_url", "token_url", "keys_url"], SITE)
    platform = lti.add_platform(session, tenant, client_id="1", deployment_ids=["1"], **urls)
    place = {"tenant_id": tenant, "lms_course": "7", "course": analysis.course}
    course = lti.LtiCourse(id="course", platform_id=platform.id, context_id="c", host="127.0.0.1", **place)
    watch = lms.Watch(id="watch", connection_id=connection.id, options={}, **place)
    session.add_all(
        [course, watch, lti.ToolKey(tenant_id=tenant, private_key=session.vault.seal("simulated"))]
    )
    session.flush()
    lti.issue_invitation(session, tenant)
    lti.begin_visit(session, course, "nonce", teaches=False, student_id="user-3", frame_ancestors=SITE)
    lti_results.release(session, course, analysis, {"user-3": "s03"})
    scores = [
        lti_results.Score(user_id="user-3", student_id="s03", grade=5, status=lti_results.SENT),
        lti_results.Score(user_id="user-4", student_id="s04", grade=6),
    ]
    lti_results.queue_transfer(session, course, analysis, "Lab", 7, scores)


def fill(term):
    tenant, ids = term.tenant, term.analyses()
    tenant.call("PUT", "/v1/tenant/defaults", 200, json={"seed": 2})
    tenant.call("POST", f"/v1/analyses/{term.upload('quiz', ratings(6))}/cancel", 200)
    webhook = to_csv(ratings(7, course="biology", assignment="waiting"))
    queued = tenant.webhook(webhook, "msg_1").json["analyses"][0]["id"]
    with term.store.writing() as session:
        assert jobs.has_due_job(session, FITS)
        corrected = analyses.get_analysis(session, "school", ids["corrected"])
        tokens = [links.issue_link(session, corrected, LIFETIME, student)[1] for student in (None, "s03")]
        add_lms_and_lti(session, corrected)
    course_key = tenant.issue_key(course="biology", read_only=True)["api_key"]
    paths = [f"/v1/analyses/{id_}{part}" for id_ in ids.values() for part in ("", "/report")]
    paths += ["/v1/keys", "/v1/tenant", "/v1/lms/watches/watch", "/v1/lms/connections", "/v1/lti/platforms"]
    paths += ["/v1/lti/courses", "/v1/callbacks", "/v1/courses/biology/assignments"]
    paths += [f"/v1/analyses/{ids['corrected']}/corrections"]
    return {
        "secret_key": KEY[0],
        "api_key": tenant.api_key,
        "course_key": course_key,
        "webhook_secret": tenant.webhook_secret,
        "webhook": webhook.decode(),
        "link_tokens": tokens,
        "analyses": ids,
        "queued": queued,
        "answers": {path: tenant.get(path) for path in paths},
        "gradebooks": {
            id_: tenant.call("GET", f"/v1/analyses/{id_}/report?format=gradebook", 200).text
            for id_ in ids.values()
        },
    }


def main(folder):
    settings = Settings(data_dir=folder, secret_key=KEY, canvas_event_keys_url=NEVER_REQUESTED)
    open_store(settings).close()
    app = create_app(settings)
    with closing(app.extensions["store"]) as store, closing(Fitter(store, FITS, Shutdown())) as fitter:
        said = fill(Term(app, fitter))
        backup.back_up(store, folder / "backup.db")
        with store.reading() as session:
            revision = session.scalar(text("SELECT version_num FROM alembic_version"))
    for suffix, content in (("db", (folder / "backup.db").read_bytes()), ("json", json.dumps(said).encode())):
        (FORMATS / f"{revision}.{suffix}.gz").write_bytes(gzip.compress(content, mtime=0))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))

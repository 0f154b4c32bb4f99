"""One tenant's use of the store, with each step in a transaction of its own."""

from dataclasses import replace
from datetime import timedelta
from functools import cache

from sqlalchemy import update

from schemas.reading.exports import read_rows
from tests.simulation.ratings import simulate_class
from worker.store import analyses, assignments, credentials, jobs, submissions, tenants
from worker.store.columns import now
from worker.store.corrections import change_corrections
from worker.store.database import FITS


@cache
def review_set(students=12, prefix="s", skip=0):
    """Each of `students` reviews the next three after `skip`, so a smaller class is part of a larger one."""
    scores = [row["score"] for row in simulate_class(students, criteria=1, reviews=3, missing=0).rows]
    rows = [
        {
            "author": f"{prefix}{(reviewer + skip + step) % students:03d}",
            "reviewer": f"{prefix}{reviewer:03d}",
            "score": scores[3 * reviewer + step],
        }
        for reviewer in range(students)
        for step in (1, 2, 3)
    ]
    return read_rows(rows).review_sets[0]


class School:
    def __init__(self, store, name="school", callback_url="http://127.0.0.1:1/never-called"):
        self.store = store
        self.id = self.write(tenants.create_tenant, name, callback_url).id
        self.secret = self.write(credentials.rotate_webhook_secret, self.id)

    def write(self, function, *arguments, **options):
        with self.store.writing() as session:
            return function(session, *arguments, **options)

    def read(self, function, *arguments, **options):
        with self.store.reading() as session:
            return function(session, *arguments, **options)

    def submit(self, reviews=None, course="biology", assignment="hw1", round=None, **options):
        place = {"course": course, "assignment": assignment, "round": round}
        packed = submissions.pack(replace(reviews or review_set(), **place))
        return self.write(submissions.submit, self.id, packed, source="api", **options)

    def correct(self, added, *names, **round):
        assignment = self.assignment(*names)
        return change_corrections(self.store, assignment, lambda old, _: old.merged(added), **round).analysis

    def claim(self, queue=FITS):
        return self.write(jobs.claim_job, queue)

    def complete(self, job, converged=True):
        names = list(self.read(analyses.load_input, job).authors)
        self.write(
            jobs.complete_job, job, jobs.Outcome.of({"students": names, "fit": {"converged": converged}})
        )
        return self.fresh(job)

    def analysed(self, *arguments, converged=True, **options):
        self.submit(*arguments, **options)
        return self.complete(self.claim(), converged)

    def fresh(self, analysis):
        return self.read(analyses.get_analysis, self.id, analysis.id)

    def assignment(self, course="biology", assignment="hw1"):
        return self.read(assignments.get_assignment, self.id, course, assignment)

    def current_id(self, *names):
        current = self.read(assignments.current_analysis, self.assignment(*names).id)
        return current and current.id

    def backdate(self, row, column, **age):
        table = type(row)
        self.write(
            lambda session: session.execute(
                update(table).filter_by(id=row.id).values({column: now() - timedelta(**age)})
            )
        )

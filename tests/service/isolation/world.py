"""What the isolation test protects, who tries to reach it, and the case that suits a route behind a key.

A case is a function of `world`. It makes its attempts through `world.attempt`, which fails if a secret
comes out or a protected row changes, and it ends with the rightful caller, to show that the route works.
"""

import re
from contextlib import contextmanager
from urllib.parse import quote

from tests.service.tenants import Tenant, bearer, class_csv
from worker.store.schema import all_tables

COURSE, ASSIGNMENT, PREFIX = "hidden/course", "essay 1", "hidden-pupil"
STUDENT, CLASSMATE = f"{PREFIX}-s01", f"{PREFIX}-s02"
NEIGHBOURING_COURSE = "next-door"
METRICS_TOKEN = "the-operators-metrics-token"
TABLES = list(all_tables().tables)
REFUSED = (401, 403, 404)


class World:
    """`owner` has the protected course and a neighbouring one. `twin` is another tenant whose course and
    assignment have the same ids, and `stranger` one with no data."""

    def __init__(self, app, finish, route):
        self.app, self.client, self.store, self.finish = (
            app,
            app.test_client(),
            app.extensions["store"],
            finish,
        )
        self.method, self.rule = route.split()
        self.owner, self.twin, self.stranger = (Tenant(app, name) for name in ("owner", "twin", "stranger"))
        self.twin.upload(class_csv("twin"), course=COURSE, assignment=ASSIGNMENT)
        self.owner.upload(class_csv("neighbour"), course=NEIGHBOURING_COURSE, assignment=ASSIGNMENT)
        finish()
        self.protected = set()
        with self.protecting():
            self._fill_protected_course()
        self.secrets = {PREFIX, self.owner.api_key, self.owner.webhook_secret}
        self.secrets |= {
            self.ids[name] for name in ("analysis_id", "callback_id", "link_id", "key_id", "token")
        }
        self.neighbour_key = self.owner.issue_key(course=NEIGHBOURING_COURSE)["api_key"]
        self.read_only_key = self.owner.issue_key(read_only=True)["api_key"]
        revoked = self.owner.issue_key()
        self.owner.call("DELETE", f"/v1/keys/{revoked['id']}", 204)
        self.not_keys = ["", revoked["api_key"], self.owner.webhook_secret, self.ids["token"], METRICS_TOKEN]

    def _fill_protected_course(self):
        first = self.owner.upload(class_csv(PREFIX), course=COURSE, assignment=ASSIGNMENT)
        grades = {"instructor_grades": {STUDENT: 9}}
        [analysis] = self.owner.call("POST", f"{first['url']}/corrections", 202, json=grades).json["analyses"]
        self.finish()
        link = self.owner.call("POST", f"{analysis['url']}/links", 201, json={"student": STUDENT}).json
        self.owner.call("PUT", "/v1/tenant/defaults", 200, json={"roster": [{"id": f"{PREFIX}-absent"}]})
        self.ids = {
            "tenant": self.owner.name,
            "course": COURSE,
            "assignment": ASSIGNMENT,
            "student": STUDENT,
            "analysis_id": analysis["id"],
            "callback_id": self.owner.get("/v1/callbacks")["callbacks"][0]["id"],
            "key_id": self.owner.issue_key(course=COURSE)["id"],
            "link_id": link["id"],
            "token": link["url"].rpartition("/")[2],
        }

    def rows(self):
        """(table, tenant, values) for the whole database, but for the counters that share out the queue."""
        with self.store.reading() as session:
            return {
                (table, row.get("tenant_id"), repr(dict(row, analysis_count=None, served_at=None)))
                for table in TABLES
                for row in session.connection().exec_driver_sql(f"SELECT * FROM {table}").mappings()
            }

    @contextmanager
    def protecting(self):
        """The rows made or changed within must outlast every later attempt."""
        before = self.rows()
        yield
        after = self.rows()
        self.protected = (self.protected & after) | (after - before)

    def path(self, **ids):
        """The route's URL, naming the protected things."""
        ids = self.ids | ids
        return re.sub(r"<(?:\w+:)?(\w+)>", lambda match: quote(str(ids[match[1]]), safe=""), self.rule)

    def request(self, path=None, client=None, **options):
        return (client or self.client).open(path or self.path(), **{"method": self.method} | options)

    def attempt(self, path=None, client=None, **options):
        """A request by someone with no right to the protected course."""
        response = self.request(path, client, **options)
        assert response.status_code != 500, response.text
        assert not [secret for secret in self.secrets if secret in response.text + str(response.headers)]
        assert self.protected <= self.rows()
        return response

    def refuse(self, statuses=REFUSED, **options):
        """An attempt that must be turned down, and change nothing at all."""
        before = self.rows()
        response = self.attempt(**options)
        assert response.status_code in statuses, response.text
        assert self.rows() == before


def keyed(*, admin=False, prepare=None, ignores_unknown_ids=False, **request):
    """The case for a route behind `requires_key`. `request` goes to the test client, such as `json`.

    `prepare(world)` stores what the route needs as `world.owner`, and returns its own URL arguments.
    """

    def case(world):
        if prepare:
            with world.protecting():
                ids = prepare(world) or {}
            world.ids |= ids
        names_something = "<" in world.rule
        for token in world.not_keys:
            world.refuse([401], headers=bearer(token) if token else {}, **request)
        if admin or world.method != "GET":
            world.refuse([403], headers=bearer(world.read_only_key), **request)

        if admin or names_something:
            world.refuse([403] if admin else REFUSED, headers=bearer(world.neighbour_key), **request)
        else:
            assert COURSE not in world.attempt(headers=bearer(world.neighbour_key), **request).text

        owned = {row for row in world.rows() if row[1] == world.owner.name}
        if names_something and not ignores_unknown_ids:
            world.refuse(headers=world.stranger.headers, **request)
        else:
            assert COURSE not in world.attempt(headers=world.stranger.headers, **request).text
        world.attempt(headers=world.twin.headers, **request)
        assert {row for row in world.rows() if row[1] == world.owner.name} == owned

        rightful = world.request(headers=world.owner.headers, **request)
        assert rightful.status_code < 300, rightful.text

    return case


def public(status=200):
    """The case for a route that shows everyone the same, and nothing private."""

    def case(world):
        world.refuse([status])
        assert COURSE not in world.attempt().text

    return case

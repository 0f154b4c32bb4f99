"""A Canvas site with one simulated course, which pages, shares rubrics and copies group reviews."""

import random
from itertools import count
from urllib.parse import urlencode

from flask import abort, jsonify, make_response, request

from tests.worker.lms.local_site import LocalSite

TOKEN = "7~canvas-teacher-token"
COURSE = "2"
TEACHER = 9
PAGE_CAP = 5  # Canvas serves fewer than asked for; a short page is not the last one
CRITERIA = [
    {"id": name, "description": label, "points": 5.0, "criterion_use_range": False}
    | {"ratings": [{"id": f"{name}_{points}", "points": float(points)} for points in range(5, -1, -1)]}
    for name, label in [("_10", "Argument"), ("_11", "Evidence")]
]
THROTTLED_403 = ("403 Forbidden (Rate Limit Exceeded)\n", 403, {"X-Rate-Limit-Remaining": "0.0"})
THROTTLED_429 = ("429 Too Many Requests (Rate Limit Exceeded)\n", 429, {"X-Rate-Limit-Remaining": "0.0"})


class FakeCanvas(LocalSite):
    def __init__(self, students=12):
        super().__init__()
        self.students = [
            {"id": 101 + n, "name": f"Student {n + 1}", "email": f"student{n + 1}@example.edu"}
            for n in range(students)
        ]
        self.assignments, self.submissions, self.peer_reviews = {}, {}, {}
        self.assessments, self.associations = [], []
        self.drops_includes = False  # as a scoped developer key does
        self.on_paper = False  # then Canvas records no submission, and no submission's group
        self._ids = count(5001)
        self.app.before_request(self._authenticate)
        course = f"/api/v1/courses/{COURSE}"
        assignment = f"{course}/assignments/<int:id>"
        for path, view in {
            f"{course}/users": lambda: self._page(self.students),
            f"{course}/assignments": lambda: self._page(list(self.assignments.values())),
            f"{assignment}/submissions": self._list_submissions,
            f"{assignment}/peer_reviews": lambda id: jsonify(self.peer_reviews[id]),
            f"{course}/rubrics/<int:id>": self._show_rubric,
            "/api/v1/group_categories/3/groups": self._list_groups,
            "/api/v1/groups/<int:id>/users": self._list_members,
        }.items():
            self.app.add_url_rule(path, path, view)

    def add_assignment(self, id, *, rubric=12, peer_reviews=True, team_size=None, reviews_each=3):
        self.assignments[id] = {
            "id": id,
            "name": f"Essay {id}",
            "course_id": int(COURSE),
            "points_possible": 10.0,
            "peer_reviews": peer_reviews,
            "group_category_id": 3 if team_size else None,
            "grade_group_students_individually": False,
        }
        self.peer_reviews[id] = []
        self.submissions[id] = [
            {
                "id": next(self._ids),
                "user_id": student["id"],
                "assignment_id": id,
                "attempt": 1,
                "submitted_at": "2026-03-01T12:00:00Z",
                "workflow_state": "submitted",
                "score": None,
                "body": "The essay's own words",
                "group": {"id": 70 + n // team_size, "name": f"Team {n // team_size + 1}"}
                if team_size
                else {"id": None, "name": None},
            }
            for n, student in enumerate(self.students)
        ]
        if rubric is None:
            return
        self.assignments[id] |= {
            "rubric": CRITERIA,
            "rubric_settings": {"id": rubric, "points_possible": 10.0},
        }
        self.associations.append(
            {"id": 400 + id, "rubric_id": rubric, "association_id": id, "association_type": "Assignment"}
        )
        chance = random.Random(id)
        step = team_size or 1
        for n in range(0, len(self.students), step):
            quality = chance.uniform(1.5, 4.5)
            for offset in range(reviews_each):
                reviewer = self.students[(n + step + offset) % len(self.students)]["id"]
                points = [min(5, max(0, round(chance.gauss(quality, 0.7)))) for _ in CRITERIA]
                self.assess(id, self.students[n]["id"], reviewer, points)

    def assess(self, assignment, author, assessor, points, kind="peer_review"):
        """Save or overwrite a review, once for each member of the author's group. None is a blank."""
        own = next(each for each in self.submissions[assignment] if each["user_id"] == author)
        copies = [each for each in self.submissions[assignment] if each["group"] == own["group"]]
        for submission in copies if own["group"]["id"] else [own]:
            key = {"artifact_id": submission["id"], "assessor_id": assessor, "assessment_type": kind}
            self.assessments = [each for each in self.assessments if not key.items() <= each.items()]
            self.assessments.append(
                key
                | {
                    "id": next(self._ids),
                    "rubric_id": self.assignments[assignment]["rubric_settings"]["id"],
                    "rubric_association_id": 400 + assignment,
                    "artifact_type": "Submission",
                    "artifact_attempt": 1,
                    "score": sum(given for given in points if given is not None),
                    "data": [
                        {"criterion_id": criterion["id"], "comments": "A reviewer's own words"}
                        | ({} if given is None else {"points": float(given)})
                        for criterion, given in zip(CRITERIA, points, strict=True)
                    ],
                }
            )
        asked = {"user_id": author, "assessor_id": assessor, "asset_id": own["id"]}
        asked |= {"asset_type": "Submission", "workflow_state": "completed"}
        if kind == "peer_review" and not any(
            asked.items() <= each.items() for each in self.peer_reviews[assignment]
        ):
            self.peer_reviews[assignment].append(asked | {"id": next(self._ids)})

    def _authenticate(self):
        if request.headers.get("Authorization") != f"Bearer {TOKEN}":
            challenge = {"WWW-Authenticate": 'Bearer realm="canvas-lms"'}
            return {"errors": [{"message": "Invalid access token."}]}, 401, challenge
        return None

    def _page(self, items):
        page = int(request.args.get("page", "bookmark:1").removeprefix("bookmark:"))
        reply = jsonify(items[(page - 1) * PAGE_CAP : page * PAGE_CAP])
        links = {"current": page, "first": 1} | ({"next": page + 1} if page * PAGE_CAP < len(items) else {})
        query = [(name, value) for name, value in request.args.items(multi=True) if name != "page"]
        reply.headers["link"] = ",".join(
            f'<{request.base_url}?{urlencode([*query, ("page", f"bookmark:{number}")])}>; rel="{rel}"'
            for rel, number in links.items()
        )
        return reply

    def _includes(self):
        return [] if self.drops_includes else request.args.getlist("include[]")

    def _list_submissions(self, id):
        hidden = set() if "group" in self._includes() else {"group"}
        unrecorded = {"submitted_at": None, "group": {"id": None, "name": None}} if self.on_paper else {}
        listed = [each | unrecorded for each in self.submissions[id]]
        return self._page([{key: each[key] for key in each.keys() - hidden} for each in listed])

    def _memberships(self):
        submissions = (each for listed in self.submissions.values() for each in listed)
        return {each["user_id"]: each["group"] for each in submissions if each["group"]["id"]}

    def _list_groups(self):
        return self._page(list({group["id"]: group for group in self._memberships().values()}.values()))

    def _list_members(self, id):
        return self._page([{"id": user} for user, group in self._memberships().items() if group["id"] == id])

    def _show_rubric(self, id):
        associations = [each for each in self.associations if each["rubric_id"] == id]
        if not associations:
            abort(make_response({"message": "Rubric not found"}, 404))
        if "style" in request.args and "assessments" not in self._includes():
            abort(make_response({"errors": {"style": [{"message": "invalid parameters"}]}}, 400))
        rubric = {"id": id, "title": "Essay rubric", "points_possible": 10.0, "data": CRITERIA}
        if "assessments" in self._includes():
            hidden = set() if request.args.get("style") == "full" else {"data"}
            rubric["assessments"] = [
                {key: each[key] for key in each.keys() - hidden}
                for each in self.assessments
                if each["rubric_id"] == id
            ]
        if "assignment_associations" in self._includes():
            rubric["associations"] = associations
        return rubric

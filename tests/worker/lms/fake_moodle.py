"""A Moodle site with one simulated course. As in Moodle, errors come with HTTP 200 and XML is the default."""

import random
from itertools import count

from flask import abort, jsonify, request

from tests.worker.lms.local_site import LocalSite

TOKEN = "0123456789abcdef0123456789abcdef"
COURSE = "5"
TEACHER = 3
DIMENSIONS = {31: "Argument", 32: "Evidence"}
MAXIMUM = 10


def error(code):
    return {"exception": "moodle_exception", "errorcode": code, "message": f"Error {code}"}


class FakeMoodle(LocalSite):
    def __init__(self, students=8):
        super().__init__()
        self.url += "/moodle"
        self.students = [self._user(11 + n, f"Student {n + 1}", "student") for n in range(students)]
        self.workshops, self.submissions, self.assessments, self.scores = {}, {}, {}, {}
        self.visible_groups = None  # the teacher's groups, if they may not see all
        self._ids = count(701)
        self.app.add_url_rule("/moodle/webservice/rest/server.php", view_func=self._serve, methods=["POST"])

    def add_workshop(self, id, *, phase=40, strategy="accumulative", reviews_each=3):
        self.workshops[id] = {
            "id": id,
            "course": int(COURSE),
            "coursemodule": 900 + id,
            "name": f"Workshop {id}",
            "phase": phase,
            "strategy": strategy,
            "grade": 80,
            "gradinggrade": 20,
        }
        self.submissions[id] = [
            {"id": next(self._ids), "workshopid": id, "example": False, "authorid": student["id"]}
            | {"title": "Essay", "content": "The essay's own words", "grade": None, "gradeover": None}
            for student in self.students
        ]
        chance = random.Random(id)
        for n, student in enumerate(self.students):
            quality = chance.uniform(3, 9)
            for offset in range(1, reviews_each + 1):
                reviewer = self.students[(n + offset) % len(self.students)]["id"]
                scores = [min(MAXIMUM, max(0, round(chance.gauss(quality, 1)))) for _ in DIMENSIONS]
                self.assess(id, student["id"], reviewer, scores)

    def assess(self, workshop, author, reviewer, scores, weight=1):
        """Save or overwrite an assessment. With None for scores it is allocated but not done."""
        submission = next(each["id"] for each in self.submissions[workshop] if each["authorid"] == author)
        key = {"submissionid": submission, "reviewerid": reviewer}
        id = next(
            (id for id, each in self.assessments.items() if key.items() <= each.items()), next(self._ids)
        )
        grade = scores and 100 * sum(scores) / (MAXIMUM * len(scores))
        self.assessments[id] = key | {"id": id, "weight": weight, "grade": grade, "gradinggrade": None}
        self.assessments[id] |= {"timemodified": next(self._ids), "feedbackauthor": "A reviewer's own words"}
        self.scores[id] = scores

    def split_into_groups(self):
        for n, student in enumerate(self.students):
            student["groups"] = [{"id": 1 + n % 2, "name": f"Group {1 + n % 2}"}]
        for workshop in self.workshops.values():
            workshop["groupmode"] = 1

    @staticmethod
    def _user(id, name, role):
        email = f"{name.lower().replace(' ', '')}@example.edu"
        return {"id": id, "fullname": name, "email": email, "roles": [{"shortname": role}], "groups": []}

    def _serve(self):
        if request.form.get("moodlewsrestformat") != "json":
            return '<?xml version="1.0" encoding="UTF-8" ?><RESPONSE/>'
        if request.form.get("wstoken") != TOKEN:
            return error("invalidtoken")
        function = getattr(self, request.form["wsfunction"], None)
        return jsonify(function(request.form) if function else error("accessexception"))

    def core_enrol_get_enrolled_users(self, form):
        if form["courseid"] != COURSE:
            return error("invalidrecord")
        return [self._user(TEACHER, "Teacher", "editingteacher"), *self.students]

    def mod_workshop_get_workshops_by_courses(self, form):
        if form["courseids[0]"] != COURSE:
            warning = {"item": "course", "warningcode": "1", "message": "No access rights in course context"}
            return {"workshops": [], "warnings": [warning]}
        return {"workshops": list(self.workshops.values()), "warnings": []}

    def mod_workshop_get_submissions(self, form):
        submissions = self.submissions[int(form["workshopid"])]
        group = int(form.get("groupid", 0))
        if self.visible_groups is not None:
            group = group or self.visible_groups[0]
            if group not in self.visible_groups:
                abort(jsonify(error("notingroup")))
        if group:
            members = {each["id"] for each in self.students if each["groups"][0]["id"] == group}
            submissions = [each for each in submissions if each["authorid"] in members]
        size, page = int(form.get("perpage", 0)) or len(submissions), int(form.get("page", 0))
        shown = submissions[page * size : (page + 1) * size]
        return {"submissions": shown, "totalcount": len(submissions), "totalfilesize": 0, "warnings": []}

    def mod_workshop_get_submission_assessments(self, form):
        wanted = int(form["submissionid"])
        found = [each for each in self.assessments.values() if each["submissionid"] == wanted]
        return {"assessments": found, "warnings": []}

    def mod_workshop_get_assessment_form_definition(self, form):
        scores = self.scores[int(form["assessmentid"])]
        fields, current = {}, {}
        for n, (id, label) in enumerate(DIMENSIONS.items()):
            fields |= {f"dimensionid__idx_{n}": id, f"description__idx_{n}": f"<p>{label}</p>"}
            fields |= {f"grade__idx_{n}": str(MAXIMUM), f"weight__idx_{n}": "1"}
            if scores and form.get("mode") != "preview":
                current |= {f"gradeid__idx_{n}": 8000 + n, f"grade__idx_{n}": f"{scores[n]:.5f}"}
                current[f"peercomment__idx_{n}"] = "A reviewer's own words"
        return {
            "dimenssionscount": len(DIMENSIONS),
            "fields": [{"name": name, "value": value} for name, value in fields.items()],
            "current": [{"name": name, "value": value} for name, value in current.items()],
            "dimensionsinfo": [
                {"id": id, "min": 0, "max": MAXIMUM, "weight": "1"} for id in reversed(DIMENSIONS)
            ],
            "warnings": [],
        }

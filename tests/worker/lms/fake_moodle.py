"""A Moodle site with one simulated course. As in Moodle, errors come with HTTP 200 and XML is the default."""

import random
from itertools import count

from flask import jsonify, request

from tests.worker.lms.local_site import LocalSite

TOKEN = "0123456789abcdef0123456789abcdef"
COURSE = "5"
TEACHER = 3
DIMENSIONS = {31: "Argument", 32: "Evidence"}
MAXIMUM = 10
SEPARATE, VISIBLE = 1, 2


def error(code):
    return {"exception": "moodle_exception", "errorcode": code, "message": f"Error {code}"}


class FakeMoodle(LocalSite):
    def __init__(self, students=8):
        super().__init__()
        self.url += "/moodle"
        self.students = [self._user(11 + n, f"Student {n + 1}", "student") for n in range(students)]
        self.workshops, self.submissions, self.assessments, self.scores = {}, {}, {}, {}
        self.group_mode = 0
        self.token_groups = None  # those of the token's user, if they may not access all groups
        self.course_is_separate = False
        self.missing_functions = ()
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

    def split_into_groups(self, mode=SEPARATE):
        self.group_mode = mode
        for n, student in enumerate(self.students):
            student["groups"] = [{"id": 1 + n % 2, "name": f"Group {1 + n % 2}"}]

    @staticmethod
    def _user(id, name, role):
        email = f"{name.lower().replace(' ', '')}@example.edu"
        return {"id": id, "fullname": name, "email": email, "roles": [{"shortname": role}], "groups": []}

    def _serve(self):
        if request.form.get("moodlewsrestformat") != "json":
            return '<?xml version="1.0" encoding="UTF-8" ?><RESPONSE/>'
        if request.form.get("wstoken") != TOKEN:
            return error("invalidtoken")
        name = request.form["wsfunction"]
        function = None if name in self.missing_functions else getattr(self, name, None)
        return jsonify(function(request.form) if function else error("accessexception"))

    def core_enrol_get_enrolled_users(self, form):
        if form["courseid"] != COURSE:
            return error("invalidrecord")
        teacher = self._user(TEACHER, "Teacher", "editingteacher")
        users = [teacher | {"groups": [{"id": id} for id in self.token_groups or ()]}, *self.students]
        if self.course_is_separate and self.token_groups:
            return [user for user in users if any(each["id"] in self.token_groups for each in user["groups"])]
        return users

    def core_group_get_activity_groupmode(self, form):
        return {"groupmode": self.group_mode, "warnings": []}

    def core_group_get_activity_allowed_groups(self, form):
        ids = {group["id"] for student in self.students for group in student["groups"]}
        groups = [{"id": id} for id in sorted(ids) if self._may_see(id)]
        return {"groups": groups, "canaccessallgroups": self.token_groups is None, "warnings": []}

    def _may_see(self, group):
        return self.token_groups is None or self.group_mode != SEPARATE or group in self.token_groups

    def mod_workshop_get_workshops_by_courses(self, form):
        if form["courseids[0]"] != COURSE:
            warning = {"item": "course", "warningcode": "1", "message": "No access rights in course context"}
            return {"workshops": [], "warnings": [warning]}
        return {"workshops": list(self.workshops.values()), "warnings": []}

    def mod_workshop_get_submissions(self, form):
        workshop, group = int(form["workshopid"]), int(form.get("groupid", 0))
        submissions = self.submissions[workshop]
        if self.group_mode and self.token_groups:
            group = group or self.token_groups[0]
        if group:
            members = {each["id"] for each in self.students if group in (g["id"] for g in each["groups"])}
            submissions = [
                each for each in submissions if each["authorid"] in members and self._may_see(group)
            ]
        start = int(form.get("page", 0))
        shown = submissions[start : start + (int(form.get("perpage", 0)) or len(submissions))]
        hidden = ("grade", "gradeover") if self.workshops[workshop]["phase"] < 40 else ()
        shown = [{key: each[key] for key in each if key not in hidden} for each in shown]
        return {"submissions": shown, "totalcount": len(submissions), "totalfilesize": 0}

    def mod_workshop_get_submission_assessments(self, form):
        wanted = int(form["submissionid"])
        found = [each for each in self.assessments.values() if each["submissionid"] == wanted]
        return {"assessments": found, "warnings": []}

    def mod_workshop_get_assessment_form_definition(self, form):
        scores = self.scores[int(form["assessmentid"])]
        fields, current = {}, {}
        for n, (id, label) in enumerate(DIMENSIONS.items()):
            fields |= {f"dimensionid__idx_{n}": str(id), f"description__idx_{n}": f"<p>{label}</p>"}
            fields |= {f"grade__idx_{n}": str(MAXIMUM), f"weight__idx_{n}": "1"}
            if scores and form.get("mode") != "preview":
                current |= {f"gradeid__idx_{n}": str(8000 + n), f"grade__idx_{n}": f"{scores[n]:.5f}"}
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

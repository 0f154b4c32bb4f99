"""The course view: each student and reviewer across a course's assignments."""

from marshmallow import Schema

from schemas.report.described_fields import boolean, integer, many, number, text, texts
from schemas.report.estimate import EstimateField
from schemas.report.grading import FlagSchema


class CourseAssignmentSchema(Schema):
    assignment = text("The assignment's id.")
    model = text("The model fitted.")
    converged = boolean(
        "Whether its fit converged. If not, it is listed but left out of averages and habits."
    )
    calibrated = boolean("Whether instructor grades shaped its grades; null if it has no grades.")
    low = number("The bottom of its grades' scale.")
    high = number("The top of its grades' scale.")


class StudentResultSchema(Schema):
    assignment = text("The assignment's id.")
    team = text("The team whose result this is, if any.")
    status = text("As in the assignment's report.")
    grade = EstimateField("As in the assignment's report.")
    percent = number("The grade, from 0 at the bottom of its scale to 100 at the top.")
    percentile = number("The expected share of the class that did less well, from 0 to 100.")


class CourseStudentSchema(Schema):
    id = text("The student's id.")
    name = text("From the roster.")
    results = many(StudentResultSchema, "One entry per assignment that lists them.")
    mean_percent = number("The mean over the assignments in which they have a grade.")
    mean_percentile = number("The mean over the assignments in which they have a rank.")


class ReviewerResultSchema(Schema):
    assignment = text("The assignment's id.")
    reviews_done = integer("Peer reviews or rankings given.")
    reviews_assigned = integer("Those, and the ones left blank.")
    leniency = EstimateField("In percent of the rubric's range; null for rankings.")
    self_bias = EstimateField("In percent of the rubric's range; null for rankings.")
    consistency = EstimateField("As in the assignment's report.")
    review_quality = EstimateField("As in the assignment's report.")
    one_score = boolean("As in the assignment's report.")
    flags = texts("The codes of their flags.")


class CourseReviewerSchema(Schema):
    id = text("The reviewer's id.")
    name = text("From the roster.")
    results = many(ReviewerResultSchema, "One entry per assignment that lists them.")
    reviews_done = integer("Over all assignments.")
    reviews_assigned = integer("Over all assignments.")
    leniency = EstimateField("The mean over assignments, in percent of the rubric's range.")
    self_bias = EstimateField("The mean over assignments, in percent of the rubric's range.")
    consistency = EstimateField("The mean over assignments.")
    review_quality = EstimateField("The mean over assignments.")
    habits = many(FlagSchema, "What recurs across assignments. A reason to look, not a verdict.")


class CourseViewSchema(Schema):
    course = text("The course's id.")
    assignments = many(CourseAssignmentSchema, "The assignments that have a report.")
    students = many(CourseStudentSchema, "By id. A team's members each get the team's result.")
    reviewers = many(CourseReviewerSchema, "By id.")

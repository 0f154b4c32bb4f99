"""The course view: each student and reviewer across a course's assignments."""

from marshmallow import Schema, fields

from schemas.report.described_fields import boolean, integer, many, number, one, text, texts
from schemas.report.document import ScaleSchema
from schemas.report.estimate import EstimateField
from schemas.report.grading import FlagSchema


class DraftGainSchema(Schema):
    from_round = text("The earlier round.")
    to_round = text("The round after it.")
    submissions = integer("Authors who were scored in both, on the same scale.")
    improved = integer("Those of them whose peer mean rose.")
    gain = EstimateField("Their mean change in the peer mean, in points; null with fewer than three.")
    total_scale = one(ScaleSchema, "The range of the later round's total.")


class CourseAssignmentSchema(Schema):
    assignment = text("The assignment's id.")
    title = text("Its name for people, where its id is not one.")
    round = text("The round that gives its results: the last that is well under way.")
    has_question = boolean("Whether an open question holds back its final grades.")
    graded = integer("The students who have a `final_percent`.")
    quartiles = fields.List(
        fields.Float(),
        metadata={"description": "The three quartiles of `final_percent`; empty with no grades."},
    )
    gains = many(DraftGainSchema, "The class's gain from each round to the next.")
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
    percentile = number("The share of the others with a lower grade, from 0 to 100; with no grades, by rank.")
    final_percent = number("The final grade as a gradebook's percentage; null while there is no gradebook.")
    gain = EstimateField("Their change in proficiency from the first round to this one.")


class CourseStudentSchema(Schema):
    id = text("The student's id.")
    name = text("From the roster.")
    email = text("From the roster.")
    results = many(StudentResultSchema, "One entry per assignment that lists them.")
    mean_percent = number("The mean over the assignments in which they have a grade.")
    mean_percentile = number("The mean over the assignments in which they have a percentile.")
    mean_final_percent = number("The mean over the assignments in which they have a final grade.")
    change = EstimateField("In percentile from their first assignment to their last, along a fitted line.")
    trend = text("`improving`, `slipping` or `steady`; null with fewer than three assignments.")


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


class HabitSchema(FlagSchema):
    size = number("The share of their assignments in which it showed.")


class CourseReviewerSchema(Schema):
    id = text("The reviewer's id.")
    name = text("From the roster.")
    email = text("From the roster.")
    results = many(ReviewerResultSchema, "One entry per assignment that lists them.")
    reviews_done = integer("Over all assignments.")
    reviews_assigned = integer("Over all assignments.")
    leniency = EstimateField("The mean over assignments, in percent of the rubric's range.")
    self_bias = EstimateField("The mean over assignments, in percent of the rubric's range.")
    consistency = EstimateField("The mean over assignments.")
    review_quality = EstimateField("The mean over assignments.")
    habits = many(HabitSchema, "What recurs across assignments. A reason to look, not a verdict.")


class CourseViewSchema(Schema):
    course = text("The course's id.")
    assignments = many(CourseAssignmentSchema, "The assignments that have a report.")
    students = many(CourseStudentSchema, "By id. A team's members each get the team's result.")
    reviewers = many(CourseReviewerSchema, "By id.")

"""The report as a whole, and the fields that every model fills."""

from typing import Any

from marshmallow import Schema, fields

from schemas.findings import SEVERITIES
from schemas.report.account import AccountSchema
from schemas.report.described_fields import (
    boolean,
    choice,
    estimates_by_id,
    integer,
    many,
    number,
    numbers_by_id,
    one,
    text,
    texts,
)
from schemas.report.estimate import EstimateField
from schemas.report.fit_check import FitCheckSchema
from schemas.report.goldin import GoldinSchema
from schemas.report.gradebook import GradebookSchema, MemberFinalFields, StudentFinalFields
from schemas.report.grading import GradingSchema, ReviewerQualityFields, StudentGradeFields
from schemas.report.questions import QuestionSchema
from schemas.report.ranking import RankerFields, RankingSchema, StudentRankingFields
from schemas.report.rubric_quality import CriterionQualityFields, RubricQualitySchema

SCHEMA_VERSION = 1

Report = dict[str, Any]


class ScaleSchema(Schema):
    low = number("The lowest possible value.")
    high = number("The highest possible value.")


class RubricEntrySchema(ScaleSchema):
    id = text("The criterion's id.")
    label = text("Its name for people.")
    weight = number("Its multiplier in the total.")
    inferred = boolean("Whether its bounds were inferred from the scores.")


class PersonSchema(Schema):
    id = text("The id in the export.")
    name = text("From the roster.")
    email = text("From the roster.")
    lms_user_id = text("From the roster.")


class MemberSchema(PersonSchema, MemberFinalFields):
    pass


class ReceivedReviewSchema(Schema):
    reviewer = text("Who wrote it; null where the export hides reviewers.")
    review = text("The export's own id for the review, if any.")
    total = number("Its weighted total; null if it was left half-filled.")
    scores = numbers_by_id("Its scores by criterion.")


class StudentSchema(PersonSchema, StudentGradeFields, StudentRankingFields, StudentFinalFields):
    url = text("The submission's address in the source system.")
    members = many(MemberSchema, "For a team, the students who share this result.")
    status = choice(["reviewed", "few_reviews", "not_reviewed", "not_submitted"], "How much is known.")
    review_count = integer("Peer reviews or rankings received.")
    proficiency = EstimateField("The total an average peer would give; for ranks, the latent score.")
    criteria = estimates_by_id("The same by criterion.")
    rank = EstimateField("The place in the class; 1 is best.")
    peer_mean = number("The plain mean of the peers' totals; for ranks, of the ranks.")
    instructor_grade = number("The instructor's own grade.")
    lms_grade = number("The grade that the source system computed, if the export has it.")
    reviews = many(ReceivedReviewSchema, "The peer ratings received.")
    self_reviews = many(ReceivedReviewSchema, "The ratings by the author or the team's members.")


class CriterionSchema(CriterionQualityFields):
    id = text("The criterion's id.")
    label = text("Its name for people.")
    class_mean = EstimateField("The average submission's score.")


class ReviewerSchema(ReviewerQualityFields, RankerFields):
    id = text("The id in the export.")
    name = text("From the roster.")
    reviews_done = integer("Peer reviews or rankings given.")
    reviews_assigned = integer("Those, and the ones left blank.")
    leniency = EstimateField("Points of the total above an average reviewer; positive is generous.")
    self_bias = EstimateField("Points of the total that they add for their own work, leniency aside.")


class FindingSchema(Schema):
    code = text("A stable name for programs.")
    severity = choice(SEVERITIES, "action: look before using the results; warning: it limits them.")
    message = text("One plain sentence.")
    action = text("What to do.")
    students = texts("The students it concerns.")
    reviewers = texts("The reviewers it concerns.")
    criteria = texts("The criteria it concerns.")
    rows = fields.List(fields.Integer(), metadata={"description": "The export's rows that it concerns."})


class FitSchema(Schema):
    model = text("The model fitted.")
    sampler = text("How it was sampled.")
    converged = boolean("Whether the draws can be trusted.")
    max_rhat = number("The largest R-hat among class-level parameters.")
    min_ess = number("The smallest bulk effective sample size among them.")
    divergences = integer("Divergent transitions.")
    draws = integer("Draws kept, over all chains.")
    attempts = integer("Runs of the sampler, each more careful than the last.")
    seed = integer("The random seed.")
    seconds = number("From arrays to draws.")
    dic = number("The deviance information criterion, for Goldin and Ashley's models.")


class ReportSchema(Schema):
    schema_version = integer("The version of this layout.")
    peerlens_version = text("The release that made the report.")
    course = text("The course's id.")
    assignment = text("The assignment's id.")
    title = text("The assignment's name for people, where its id is not one.")
    round = text("The draft analysed.")
    interval_level = number("The probability that an estimate's interval holds the truth.")
    rubric = many(RubricEntrySchema, "The rubric that was used.")
    total_scale = one(ScaleSchema, "The range of the rubric's weighted total.")
    findings = many(FindingSchema, "What to know, most pressing first.")
    questions = many(QuestionSchema, "What the instructor must settle before any gradebook is written.")
    students = many(StudentSchema, "One entry per author: a student or a team.")
    criteria = many(CriterionSchema, "How well each criterion works.")
    reviewers = many(ReviewerSchema, "One entry per identified reviewer.")
    self_bias = EstimateField("The class's average self-bias.")
    grading = one(GradingSchema, "The grades' scale and accuracy.")
    gradebook = one(GradebookSchema, "What goes into a gradebook.")
    rubric_quality = one(RubricQualitySchema, "How well the rubric works as a whole.")
    ranking = one(RankingSchema, "For the ranking models.")
    goldin = one(GoldinSchema, "For Goldin and Ashley's models.")
    input = one(AccountSchema, "How the export was understood, and what was set aside.")
    fit_check = one(FitCheckSchema, "For ratings, this class beside classes simulated from its fit.")
    fit = one(FitSchema, "The sampler's diagnostics.")

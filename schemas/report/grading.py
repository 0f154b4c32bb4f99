"""Report fields for grades and for the quality of reviews."""

from marshmallow import Schema, fields

from schemas.report.described_fields import boolean, choice, integer, many, number, one, text
from schemas.report.estimate import EstimateField

FLAG_CODES = ("harsh", "lenient", "same_score", "erratic", "inflated_self_assessment", "mutual_favour")


class GradeExplanationSchema(Schema):
    """From the peer mean to the grade: the peer mean and the five changes add up to it."""

    peer_mean = number("Where the grade starts.")
    leniency = number("The change from correcting for harsh and lenient reviewers.")
    weighting = number(
        "The change from trusting reliable reviews and criteria more, and from the scale's ends."
    )
    shrinkage = number("The change from pulling thin evidence towards the class.")
    calibration = number("The change from matching the instructor's grades and scale.")
    instructor = number("The change from keeping the instructor's own grade; 0 for other students.")
    review_shares = fields.List(
        fields.Float(), metadata={"description": "How much each of `reviews` counted; they add up to 1."}
    )


class ReadingSchema(Schema):
    student = text("Whose submission to read.")
    reason = choice(["disagreement", "uncertain", "calibration"], "Why it was chosen.")
    message = text("The reason in a sentence.")


class GradingSchema(Schema):
    calibrated = boolean("Whether instructor grades shaped the grades.")
    instructor_grades = integer("How many submissions the instructor graded.")
    low = number("The bottom of the grades' scale.")
    high = number("The top of the grades' scale.")
    expected_error = number("The likely distance (RMSE) from the instructor's own grade.")
    offset = EstimateField(
        "Points that the instructor gives an average submission above the peers; "
        "null unless calibrated on the rubric's scale."
    )
    read_first = many(ReadingSchema, "The submissions most worth the instructor's own reading.")


class FlagSchema(Schema):
    code = choice(FLAG_CODES, "The kind of flag.")
    message = text("What was seen. A reason to look, not a verdict.")
    partner = text("For mutual_favour, the other reviewer; otherwise null.")


class StudentGradeFields(Schema):
    grade = EstimateField("The mark that the instructor would give.")
    grade_source = choice(["instructor", "calibrated", "uncalibrated", "none"], "Where the grade is from.")
    grade_explanation = one(
        GradeExplanationSchema, "How the grade differs from the peer mean; null for the other models."
    )


class ReviewerCalibrationSchema(Schema):
    """A reviewer's ratings of sample texts, against the staff's."""

    ratings = integer("Sample texts rated.")
    offset = number("Points of the total above the staff's score, on average.")
    error = number("The distance (RMSE) from the staff's total.")


class ReviewerQualityFields(Schema):
    consistency = EstimateField("From 0 to 1: how closely their scores follow the work, leniency aside.")
    review_quality = EstimateField("From 0 to 1: how close their scores are to the work's worth.")
    helpfulness = number("The mean of the authors' ratings of their reviews.")
    calibration = one(ReviewerCalibrationSchema, "Their ratings of sample texts, if they gave any.")
    one_score = boolean("Whether all their reviews give the same scores; null with fewer than three.")
    flags = many(FlagSchema, "Reasons to look at this reviewer's work.")

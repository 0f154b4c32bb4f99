"""Report fields for grades and for the quality of reviews."""

from marshmallow import Schema

from schemas.report.estimate import EstimateField
from schemas.report.shorthand import (
    boolean,
    choice,
    integer,
    many,
    number,
    one,
    text,
)


class GradeExplanationSchema(Schema):
    """From the peer mean to the grade: the steps add up."""

    peer_mean = number("Where the grade starts.")
    leniency = number("The change from correcting for harsh and lenient reviewers.")
    weighting = number("The change from counting some reviews for less.")
    shrinkage = number("The change from pulling thin evidence towards the class.")
    calibration = number("The change from matching the instructor's grades and scale.")


class ReadingSchema(Schema):
    student = text("Whose submission to read.")
    reason = choice(["calibration", "uncertain", "disagreement"], "Why it was chosen.")
    message = text("The reason in a sentence.")


class GradingSchema(Schema):
    calibrated = boolean("Whether instructor grades shaped the grades.")
    instructor_grades = integer("How many submissions the instructor graded.")
    low = number("The bottom of the grades' scale.")
    high = number("The top of the grades' scale.")
    expected_error = number("The likely distance (RMSE) from the instructor's own grade.")
    read_first = many(ReadingSchema, "The submissions most worth the instructor's own reading.")


class FlagSchema(Schema):
    code = choice(
        ["harsh", "lenient", "same_score", "erratic", "inflated_self_assessment", "mutual_favour"],
        "The kind of flag.",
    )
    message = text("What was seen. A reason to look, not a verdict.")


class StudentGradeFields(Schema):
    grade = EstimateField("The mark that the instructor would give.")
    grade_source = choice(["instructor", "calibrated", "uncalibrated", "none"], "Where the grade is from.")
    grade_explanation = one(GradeExplanationSchema, "How the grade differs from the peer mean.")


class ReviewerQualityFields(Schema):
    consistency = EstimateField("From 0 to 1: how closely their scores follow the work, leniency aside.")
    review_quality = EstimateField("From 0 to 1: how close their scores are to the work's worth.")
    helpfulness = number("The mean of the authors' ratings of their reviews.")
    flags = many(FlagSchema, "Reasons to look at this reviewer's work.")

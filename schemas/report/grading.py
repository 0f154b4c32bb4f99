"""Report fields for grades and for the quality of reviews."""

from marshmallow import Schema, fields

from schemas.report.described_fields import boolean, choice, integer, many, number, one, text, texts
from schemas.report.estimate import EstimateField

FLAG_CODES = ("harsh", "lenient", "same_score", "erratic", "inflated_self_assessment", "mutual_favour")


def _by_review(inner: fields.Field, description: str) -> fields.List:
    return fields.List(inner, metadata={"description": description})


class GradeExplanationSchema(Schema):
    """A grade's arithmetic. The lists follow `reviews`; `peer_mean` and the five changes add up to it."""

    review_totals = _by_review(fields.Float(), "Each review's total, with any blank filled in.")
    review_corrections = _by_review(fields.Float(), "The points added to each for its reviewer's leniency.")
    review_reasons = _by_review(fields.String(), "Why each was corrected or counts for less; may be empty.")
    review_shares = _by_review(fields.Float(), "How much each counted; they add up to 1.")
    weighted_mean = number("The sum of share times (total + correction).")
    after_pull = number("That, moved `grading.pull` of the way to `grading.class_mean`.")
    before_calibration = number("That, kept within the totals received. It is the mean of `proficiency`.")
    after_curve = number("That, through the source system's table of grades; null where it has none.")
    peer_mean = number("The plain mean of the totals.")
    leniency = number("The change from correcting for harsh and lenient reviewers.")
    weighting = number("The change from the reviews' unequal shares.")
    shrinkage = number("The change from the pull to the class, within the totals received.")
    calibration = number("The change from matching the instructor's grades and scale.")
    instructor = number("The change from keeping the instructor's own grade; 0 for other students.")


class ReceivedRankSchema(Schema):
    reviewer = text("Who ranked it; null where the export hides reviewers.")
    review = text("The export's own id for the ranking, if any.")
    rank = number("Its place in that ranking; 1 is best, and ties share the mean of their places.")
    out_of = integer("The submissions in that ranking.")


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
    class_mean = number("The mean of the students' `weighted_mean`; null for rankings.")
    pull = number("The share of its distance from `class_mean` that each grade gives up; null for rankings.")
    intercept = number(
        "A grade is `intercept` + `slope` times its value before calibration, within the scale."
    )
    slope = number("Positive, so calibration keeps the order. Both are null for rankings.")
    marks_set_aside = texts("The students whose mark stands for them and calibrates nothing.")
    read_first = many(ReadingSchema, "What the instructor should read; empty once more would gain little.")
    gradebook_error = number(
        "`expected_error` over all students, with none for those whom the instructor marked."
    )
    error_after_reading = number("What that would be with `read_first` marked too.")


class FlagSchema(Schema):
    code = choice(FLAG_CODES, "The kind of flag.")
    message = text("What was seen. A reason to look, not a verdict.")
    size = number("How large it is, as a share of the scale or of the ranking. Flags are listed by it.")
    partner = text("For mutual_favour, the other reviewer; otherwise null.")


class StudentGradeFields(Schema):
    grade = EstimateField("The mark that the instructor would give.")
    grade_source = choice(
        ["instructor", "calibrated", "uncalibrated", "team", "none"], "Where the grade is from."
    )
    grade_explanation = one(GradeExplanationSchema, "The grade's arithmetic; null for rankings.")
    ranks_received = many(ReceivedRankSchema, "For rankings, the places that peers gave this work.")


class ReviewerCalibrationSchema(Schema):
    """A reviewer's ratings of sample texts, against the staff's."""

    ratings = integer("Sample texts rated.")
    offset = number("Points of the total above the staff's score, on average.")
    error = number("The distance (RMSE) from the staff's total.")


class ReviewerQualityFields(Schema):
    consistency = EstimateField("From 0 to 1: the squared correlation of their totals with the works' worth.")
    review_quality = EstimateField(
        "From 0 to 1: how close their totals are to the marks, or to the other reviews."
    )
    helpfulness = number("The mean of the authors' ratings of their reviews.")
    calibration = one(ReviewerCalibrationSchema, "Their ratings of sample texts, if they gave any.")
    one_score = boolean("Whether all their reviews give the same scores; null with fewer than three.")
    flags = many(FlagSchema, "Reasons to look at this reviewer's work.")

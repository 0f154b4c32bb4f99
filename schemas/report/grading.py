"""Report fields for grades and for the quality of reviews."""

from typing import Annotated, Literal, TypedDict, get_args

from schemas.report.estimate import Estimate

ReadingReason = Literal["disagreement", "uncertain", "calibration"]
FlagCode = Literal["harsh", "lenient", "same_score", "erratic", "inflated_self_assessment", "mutual_favour"]
FLAG_CODES: tuple[FlagCode, ...] = get_args(FlagCode)


class GradeExplanationJson(TypedDict):
    """A grade's arithmetic. The lists follow `reviews`; `peer_mean` and the five changes add up to it."""

    review_totals: Annotated[list[float], "Each review's total, with any blank filled in."]
    review_corrections: Annotated[list[float], "The points added to each for its reviewer's leniency."]
    review_reasons: Annotated[list[str], "Why each was corrected or counts for less; may be empty."]
    review_shares: Annotated[list[float], "How much each counted; they add up to 1."]
    weighted_mean: Annotated[float | None, "The sum of share times (total + correction)."]
    after_pull: Annotated[float | None, "That, moved `grading.pull` of the way to `grading.class_mean`."]
    before_calibration: Annotated[
        float | None, "That, kept within the totals received. It is the mean of `proficiency`."
    ]
    after_curve: Annotated[
        float | None, "That, through the source system's table of grades; null where it has none."
    ]
    peer_mean: Annotated[float | None, "The plain mean of the totals."]
    leniency: Annotated[float | None, "The change from correcting for harsh and lenient reviewers."]
    weighting: Annotated[float | None, "The change from the reviews' unequal shares."]
    shrinkage: Annotated[float | None, "The change from the pull to the class, within the totals received."]
    calibration: Annotated[float | None, "The change from matching the instructor's grades and scale."]
    instructor: Annotated[
        float | None, "The change from keeping the instructor's own grade; 0 for other students."
    ]


class ReceivedRankJson(TypedDict):
    reviewer: Annotated[str | None, "Who ranked it; null where the export hides reviewers."]
    review: Annotated[str | None, "The export's own id for the ranking, if any."]
    rank: Annotated[float, "Its place in that ranking; 1 is best, and ties share the mean of their places."]
    out_of: Annotated[int, "The submissions in that ranking."]


class ReadingJson(TypedDict):
    student: Annotated[str, "Whose submission to read."]
    reason: Annotated[ReadingReason, "Why it was chosen."]
    message: Annotated[str, "The reason in a sentence."]


class ClassArithmeticFields(TypedDict):
    class_mean: Annotated[float | None, "The class's average total, as the model fits it; null for rankings."]
    pull: Annotated[
        float | None,
        "The share of its distance from `class_mean` that each grade gives up; null for rankings.",
    ]
    intercept: Annotated[
        float | None, "A grade is `intercept` + `slope` times its value before calibration, within the scale."
    ]
    slope: Annotated[float | None, "Positive, so calibration keeps the order. Both are null for rankings."]


class GradingJson(ClassArithmeticFields):
    calibrated: Annotated[bool, "Whether instructor grades shaped the grades."]
    instructor_grades: Annotated[int, "How many submissions the instructor graded."]
    low: Annotated[float, "The bottom of the grades' scale."]
    high: Annotated[float, "The top of the grades' scale."]
    expected_error: Annotated[float | None, "The likely distance (RMSE) from the instructor's own grade."]
    offset: Annotated[
        Estimate | None,
        "Points that the instructor gives an average submission above the peers; null unless "
        "calibrated on the rubric's scale.",
    ]
    marks_set_aside: Annotated[list[str], "The students whose mark stands for them and calibrates nothing."]
    read_first: Annotated[
        list[ReadingJson], "What the instructor should read; empty once more would gain little."
    ]
    gradebook_error: Annotated[
        float | None, "`expected_error` over all students, with none for those whom the instructor marked."
    ]
    error_after_reading: Annotated[float | None, "What that would be with `read_first` marked too."]


class FlagJson(TypedDict):
    code: Annotated[FlagCode, "The kind of flag."]
    message: Annotated[str, "What was seen. A reason to look, not a verdict."]
    size: Annotated[
        float | None, "How large it is, as a share of the scale or of the ranking. Flags are listed by it."
    ]
    partner: Annotated[str | None, "For mutual_favour, the other reviewer; otherwise null."]


class StudentGradeFields(TypedDict):
    grade: Annotated[Estimate | None, "The mark that the instructor would give."]
    grade_source: Annotated[
        Literal["instructor", "calibrated", "uncalibrated", "team", "none"], "Where the grade is from."
    ]
    grade_explanation: Annotated[GradeExplanationJson | None, "The grade's arithmetic; null for rankings."]
    ranks_received: Annotated[list[ReceivedRankJson], "For rankings, the places that peers gave this work."]


class ReviewerCalibrationJson(TypedDict):
    """A reviewer's ratings of sample texts, against the staff's."""

    ratings: Annotated[int, "Sample texts rated."]
    offset: Annotated[float | None, "Points of the total above the staff's score, on average."]
    error: Annotated[float | None, "The distance (RMSE) from the staff's total."]


class ReviewerQualityFields(TypedDict):
    consistency: Annotated[
        Estimate | None, "From 0 to 1: the squared correlation of their totals with the works' worth."
    ]
    review_quality: Annotated[
        Estimate | None, "From 0 to 1: how close their totals are to the marks, or to the other reviews."
    ]
    helpfulness: Annotated[float | None, "The mean of the authors' ratings of their reviews."]
    calibration: Annotated[ReviewerCalibrationJson | None, "Their ratings of sample texts, if they gave any."]
    one_score: Annotated[
        bool | None, "Whether all their reviews give the same scores; null with fewer than three."
    ]
    flags: Annotated[list[FlagJson], "Reasons to look at this reviewer's work."]

"""The report as a whole, and the fields that every model fills."""

from typing import Annotated, Literal, TypedDict

from schemas.findings import Severity
from schemas.report.account import AccountJson
from schemas.report.estimate import Estimate
from schemas.report.fit_check import FitCheckJson
from schemas.report.goldin import GoldinJson
from schemas.report.gradebook import GradebookJson, MemberFinalFields, StudentFinalFields
from schemas.report.grading import GradingJson, ReviewerQualityFields, StudentGradeFields
from schemas.report.questions import QuestionJson
from schemas.report.ranking import RankerFields, RankingJson, StudentRankingFields
from schemas.report.rubric_quality import CriterionQualityFields, RubricQualityJson
from schemas.report.typed_schemas import schema_of

SCHEMA_VERSION = 1


class ScaleJson(TypedDict):
    low: Annotated[float, "The lowest possible value."]
    high: Annotated[float, "The highest possible value."]


class RubricEntryJson(ScaleJson):
    id: Annotated[str, "The criterion's id."]
    label: Annotated[str, "Its name for people."]
    weight: Annotated[float, "Its multiplier in the total."]
    inferred: Annotated[bool, "Whether its bounds were inferred from the scores."]


class PersonJson(TypedDict):
    id: Annotated[str, "The id in the export."]
    name: Annotated[str | None, "From the roster."]
    email: Annotated[str | None, "From the roster."]
    lms_user_id: Annotated[str | None, "From the roster."]


class MemberJson(PersonJson, MemberFinalFields):
    pass


class ReceivedReviewJson(TypedDict):
    reviewer: Annotated[str | None, "Who wrote it; null where the export hides reviewers."]
    review: Annotated[str | None, "The export's own id for the review, if any."]
    total: Annotated[float | None, "Its weighted total; null if it was left half-filled."]
    scores: Annotated[dict[str, float | None], "Its scores by criterion."]


class StudentJson(MemberJson, StudentGradeFields, StudentRankingFields, StudentFinalFields):
    url: Annotated[str | None, "The submission's address in the source system."]
    members: Annotated[list[MemberJson], "For a team, the students who share this result."]
    status: Annotated[
        Literal["reviewed", "few_reviews", "not_reviewed", "not_submitted"], "How much is known."
    ]
    review_count: Annotated[int, "Peer reviews or rankings received."]
    proficiency: Annotated[
        Estimate | None, "The total an average peer would give; for ranks, the latent score."
    ]
    criteria: Annotated[dict[str, Estimate | None] | None, "The same by criterion."]
    rank: Annotated[Estimate | None, "The place in the class; 1 is best."]
    peer_mean: Annotated[float | None, "The plain mean of the peers' totals; for ranks, of the ranks."]
    instructor_grade: Annotated[float | None, "The instructor's own grade."]
    lms_grade: Annotated[float | None, "The grade that the source system computed, if the export has it."]
    reviews: Annotated[list[ReceivedReviewJson], "The peer ratings received."]
    self_reviews: Annotated[list[ReceivedReviewJson], "The ratings by the author or the team's members."]


class CriterionJson(CriterionQualityFields):
    id: Annotated[str, "The criterion's id."]
    label: Annotated[str, "Its name for people."]
    class_mean: Annotated[Estimate | None, "The average submission's score."]


class ReviewerJson(ReviewerQualityFields, RankerFields):
    id: Annotated[str, "The id in the export."]
    name: Annotated[str | None, "From the roster."]
    reviews_done: Annotated[int, "Peer reviews or rankings given."]
    reviews_assigned: Annotated[int, "Those, and the ones left blank."]
    reviews_excluded: Annotated[
        int | None, "Further ones that they gave, since excluded or erased with their author."
    ]
    leniency: Annotated[
        Estimate | None, "Points of the total above an average reviewer; positive is generous."
    ]
    self_bias: Annotated[
        Estimate | None, "Points of the total that they add for their own work, leniency aside."
    ]


class FindingJson(TypedDict):
    code: Annotated[str, "A stable name for programs."]
    severity: Annotated[Severity, "action: look before using the results; warning: it limits them."]
    message: Annotated[str, "One plain sentence."]
    action: Annotated[str, "What to do."]
    students: Annotated[list[str], "The students it concerns."]
    reviewers: Annotated[list[str], "The reviewers it concerns."]
    criteria: Annotated[list[str], "The criteria it concerns."]
    rows: Annotated[list[int], "The export's rows that it concerns."]


class FitJson(TypedDict):
    model: Annotated[str, "The model fitted."]
    sampler: Annotated[str, "How it was sampled."]
    converged: Annotated[bool, "Whether the draws can be trusted."]
    max_rhat: Annotated[float | None, "The largest R-hat among class-level parameters."]
    min_ess: Annotated[float | None, "The smallest bulk effective sample size among them."]
    divergences: Annotated[int, "Divergent transitions."]
    draws: Annotated[int, "Draws kept, over all chains."]
    attempts: Annotated[int, "Runs of the sampler, each more careful than the last."]
    seed: Annotated[int, "The random seed."]
    seconds: Annotated[float, "From arrays to draws."]
    dic: Annotated[float | None, "The deviance information criterion, for Goldin and Ashley's models."]


class Report(TypedDict):
    schema_version: Annotated[int, "The version of this layout."]
    peerlens_version: Annotated[str | None, "The release that made the report."]
    course: Annotated[str | None, "The course's id."]
    assignment: Annotated[str | None, "The assignment's id."]
    title: Annotated[str | None, "The assignment's name for people, where its id is not one."]
    round: Annotated[str | None, "The draft analysed."]
    interval_level: Annotated[float, "The probability that an estimate's interval holds the truth."]
    rubric: Annotated[list[RubricEntryJson], "The rubric that was used."]
    total_scale: Annotated[ScaleJson | None, "The range of the rubric's weighted total."]
    findings: Annotated[list[FindingJson], "What to know, most pressing first."]
    questions: Annotated[
        list[QuestionJson], "What the instructor must settle before any gradebook is written."
    ]
    students: Annotated[list[StudentJson], "One entry per author: a student or a team."]
    criteria: Annotated[list[CriterionJson], "How well each criterion works."]
    reviewers: Annotated[list[ReviewerJson], "One entry per identified reviewer."]
    self_bias: Annotated[Estimate | None, "The class's average self-bias."]
    grading: Annotated[GradingJson | None, "The grades' scale and accuracy."]
    gradebook: Annotated[GradebookJson, "What goes into a gradebook."]
    rubric_quality: Annotated[RubricQualityJson | None, "How well the rubric works as a whole."]
    ranking: Annotated[RankingJson | None, "For the ranking models."]
    goldin: Annotated[GoldinJson | None, "For Goldin and Ashley's models."]
    input: Annotated[AccountJson, "How the export was understood, and what was set aside."]
    fit_check: Annotated[
        FitCheckJson | None, "For ratings, this class beside classes simulated from its fit."
    ]
    fit: Annotated[FitJson, "The sampler's diagnostics."]


ReportSchema = schema_of(Report)

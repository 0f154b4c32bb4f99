"""The course view: each student and reviewer across a course's assignments."""

from typing import Annotated, TypedDict

from schemas.report.document import ScaleJson
from schemas.report.estimate import Estimate
from schemas.report.grading import FlagJson
from schemas.report.typed_schemas import schema_of


class DraftGainJson(TypedDict):
    from_round: Annotated[str, "The earlier round."]
    to_round: Annotated[str, "The round after it."]
    submissions: Annotated[int, "Authors who were scored in both, on the same scale."]
    improved: Annotated[int, "Those of them whose peer mean rose."]
    gain: Annotated[
        Estimate | None, "Their mean change in the peer mean, in points; null with fewer than three."
    ]
    total_scale: Annotated[ScaleJson, "The range of the later round's total."]


class CourseAssignmentJson(TypedDict):
    assignment: Annotated[str | None, "The assignment's id."]
    title: Annotated[str | None, "Its name for people, where its id is not one."]
    round: Annotated[str | None, "The round that gives its results: the last that is well under way."]
    has_question: Annotated[bool | None, "Whether an open question holds back its final grades."]
    graded: Annotated[int | None, "The students who have a `final_percent`."]
    quartiles: Annotated[list[float], "The three quartiles of `final_percent`; empty with no grades."]
    gains: Annotated[list[DraftGainJson], "The class's gain from each round to the next."]
    model: Annotated[str | None, "The model fitted."]
    converged: Annotated[
        bool | None, "Whether its fit converged. If not, it is listed but left out of averages and habits."
    ]
    calibrated: Annotated[
        bool | None, "Whether instructor grades shaped its grades; null if it has no grades."
    ]
    low: Annotated[float | None, "The bottom of its grades' scale."]
    high: Annotated[float | None, "The top of its grades' scale."]


class StudentResultJson(TypedDict):
    assignment: Annotated[str | None, "The assignment's id."]
    team: Annotated[str | None, "The team whose result this is, if any."]
    status: Annotated[str | None, "As in the assignment's report."]
    grade: Annotated[Estimate | None, "As in the assignment's report."]
    percent: Annotated[float | None, "The grade, from 0 at the bottom of its scale to 100 at the top."]
    percentile: Annotated[
        float | None, "The share of the others with a lower grade, from 0 to 100; with no grades, by rank."
    ]
    final_percent: Annotated[
        float | None, "The final grade as a gradebook's percentage; null while there is no gradebook."
    ]
    gain: Annotated[Estimate | None, "Their change in proficiency from the first round to this one."]


class CourseStudentJson(TypedDict):
    id: Annotated[str, "The student's id."]
    name: Annotated[str | None, "From the roster."]
    email: Annotated[str | None, "From the roster."]
    results: Annotated[list[StudentResultJson], "One entry per assignment that lists them."]
    mean_percent: Annotated[float | None, "The mean over the assignments in which they have a grade."]
    mean_percentile: Annotated[float | None, "The mean over the assignments in which they have a percentile."]
    mean_final_percent: Annotated[
        float | None, "The mean over the assignments in which they have a final grade."
    ]
    change: Annotated[
        Estimate | None, "In percentile from their first assignment to their last, along a fitted line."
    ]
    trend: Annotated[
        str | None, "`improving`, `slipping` or `steady`; null with fewer than three assignments."
    ]


class ReviewerResultJson(TypedDict):
    assignment: Annotated[str | None, "The assignment's id."]
    reviews_done: Annotated[int | None, "Peer reviews or rankings given."]
    reviews_assigned: Annotated[int | None, "Those, and the ones left blank."]
    leniency: Annotated[Estimate | None, "In percent of the rubric's range; null for rankings."]
    self_bias: Annotated[Estimate | None, "In percent of the rubric's range; null for rankings."]
    consistency: Annotated[Estimate | None, "As in the assignment's report."]
    review_quality: Annotated[Estimate | None, "As in the assignment's report."]
    one_score: Annotated[bool | None, "As in the assignment's report."]
    flags: Annotated[list[str], "The codes of their flags."]


class HabitJson(FlagJson):
    size: Annotated[float | None, "The share of their assignments in which it showed."]


class CourseReviewerJson(TypedDict):
    id: Annotated[str, "The reviewer's id."]
    name: Annotated[str | None, "From the roster."]
    email: Annotated[str | None, "From the roster."]
    results: Annotated[list[ReviewerResultJson], "One entry per assignment that lists them."]
    reviews_done: Annotated[int | None, "Over all assignments."]
    reviews_assigned: Annotated[int | None, "Over all assignments."]
    leniency: Annotated[Estimate | None, "The mean over assignments, in percent of the rubric's range."]
    self_bias: Annotated[Estimate | None, "The mean over assignments, in percent of the rubric's range."]
    consistency: Annotated[Estimate | None, "The mean over assignments."]
    review_quality: Annotated[Estimate | None, "The mean over assignments."]
    habits: Annotated[list[HabitJson], "What recurs across assignments. A reason to look, not a verdict."]


class CourseViewJson(TypedDict):
    course: Annotated[str | None, "The course's id."]
    assignments: Annotated[list[CourseAssignmentJson], "The assignments that have a report."]
    students: Annotated[list[CourseStudentJson], "By id. A team's members each get the team's result."]
    reviewers: Annotated[list[CourseReviewerJson], "By id."]


CourseViewSchema = schema_of(CourseViewJson)

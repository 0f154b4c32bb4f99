"""Report fields for what goes into a gradebook: contributions to a team, and the final grade."""

from typing import Annotated, TypedDict

from schemas.report.estimate import Estimate

GRADEBOOK_LAYOUTS = ("peerlens", "canvas", "moodle")
# A member's mark is the team's mark times their contribution, kept within these bounds.
LOWEST_FACTOR, HIGHEST_FACTOR = 0.5, 1.1


class MemberFinalFields(TypedDict):
    sis_id: Annotated[str | None, "From the roster: Canvas's SIS User ID, or Moodle's ID number."]
    login: Annotated[str | None, "From the roster: Canvas's SIS Login ID, or Moodle's username."]
    section: Annotated[str | None, "From the roster."]
    final_grade: Annotated[
        Estimate | None,
        "The work's grade, reviewing and completion by `gradebook.weights`, on the grades' scale. "
        "A team's is the mean of its members'.",
    ]


class StudentFinalFields(TypedDict):
    team: Annotated[str | None, "Where members rate each other, their team."]
    contribution: Annotated[
        Estimate | None, "Their part in the team's work, by teammates' ratings; 1 is an equal share."
    ]
    team_mark: Annotated[
        float | None, "The instructor's mark for their team, which their contribution scales."
    ]


class GradeWeightsJson(TypedDict):
    """Percentages that add up to 100."""

    work: Annotated[float, "The part for the submission's grade."]
    reviewing: Annotated[float, "The part for the reviews' quality and helpfulness."]
    completion: Annotated[float, "The part for the reviews done."]


class GradebookJson(TypedDict):
    out_of: Annotated[float | None, "The maximum in gradebook files; null for the top of the grades' scale."]
    weights: Annotated[GradeWeightsJson, "What the final grade is made of."]

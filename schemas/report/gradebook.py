"""Report fields for what goes into a gradebook: contributions to a team, and the final grade."""

from marshmallow import Schema

from schemas.report.described_fields import number, one, text
from schemas.report.estimate import EstimateField

GRADEBOOK_LAYOUTS = ("peerlens", "canvas", "moodle")
# A member's mark is the team's mark times their contribution, kept within these bounds.
LOWEST_FACTOR, HIGHEST_FACTOR = 0.5, 1.1


class MemberFinalFields(Schema):
    sis_id = text("From the roster: Canvas's SIS User ID, or Moodle's ID number.")
    login = text("From the roster: Canvas's SIS Login ID, or Moodle's username.")
    section = text("From the roster.")
    final_grade = EstimateField(
        "The work's grade, reviewing and completion by `gradebook.weights`, on the grades' scale. "
        "A team's is the mean of its members'."
    )


class StudentFinalFields(MemberFinalFields):
    team = text("Where members rate each other, their team.")
    contribution = EstimateField("Their part in the team's work, by teammates' ratings; 1 is an equal share.")
    team_mark = number("The instructor's mark for their team, which their contribution scales.")


class GradeWeightsSchema(Schema):
    """Percentages that add up to 100."""

    work = number("The part for the submission's grade.")
    reviewing = number("The part for the reviews' quality and helpfulness.")
    completion = number("The part for the reviews done.")


class GradebookSchema(Schema):
    out_of = number("The maximum in gradebook files; null for the top of the grades' scale.")
    weights = one(GradeWeightsSchema, "What the final grade is made of.")

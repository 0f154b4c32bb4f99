"""From a report to its column in the LMS. What is sent is what the gradebook file holds."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from schemas.report.document import Report
from schemas.review_set import Person
from service.lti.matching import Matching, match
from service.pages.gradebook import NoGradebookError, gradebook_maximum, gradebook_rows
from service.pages.people import people_of
from worker.lms.site import SiteError
from worker.lti.gradebook import preview_column
from worker.lti.services import CourseServices
from worker.store.analyses import get_analysis, lock_analysis
from worker.store.assignments import pending_refit
from worker.store.database import Session, Store
from worker.store.errors import ConflictError
from worker.store.lti import LtiCourse
from worker.store.lti_results import Mark, Score, queue_transfer
from worker.store.tables import Analysis, Assignment


@dataclass(frozen=True)
class GradePreview:
    label: str
    out_of: float | None
    grades: dict[str, float] = field(default_factory=dict)  # by student id
    typed: dict[str, Mark] = field(default_factory=dict)  # by student id: a teacher's, which would be kept
    column_out_of: float | None = None  # None where there is no column yet
    readable: bool = True
    obstacle: str | None = None  # why nothing can be sent now


def match_report(
    store: Store, course: LtiCourse, report: Report, visible: frozenset[str] | None = None
) -> Matching:
    """With `visible`, only those LTI users. Raises SiteError."""
    people = [
        Person(each["id"], each["name"], each["email"], each["lms_user_id"]) for each, _ in people_of(report)
    ]
    # Against the whole class, as an id may fit somebody outside `visible` too.
    matching = match(people, CourseServices(store, course).learners())
    if visible is None:
        return matching
    return Matching(
        tuple(pair for pair in matching.pairs if pair[1].user_id in visible),
        (),
        tuple(learner for learner in matching.absent if learner.user_id in visible),
    )


def preview_grades(
    store: Store, course: LtiCourse, analysis: Analysis, report: Report, matching: Matching
) -> GradePreview:
    """What a sending would do. It changes nothing."""
    student_ids = {learner.user_id: person.id for person, learner in matching.pairs}
    with store.reading() as session:
        assignment = session.get_one(Assignment, analysis.assignment_id)
    preview = GradePreview(_label(assignment, report), gradebook_maximum(report))
    try:
        scores = _scores(report, student_ids)
        preview = replace(preview, grades={score.student_id: score.grade for score in scores})
        with store.reading() as session:
            _require_current(session, get_analysis(session, course.tenant_id, analysis.id))
        column = preview_column(store, course, assignment)
    except (ConflictError, SiteError) as error:
        return replace(preview, obstacle=str(error))
    typed = {each.student_id: column.typed[each.user_id] for each in scores if each.user_id in column.typed}
    return replace(preview, typed=typed, column_out_of=column.out_of, readable=column.readable)


def send_grades(
    session: Session,
    course: LtiCourse,
    analysis: Analysis,
    report: Report,
    student_ids: Mapping[str, str],
    *,
    overwrite: bool = False,
    whole_class: bool = True,
) -> None:
    """Queues the sending. `student_ids` is by LTI user id. Raises ConflictError."""
    _require_current(session, lock_analysis(session, analysis))
    scores = _scores(report, student_ids)
    label = _label(session.get_one(Assignment, analysis.assignment_id), report)
    out_of = gradebook_maximum(report)
    assert out_of  # there are grades
    queue_transfer(
        session, course, analysis, label, out_of, scores, overwrite=overwrite, whole_class=whole_class
    )


def _require_current(session: Session, analysis: Analysis) -> None:
    if not (analysis.is_current and analysis.assignment_id):
        problem = "Grades are sent only from the assignment's current report."
        raise ConflictError(problem, fix="Preview that one, or make this one current.", code="not_current")
    if pending_refit(session, analysis.assignment_id):
        problem = "A newer report is being made, which may change the grades."
        raise ConflictError(problem, fix="Preview it when it is ready.", code="refit_pending")


def _scores(report: Report, student_ids: Mapping[str, str]) -> list[Score]:
    try:
        grades = {row["id"]: row["grade"] for row in gradebook_rows(report) if row["grade"] is not None}
    except NoGradebookError as error:
        raise ConflictError(error.problem, fix=error.fix, code=error.code) from error
    scores = [
        Score(user_id=user_id, student_id=student_id, grade=grades[student_id])
        for user_id, student_id in student_ids.items()
        if student_id in grades
    ]
    if not scores:
        problem = "There is no grade to send."
        raise ConflictError(problem, fix="The preview says why for each student.", code="no_grades")
    return scores


def _label(assignment: Assignment, report: Report) -> str:
    title = assignment.title or report["title"] or assignment.assignment
    return f"{title[:200]} (Peerlens)"

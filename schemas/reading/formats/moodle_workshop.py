"""A Moodle Workshop as the table, whether it came from a backup or from the web services."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

from schemas.errors import UnfittableError
from schemas.findings import Finding, count_of
from schemas.option_fields import RubricEntry
from schemas.reading.cells import as_text
from schemas.reading.table import Context, Table
from schemas.review_set import Person

STAFF_ROLES = frozenset({"editingteacher", "teacher", "manager", "coursecreator"})
_COLUMNS = ("author", "reviewer", "review", "role", "criterion", "score", "reference")

Scores = Mapping[str, float | None]  # by dimension id


@dataclass(frozen=True)
class Assessment:
    id: str
    reviewer: str  # "0" where names are hidden from the token
    weight: float | None
    scores: Scores  # empty if allocated but not done


@dataclass(frozen=True)
class WorkshopSubmission:
    author: str
    percent: float | None  # Moodle's own grade
    override_percent: float | None  # the teacher's
    assessments: list[Assessment]


@dataclass
class Workshop:
    course: str = ""
    id: str = ""
    strategy: str = ""
    top_grade: float = 100.0
    dimensions: list[RubricEntry] = field(default_factory=list)  # with Moodle's weights
    submissions: list[WorkshopSubmission] = field(default_factory=list)
    examples: list[tuple[Scores, list[Assessment]]] = field(default_factory=list)  # reference, attempts


def as_table(workshop: Workshop, users: Mapping[str, Person], staff: set[str] | None) -> Table:
    """`staff` is None where the roles are unknown."""
    rubric = _rubric(workshop)
    authors = {submission.author for submission in workshop.submissions}
    assessments = [item for submission in workshop.submissions for item in submission.assessments]
    outsiders = {item.reviewer for item in assessments} - authors - {"0"}
    findings = []
    if staff is None:
        # Only a teacher can give their own assessment more weight.
        staff = {item.reviewer for item in assessments if (item.weight or 0) > 1} & outsiders
        findings += [_roles_unknown(sorted(outsiders - staff))] if outsiders - staff else []
    if dropped := sum(item.weight == 0 and bool(item.scores) for item in assessments):
        message = f"Left out {count_of(dropped, 'assessment')} that the teacher gave weight 0 in Moodle."
        findings.append(Finding("excluded_in_lms", "info", message, "Change the weight there to count one."))
    context = Context(
        rubric=rubric,
        roster=tuple(
            replace(users.get(id_, Person(id_)), lms_user_id=id_, submitted=id_ in authors)
            for id_ in sorted((authors | outsiders) - staff)
        ),
        findings=tuple(findings),
        lms_grades={
            submission.author: percent * workshop.top_grade / 100
            for submission in workshop.submissions
            for percent in (submission.percent, submission.override_percent)
            if percent is not None
        },
        refusal=_refusal(workshop, assessments),
    )
    # The blank entry keeps a workshop without reviews in the table, so that its refusal is reported.
    entries = [("",) * len(_COLUMNS), *_entries(workshop, rubric, staff)]
    table = Table.of(_COLUMNS, ((0, entry) for entry in entries))
    return replace(table.filled(course=workshop.course, assignment=workshop.id), context=context)


def _rubric(workshop: Workshop) -> tuple[RubricEntry, ...]:
    """Accumulative grading weighs each score's share of its range; these weights give the same order."""
    dimensions = [d if d.low != d.high else replace(d, high=None, weight=0.0) for d in workshop.dimensions]
    spans = {
        d.id: d.high - d.low for d in dimensions if d.weight and d.low is not None and d.high is not None
    }
    if workshop.strategy != "accumulative" or len(spans) < sum(bool(d.weight) for d in dimensions):
        return tuple(dimensions)
    points_per_weight = sum(spans.values()) / (sum(d.weight or 0 for d in dimensions) or 1)
    return tuple(
        replace(d, weight=d.weight * points_per_weight / spans[d.id]) if d.weight else d for d in dimensions
    )


def _entries(
    workshop: Workshop, rubric: tuple[RubricEntry, ...], staff: set[str]
) -> Iterator[tuple[str, ...]]:
    known = {criterion.id for criterion in rubric}

    def rows(author: str, item: Assessment, role: str, reference: Scores) -> Iterator[tuple[str, ...]]:
        reviewer, review = ("", item.id) if item.reviewer == "0" else (item.reviewer, "")
        scores = {id_: score for id_, score in item.scores.items() if id_ in known} or {"": None}
        for id_, score in scores.items():
            yield author, reviewer, review, role, id_, as_text(score), as_text(reference.get(id_))

    for submission in workshop.submissions:
        author = submission.author
        for item in submission.assessments:
            role = "self" if item.reviewer == author else "instructor" if item.reviewer in staff else "peer"
            if item.weight != 0:
                yield from rows(author, item, role, {})
        if submission.override_percent is not None and (
            points := _points(submission.override_percent, rubric)
        ):
            yield author, "override", "", "instructor", "", points, ""
    for number, (reference, attempts) in enumerate(workshop.examples):
        for item in attempts:
            if item.reviewer not in staff:
                yield from rows(f"example-{number}", item, "calibration", reference)


def _points(percent: float, rubric: tuple[RubricEntry, ...]) -> str:
    """A percentage as an overall grade in the rubric's points; blank if a range is unknown."""
    total = 0.0
    for criterion in (criterion for criterion in rubric if criterion.weight):
        if criterion.low is None or criterion.high is None:
            return ""
        weight = (criterion.weight or 0) if len(rubric) > 1 else 1
        total += weight * (criterion.low + (criterion.high - criterion.low) * percent / 100)
    return as_text(round(total, 9))


def _roles_unknown(reviewers: list[str]) -> Finding:
    return Finding(
        "roles_unknown",
        "warning",
        f"With no roles given, {count_of(len(reviewers), 'reviewer')} with no submission counted as peers.",
        "If any is a teacher, back up the whole course with role assignments, or exclude their reviews.",
        reviewers=tuple(reviewers),
    )


def _refusal(workshop: Workshop, assessments: list[Assessment]) -> UnfittableError | None:
    if workshop.strategy == "comments":
        problem, fix = "uses the Comments strategy, which gives no scores", "Choose a strategy with scores."
    elif not workshop.submissions:
        problem = "has no submissions here"
        fix = "Wait for students to submit. A backup must include user data, which may need a manager."
    elif not any(item.scores for item in assessments):
        problem, fix = "has no completed assessments yet", "Try again after its assessment phase."
    else:
        return None
    return UnfittableError(f"This workshop {problem}.", fix=fix, code="no_peer_reviews")

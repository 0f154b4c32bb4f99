"""A Moodle Workshop as the table, whether it came from a backup or from the web services."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from statistics import fmean

from schemas.errors import UnfittableError
from schemas.findings import Finding, count_of
from schemas.option_fields import RubricEntry
from schemas.reading.cells import as_text
from schemas.reading.formats.moodle_grading import Grading, Scores, grading_of
from schemas.reading.formats.moodle_roles import Roles, find_staff
from schemas.reading.table import Context, Table
from schemas.review_set import Person, Scale

HIDDEN_USER = "0"  # where names are hidden from the token

_COLUMNS = ("author", "reviewer", "review", "role", "criterion", "score", "reference", "override", "url")


@dataclass(frozen=True)
class Assessment:
    id: str
    reviewer: str
    weight: float
    percent: float | None  # Moodle's own grade; None if allocated but not done
    scores: Scores


@dataclass(frozen=True)
class WorkshopSubmission:
    id: str
    author: str
    percent: float | None  # Moodle's own grade
    override_percent: float | None  # the teacher's
    assessments: list[Assessment]


@dataclass
class Workshop:
    course: str = ""
    id: str = ""
    strategy: str = ""
    title: str = ""
    site: str = ""
    module_id: str = ""  # the id in its pages' addresses
    top_grade: float = 100.0
    dimensions: list[RubricEntry] = field(default_factory=list)  # with Moodle's weights
    error_map: dict[float, float] = field(default_factory=dict)  # percentages by weighted number of errors
    submissions: list[WorkshopSubmission] = field(default_factory=list)
    examples: list[tuple[Scores, list[Assessment]]] = field(default_factory=list)  # reference, attempts
    findings: list[Finding] = field(default_factory=list)

    def assessments(self) -> list[Assessment]:
        return [item for submission in self.submissions for item in submission.assessments]

    def grading(self) -> Grading:
        """A criterion that was added after every assessment is in none of Moodle's percentages."""
        asked = {id_ for item in self.assessments() for id_ in item.scores}
        return grading_of(self.strategy, [d for d in self.dimensions if d.id in asked], self.error_map)

    def points(self, percent: float) -> float:
        return round(percent * self.top_grade / 100, 9)

    def url(self, submission: WorkshopSubmission) -> str:
        page = f"{self.site.rstrip('/')}/mod/workshop/submission.php?cmid={self.module_id}&id={submission.id}"
        return page if self.site and self.module_id else ""


def as_table(workshop: Workshop, users: Mapping[str, Person], roles: Roles) -> Table:
    grading = workshop.grading()
    authors = {submission.author for submission in workshop.submissions}
    by_weight = sorted(workshop.assessments(), key=lambda item: item.weight)
    weights = {item.reviewer: item.weight for item in by_weight if item.reviewer != HIDDEN_USER}
    staff, role_findings = find_staff(roles, authors, weights)
    context = Context(
        rubric=grading.rubric,
        roster=tuple(
            replace(users.get(id_, Person(id_)), lms_user_id=id_, submitted=id_ in authors)
            for id_ in sorted((authors | weights.keys()) - staff)
        ),
        findings=(
            *workshop.findings,
            *role_findings,
            *_weight_findings(workshop, staff),
            *_form_findings(workshop, grading),
        ),
        lms_grades={
            submission.author: workshop.points(percent)
            for submission in workshop.submissions
            for percent in (submission.percent, submission.override_percent)
            if percent is not None
        },
        title=workshop.title or None,
        out_of=workshop.top_grade,
        mark_scale=Scale(0.0, workshop.top_grade),
        grade_curve=grading.curve,
        refusal=_refusal(workshop),
    )
    # The blank entry keeps a workshop without reviews in the table, so that its refusal is reported.
    entries = [("",) * len(_COLUMNS), *_entries(workshop, grading, staff)]
    table = Table.of(_COLUMNS, ((0, entry) for entry in entries))
    return replace(table.filled(course=workshop.course, assignment=workshop.id), context=context)


def _entries(workshop: Workshop, grading: Grading, staff: set[str]) -> Iterator[tuple[str, ...]]:
    known = {criterion.id for criterion in grading.rubric}

    def rows(
        author: str, item: Assessment, role: str, reference: Scores, url: str
    ) -> Iterator[tuple[str, ...]]:
        reviewer, review = ("", item.id) if item.reviewer == HIDDEN_USER else (item.reviewer, "")
        scores = {id_: score for id_, score in item.scores.items() if id_ in known} or {"": None}
        for id_, score in scores.items():
            yield author, reviewer, review, role, id_, as_text(score), as_text(reference.get(id_)), "", url

    for submission in workshop.submissions:
        author, url = submission.author, workshop.url(submission)
        marks = []
        for item in submission.assessments:
            if item.reviewer in staff and item.reviewer != author:
                marks += [(item.percent, item.weight)] if item.percent is not None and item.weight > 0 else []
            elif item.weight > 0:
                yield from rows(author, item, "self" if item.reviewer == author else "peer", {}, url)
        percent, override = submission.override_percent, "true"
        if percent is None:
            percent, override = fmean(*zip(*marks, strict=True)) if marks else None, ""
        mark = "" if percent is None else as_text(workshop.points(percent))
        yield author, "", "", "instructor", "", mark, "", override, url
    for number, (reference, attempts) in enumerate(workshop.examples):
        for item in attempts:
            if item.reviewer not in staff:
                yield from rows(f"example-{number}", item, "calibration", reference, "")


def _weight_findings(workshop: Workshop, staff: set[str]) -> Iterator[Finding]:
    done = [(each.author, item) for each in workshop.submissions for item in each.assessments if item.scores]
    if dropped := sum(item.weight == 0 for _, item in done):
        message = f"Left out {count_of(dropped, 'assessment')} that the teacher gave weight 0 in Moodle."
        yield Finding("excluded_in_lms", "info", message, "Change the weight there to count one.")
    if heavy := [(author, item) for author, item in done if item.weight > 1 and item.reviewer not in staff]:
        yield Finding(
            "weights_not_used",
            "warning",
            f"Moodle gives a weight above 1 to {count_of(len(heavy), 'assessment')} by students. "
            "Peerlens counts each as one review.",
            "If you trust such a review over the others, mark that submission yourself.",
            students=tuple(sorted({author for author, _ in heavy})),
            reviewers=tuple(sorted({item.reviewer for _, item in heavy} - {HIDDEN_USER})),
        )


def _form_findings(workshop: Workshop, grading: Grading) -> Iterator[Finding]:
    if grading.rubric and (added := len(workshop.dimensions) - len(grading.rubric)):
        message = f"Left out {count_of(added, 'form item')} added after the assessments, as Moodle does."
        yield Finding("criterion_added", "info", message, "Nothing, unless peers should assess again.")
    if changed := sum(grading.disagrees(item.scores, item.percent) for item in workshop.assessments()):
        yield Finding(
            "form_edited",
            "warning",
            f"The assessment form was edited after {count_of(changed, 'assessment')}. Their scores count by "
            "today's form, which gives other percentages than Moodle holds.",
            "Undo the edit if the earlier form should count.",
        )


def _refusal(workshop: Workshop) -> UnfittableError | None:
    code = "no_peer_reviews"
    if workshop.strategy == "comments":
        problem, fix = "uses the Comments strategy, which gives no scores", "Choose a strategy with scores."
    elif not workshop.submissions:
        problem = "has no submissions here"
        fix = "Wait for students to submit. A backup must include user data, which may need a manager."
    elif any(submission.author == HIDDEN_USER for submission in workshop.submissions):
        problem, code = "hides its authors from the token", "authors_hidden"
        fix = "Use the token of one of the course's teachers."
    elif not any(item.scores for item in workshop.assessments()):
        problem, fix = "has no completed assessments yet", "Try again after its assessment phase."
    else:
        return None
    return UnfittableError(f"This workshop {problem}.", fix=fix, code=code)

"""One assignment's validated reviews: what every reader produces and every model consumes.

Ids and rows are in a canonical order, so the order of an export's rows never reaches a model.
"""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from schemas.findings import Finding
from schemas.questions import Question

Floats = NDArray[np.floating[Any]]
Indexes = NDArray[np.intp]
Mask = NDArray[np.bool_]

HIDDEN = -1  # the reviewer index of a review whose export hides who wrote it


@dataclass(frozen=True)
class Scale:
    low: float
    high: float

    @property
    def span(self) -> float:
        return self.high - self.low


@dataclass(frozen=True)
class Criterion:
    id: str
    label: str
    low: float
    high: float
    weight: float = 1.0
    inferred: bool = False  # the bounds come from the scores, as none were stated


@dataclass(frozen=True)
class Person:
    """A roster entry."""

    id: str
    name: str | None = None
    email: str | None = None
    lms_user_id: str | None = None
    team: str | None = None
    submitted: bool | None = None
    sis_id: str | None = None  # Canvas's 'SIS User ID', Moodle's 'ID number'
    login: str | None = None  # Canvas's 'SIS Login ID', Moodle's 'Username'
    section: str | None = None

    @property
    def identifiers(self) -> set[str]:
        """Every id by which an export may know them."""
        return set(filter(None, (self.id, self.email, self.lms_user_id, self.sis_id, self.login)))


@dataclass(frozen=True)
class GradeWeights:
    """The parts of a final grade, as percentages that add up to 100."""

    work: float = 100.0
    reviewing: float = 0.0
    completion: float = 0.0


@dataclass(frozen=True)
class Reviews:
    """Scored reviews of one role. Each has at least one score."""

    author: Indexes  # [review], into ReviewSet.authors
    reviewer: Indexes  # [review], into ReviewSet.reviewers, or HIDDEN
    scores: Floats  # [review, criterion]; NaN where left blank
    helpfulness: Floats  # [review]; NaN where the author did not rate the review
    label: tuple[str, ...]  # [review], the export's `review` value, or ""

    def __len__(self) -> int:
        return len(self.author)


@dataclass(frozen=True)
class Calibrations:
    """Reviewers' ratings of sample texts, beside the staff's."""

    reviewer: Indexes  # [rating], into ReviewSet.reviewers
    scores: Floats  # [rating, criterion]; NaN where blank
    reference: Floats  # [rating, criterion]; NaN where blank


@dataclass(frozen=True)
class Rankings:
    """Places in rankings, sorted by ranking and then by rank. Each ranking has two places or more."""

    ranking: Indexes  # [place], numbered from 0
    author: Indexes  # [place], into ReviewSet.authors
    reviewer: Indexes  # [place], into ReviewSet.reviewers, or HIDDEN
    rank: Floats  # [place]; 1 is best, and equal values tie
    is_self: Mask  # [place]
    label: tuple[str, ...]  # [place], the export's `review` value, or ""

    def __len__(self) -> int:
        return len(self.author)


@dataclass(frozen=True)
class ReviewSet:
    course: str | None
    assignment: str | None
    round: str | None
    model: str  # chosen and known to suit these reviews
    seed: int
    rubric: tuple[Criterion, ...]  # sorted by id; empty when peers only ranked
    authors: tuple[str, ...]  # sorted; includes those whom nobody reviewed
    reviewers: tuple[str, ...]  # sorted; students only
    peer: Reviews
    own: Reviews  # self-ratings
    calibrations: Calibrations
    rankings: Rankings  # peers' and self ranks
    instructor_rankings: Rankings  # their `reviewer` is HIDDEN
    instructor_grades: Floats  # [author]; NaN where ungraded
    instructor_scale: Scale | None  # None when the instructor grades on the rubric's total
    reviews_assigned: Indexes  # [reviewer], peer reviews done or left blank
    reviews_excluded: dict[str, int] = field(default_factory=dict)  # by reviewer: done, and taken out since
    roster: tuple[Person, ...] = ()
    findings: tuple[Finding, ...] = ()  # from reading
    account: dict[str, Any] = field(default_factory=dict)  # how the export was understood
    lms_grades: dict[str, float] = field(default_factory=dict)  # by author: the source system's own result
    title: str | None = None  # the assignment's name for people, where its id is not one
    rounds: tuple[str, ...] = ()  # all of the export's, the earliest first
    out_of: float | None = None  # the gradebook's maximum; None for that of the grades
    grade_weights: GradeWeights = GradeWeights()
    urls: dict[str, str] = field(default_factory=dict)  # by author: the submission's http(s) address
    overrides: tuple[str, ...] = ()  # authors and teams whose mark stands and calibrates nothing
    teams: dict[str, str] = field(default_factory=dict)  # by author, only where teammates rate each other
    team_marks: dict[str, float] = field(default_factory=dict)  # by team; on the instructor's scale
    held_marks: dict[str, float] = field(default_factory=dict)  # not in use: off the scale, or it is unknown
    is_mark_scale_inferred: bool = False
    # The source system's way from a total to a grade: knots (share of the total, share of the grade).
    grade_curve: tuple[tuple[float, float], ...] = ()
    questions: tuple[Question, ...] = ()  # they stop every gradebook, but not the analysis

    @property
    def weights(self) -> Floats:
        """[criterion]: a total is the weighted sum of the criteria's scores."""
        return np.array([criterion.weight for criterion in self.rubric])

    @property
    def lows(self) -> Floats:
        return np.array([criterion.low for criterion in self.rubric])

    @property
    def highs(self) -> Floats:
        return np.array([criterion.high for criterion in self.rubric])

    @property
    def total_scale(self) -> Scale:
        return Scale(float(self.weights @ self.lows), float(self.weights @ self.highs))

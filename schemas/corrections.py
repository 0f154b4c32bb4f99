"""An instructor's changes to a review set, kept apart from the export so that they outlive a new one."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from marshmallow import Schema, ValidationError, fields, post_load, validate

from schemas import limits
from schemas.errors import InputError
from schemas.findings import Finding, count_of
from schemas.option_fields import IdField, JoinedNamesField, ScaleField
from schemas.reading.building.account import with_counts
from schemas.reading.building.instructor import (
    converted,
    fit_scale,
    inferred_scale_finding,
    scale_of_grades,
    sole_weight,
)
from schemas.reading.building.model_requirements import require_fittable
from schemas.reading.cells import quoted
from schemas.review_set import HIDDEN, Mask, Rankings, Reviews, ReviewSet, Scale
from schemas.review_set_edits import keep_only, without_student

__all__ = [
    "Corrections",
    "CorrectionsSchema",
    "ExcludedReview",
    "apply_corrections",
    "check_corrections",
    "without_student",
]


@dataclass(frozen=True)
class ExcludedReview:
    """Every review or place that matches all that is given. A reviewer alone means all of theirs."""

    author: str | None = None
    reviewer: str | None = None
    review: str | None = None


@dataclass(frozen=True)
class Corrections:
    instructor_grades: Mapping[str, float | None] = field(default_factory=dict)  # None removes the export's
    instructor_scale: Scale | None = None
    excluded_reviews: tuple[ExcludedReview, ...] = ()
    overrides: tuple[str, ...] = ()  # authors whose mark stands and calibrates nothing
    joined_names: Mapping[str, str] = field(default_factory=dict)  # a name as typed -> whom it means

    def without_student(self, student_id: str) -> "Corrections":
        names = {student_id, *(typed for typed, meant in self.joined_names.items() if meant == student_id)}
        return replace(
            self,
            instructor_grades={
                id_: grade for id_, grade in self.instructor_grades.items() if id_ not in names
            },
            excluded_reviews=tuple(
                item for item in self.excluded_reviews if names.isdisjoint((item.author, item.reviewer))
            ),
            overrides=tuple(id_ for id_ in self.overrides if id_ not in names),
            joined_names={typed: meant for typed, meant in self.joined_names.items() if typed not in names},
        )

    def merged(self, added: "Corrections") -> "Corrections":
        """These with `added` laid over them. A new mark is an override only if `added` says so."""
        standing = (id_ for id_ in self.overrides if id_ not in added.instructor_grades)
        return Corrections(
            {**self.instructor_grades, **added.instructor_grades},
            added.instructor_scale or self.instructor_scale,
            tuple(dict.fromkeys(self.excluded_reviews + added.excluded_reviews)),
            tuple(sorted({*standing, *added.overrides})),
            {**self.joined_names, **added.joined_names},
        )


class ExcludedReviewSchema(Schema):
    author = IdField(allow_none=True, metadata={"description": "Whose work was reviewed."})
    reviewer = IdField(allow_none=True, metadata={"description": "Who reviewed it."})
    review = IdField(allow_none=True, metadata={"description": "The review's id, as the report gives it."})

    @post_load
    def _to_exclusion(self, data: dict[str, Any], **_: Any) -> ExcludedReview:
        if not (data.get("reviewer") or data.get("review")):
            raise ValidationError("Name the reviewer or the review.")
        return ExcludedReview(**data)


class CorrectionsSchema(Schema):
    instructor_grades = fields.Dict(
        IdField(required=True),
        fields.Float(allow_none=True, validate=validate.Range(-limits.MAX_SCORE, limits.MAX_SCORE)),
        metadata={"description": "Grades by author, over the export's own; null removes one."},
    )
    instructor_scale = ScaleField(allow_none=True, metadata={"description": "Their range, as LOW:HIGH."})
    excluded_reviews = fields.List(
        fields.Nested(ExcludedReviewSchema), metadata={"description": "Reviews to leave out."}
    )
    overrides = fields.List(
        IdField(required=True),
        metadata={"description": "Authors whose grade stands for them and calibrates nothing."},
    )
    joined_names = JoinedNamesField(
        metadata={"description": "Whom each mistyped name means; the name itself, to keep it apart."}
    )

    @post_load
    def _to_corrections(self, data: dict[str, Any], **_: Any) -> Corrections:
        data["excluded_reviews"] = tuple(data.get("excluded_reviews", ()))
        data["overrides"] = tuple(sorted(set(data.get("overrides", ()))))
        return Corrections(**data)


def check_corrections(review_set: ReviewSet, corrections: Corrections) -> None:
    """Refuses corrections, as they are entered, that `apply_corrections` would have to pass over."""
    for author in sorted(corrections.instructor_grades.keys() - set(review_set.authors)):
        fix = "Use an id from the report's students; a team is graded as one."
        raise InputError(f"{quoted(author)} is not an author here.", fix=fix, code="unknown_student")
    known = set[ExcludedReview]()
    for part in (
        (review_set.peer, review_set.own, review_set.rankings) if corrections.excluded_reviews else ()
    ):
        known.update(*_descriptions(part, review_set))
    for position in (n for n, item in enumerate(corrections.excluded_reviews, 1) if item not in known):
        fix = "Name its author, reviewer or review as the report does."
        raise InputError(f"Excluded review {position} matches no review.", fix=fix, code="unknown_review")
    for finding in apply_corrections(review_set, corrections).findings:
        if finding.code == "grades_off_scale":
            problem = f"The grade for {quoted(finding.students[0])} is outside the instructor's scale."
            raise InputError(problem, fix=finding.action, code="off_scale")


def apply_corrections(review_set: ReviewSet, corrections: Corrections) -> ReviewSet:
    """Passes over students and reviews that this export lacks. Raises if too little is left to fit."""
    if corrections.excluded_reviews:
        review_set = _exclude(review_set, set(corrections.excluded_reviews))
    if corrections.instructor_grades or corrections.instructor_scale:
        review_set = _regrade(review_set, corrections)
    require_fittable(review_set)
    return with_counts(review_set)


def _descriptions(part: Reviews | Rankings, review_set: ReviewSet) -> list[set[ExcludedReview]]:
    """For each review or place, every exclusion that would match it."""
    reviewers = (*review_set.reviewers, None)  # HIDDEN is the last
    return [
        {
            ExcludedReview(author, reviewer, review)
            for author in (None, review_set.authors[author_index])
            for reviewer in {None, reviewers[reviewer_index]}
            for review in {None, label or None}
            if reviewer or review
        }
        for author_index, reviewer_index, label in zip(part.author, part.reviewer, part.label, strict=True)
    ]


def _exclude(review_set: ReviewSet, excluded: set[ExcludedReview]) -> ReviewSet:
    def kept(part: Reviews | Rankings) -> Mask:
        return np.array([excluded.isdisjoint(ways) for ways in _descriptions(part, review_set)], bool)

    parts: tuple[Reviews | Rankings, ...] = (review_set.peer, review_set.own, review_set.rankings)
    peer, own, places = map(kept, parts)
    dropped = [
        (part.author[~mask], part.reviewer[~mask])
        for part, mask in zip(parts, (peer, own, places), strict=True)
    ]
    authors, reviewers = np.concatenate(dropped, axis=1)
    if not len(authors):
        return review_set
    finding = Finding(
        "reviews_excluded",
        "info",
        f"The instructor excluded {count_of(len(authors), 'rank' if len(places) else 'review')}.",
        "Remove an exclusion to count it again.",
        students=tuple(review_set.authors[index] for index in np.unique(authors)),
        reviewers=tuple(review_set.reviewers[index] for index in np.unique(reviewers) if index != HIDDEN),
    )
    review_set = keep_only(review_set, peer, own, places)
    return replace(review_set, findings=(*review_set.findings, finding))


def _regrade(review_set: ReviewSet, corrections: Corrections) -> ReviewSet:
    given = corrections.instructor_grades
    is_given = np.array([author in given for author in review_set.authors])
    entered = np.array([given.get(author) for author in review_set.authors], float)
    grades = np.where(is_given, np.nan, review_set.instructor_grades)
    findings, before = list(review_set.findings), review_set.instructor_scale
    scale = corrections.instructor_scale or before
    graded = np.flatnonzero(~np.isnan(entered))
    if corrections.instructor_scale:
        findings = [finding for finding in findings if finding.code != "instructor_scale_inferred"]
    elif scale is None and np.isnan(grades).all() and len(graded):
        scale = scale_of_grades(entered[graded], graded, review_set)
        findings += [inferred_scale_finding(scale)] if scale else []
    if scale and before is None and not np.isnan(grades).all():
        grades, finding = converted(grades, scale, review_set)
        findings.append(finding)
    weight = 1.0 if scale or not review_set.rubric else sole_weight(review_set)
    grades = np.where(is_given, entered, grades / weight)
    if (graded_now := ~np.isnan(grades)).any() and (
        off := graded_now & ~fit_scale(grades, scale, review_set)
    ).any():
        bounds = scale or review_set.total_scale
        findings.append(
            Finding(
                "grades_off_scale",
                "action",
                f"Set aside {count_of(int(off.sum()), 'instructor grade')} outside the scale.",
                f"Give grades from {bounds.low:g} to {bounds.high:g}, or another instructor_scale.",
                students=tuple(review_set.authors[index] for index in np.flatnonzero(off)),
            )
        )
        grades[off] = np.nan
    return replace(
        review_set, instructor_grades=grades * weight, instructor_scale=scale, findings=tuple(findings)
    )

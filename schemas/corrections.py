"""An instructor's changes to a review set, kept apart from the export so that they outlive a new one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from marshmallow import Schema, ValidationError, fields, post_load, validate

from schemas import limits
from schemas.errors import InputError
from schemas.findings import Finding, count_of
from schemas.marks import mark_scale
from schemas.option_fields import IdField, JoinedNamesField, ScaleField
from schemas.reading.building.account import with_counts
from schemas.reading.building.mark_scales import (
    INFERRED,
    OFF_SCALE,
    STAFF_CRITERIA,
    Basis,
    infer_basis,
    marks_in_use,
    plainly_fit,
    stretched,
    stretched_finding,
    with_marks,
)
from schemas.reading.building.model_requirements import require_fittable
from schemas.reading.building.spellings import joins_among
from schemas.reading.cells import quoted
from schemas.review_set import HIDDEN, Mask, Rankings, Reviews, ReviewSet, Scale
from schemas.review_set_edits import keep_only, with_ids_joined, without_student

__all__ = [
    "Corrections",
    "CorrectionsSchema",
    "ExcludedReview",
    "apply_corrections",
    "check_corrections",
    "unmatched_exclusions",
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


def check_corrections(
    review_set: ReviewSet, corrections: Corrections, earlier: Corrections | None = None
) -> None:
    """Refuses corrections, as they are entered, that `apply_corrections` would have to pass over.

    `earlier` ones count, but are not checked: they may name people whom a later export lost.
    """
    every = (earlier or Corrections()).merged(corrections)
    people = [*review_set.authors, *review_set.reviewers]
    joins = joins_among(people, corrections.joined_names)
    known = {*people, *(person.id for person in review_set.roster)}
    for typed, meant in corrections.joined_names.items():
        for name in {typed, meant} - known if joins.get(typed) not in known else ():
            fix = "Spell both names as the report does."
            raise InputError(f"{quoted(name)} is not in these reviews.", fix=fix, code="unknown_student")
    joined, added = _joined(review_set, replace(corrections, joined_names=every.joined_names))
    for author in sorted({*added.instructor_grades, *added.overrides} - _markable(joined)):
        fix = "Use an id from the report's students; a team is graded as one."
        raise InputError(f"{quoted(author)} is not an author here.", fix=fix, code="unknown_student")
    for position in unmatched_exclusions(joined, added.excluded_reviews)[:1]:
        fix = "Name its author, reviewer or review as the report does."
        raise InputError(f"Excluded review {position + 1} matches no review.", fix=fix, code="unknown_review")
    corrected = apply_corrections(review_set, every)
    for author in sorted(set(added.overrides) - marks_in_use(corrected).keys() - corrected.held_marks.keys()):
        raise InputError(f"{quoted(author)} has no mark to override with.", fix="Give one.", code="no_mark")
    # A new scale must suit the marks that were entered before, too.
    entered = (every if added.instructor_scale else added).instructor_grades
    for finding in (finding for finding in corrected.findings if finding.code == OFF_SCALE):
        for author in sorted(corrected.held_marks.keys() & entered.keys()):
            problem = f"The mark {corrected.held_marks[author]:g} for {quoted(author)} is off the scale."
            raise InputError(problem, fix=finding.action, code="off_scale")


def apply_corrections(review_set: ReviewSet, corrections: Corrections) -> ReviewSet:
    """Passes over students and reviews that this export lacks. Raises if too little is left to fit."""
    review_set, corrections = _joined(review_set, corrections)
    if corrections.excluded_reviews:
        review_set = _exclude(review_set, corrections.excluded_reviews)
    if corrections.instructor_grades or corrections.instructor_scale or corrections.overrides:
        review_set = _regrade(review_set, corrections)
    require_fittable(review_set)
    return with_counts(review_set)


def unmatched_exclusions(review_set: ReviewSet, excluded: Sequence[ExcludedReview]) -> list[int]:
    """The places in `excluded` of those that match no review."""
    parts = _parts(review_set) if excluded else ()
    known = {
        item for part in parts for items in _matches(part, review_set, excluded).values() for item in items
    }
    return [place for place, item in enumerate(excluded) if item not in known]


def _markable(review_set: ReviewSet) -> set[str]:
    return {*review_set.authors, *review_set.teams.values()}


def _joined(review_set: ReviewSet, corrections: Corrections) -> tuple[ReviewSet, Corrections]:
    """Both with one id for each person."""
    if not corrections.joined_names:
        return review_set, corrections
    joins = joins_among([*review_set.authors, *review_set.reviewers], corrections.joined_names)
    given = corrections.instructor_grades

    def meant(id_: str | None) -> str | None:
        return id_ and joins.get(id_, id_)

    return with_ids_joined(review_set, joins), replace(
        corrections,
        instructor_grades={joins.get(id_, id_): mark for id_, mark in given.items()}
        | {id_: mark for id_, mark in given.items() if joins.get(id_, id_) == id_},
        excluded_reviews=tuple(
            replace(item, author=meant(item.author), reviewer=meant(item.reviewer))
            for item in corrections.excluded_reviews
        ),
        overrides=tuple(joins.get(id_, id_) for id_ in corrections.overrides),
    )


def _parts(review_set: ReviewSet) -> tuple[Reviews | Rankings, ...]:
    return review_set.peer, review_set.own, review_set.rankings


def _matches(
    part: Reviews | Rankings, review_set: ReviewSet, excluded: Sequence[ExcludedReview]
) -> dict[int, set[ExcludedReview]]:
    """For each review or place that some of `excluded` match, those that do."""
    wanted, reviewers = set(excluded), (*review_set.reviewers, None)  # HIDDEN is the last
    by, labels = ({getattr(item, name) for item in wanted} - {None} for name in ("reviewer", "review"))
    is_named = np.array([id_ in by for id_ in reviewers])[part.reviewer]
    is_named |= np.fromiter(map(labels.__contains__, part.label), bool, len(part))
    found = {
        index: wanted
        & {
            ExcludedReview(author, reviewer, review)
            for author in (None, review_set.authors[part.author[index]])
            for reviewer in (None, reviewers[part.reviewer[index]])
            for review in (None, part.label[index] or None)
            if reviewer or review
        }
        for index in np.flatnonzero(is_named).tolist()
    }
    return {index: items for index, items in found.items() if items}


def _exclude(review_set: ReviewSet, excluded: Sequence[ExcludedReview]) -> ReviewSet:
    def kept(part: Reviews | Rankings) -> Mask:
        return ~np.isin(np.arange(len(part)), list(_matches(part, review_set, excluded)))

    parts = _parts(review_set)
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
    markable, stated = _markable(review_set), corrections.instructor_scale
    given = {id_: mark for id_, mark in corrections.instructor_grades.items() if id_ in markable}
    standing = {id_: mark for id_, mark in marks_in_use(review_set).items() if id_ not in given}
    held = {id_: mark for id_, mark in review_set.held_marks.items() if id_ not in given}
    if stated and standing and _need_stretching(standing, stated, review_set):
        converted = stretched(np.array(list(standing.values())), mark_scale(review_set), stated)
        standing = dict(zip(standing, converted.tolist(), strict=True))
        review_set = replace(review_set, findings=(*review_set.findings, stretched_finding(stated)))
    marks = standing | held | {id_: mark for id_, mark in given.items() if mark is not None}
    overrides = {*(id_ for id_ in review_set.overrides if id_ not in given), *corrections.overrides}
    review_set = replace(review_set, overrides=tuple(sorted(overrides & marks.keys())))

    # A review set stored by the first release tells only by its finding that the scale was inferred.
    is_inferred = review_set.is_mark_scale_inferred or any(f.code == INFERRED for f in review_set.findings)
    asked = next((question for question in review_set.questions if question.code == STAFF_CRITERIA), None)
    if stated:
        basis = Basis(stated)
    elif asked and held:
        basis = Basis(None, question=asked)
    elif any(standing.values()) or (review_set.instructor_scale and not is_inferred):
        basis = Basis(review_set.instructor_scale, is_inferred)
    else:
        basis = infer_basis(list(marks), np.array(list(marks.values())), review_set) if marks else Basis(None)
    return with_marks(review_set, marks, basis)


def _need_stretching(marks: dict[str, float], stated: Scale, review_set: ReviewSet) -> bool:
    """Whether the export's marks keep their share of the old scale, and not their numbers."""
    if stated.high == mark_scale(review_set).high:
        return False
    is_total = review_set.instructor_scale is None and not review_set.is_mark_scale_inferred
    return is_total or bool(review_set.grade_curve) or not plainly_fit(marks, stated, review_set)

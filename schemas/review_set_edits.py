"""Taking reviews, or a whole student, out of a review set."""

from dataclasses import fields, replace
from itertools import compress
from typing import Any, TypeVar

import numpy as np

from schemas.reading.building.account import reviews_done, with_counts
from schemas.review_set import HIDDEN, Calibrations, Mask, Rankings, Reviews, ReviewSet

Part = TypeVar("Part", Reviews, Rankings, Calibrations)


def _take(part: Part, kept: Mask) -> Part:
    held = {column.name: getattr(part, column.name) for column in fields(part)}
    taken: dict[str, Any] = {
        name: tuple(compress(column, kept)) if isinstance(column, tuple) else column[kept]
        for name, column in held.items()
    }
    return replace(part, **taken)


def _take_places(rankings: Rankings, kept: Mask) -> Rankings:
    size = np.bincount(rankings.ranking, kept)
    rankings = _take(rankings, kept & (size[rankings.ranking] >= 2))
    return replace(rankings, ranking=np.unique(rankings.ranking, return_inverse=True)[1])


def keep_only(review_set: ReviewSet, peer: Mask, own: Mask, places: Mask) -> ReviewSet:
    """What is taken out no longer counts as assigned either, so it costs its reviewer nothing."""
    reviews, rankings = _take(review_set.peer, peer), _take_places(review_set.rankings, places)
    size = len(review_set.reviewers)
    lost = reviews_done(review_set.peer, review_set.rankings, size) - reviews_done(reviews, rankings, size)
    return replace(
        review_set,
        peer=reviews,
        own=_take(review_set.own, own),
        rankings=rankings,
        reviews_assigned=review_set.reviews_assigned - lost,
    )


def without_student(review_set: ReviewSet, student_id: str) -> ReviewSet:
    """Erases a student: their id, the reviews they received and gave, their grade and their roster entry.

    What is left may be too little to fit; `require_fittable` tells.
    """
    authors = np.array([id_ != student_id for id_ in review_set.authors], bool)
    reviewers = np.array([id_ != student_id for id_ in review_set.reviewers], bool)
    reviewer_stays = np.append(reviewers, True)  # HIDDEN is the last
    new_author, new_reviewer = np.cumsum(authors) - 1, np.append(np.cumsum(reviewers) - 1, HIDDEN)

    def stays(part: Reviews | Rankings) -> Mask:
        kept: Mask = authors[part.author] & reviewer_stays[part.reviewer]
        return kept

    def renumbered(part: Any) -> Any:
        return replace(part, author=new_author[part.author], reviewer=new_reviewer[part.reviewer])

    def others(ids: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(id_ for id_ in ids if id_ != student_id)

    left = keep_only(review_set, stays(review_set.peer), stays(review_set.own), stays(review_set.rankings))
    calibrations = _take(left.calibrations, reviewers[left.calibrations.reviewer])
    erased = replace(
        left,
        authors=others(left.authors),
        reviewers=others(left.reviewers),
        peer=renumbered(left.peer),
        own=renumbered(left.own),
        calibrations=replace(calibrations, reviewer=new_reviewer[calibrations.reviewer]),
        rankings=renumbered(left.rankings),
        instructor_rankings=renumbered(
            _take_places(left.instructor_rankings, stays(left.instructor_rankings))
        ),
        instructor_grades=left.instructor_grades[authors],
        reviews_assigned=left.reviews_assigned[reviewers],
        roster=tuple(person for person in left.roster if person.id != student_id),
        findings=tuple(
            replace(finding, students=others(finding.students), reviewers=others(finding.reviewers))
            for finding in left.findings
            if {student_id} not in (set(finding.students), set(finding.reviewers))
        ),
        lms_grades={id_: grade for id_, grade in left.lms_grades.items() if id_ != student_id},
    )
    return with_counts(erased)

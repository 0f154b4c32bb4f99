"""Taking reviews or a whole student out of a review set, and making two ids one."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import fields, replace
from typing import Any, TypeVar

import numpy as np

from schemas.reading.building.account import reviews_done, with_counts
from schemas.reading.building.entries import occurrence
from schemas.reading.building.similar_names import CODE as SIMILAR_NAMES
from schemas.reading.building.similar_names import names_in_doubt, with_name_questions
from schemas.review_set import HIDDEN, Calibrations, Indexes, Mask, Rankings, Reviews, ReviewSet

Part = TypeVar("Part", Reviews, Rankings, Calibrations)


def _take(part: Part, kept: Mask | Indexes) -> Part:
    chosen = np.flatnonzero(kept) if kept.dtype == bool else kept
    held = {column.name: getattr(part, column.name) for column in fields(part)}
    taken: dict[str, Any] = {
        name: tuple(map(column.__getitem__, chosen.tolist())) if isinstance(column, tuple) else column[chosen]
        for name, column in held.items()
    }
    return replace(part, **taken)


def _take_places(rankings: Rankings, kept: Mask) -> Rankings:
    size = np.bincount(rankings.ranking, kept)
    rankings = _take(rankings, kept & (size[rankings.ranking] >= 2))
    return replace(rankings, ranking=np.unique(rankings.ranking, return_inverse=True)[1])


def keep_only(review_set: ReviewSet, peer: Mask, own: Mask, places: Mask) -> ReviewSet:
    """What is taken out is counted apart, so that it costs its reviewer nothing."""
    reviews, rankings = _take(review_set.peer, peer), _take_places(review_set.rankings, places)
    size = len(review_set.reviewers)
    lost = reviews_done(review_set.peer, review_set.rankings, size) - reviews_done(reviews, rankings, size)
    excluded = Counter(review_set.reviews_excluded) + Counter(
        dict(zip(review_set.reviewers, lost.tolist(), strict=True))
    )
    return replace(
        review_set,
        peer=reviews,
        own=_take(review_set.own, own),
        rankings=rankings,
        reviews_assigned=review_set.reviews_assigned - lost,
        reviews_excluded=dict(excluded),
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

    def of_others(by_id: dict[str, Any]) -> dict[str, Any]:
        return {id_: held for id_, held in by_id.items() if id_ != student_id}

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
        reviews_excluded=of_others(left.reviews_excluded),
        roster=tuple(person for person in left.roster if person.id != student_id),
        findings=tuple(
            replace(finding, students=others(finding.students), reviewers=others(finding.reviewers))
            for finding in left.findings
            if {student_id} not in (set(finding.students), set(finding.reviewers))
        ),
        lms_grades=of_others(left.lms_grades),
        urls=of_others(left.urls),
        teams=of_others(left.teams),
        held_marks=of_others(left.held_marks),
        overrides=others(left.overrides),
    )
    return with_counts(_asking_again(erased, {}, review_set))


def _asking_again(edited: ReviewSet, settled: Mapping[str, str], before: ReviewSet) -> ReviewSet:
    """Questions hold names, so they are made anew: for those in doubt `before` that are not `settled`."""
    if all(question.code != SIMILAR_NAMES for question in before.questions):
        return edited
    return with_name_questions(edited, settled, only=names_in_doubt(before))


def with_ids_joined(review_set: ReviewSet, joins: Mapping[str, str]) -> ReviewSet:
    """`joins` gives the id that each typed one means. Of two reviews of one pair, the latter's stays."""
    if all(typed == meant for typed, meant in joins.items()):
        return _asking_again(review_set, joins, review_set)
    authors, new_author, is_typed_author = _joined(review_set.authors, joins)
    reviewers, new_reviewer, is_typed_reviewer = _joined(review_set.reviewers, joins)
    place = {id_: index for index, id_ in enumerate(authors)}
    as_author = np.array([*(place.get(id_, HIDDEN) for id_ in reviewers), HIDDEN])

    def renumbered(part: Any) -> Any:
        typed = is_typed_author[part.author] | is_typed_reviewer[part.reviewer]
        part = _take(part, np.argsort(typed, kind="stable"))
        return replace(part, author=new_author[part.author], reviewer=new_reviewer[part.reviewer])

    def once_each(reviews: Reviews) -> Reviews:
        is_first = (occurrence(reviews.author, reviews.reviewer + 1) == 0) | (reviews.reviewer == HIDDEN)
        reviews = _take(reviews, is_first)
        return _take(reviews, np.lexsort((reviews.reviewer, reviews.author)))

    def places(rankings: Rankings) -> Rankings:
        rankings = renumbered(rankings)
        rankings = _take_places(rankings, occurrence(rankings.ranking, rankings.author) == 0)
        rankings = replace(
            rankings, is_self=rankings.is_self | (as_author[rankings.reviewer] == rankings.author)
        )
        return _take(rankings, np.lexsort((rankings.author, rankings.rank, rankings.ranking)))

    def by_id(held: dict[str, Any]) -> dict[str, Any]:
        return {
            joins.get(id_, id_): held[id_] for id_ in sorted(held, key=lambda id_: joins.get(id_, id_) == id_)
        }

    def ids(listed: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(joins.get(id_, id_) for id_ in listed))

    peer = renumbered(review_set.peer)
    is_own = as_author[peer.reviewer] == peer.author
    own, peer = _together(renumbered(review_set.own), _take(peer, is_own)), once_each(_take(peer, ~is_own))
    rankings = places(review_set.rankings)
    blanks = review_set.reviews_assigned - reviews_done(
        review_set.peer, review_set.rankings, len(review_set.reviewers)
    )
    marks = zip(review_set.authors, review_set.instructor_grades.tolist(), strict=True)
    grades = by_id({id_: mark for id_, mark in marks if not np.isnan(mark)})
    joined = replace(
        review_set,
        authors=authors,
        reviewers=reviewers,
        peer=peer,
        own=once_each(own),
        calibrations=replace(
            review_set.calibrations, reviewer=new_reviewer[review_set.calibrations.reviewer]
        ),
        rankings=rankings,
        instructor_rankings=places(review_set.instructor_rankings),
        instructor_grades=np.array([grades.get(id_, np.nan) for id_ in authors]),
        reviews_assigned=np.bincount(new_reviewer[:-1], blanks).astype(np.intp)
        + reviews_done(peer, rankings, len(reviewers)),
        reviews_excluded=dict(
            Counter(joins.get(id_, id_) for id_ in Counter(review_set.reviews_excluded).elements())
        ),
        roster=tuple(
            replace(person, id=id_)
            for id_, person in sorted(by_id({p.id: p for p in review_set.roster}).items())
        ),
        findings=tuple(
            replace(finding, students=ids(finding.students), reviewers=ids(finding.reviewers))
            for finding in review_set.findings
        ),
        lms_grades=by_id(review_set.lms_grades),
        urls=by_id(review_set.urls),
        teams=by_id(review_set.teams),
        held_marks=by_id(review_set.held_marks),
        overrides=ids(review_set.overrides),
    )
    return _asking_again(joined, joins, review_set)


def _joined(ids: tuple[str, ...], joins: Mapping[str, str]) -> tuple[tuple[str, ...], Indexes, Mask]:
    """The ids left; and for each earlier one, then HIDDEN, its new place and whether it was joined."""
    meant = [joins.get(id_, id_) for id_ in ids]
    place = {id_: index for index, id_ in enumerate(sorted(set(meant)))}
    is_typed = [*(id_ != other for id_, other in zip(ids, meant, strict=True)), False]
    return tuple(place), np.array([*map(place.__getitem__, meant), HIDDEN], np.intp), np.array(is_typed)


def _together(first: Reviews, second: Reviews) -> Reviews:
    arrays: dict[str, Any] = {
        name: np.concatenate([held, getattr(second, name)])
        for name, held in vars(first).items()
        if name != "label"
    }
    return Reviews(**arrays, label=first.label + second.label)

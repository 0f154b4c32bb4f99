"""The form in which an instructor enters grades and leaves reviews out."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass

import numpy as np
from werkzeug.datastructures import MultiDict

from schemas.corrections import Corrections, CorrectionsSchema, ExcludedReview
from schemas.errors import InputError
from schemas.option_fields import load_or_refuse
from schemas.reading.cells import parse_number, quoted
from schemas.review_set import ReviewSet


@dataclass(frozen=True)
class ReviewRow:
    reviewer: str | None
    scores: str
    is_own: bool
    key: str


@dataclass(frozen=True)
class AuthorRow:
    id: str
    exported_grade: float | None
    entered_grade: str
    reviews: Sequence[ReviewRow]


def exclusion_key(exclusion: ExcludedReview) -> str:
    return json.dumps(astuple(exclusion))


def author_rows(review_set: ReviewSet, corrections: Corrections, shown: range) -> list[AuthorRow]:
    reviews = defaultdict(list)
    for author, row in _review_rows(review_set, shown):
        reviews[author].append(row)
    rows = []
    for author in shown:
        id, exported = review_set.authors[author], float(review_set.instructor_grades[author])
        entered = corrections.instructor_grades.get(id)
        entered_text = "" if entered is None else f"{entered:.10g}"
        rows.append(AuthorRow(id, None if np.isnan(exported) else exported, entered_text, reviews[author]))
    return rows


def changed_corrections(stored: Corrections, form: MultiDict[str, str]) -> Corrections:
    """Applies only what was changed on the page, so a colleague's changes meanwhile survive."""
    typed = {
        name.removeprefix("grade:"): text.strip()
        for name, text in form.items()
        if name.startswith("grade:") and text.strip() != form.get(f"was {name}", "")
    }
    changes: Corrections = load_or_refuse(
        CorrectionsSchema(),
        {
            "instructor_grades": {author: _grade(author, text) for author, text in typed.items() if text},
            "instructor_scale": form.get("scale", "").strip() or None,
            "excluded_reviews": [_exclusion(key) for key in form.getlist("exclude")],
        },
        "entry",
    )
    scale = (
        stored.instructor_scale if form.get("scale") == form.get("was scale") else changes.instructor_scale
    )
    grades = {author: grade for author, grade in stored.instructor_grades.items() if author not in typed}
    grades |= changes.instructor_grades
    restored = set(form.getlist("restore"))
    kept = (each for each in stored.excluded_reviews if exclusion_key(each) not in restored)
    return Corrections(grades, scale, tuple(dict.fromkeys((*kept, *changes.excluded_reviews))))


def _grade(author: str, text: str) -> float:
    grade = parse_number(text)
    if grade is None or np.isnan(grade):
        problem = f"The grade for {quoted(author)} is not a number."
        raise InputError(problem, fix="Go back and correct it.", code="invalid_value")
    return grade


def _exclusion(key: str) -> dict[str, str | None]:
    try:
        return dict(zip(("author", "reviewer", "review"), json.loads(key), strict=True))
    except (ValueError, TypeError, RecursionError) as error:
        raise InputError("The form is damaged.", fix="Open the page again.", code="invalid_value") from error


def _review_rows(review_set: ReviewSet, shown: range) -> Iterator[tuple[int, ReviewRow]]:
    reviewers = (*review_set.reviewers, None)  # HIDDEN is the last
    for part in (review_set.peer, review_set.own):
        for index in np.flatnonzero(np.isin(part.author, shown)):
            author, reviewer = int(part.author[index]), reviewers[part.reviewer[index]]
            # By the two people where it can be: an LMS gives a review a new id when it is redone.
            label = None if reviewer else part.label[index] or None
            scores = ", ".join("blank" if np.isnan(score) else f"{score:g}" for score in part.scores[index])
            key = exclusion_key(ExcludedReview(review_set.authors[author], reviewer, label))
            yield author, ReviewRow(reviewer, scores, part is review_set.own, key)
    places = review_set.rankings
    for index in np.flatnonzero(np.isin(places.author, shown)):
        author, reviewer = int(places.author[index]), reviewers[places.reviewer[index]]
        key = exclusion_key(ExcludedReview(review_set.authors[author], reviewer, places.label[index] or None))
        yield author, ReviewRow(reviewer, f"place {places.rank[index]:g}", bool(places.is_self[index]), key)

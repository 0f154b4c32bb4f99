"""Small exports, and plain views of what is read from them."""

from pathlib import Path

import numpy as np
import pytest

from schemas.errors import InputError
from schemas.reading.exports import read_export
from schemas.review_set import HIDDEN

HEADER = "author,reviewer,role,criterion,score\n"
# Four students who each review the next two, on criteria x and y. Rows 2 to 17.
CLASS = HEADER + "".join(
    f"{'abcd'[(reviewer + step) % 4]},{'abcd'[reviewer]},peer,{criterion},{1 + (reviewer + step * n) % 5}\n"
    for reviewer in range(4)
    for step in (1, 2)
    for n, criterion in ((1, "x"), (3, "y"))
)


def export(content, **options):
    return read_export(content.encode() if isinstance(content, str) else content, overrides=options)


def read(content, **options):
    [review_set] = export(content, **options).review_sets
    return review_set


def case(name):
    return (Path(__file__).parents[1] / "cases" / f"{name}.csv").read_text()


def answered(content, question, label, **options):
    """Read again with the one choice whose label holds `label`."""
    [choice] = [choice for choice in question.choices if label in choice.label]
    return read(content, **options | choice.options)


def refusal(content, **options):
    with pytest.raises(InputError) as caught:
        export(content, **options)
    return caught.value


def findings(review_set):
    return {finding.code: finding for finding in review_set.findings}


def scores(review_set, part="peer"):
    """{(author, reviewer): [score or None by criterion]}; a hidden reviewer is the review's label."""
    reviews = getattr(review_set, part)
    return {
        (review_set.authors[author], label if reviewer == HIDDEN else review_set.reviewers[reviewer]): [
            None if np.isnan(score) else score for score in given.tolist()
        ]
        for author, reviewer, label, given in zip(
            reviews.author, reviews.reviewer, reviews.label, reviews.scores, strict=True
        )
    }


def ranks(review_set):
    places = review_set.rankings
    return {
        (review_set.authors[author], review_set.reviewers[reviewer]): rank
        for author, reviewer, rank in zip(places.author, places.reviewer, places.rank, strict=True)
    }


def grades(review_set):
    pairs = zip(review_set.authors, review_set.instructor_grades.tolist(), strict=True)
    return {author: grade for author, grade in pairs if not np.isnan(grade)}


def bounds(review_set):
    return [(criterion.low, criterion.high) for criterion in review_set.rubric]

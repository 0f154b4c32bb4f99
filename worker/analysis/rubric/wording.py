"""What the findings about criteria share: how sure they must be, and how they name criteria."""

from collections.abc import Sequence
from itertools import compress

from schemas.review_set import Mask, ReviewSet

SURE = 0.95  # the posterior probability behind a finding
MOST_NAMED = 3
TRENDS = {1: "rises with", 0: "has no clear link with", -1: "falls with"}  # by the sign of a slope


def in_words(items: Sequence[str], conjunction: str = "and") -> str:
    """'a', 'a and b', 'a, b, c and 4 more'."""
    if len(items) > MOST_NAMED + 1:
        items = [*items[:MOST_NAMED], f"{len(items) - MOST_NAMED} more"]
    return items[0] if len(items) == 1 else f"{', '.join(items[:-1])} {conjunction} {items[-1]}"


def quoted(review_set: ReviewSet, criterion: int) -> str:
    return f"'{review_set.rubric[criterion].label}'"


def labels_of(review_set: ReviewSet, chosen: Mask) -> str:
    return in_words([quoted(review_set, index) for index in chosen.nonzero()[0].tolist()])


def ids_of(review_set: ReviewSet, chosen: Mask) -> tuple[str, ...]:
    return tuple(criterion.id for criterion in compress(review_set.rubric, chosen))

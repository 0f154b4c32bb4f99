"""Whose work and which reviews an export holds, in a form that is quick to compare with the next one's."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from schemas.review_set import ReviewSet

# An export that keeps less than this of the standing one is probably partial, or another section's.
LEAST_SHARE_OF_STUDENTS = 0.7
LEAST_SHARE_OF_REVIEWS = 0.5

_HALF = np.uint64(32)


@dataclass(frozen=True)
class Coverage:
    # Sorted, one for each peer review or place: a checksum of the author, followed by one of the reviewer.
    reviews: NDArray[np.uint64]

    @classmethod
    def of(cls, review_set: ReviewSet) -> "Coverage":
        peer, rankings = review_set.peer, review_set.rankings
        author = _checksums(review_set.authors)[np.concatenate([peer.author, rankings.author])]
        reviewers = (*review_set.reviewers, "")  # HIDDEN is the last
        reviewer = _checksums(reviewers)[np.concatenate([peer.reviewer, rankings.reviewer])]
        return cls(np.sort(author << _HALF | reviewer))

    @classmethod
    def load(cls, content: bytes) -> "Coverage":
        return cls(np.frombuffer(content, "<u8"))

    def dump(self) -> bytes:
        return self.reviews.astype("<u8").tobytes()

    @cached_property
    def authors(self) -> NDArray[np.uint64]:
        of_reviews = self.reviews >> _HALF
        return of_reviews[np.flatnonzero(np.diff(of_reviews, append=np.uint64(2**32)))]

    def loses_much_of(self, before: "Coverage", *, same_round: bool) -> bool:
        """Another round has other reviews, so there only their number counts."""
        kept_reviews = _count_among(before.reviews, self.reviews) if same_round else len(self.reviews)
        return _count_among(before.authors, self.authors) < LEAST_SHARE_OF_STUDENTS * len(
            before.authors
        ) or min(kept_reviews, len(self.reviews)) < LEAST_SHARE_OF_REVIEWS * len(before.reviews)


def _checksums(ids: Sequence[str]) -> NDArray[np.uint64]:
    return np.array([zlib.crc32(id_.encode(errors="replace")) for id_ in ids], np.uint64)


def _count_among(wanted: NDArray[np.uint64], in_order: NDArray[np.uint64]) -> int:
    found = np.searchsorted(in_order, wanted, "right") > np.searchsorted(in_order, wanted, "left")
    return int(found.sum())

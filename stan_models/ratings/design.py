"""Who reviewed whom on which criteria, indexed for the algebra.

Arrays of scores are [review, column, criterion], where a column is one draw or one direction.
"""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from stan_models.runtime.sampler import Array

Indexes = NDArray[np.intp]

_SMALLEST_BATCH = 24  # below this, a matrix product per group costs more in Python than it saves
_BLOCK_NUMBERS = 400_000  # per array, which keeps a block of columns near the processor's cache


def incidence(rows: Indexes, columns: Indexes, shape: tuple[int, int]) -> csr_array:
    """How often each (row, column) occurs."""
    return csr_array((np.ones(len(rows)), (rows, columns)), shape=shape)


def multiply(matrix: csr_array, values: Array) -> Array:
    """A sparse product along the first axis of `values`."""
    flat = values.reshape(len(values), int(np.prod(values.shape[1:])))
    return np.asarray(matrix @ flat).reshape(matrix.shape[0], *values.shape[1:])


def transform(vectors: Array, matrices: Array) -> Array:
    """vectors [row, column, k] @ matrices [column or 1, k, k]."""
    product = np.empty(vectors.shape)
    np.matmul(vectors.swapaxes(0, 1), matrices, out=product.swapaxes(0, 1))
    return product


class Groups:
    """Rows that share a matrix."""

    def __init__(self, label: Indexes) -> None:
        self.label = label
        sizes = np.bincount(label)
        self._largest = sizes.argmax()
        batched = np.flatnonzero(sizes >= _SMALLEST_BATCH)
        self._batches = [
            (group, np.flatnonzero(label == group)) for group in batched if group != self._largest
        ]
        self._singles = np.flatnonzero((sizes[label] < _SMALLEST_BATCH) & (label != self._largest))

    def transform(self, vectors: Array, matrices: Array) -> Array:
        """Each row of vectors [row, column, k] times its group's matrices [group, column or 1, k, k]."""
        product = transform(vectors, matrices[self._largest])
        for group, rows in self._batches:
            product[rows] = transform(vectors[rows], matrices[group])
        singles = self._singles
        product[singles] = np.einsum("...k,...kl->...l", vectors[singles], matrices[self.label[singles]])
        return product


class Design:
    """A *mask* is a set of criteria filled in; a *pattern* is the masks of the reviews an author received."""

    def __init__(
        self,
        author: Indexes,
        reviewer: Indexes | None,
        observed: NDArray[np.bool_],
        authors: int,
        reviewers: int,
    ) -> None:
        """`reviewer` is None, and `reviewers` 0, where leniency is left out."""
        self.author, self.reviewer, self.observed = author, reviewer, observed
        self.authors, self.reviewers = authors, reviewers
        self.reviews, self.criteria = observed.shape
        everyone = np.arange(self.reviews)
        named, by = (everyone[:0], everyone[:0]) if reviewer is None else (everyone, reviewer)
        self.by_author = incidence(author, everyone, (authors, self.reviews))
        self.by_reviewer = incidence(by, named, (reviewers, self.reviews))
        self.received = np.bincount(author, minlength=authors)

        self.masks, mask = np.unique(observed, axis=0, return_inverse=True)
        self.mask_groups = Groups(mask)
        self.reviewer_masks = incidence(by, mask[named], (reviewers, len(self.masks)))

        # A cell is an author's reviews with one mask. Cells are sorted by author.
        cells, cell = np.unique(author * len(self.masks) + mask, return_inverse=True)
        cell_author, cell_mask = np.divmod(cells, len(self.masks))
        author_masks = incidence(author, mask, (authors, len(self.masks)))
        examples, pattern = _distinct_rows(author_masks)
        self.pattern_masks = author_masks[examples]
        self.pattern_groups = Groups(pattern)
        self.pattern_authors = np.bincount(pattern)

        # A reviewer is coupled to the level through the pattern and mask of each review.
        kinds, kind = np.unique(pattern[author] * len(self.masks) + mask, return_inverse=True)
        self.review_kinds = np.divmod(kinds, len(self.masks))
        self.reviewer_kinds = incidence(by, kind[named], (reviewers, len(kinds)))
        self.kind_reviewers = self.reviewer_kinds.T.tocsr()

        # Two reviewers are coupled through every pair of cells that they fill for one author.
        author_cells = incidence(cell_author, np.arange(len(cells)), (authors, len(cells)))
        left, right = (author_cells.T @ author_cells).nonzero()
        cell_reviewers = incidence(cell[named], by, (len(cells), reviewers))
        self.from_reviewers, self.to_reviewers = cell_reviewers[right], cell_reviewers[left].T.tocsr()
        pairs = np.column_stack([pattern[cell_author[left]], cell_mask[left], cell_mask[right]])
        self.pair_kinds, self.pair_kind = np.unique(pairs, axis=0, return_inverse=True)

    def without_blanks(self) -> "Design":
        return Design(self.author, self.reviewer, np.ones_like(self.observed), self.authors, self.reviewers)

    def on_reviews(self, leniency: Array) -> Array:
        """Leniency [reviewer, column] as a shift of every score, [review, column, 1]."""
        if self.reviewer is None:
            return np.zeros((self.reviews, leniency.shape[1], 1))
        return leniency[self.reviewer, :, None]

    def blocks(self, columns: int, most: int = _BLOCK_NUMBERS) -> list[slice]:
        """Runs of columns small enough to work on at once."""
        per_column = self.criteria * max(self.reviews, self.authors, self.criteria * len(self.pair_kinds))
        width = min(most, max(4, _BLOCK_NUMBERS // per_column))
        return [slice(start, min(start + width, columns)) for start in range(0, columns, width)]


def _distinct_rows(matrix: csr_array) -> tuple[Indexes, Indexes]:
    """The first row of each kind, and each row's kind."""
    bounds = matrix.indptr.tolist()
    kinds: dict[bytes, int] = {}
    kind = [
        kinds.setdefault(matrix.indices[start:end].tobytes() + matrix.data[start:end].tobytes(), len(kinds))
        for start, end in pairwise(bounds)
    ]
    return np.unique(kind, return_index=True)[1], np.array(kind)

"""The rating model's draws, in rubric points and in the order of the review set's ids."""

from dataclasses import dataclass

from schemas.review_set import Floats, Mask


@dataclass(frozen=True)
class RatingPosterior:
    """score = criteria[author] + loading * leniency[reviewer] + error, from the peers' ratings alone.

    Draws are not clipped to the scale. An author whom nobody reviewed has draws from the class's spread.
    A constant criterion has no variance, and a copied one repeats its original.
    """

    level: Floats  # [draw, criterion], the class's average score
    proficiency_covariance: Floats  # [draw, criterion, criterion], between authors
    error_covariance: Floats  # [draw, criterion, criterion], within one review
    leniency_sd: Floats  # [draw], in points of the total; 0 where reviewers are hidden
    loading: Floats  # [criterion], its points per point of the total; weights @ loading is 1
    criteria: Floats  # [draw, author, criterion], the score an average peer would give (float32)
    total: Floats  # [draw, author], its weighted sum
    leniency: Floats  # [draw, reviewer], in points of the total; 0 where reviewers are hidden
    fitted: Mask  # [criterion], False for constant and copied criteria

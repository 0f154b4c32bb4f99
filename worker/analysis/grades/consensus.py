"""What each submission is worth, given that not every reviewer reads it.

The rating model counts all reviews alike. A grade should not, so the totals are fitted again with the habits
of `habits.py`. Worth and style both live on grids, and belief propagation passes each review's evidence
between its author and its reviewer. The class's own distributions are re-estimated between passes. Nothing is
random, and the cost grows with the reviews alone.
"""

from dataclasses import dataclass, replace

import numpy as np

from schemas.review_set import Floats, ReviewSet
from worker.analysis.grades.criteria import emphasis_changes
from worker.analysis.grades.habits import StyleRecords, Styles
from worker.analysis.grades.problem import Problem, pose
from worker.analysis.grades.propagation import Beliefs, moments, normalised
from worker.analysis.grades.totals import Totals, shares_by_author
from worker.analysis.grades.traits import ClassTraits
from worker.analysis.ratings.posterior import RatingPosterior

_PASSES = (10, 12, 18)  # the grid of styles is centred anew before each group
INSTRUCTOR_NOISE = 0.6  # as a share of a careful peer's
_SPREAD_POWER = 0.25  # 0 is the posterior mean; 0.5 would restore the class's whole spread


@dataclass(frozen=True)
class WeighedRatings(Totals):
    """The peer reviews in the review set's order, and then the ratings of sample texts."""

    leniency: Floats  # [rating], what its reviewer adds to such work, beyond a typical reviewer
    residual: Floats  # [rating], its total less the work's worth by the other ratings
    doubt: Floats  # [rating], the variance of that worth


@dataclass(frozen=True)
class Consensus:
    """In points of the total."""

    worth: Floats  # [author], the total that a careful marker would give on average; NaN if not reviewed
    variance: Floats  # [author]
    emphasis: Floats  # [author], the part of that worth which comes from trusting some criteria more
    shares: Floats  # [review], by its precision and the chance that it follows the work
    ratings: WeighedRatings
    traits: ClassTraits
    styles: Styles
    style_chances: Floats  # [reviewer, style]
    style_records: StyleRecords


def find_consensus(review_set: ReviewSet, posterior: RatingPosterior) -> Consensus:
    """From peers' ratings of submissions and sample texts; never self-ratings or instructor grades."""
    problem, start = pose(review_set, posterior)
    beliefs, traits, styles = _solve(problem, start)
    ratings, rater, scale = problem.ratings, problem.rater, problem.scale
    without = problem.graph.worth_without(beliefs)
    others, doubt = moments(without, problem.worths)
    records = scale.records(styles, problem.worths, traits.worth_shares)
    typical = records.totals @ normalised(traits.style_prior(styles) * styles.reads)
    additions = (records.totals - typical[:, None]) * styles.reads * (traits.leniency_sd > 0)
    precision = (beliefs.style @ styles.precisions())[rater, scale.is_top(ratings.total).astype(int)]
    weighed = WeighedRatings(
        **vars(ratings),
        leniency=np.einsum("rw,rw->r", (beliefs.style @ additions.T)[rater], without),
        residual=ratings.total - others,
        doubt=doubt,
    )
    author = review_set.peer.author
    shares = shares_by_author(author, (precision * ratings.filled)[: len(author)])
    emphasis = emphasis_changes(review_set, posterior, problem.scores, shares)
    worth, variance = _worth(problem, beliefs, styles)
    worth = np.clip(worth + emphasis, scale.bounds.low, scale.bounds.high)
    if np.ptp(ratings.total) > 0:
        worth = scale.average_total(worth, INSTRUCTOR_NOISE * traits.noise_sd)
    return Consensus(
        worth,
        variance,
        emphasis,
        shares,
        weighed,
        traits,
        styles,
        beliefs.style[: len(review_set.reviewers)],
        records,
    )


def _solve(problem: Problem, start: ClassTraits) -> tuple[Beliefs, ClassTraits, Styles]:
    graph, worths, authors = problem.graph, problem.worths, len(problem.reviewed)
    active = np.bincount(problem.rater, problem.ratings.filled, len(problem.habit_evidence)) > 0
    worth_priors = np.vstack([np.empty((authors, len(worths))), problem.sample_priors])
    traits = replace(start)
    # Noise below the grids' spacing would make works and reviewers snap to their points.
    least_noise = max(problem.scale.step / 4, (worths[1] - worths[0]) / 2)
    for passes in _PASSES:
        traits.noise_sd = max(traits.noise_sd, least_noise, traits.leniency_sd / 4)
        styles = Styles.around(traits.leniency_sd, traits.noise_sd)
        likelihood = problem.scale.likelihood(graph.totals, worths, styles)
        evidence = problem.habit_evidence[:, styles.habit]
        for _ in range(passes):
            worth_priors[:authors] = np.log(traits.worth_shares)
            beliefs = graph.update(likelihood, worth_priors, evidence + np.log(traits.style_prior(styles)))
            traits.learn_worths(worths, problem.reviewed @ beliefs.worth[:authors], start.worth_sd)
            traits.learn_styles(styles, active @ beliefs.style, start, least_noise)
    return beliefs, traits, styles


def _worth(problem: Problem, beliefs: Beliefs, styles: Styles) -> tuple[Floats, Floats]:
    reviewed = problem.reviewed
    worth, variance = moments(beliefs.worth[: len(reviewed)], problem.worths)
    if np.ptp(problem.ratings.total) == 0:  # nothing to weigh, and the grid would only blur the one total
        return np.where(reviewed, problem.ratings.total[0], np.nan), variance
    # Higher worths fit as well as more lenient reviewers, and the passes drift between the two.
    readers = np.bincount(problem.rater, minlength=len(beliefs.style)) @ beliefs.style * styles.reads
    centre = worth[reviewed].mean()
    drift = readers @ styles.leniency / (readers.sum() + 1)
    # The less the reviews tell, the likelier that peers blur differences which the instructor sees.
    spread = worth[reviewed].var()
    reliability = max(spread / (spread + variance[reviewed].mean() + 1e-30), 0.1)
    worth = centre + drift + (worth - centre) * reliability**-_SPREAD_POWER
    return np.where(reviewed, worth, np.nan), variance

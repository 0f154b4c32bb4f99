"""A posterior predictive check: does this class look like classes simulated from its own fit?"""

from dataclasses import dataclass

import numpy as np

from schemas.findings import Finding
from schemas.report.fit_check import FitCheckJson, ShareJson
from schemas.review_set import HIDDEN, Floats, Indexes, ReviewSet
from stan_models.ratings.predictive import ClassParameters, simulate_scores
from worker.analysis.estimates import DECIMALS, estimates
from worker.analysis.parts import ReportPart
from worker.analysis.ratings.fit import score_step
from worker.analysis.ratings.posterior import RatingPosterior

SIMULATED_CLASSES = 200
MOST_SCORES = 5_000  # of a larger class, some authors are enough
# A misfit is rare among the simulated classes, and also large: any big class differs from a model a little.
RARE = 0.01
LARGE_SHARE = 0.1
_MOST_SCORE_BINS = 11
_GAP_BOUNDS = np.array([0.02, 0.07, 0.12, 0.2, 0.35])  # as shares of the total's range
_RANDOM_STREAM = 107


@dataclass(frozen=True)
class Histogram:
    labels: list[str]
    shares: Floats  # [class, bin]; the real class is first

    @classmethod
    def of(cls, labels: list[str], bins: Indexes) -> "Histogram":
        counts = np.array([np.bincount(row, minlength=len(labels)) for row in bins])
        return cls(labels, counts / bins.shape[1])

    @property
    def misfits(self) -> bool:
        # The total variation distance: the share that would have to change bins to match the average class.
        real, *simulated = np.abs(self.shares - self.shares[1:].mean(axis=0)).sum(axis=1) / 2
        return bool(real > max(LARGE_SHARE, np.quantile(simulated, 1 - RARE)))

    def largest_excess(self) -> tuple[str, float, float]:
        """The bin that the real class overfills most, its share and the expected share."""
        expected = self.shares[1:].mean(axis=0)
        index = int(np.argmax(self.shares[0] - expected))
        return self.labels[index], self.shares[0, index], expected[index]

    def rows(self) -> list[ShareJson]:
        columns = zip(
            self.labels, self.shares[0].round(DECIMALS).tolist(), estimates(self.shares[1:]), strict=True
        )
        return [{"label": label, "observed": seen, "expected": expected} for label, seen, expected in columns]


def fit_check_part(review_set: ReviewSet, posterior: RatingPosterior) -> ReportPart:
    criteria = np.flatnonzero(posterior.fitted)
    if not len(criteria):
        return ReportPart()
    author, scores, step = _real_and_simulated(review_set, posterior, criteria)
    by_score = _score_histogram(review_set, criteria, scores, step)
    by_gap = _gap_histogram(review_set, criteria, author, scores, step)
    findings = _misfit_findings(by_score, by_gap)
    section: FitCheckJson = {
        "describes_class": not findings,
        "scores": by_score.rows(),
        "disagreement": by_gap.rows() if by_gap else [],
    }
    return ReportPart(sections={"fit_check": section}, findings=findings)


def _real_and_simulated(
    review_set: ReviewSet, posterior: RatingPosterior, criteria: Indexes
) -> tuple[Indexes, Floats, Floats]:
    """Each review's author, sorted; scores [class, review, criterion], the real class first; their steps."""
    rng = np.random.default_rng([review_set.seed, _RANDOM_STREAM])
    peer = review_set.peer
    shuffled_author = rng.permutation(len(review_set.authors))[peer.author]
    order = np.lexsort((rng.random(len(peer)), shuffled_author))
    scored = np.asarray(~np.isnan(peer.scores[:, criteria]).all(axis=1))
    reviews = order[scored[order]][: MOST_SCORES // len(criteria)]
    # A hidden reviewer is a new person each time.
    reviewer = np.where(peer.reviewer[reviews] == HIDDEN, -1 - reviews, peer.reviewer[reviews])
    author, reviewer = (
        np.unique(ids, return_inverse=True)[1] for ids in (shuffled_author[reviews], reviewer)
    )
    draws = np.linspace(0, len(posterior.level) - 1, SIMULATED_CLASSES).astype(int)
    parameters = ClassParameters(
        posterior.level[np.ix_(draws, criteria)],
        posterior.proficiency_covariance[np.ix_(draws, criteria, criteria)],
        posterior.error_covariance[np.ix_(draws, criteria, criteria)],
        posterior.leniency_sd[draws],
        posterior.loading[criteria],
    )
    real = peer.scores[np.ix_(reviews, criteria)]
    step = np.array([score_step(peer.scores[:, index]) for index in criteria])
    lowest = np.nanmin(peer.scores[:, criteria], axis=0)
    steps_up = np.rint((simulate_scores(parameters, author, reviewer, step, rng) - lowest) / step)
    simulated = (lowest + step * steps_up).clip(review_set.lows[criteria], review_set.highs[criteria])
    return author, np.concatenate([real[None], np.where(np.isnan(real), np.nan, simulated)]), step


def _score_histogram(review_set: ReviewSet, criteria: Indexes, scores: Floats, step: Floats) -> Histogram:
    low, high = review_set.lows[criteria], review_set.highs[criteria]
    bin_width = np.where(high - low > 1, np.maximum(step, 1), step)  # half points get no bins
    count = int(np.clip(np.rint((high - low) / bin_width).max() + 1, 2, _MOST_SCORE_BINS))
    if np.ptp(low) == np.ptp(high) == 0:
        labels = [f"{score:.4g}" for score in np.linspace(low[0], high[0], count)]
    else:
        labels = [f"{share:.0%}" for share in np.linspace(0, 1, count)]
    shares = ((scores - low) / (high - low))[:, ~np.isnan(scores[0])].clip(0, 1)
    return Histogram.of(labels, np.rint(shares * (count - 1)).astype(np.intp))


def _gap_histogram(
    review_set: ReviewSet, criteria: Indexes, author: Indexes, scores: Floats, step: Floats
) -> Histogram | None:
    """Each review against the next of the same work, on the criteria that both scored."""
    weights = review_set.weights[criteria]
    differences = (np.diff(scores, axis=1) * weights)[:, :, weights > 0]
    paired = (np.diff(author) == 0) & ~np.isnan(differences[0]).all(axis=1)
    if not paired.any():
        return None
    unit = (weights * step)[weights > 0].min()
    bounds = np.unique(np.floor(_GAP_BOUNDS * review_set.total_scale.span / unit) * unit)
    labels = [f"up to {bound:.3g}" if bound else "0" for bound in bounds] + [f"over {bounds[-1]:.3g}"]
    gaps = np.abs(np.nansum(differences[:, paired], axis=2))
    return Histogram.of(labels, np.searchsorted(bounds + unit / 1000, gaps))  # a bound belongs to its bin


def _misfit_findings(by_score: Histogram, by_gap: Histogram | None) -> list[Finding]:
    if by_score.misfits:
        label, seen, expected = by_score.largest_excess()
        sign = f"{seen:.0%} of the scores are at {label}{' of the scale' if label.endswith('%') else ''}"
    elif by_gap and by_gap.misfits:
        label, seen, expected = by_gap.largest_excess()
        sign = f"in {seen:.0%} of pairs of reviews of one work the totals are {label} points apart"
    else:
        return []
    message = (
        f"The model does not describe this class well: {sign}, where it expects {expected:.0%}. "
        "So intervals may be too wide for some students and too narrow for others."
    )
    action = "Grades are still averages of the reviews. Where one is near a boundary, go by its reviews."
    return [Finding("model_misfit", "info", message, action)]

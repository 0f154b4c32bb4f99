"""Where on its scale each criterion's scores fall."""

from collections.abc import Iterator

import numpy as np

from schemas.findings import Finding
from schemas.review_set import Criterion, Floats, Mask, ReviewSet
from worker.analysis.estimates import estimates, numbers
from worker.analysis.parts import ReportPart
from worker.analysis.ratings.posterior import RatingPosterior
from worker.analysis.rubric.wording import SURE, ids_of, in_words, labels_of, quoted

DIFFICULTY_GAP = 0.1  # as a share of the scale
MOST_BINS = 21
MOST_LEVELS = 11  # on a longer scale nobody expects every score to be used
RATINGS_PER_LEVEL = 8  # with fewer, a level can go unused by chance
FEWEST_RATINGS = 20


def difficulty_part(review_set: ReviewSet, posterior: RatingPosterior) -> ReportPart:
    shortfall = review_set.highs - posterior.level.clip(review_set.lows, review_set.highs)
    return ReportPart(
        criteria={"difficulty": estimates(shortfall)},
        findings=list(_difficulty_findings(review_set, shortfall, posterior.fitted)),
    )


def _difficulty_findings(review_set: ReviewSet, shortfall: Floats, fitted: Mask) -> Iterator[Finding]:
    compared = np.flatnonzero(fitted)
    if len(compared) < 2:
        return
    earned = 1 - shortfall[:, compared] / (review_set.highs - review_set.lows)[compared]
    mean = earned.mean(axis=0)
    hard, easy = mean.argmin(), mean.argmax()
    if (earned[:, easy] - earned[:, hard] > DIFFICULTY_GAP).mean() < SURE:
        return
    hardest, easiest = (review_set.rubric[compared[index]] for index in (hard, easy))

    def average(criterion: Criterion, share: float) -> str:
        points = criterion.low + share * (criterion.high - criterion.low)
        return f"{points:.1f} of {criterion.high:g} on '{criterion.label}'"

    yield Finding(
        "criteria_differ_in_difficulty",
        "info",
        f"The criteria differ in difficulty: the average submission earns {average(hardest, mean[hard])} "
        f"but {average(easiest, mean[easy])}.",
        f"Go over '{hardest.label}' with the class, or check that its levels ask no more than you meant.",
        criteria=(hardest.id, easiest.id),
    )


def _scores_given(review_set: ReviewSet) -> list[tuple[Criterion, Floats]]:
    columns = (column[~np.isnan(column)] for column in review_set.peer.scores.T)
    return list(zip(review_set.rubric, columns, strict=True))


def _whole_scores(criterion: Criterion, most: int) -> Floats | None:
    """The scale's whole scores, if it runs between two of them and has at most `most`."""
    if criterion.low % 1 or criterion.high % 1 or criterion.high - criterion.low >= most:
        return None
    return np.arange(criterion.low, criterion.high + 1, dtype=float)


def _distribution(criterion: Criterion, scores: Floats) -> list[dict[str, float]]:
    whole = _whole_scores(criterion, MOST_BINS)
    bins = np.union1d(scores, [criterion.low, criterion.high] if whole is None else whole)
    if len(bins) > MOST_BINS:
        bins = np.linspace(criterion.low, criterion.high, MOST_BINS)
    counts = np.bincount(np.searchsorted((bins[1:] + bins[:-1]) / 2, scores), minlength=len(bins))
    return [{"score": round(s, 4), "count": n} for s, n in zip(bins.tolist(), counts.tolist(), strict=True)]


def _unused_levels(criterion: Criterion, scores: Floats) -> list[float] | None:
    """A fractional score, such as 2.5, uses the levels on both sides."""
    levels = _whole_scores(criterion, MOST_LEVELS)
    if levels is None:
        return None
    return [level for level in levels.tolist() if not (np.abs(scores - level) < 1).any()]


def _shares_at_bounds(review_set: ReviewSet) -> Floats:
    """[top or bottom, criterion]; NaN for a criterion that no peer scored."""
    scores = review_set.peer.scores
    given = (~np.isnan(scores)).sum(axis=0)
    at_bound = np.array([(scores == bound).sum(axis=0) for bound in (review_set.highs, review_set.lows)])
    return np.asarray(at_bound / np.where(given > 0, given, np.nan))


def crowded_criteria(review_set: ReviewSet) -> tuple[Mask, Mask]:
    """Those with a ceiling, and those with a floor. A constant criterion has its own finding."""
    needed = []
    for criterion, scores in _scores_given(review_set):
        levels = len(_distribution(criterion, scores))
        # On a yes-or-no scale one end always holds half of the scores.
        share = {2: 0.9, 3: 2 / 3}.get(levels, 0.5)
        needed.append(share if len(scores) >= FEWEST_RATINGS and np.ptp(scores) > 0 else np.inf)
    ceiling, floor = _shares_at_bounds(review_set) > needed
    return ceiling, floor


def scale_use_part(review_set: ReviewSet) -> ReportPart:
    """What can be counted without a model."""
    given = _scores_given(review_set)
    unused = [_unused_levels(*each) for each in given]
    shares = _shares_at_bounds(review_set)
    ceiling, floor = crowded_criteria(review_set)
    return ReportPart(
        criteria={
            "distribution": [_distribution(*each) for each in given],
            "unused_levels": unused,
            "ceiling_share": numbers(shares[0]),
            "floor_share": numbers(shares[1]),
        },
        findings=[
            *_crowding_findings(review_set, "ceiling", ceiling, shares[0]),
            *_crowding_findings(review_set, "floor", floor, shares[1]),
            *_unused_level_findings(review_set, unused, ceiling | floor),
        ],
    )


_CROWDING_WORDS = {
    "ceiling": ("top", "strong", "Unless you expect most to reach it, make the top level harder to earn."),
    "floor": ("bottom", "weak", "Check that the class was taught this, or add a level for partial success."),
}


def _crowding_findings(review_set: ReviewSet, code: str, crowded: Mask, shares: Floats) -> Iterator[Finding]:
    if not crowded.any():
        return
    end, work, action = _CROWDING_WORDS[code]
    extent = " to ".join(dict.fromkeys(f"{share:.0%}" for share in np.sort(shares[crowded])[[0, -1]]))
    yield Finding(
        code,
        "warning" if crowded.all() else "info",
        f"On {labels_of(review_set, crowded)}, {extent} of peer ratings are the {end} score, which leaves "
        f"little room to tell {work} submissions apart.",
        action,
        criteria=ids_of(review_set, crowded),
    )


def _unused_level_findings(
    review_set: ReviewSet, unused: list[list[float] | None], explained: Mask
) -> Iterator[Finding]:
    """Only where a quarter of a stated scale is unused: one idle level among many is ordinary."""
    chosen = np.zeros_like(explained)
    named = []
    for index, ((criterion, scores), levels) in enumerate(
        zip(_scores_given(review_set), unused, strict=True)
    ):
        count = criterion.high - criterion.low + 1
        if not levels or explained[index] or criterion.inferred or len(scores) < RATINGS_PER_LEVEL * count:
            continue
        if len(levels) >= count / 4 and np.ptp(scores) > 0:
            chosen[index] = True
            named.append(
                f"{in_words([f'{level:g}' for level in levels], 'or')} on {quoted(review_set, index)}"
            )
    if named:
        yield Finding(
            "unused_levels",
            "info",
            f"Part of the scale went unused: no peer gave {in_words(named, 'nor')}.",
            "Drop or reword those levels, unless no work deserved them.",
            criteria=ids_of(review_set, chosen),
        )

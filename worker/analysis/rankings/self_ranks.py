"""What the self ranks did to the ranking: against a fit without them, and one that trusts them."""

import numpy as np

from schemas.findings import Finding, count_of
from schemas.report.ranking import RankingChangeJson, SelfRankFields
from schemas.review_set import Floats, ReviewSet
from worker.analysis.estimates import numbers
from worker.analysis.parts import ReportPart
from worker.analysis.rankings.fits import RankingPosterior
from worker.analysis.rankings.ordinal import spearman
from worker.analysis.rankings.standings import Standing

# A clear move is half a place, and a quarter of the rank's own spread: well past the samplers' own error.
_CLEAR_PLACES = 0.5
_CLEAR_SHARE_OF_SD = 0.25
_MOST_NAMED = 10


def self_ranks_part(
    review_set: ReviewSet, posterior: RankingPosterior, standing: Standing
) -> tuple[ReportPart, SelfRankFields]:
    rankings = review_set.rankings
    authors, ranks = rankings.author[rankings.is_self], rankings.rank[rankings.is_self]
    counts = np.bincount(authors, minlength=len(review_set.authors))
    self_rank = np.bincount(authors, ranks, len(counts)) / np.where(counts > 0, counts, np.nan)
    students = {"self_rank": numbers(self_rank)}
    changes = {}
    findings = []
    for name, draws, describe in (
        ("without_self", posterior.peers_only if len(ranks) else None, _removed),
        ("uncorrected", posterior.uncorrected, _moved),
    ):
        if draws is None or np.isnan(draws[0]).all():
            continue
        other = Standing.of(draws).mean
        students[f"rank_{name}"] = numbers(other)
        # Ranks compare only among the same authors.
        same_authors = np.array_equal(np.isnan(other), np.isnan(standing.mean))
        ours = (
            standing
            if same_authors
            else Standing.of(np.where(np.isnan(other), np.nan, posterior.proficiency))
        )
        changes[name] = _change(review_set, ours, other)
        findings.append(describe(changes[name]))
    section: SelfRankFields = {
        "self_ranks": len(ranks),
        "without_self": changes.get("without_self"),
        "uncorrected": changes.get("uncorrected"),
    }
    return ReportPart(students=dict(students), findings=findings), section


def _change(review_set: ReviewSet, standing: Standing, other: Floats) -> RankingChangeJson:
    rise = np.nan_to_num(standing.mean - other)
    clear = np.abs(rise) >= np.maximum(_CLEAR_PLACES, _CLEAR_SHARE_OF_SD * standing.sd)
    movers = [author for author in np.argsort(-np.abs(rise), kind="stable") if clear[author]]
    first, other_first = np.nanargmin(standing.mean), np.nanargmin(other)
    displaced = rise[other_first] - rise[first] >= _CLEAR_PLACES
    correlation, largest = numbers(np.array([spearman(standing.mean, other), np.abs(rise).max()]))
    return {
        "spearman": correlation,
        "largest_move": largest,
        "same_first": "yes" if first == other_first else "no" if displaced else "too_close",
        "higher": [review_set.authors[author] for author in movers if rise[author] > 0],
        "lower": [review_set.authors[author] for author in movers if rise[author] < 0],
    }


def _effect(change: RankingChangeJson) -> str:
    first = {"yes": "stay the same", "no": "change", "too_close": "stay too close to call"}
    sides = [
        f"{count_of(len(movers), 'author')} {word}"
        for movers, word in ((change["higher"], "up"), (change["lower"], "down"))
        if movers
    ]
    moves = "move nobody clearly"
    if sides:
        moves = f"move {' and '.join(sides)}, by at most {change['largest_move']:,.1f} places"
    return f"would {moves}, and first place would {first[change['same_first']]}"


def _named(change: RankingChangeJson) -> tuple[str, ...]:
    return (*change["higher"][: _MOST_NAMED // 2], *change["lower"][: _MOST_NAMED // 2])


def _removed(change: RankingChangeJson) -> Finding:
    message = f"Removing the self ranks {_effect(change)}."
    action = "Nothing to do: the ranking uses self ranks, and grades never do."
    return Finding("self_ranks_removed", "info", message, action, students=_named(change))


def _moved(change: RankingChangeJson) -> Finding:
    message = f"Left uncorrected, self-bias {_effect(change)}."
    action = "Use this ranking rather than a plain average that includes the self ranks."
    return Finding("self_bias_moved_places", "info", message, action, students=_named(change))

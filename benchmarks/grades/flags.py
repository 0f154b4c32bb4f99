"""The flags' false alarms and hit rates. `python -m benchmarks.grades.flags [--folder FOLDER]`"""

from collections import Counter
from pathlib import Path

import numpy as np

from benchmarks.grades.accuracy import classes_in, is_rated
from benchmarks.grades.posteriors import consensus_of, fitter, parser_with_cache, print_table
from schemas.report.grading import FLAG_CODES
from tests.simulation.review_sets import (
    NEAR_THE_TOP,
    SINGLE_SCORE,
    by,
    rescored,
    simulated_review_set,
    with_favour,
)
from worker.analysis.ratings.self_bias import self_bias_part
from worker.analysis.reviewers.flags import rating_flags
from worker.analysis.reviewers.self_flags import inflated_self_ratings

HONEST = {"Five criteria": {}, "Scores near the top": NEAR_THE_TOP, "One score, 0-10": SINGLE_SCORE}
PLANTED = {"harsh": [0], "lenient": [1], "same_score": [2], "erratic": [3], "inflated_self_assessment": [4]}
PLANTED["mutual_favour"] = [5, 6]


def flags_of(review_set, posterior):
    """A set of (reviewer, code)."""
    consensus = consensus_of(review_set, posterior)
    self_bias, draws = self_bias_part(review_set, posterior, consensus.worth)
    flags = rating_flags(review_set, consensus)
    flags += inflated_self_ratings(review_set, draws, self_bias.reviewers["self_bias"])
    return {(flag.reviewer, flag.code) for flag in flags}


def planted(review_set, rng):
    """One case of each flag, by the reviewers of PLANTED. Shifts are a third of the scale."""
    lows, highs = review_set.lows, review_set.highs
    shift, scores = np.rint((highs - lows) / 3), review_set.peer.scores
    habits = {
        "harsh": scores - shift,
        "lenient": scores + shift,
        "same_score": np.rint(lows + 0.7 * (highs - lows)),
        "erratic": rng.integers(lows, highs + 1, scores.shape),
    }
    for code, habit in habits.items():
        review_set = rescored(review_set, by(review_set, PLANTED[code]), habit)
    own = review_set.own
    review_set = rescored(
        review_set, own.reviewer == PLANTED["inflated_self_assessment"], own.scores + shift, "own"
    )
    return with_favour(review_set, *PLANTED["mutual_favour"])


def share_flagged(name, review_sets, fit):
    flags = [flags_of(each, fit(each)) for each in review_sets]
    reviewers = sum(len(each.reviewers) for each in review_sets)
    codes = Counter(code for found in flags for _, code in found)
    anyone = sum(len({reviewer for reviewer, _ in found}) for found in flags)
    return [
        name,
        f"{reviewers:,}",
        *(f"{count / reviewers:.1%}" for count in [*map(codes.__getitem__, FLAG_CODES), anyone]),
    ]


def hit_rates(name, review_sets, fit):
    rng = np.random.default_rng(0)
    flags = [flags_of(each, fit(each)) for each in (planted(each, rng) for each in review_sets)]
    rates = (np.mean([(PLANTED[code][0], code) in found for found in flags]) for code in FLAG_CODES)
    return [name, *(f"{rate:.0%}" for rate in rates)]


def main():
    parser = parser_with_cache(__doc__)
    parser.add_argument("--classes", type=int, default=30)
    parser.add_argument("--folder", type=Path, help="real classes, as for the accuracy benchmark")
    arguments = parser.parse_args()
    honest = {
        name: [simulated_review_set(seed=seed, **settings)[0] for seed in range(arguments.classes)]
        for name, settings in HONEST.items()
    }
    real = dict(classes_in(arguments.folder, is_rated)) if arguments.folder else {}
    with fitter(arguments.cache) as fit:
        rows = [share_flagged(name, sets, fit) for name, sets in (honest | real).items() if sets[0].reviewers]
        print_table(["Flagged", "Reviewers", *FLAG_CODES, "any"], rows)
        rows = [hit_rates(name, honest[name], fit) for name in ("Five criteria", "One score, 0-10")]
        print_table(["Planted cases found", *FLAG_CODES], rows)


if __name__ == "__main__":
    main()

"""Our grades against other systems' on simulated classes. `python -m benchmarks.grades.simulated`"""

import numpy as np

from benchmarks.grades.posteriors import consensus_of, fitter, parser_with_cache, print_table
from benchmarks.grades.scoring import OURS, UNCORRECTED, Errors, rmse_ratios, score, with_interval
from tests.simulation.review_sets import (
    NEAR_THE_TOP,
    SINGLE_SCORE,
    by,
    rescored,
    simulated_review_set,
    without,
)
from worker.analysis.participation import peer_means


def as_simulated(**settings):
    return lambda seed: simulated_review_set(seed=seed, **settings)[0]


def with_top_givers(seed):
    review_set, _ = simulated_review_set(seed=seed, level=5.2)
    return rescored(review_set, by(review_set, range(9)), review_set.highs)


def with_a_noisy_criterion(seed):
    review_set, _ = simulated_review_set(seed=seed)
    noise = np.rint(np.random.default_rng(seed).normal(size=review_set.peer.scores.shape) * [2, 0, 0, 0, 0])
    return rescored(review_set, np.ones(len(noise), bool), review_set.peer.scores + noise)


def with_missed_faults(seed):
    """Not our model: work has faults worth a point each, and each reviewer notices their own share."""
    review_set, _ = simulated_review_set(seed=seed, **SINGLE_SCORE)
    rng, peer, count = np.random.default_rng(seed), review_set.peer, len(review_set.authors)
    faults = np.minimum(rng.negative_binomial(2, 0.5, count), 10)
    noticed = rng.binomial(faults[peer.author], rng.beta(1.5, 1, count)[peer.reviewer])
    imagined = rng.poisson(rng.gamma(0.5, 0.6, count)[peer.reviewer])
    review_set.instructor_grades[:] = 10 - rng.binomial(faults, 0.9)
    return rescored(review_set, np.ones(len(peer), bool), 10 - (noticed + imagined)[:, None])


SCENARIOS = {
    "Honest": as_simulated(),
    "15% score at random": as_simulated(random_reviewers=0.15),
    "15% always give the top score": with_top_givers,
    "Scores near the top": as_simulated(**NEAR_THE_TOP),
    "One noisy criterion": with_a_noisy_criterion,
    "One score, 0-10": as_simulated(**SINGLE_SCORE),
    "One score, near the top": as_simulated(**SINGLE_SCORE | {"level": 9}),
    "One score, 15% at random": as_simulated(**SINGLE_SCORE, random_reviewers=0.15),
    "One score, faults missed": with_missed_faults,
}


def print_random_reviewers(classes, fit):
    """Our RMSE over the mean's with 15% scoring at random, and with those reviewers known and left out."""
    gaps = []
    for seed in range(classes):
        review_set, simulated = simulated_review_set(seed=seed, random_reviewers=0.15)
        honest = without(review_set, by(review_set, np.flatnonzero(simulated.random_reviewer)))
        ours = [consensus_of(each, fit(review_set)).worth for each in (review_set, honest)]
        truths = [simulated.proficiency.sum(axis=1), review_set.instructor_grades]
        gaps.append(np.array([peer_means(review_set), *ours]) - np.array(truths)[:, None])
    rows, rng = [], np.random.default_rng(0)
    for name, squared in zip(("True totals", "Instructor's marks"), np.dstack(gaps) ** 2, strict=True):
        plain, *ours = squared[:, ~np.isnan(squared).any(axis=0)]
        rows.append([name, *(with_interval(rmse_ratios(each, plain, rng)) for each in ours)])
    print_table(["15% at random, against", OURS, "Knowing who they are"], rows)


def main():
    parser = parser_with_cache(__doc__)
    parser.add_argument("--classes", type=int, default=12)
    arguments = parser.parse_args()
    rng, rows = np.random.default_rng(0), []
    with fitter(arguments.cache) as fit:
        for name, scenario in SCENARIOS.items():
            classes = [
                (each, consensus_of(each, fit(each))) for each in map(scenario, range(arguments.classes))
            ]
            rows.append([name])
            for revealed in (0, 10):
                errors = Errors.pooled([score(*each, revealed, 20, rng) for each in classes])
                best = min(errors.rmse(method) for method in errors.squared.keys() - {OURS, UNCORRECTED})
                rows[-1] += [with_interval(errors.ratios(OURS, UNCORRECTED, rng))]
                rows[-1] += [f"{best / errors.rmse(UNCORRECTED):.2f}", f"{errors.covered.mean():.0%}"]
        columns = ["Best baseline", "Intervals hold"]
        print_table(["Class", "None revealed", *columns, "10 revealed", *columns], rows)
        print_random_reviewers(arguments.classes, fit)


if __name__ == "__main__":
    main()

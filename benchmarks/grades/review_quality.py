"""Is review_quality fit to grade with? `python -m benchmarks.grades.review_quality FOLDER`"""

from pathlib import Path

import numpy as np
from scipy.stats import spearmanr

from benchmarks.grades.accuracy import fitted_classes
from benchmarks.grades.baselines import moodle_assessment_grades
from benchmarks.grades.posteriors import consensus_of, fitter, parser_with_cache, print_table
from benchmarks.grades.scoring import revealing
from tests.simulation.review_sets import NEAR_THE_TOP, SINGLE_SCORE, by, rescored, simulated_review_set
from worker.analysis.grades.marks import rating_grades
from worker.analysis.grades.totals import by_reviewer, divide
from worker.analysis.reviewers.quality import review_quality

CLASSES = {
    "Five criteria": {},
    "Scores near the top": NEAR_THE_TOP,
    "One score, 0-10": SINGLE_SCORE,
    "One score, near the top": SINGLE_SCORE | {"level": 9},
}
STRATEGIES = ("Careful", "The top score", "The class's average", "Random scores")


def quality(review_set, consensus):
    """[reviewer], with the instructor's marks hidden."""
    unmarked = revealing(review_set, [])
    estimates = review_quality(unmarked, consensus, rating_grades(unmarked, consensus))
    return np.array([each["mean"] if each else np.nan for each in estimates])


def quality_by_strategy(review_set, fit, rng):
    """The mean quality of each of STRATEGIES, when a twentieth of the class takes each lazy one."""
    scores = review_set.peer.scores
    random = rng.integers(review_set.lows, review_set.highs + 1, scores.shape)
    strategy = np.arange(len(review_set.reviewers)) % 20
    strategy[strategy >= len(STRATEGIES)] = 0
    for index, lazy in enumerate((review_set.highs, np.rint(np.nanmean(scores, axis=0)), random), start=1):
        review_set = rescored(review_set, by(review_set, np.flatnonzero(strategy == index)), lazy)
    qualities = quality(review_set, consensus_of(review_set, fit(review_set)))
    return np.array([np.nanmean(qualities[strategy == index]) for index in range(len(STRATEGIES))])


def agreement_with_true_closeness(review_set, consensus):
    """Spearman's correlation with closeness to the hidden marks: of our quality, and of Moodle's grade."""
    peer, count = review_set.peer, len(review_set.reviewers)

    def mean(values):
        sums = by_reviewer(peer.reviewer, np.nan_to_num(values), count)
        return divide(sums, by_reviewer(peer.reviewer, ~np.isnan(values), count))

    truth = -mean(np.abs(consensus.totals - review_set.instructor_grades[peer.author]))
    rows = np.array([truth, quality(review_set, consensus), mean(moodle_assessment_grades(review_set))])
    return spearmanr(rows[:, ~np.isnan(rows).any(axis=0)], axis=1).statistic[0, 1:]


def main():
    parser = parser_with_cache(__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--classes", type=int, default=12)
    arguments = parser.parse_args()
    rng = np.random.default_rng(0)

    def row(name, figures):
        return [name, *(f"{each:.2f}" for each in np.mean(figures, axis=0))]

    with fitter(arguments.cache) as fit:
        rows = []
        for name, settings in CLASSES.items():
            classes = [simulated_review_set(seed=seed, **settings)[0] for seed in range(arguments.classes)]
            rows.append(row(name, [quality_by_strategy(each, fit, rng) for each in classes]))
        print_table(["Mean quality", *STRATEGIES], rows)
        rows = [
            row(name, [agreement_with_true_closeness(*each) for each in classes])
            for name, classes in fitted_classes(arguments.folder, fit).items()
            if classes[0][0].reviewers
        ]
    print_table(["Correlation with true closeness", "Peerlens", "Moodle"], rows)


if __name__ == "__main__":
    main()

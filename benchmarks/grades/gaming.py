"""What one student earns by reviewing badly. `python -m benchmarks.grades.gaming`"""

import numpy as np

from benchmarks.grades.posteriors import consensus_of, fitter, parser_with_cache, print_table
from tests.simulation.review_sets import by, rescored, simulated_review_set, without
from worker.analysis.grades.marks import rating_grades
from worker.analysis.participation import peer_means

# From a class and the student's reviews [review] to the class as it is when they play.
STRATEGIES = {
    "Gives the bottom score": lambda class_, own: rescored(class_, own, class_.lows),
    "Takes a point off every criterion": lambda class_, own: rescored(class_, own, class_.peer.scores - 1),
    "Gives the top score": lambda class_, own: rescored(class_, own, class_.highs),
    "Skips their reviews": without,
}


def with_self_rating(review_set, student, scores):
    return rescored(review_set, review_set.own.reviewer == student, scores, "own")


def effects(honest, gamed, strategy_reviews, student, fit):
    """Changes in percent of the scale: own grade, lead over the class, and the grades of those reviewed."""

    def grades(review_set):
        return np.array(
            [
                rating_grades(review_set, consensus_of(review_set, fit(review_set))).mean,
                peer_means(review_set),
            ]
        )

    ours, mean = 100 * (grades(gamed) - grades(honest)) / honest.total_scale.span
    reviewed = honest.peer.author[strategy_reviews]
    return (
        ours[student],
        ours[student] - np.nanmean(ours),
        np.nanmean(ours[reviewed]),
        np.nanmean(mean[reviewed]),
    )


def main():
    parser = parser_with_cache(__doc__)
    parser.add_argument("--classes", type=int, default=12)
    arguments = parser.parse_args()
    classes = [simulated_review_set(seed=seed, instructor_grades=0)[0] for seed in range(arguments.classes)]
    contrasts = {
        "Raises their self-rating from lowest to highest": [
            (with_self_rating(each, 0, each.lows), with_self_rating(each, 0, each.highs)) for each in classes
        ]
    }
    for name, strategy in STRATEGIES.items():
        contrasts[name] = [(each, strategy(each, by(each, 0))) for each in classes]
    rows = []
    with fitter(arguments.cache) as fit:
        for name, pairs in contrasts.items():
            results = np.array([effects(honest, gamed, by(honest, 0), 0, fit) for honest, gamed in pairs])
            own, *others = (f"{value:+.2f}%" for value in results.mean(axis=0))
            error = results[:, 0].std(ddof=1) / np.sqrt(len(results))
            rows.append([name, f"{own} ± {error:.2f}", f"{results[:, 0].max():+.2f}%", *others])
    header = [
        "The student",
        "Own grade",
        "At best",
        "Lead over the class",
        "Those reviewed",
        "The same, plain mean",
    ]
    print_table(header, rows)


if __name__ == "__main__":
    main()

"""Our grades against other systems' on real classes. `python -m benchmarks.grades.accuracy FOLDER`

Each CSV table in FOLDER is one data set. Those whose instructor used the peers' scale are scored.
"""

from pathlib import Path

import numpy as np

from benchmarks.grades.posteriors import consensus_of, fitter, parser_with_cache, print_table
from benchmarks.grades.scoring import (
    OURS,
    UNCORRECTED,
    Errors,
    following_the_list,
    score,
    with_hindsight,
    with_interval,
)
from schemas.errors import InputError
from schemas.reading.exports import read_export

REVEALED = (0, 5, 10)
_FEWEST_GRADES = 15


def classes_in(folder: Path, wanted):
    """Each table's name, and those of its assignments that are `wanted`."""
    for path in sorted(folder.glob("*.csv")):
        try:
            review_sets = read_export(path.read_bytes()).review_sets
        except InputError as error:
            print(f"Passed over {path.name}: {error}")
            continue
        if usable := list(filter(wanted, review_sets)):
            yield path.stem, usable
        else:
            print(f"Passed over {path.name}: it has no assignment of the kind that is scored here.")


def is_rated(review_set):
    return review_set.model == "ratings"


def graded_on_peers_scale(review_set):
    return (
        is_rated(review_set)
        and review_set.instructor_scale in (None, review_set.total_scale)
        and np.isfinite(review_set.instructor_grades).sum() >= _FEWEST_GRADES
    )


def fitted_classes(folder: Path, fit):
    """By data set: the review set and consensus of each assignment that can be scored."""
    return {
        name: [(review_set, consensus_of(review_set, fit(review_set))) for review_set in review_sets]
        for name, review_sets in classes_in(folder, graded_on_peers_scale)
    }


def print_comparison(errors: dict, rng):
    """RMSE over the uncorrected mean's, by data set and as their geometric mean."""

    def row(label, method, reference):
        ratios = [each.ratios(method, reference, rng) for each in errors.values()]
        cells = [*ratios, np.exp(np.log(ratios).mean(axis=0))]
        return [label, *(with_interval(cell) if method == OURS else f"{cell[0]:.2f}" for cell in cells)]

    def figures(label, figure):
        return [label, *(figure(each) for each in errors.values()), ""]

    methods = [method for method in next(iter(errors.values())).squared if method != UNCORRECTED]
    rows = [row(method, method, UNCORRECTED) for method in methods]
    rows += [
        *(row(f"{OURS} over the {median}", OURS, median) for median in ("median", "median by criterion")),
        figures("Our RMSE in points", lambda each: f"{each.rmse(OURS):.2f}"),
        figures("Announced error", lambda each: f"{np.sqrt(each.announced.mean()):.2f}"),
        figures("90% intervals hold", lambda each: f"{each.covered.mean():.1%}"),
    ]
    print_table(["", *errors, "geometric mean"], rows)


def print_reading_list(fitted: dict, reveals: int, rng):
    """The whole gradebook's RMSE over the mean's, so a graded student counts with no error."""
    rows = []
    for name, classes in fitted.items():
        squared = np.hstack([following_the_list(*each, reveals, rng) for each in classes]).mean(axis=1)
        rows.append([name, *np.sqrt(squared[1:] / squared[0])])
    rows.append(["geometric mean", *np.exp(np.log([row[1:] for row in rows]).mean(axis=0))])
    rows = [[name, *(f"{each:.2f}" for each in ratios)] for name, *ratios in rows]
    print_table(["The instructor grades", "The reading list", "As many at random"], rows)


def print_hindsight(fitted: dict):
    """How far an offset and a slope could go at best, were they fitted to the very marks that are scored."""
    squared = [np.hstack([with_hindsight(*each) for each in classes]) for classes in fitted.values()]
    ratios = [np.sqrt(ours.sum() / mean.sum()) for mean, ours in squared]
    cells = (f"{ratio:.2f}" for ratio in (*ratios, np.exp(np.log(ratios).mean())))
    print_table(["", *fitted, "geometric mean"], [["The best line, with hindsight", *cells]])


def main():
    parser = parser_with_cache(__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--reveals", type=int, default=200)
    arguments = parser.parse_args()
    with fitter(arguments.cache) as fit:
        fitted = fitted_classes(arguments.folder, fit)
    if not fitted:
        parser.error("the folder holds no table that can be scored")
    rng, assignments = np.random.default_rng(0), {}
    for revealed in REVEALED:
        errors = {}
        for name, classes in fitted.items():
            parts = [score(*each, revealed, arguments.reveals, rng) for each in classes]
            errors[name] = Errors.pooled(parts)
            for (review_set, _), part in zip(classes, parts, strict=True):
                cell = f"{part.rmse(OURS) / part.rmse(UNCORRECTED):.2f}"
                assignments.setdefault(f"{name}: {review_set.assignment}", []).append(cell)
        print(f"\n{revealed} instructor grades revealed\n")
        print_comparison(errors, rng)
    header = ["Assignment", *(f"{revealed} revealed" for revealed in REVEALED)]
    print_table(header, [[name, *cells] for name, cells in assignments.items()])
    print_reading_list(fitted, arguments.reveals, rng)
    print_hindsight(fitted)


if __name__ == "__main__":
    main()

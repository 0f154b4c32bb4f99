"""Each data set, scored with constants chosen on the others. `python -m benchmarks.grades.left_out FOLDER`"""

from contextlib import ExitStack
from itertools import product
from pathlib import Path
from unittest.mock import patch

import numpy as np

from benchmarks.grades.accuracy import classes_in, graded_on_peers_scale
from benchmarks.grades.posteriors import consensus_of, fitter, parser_with_cache, print_table
from benchmarks.grades.scoring import headline
from worker.analysis.grades.calibration import Expectation

# For each figure in turn, the constants that were chosen by looking at it, and the values that were tried.
CHOICES = {
    "No marks": {
        "consensus.PULL": (0.1, 0.15, 0.2),
        "judging._HABIT_PRIOR": ((0.94, 0.05, 0.01), (0.89, 0.1, 0.01), (0.79, 0.2, 0.01), (0.85, 0.1, 0.05)),
    },
    "Ten random marks": {
        "marks.SAME_SCALE": tuple(Expectation(sd, 0) for sd in (0.04, 0.06, 0.08)),
        "calibration._LOG_SLOPE_SD": (0.15, 0.25, 0.4),
    },
    "After the reading list": {
        "consensus._CLASS_NOISE_WORTH": (1, 2, 4, 10),
        "reading._LEAST_CERTAIN_SHARE": (0.5, 0.7, 0.9),
    },
}


def figures(fitted, constants: dict, reveals: int):
    with ExitStack() as stack:
        for name, value in constants.items():
            stack.enter_context(patch(f"worker.analysis.grades.{name}", value))
        return headline([(each, consensus_of(each, posterior)) for each, posterior in fitted], reveals)


def left_out(data_sets: dict, name: str):
    """The figures of one data set. Each stage keeps what the stages before it chose without that data set."""
    chosen: dict = {}
    others = [fitted for other, fitted in data_sets.items() if other != name]
    for stage, options in enumerate(CHOICES.values()):
        reveals = 8 if stage == 1 else 1
        chosen = min(
            (chosen | dict(zip(options, values, strict=True)) for values in product(*options.values())),
            key=lambda constants: sum(np.log(figures(each, constants, reveals)[stage]) for each in others),
        )
    return figures(data_sets[name], chosen, 100)


def main():
    parser = parser_with_cache(__doc__)
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    with fitter(arguments.cache) as fit:
        data_sets = {
            name: [(each, fit(each)) for each in review_sets]
            for name, review_sets in classes_in(arguments.folder, graded_on_peers_scale)
        }
    table = np.array([left_out(data_sets, name) for name in data_sets])
    rows = [
        [label, *(f"{each:.2f}" for each in (*column, np.exp(np.log(column).mean())))]
        for label, column in zip([*CHOICES, "Intervals hold"], table.T, strict=True)
    ]
    print_table(["", *data_sets, "geometric mean"], rows)


if __name__ == "__main__":
    main()

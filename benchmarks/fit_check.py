"""How often the fit check fires: `python -m benchmarks.fit_check [FILE...]`."""

import argparse
from pathlib import Path

from schemas.options import load_options
from schemas.reading.exports import read_export, read_rows
from stan_models.runtime.fit_process import FitProcess
from tests.simulation.ratings import simulate_class
from worker.analysis.ratings.fit import fit_ratings
from worker.analysis.ratings.fit_check import fit_check_part

SHAPES = [(25, 1), (25, 5), (60, 1), (60, 5), (300, 3)]  # students, criteria


def simulated_review_set(students, scale=(1, 7), **settings):
    rows = simulate_class(students, scale=scale, self_ratings=False, **settings).rows
    return read_rows(rows, load_options({"scale": "{}:{}".format(*scale)})).review_sets[0]


def checked(review_set, sampler):
    return fit_check_part(review_set, fit_ratings(review_set, sampler)[0])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="*")
    parser.add_argument("--classes", type=int, default=20)
    arguments = parser.parse_args()
    groups = {path.name: read_export(path.read_bytes()).review_sets for path in arguments.files}
    for students, criteria in SHAPES:
        groups[f"{students} simulated students, {criteria} criteria"] = [
            simulated_review_set(students, seed=seed, criteria=criteria) for seed in range(arguments.classes)
        ]
    with FitProcess() as process, process.job() as sampler:
        for name, classes in groups.items():
            fired = sum(bool(checked(review_set, sampler).findings) for review_set in classes)
            print(f"{name}: {fired} of {len(classes)}", flush=True)


if __name__ == "__main__":
    main()

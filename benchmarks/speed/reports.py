"""Whole reports, from command to file: `python -m benchmarks.speed.reports [CASE ...] [--data FILE ...]`."""

import argparse
import json
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.speed.command import PEERLENS, seconds_of, watched
from tests.simulation.export_writers import WRITERS, simulate_reviews
from tests.simulation.rankings import simulate_rankings
from tests.simulation.ratings import simulate_class, to_csv

SEED = 77
OUTPUTS = {"gradebook": "grades.csv", "reviews": "reviews.csv", "student-pages": "pages"}
_WORTH_REPEATING_SECONDS = 20


def rated(students, **settings):
    return simulate_class(students, seed=SEED, **settings).csv()


def uneven(students):
    """Popular authors get up to 40 reviews, and most get two or three."""
    rng = np.random.default_rng(SEED)
    simulated = simulate_class(students, seed=SEED, reviews=40)
    wanted = dict(zip(simulated.students, rng.pareto(1.2, students) + 1, strict=True))
    kept = {}
    return to_csv(
        [
            row
            for row in simulated.rows
            if kept.setdefault((row["author"], row["reviewer"]), rng.random() < wanted[row["author"]] / 30)
        ]
    )


def ranked(students):
    """Everyone ranks five others and themselves."""
    simulated = simulate_class(students, seed=SEED, reviews=5, criteria=1, scale=(-20, 30), missing=0)
    rows = sorted(simulated.rows, key=lambda row: (row["reviewer"], -row["score"]))
    return to_csv(
        [
            {"author": row["author"], "reviewer": row["reviewer"], "rank": place % 6 + 1}
            for place, row in enumerate(rows)
        ]
    )


# name: (the export, the model)
CASES = {
    **{str(size): (lambda size=size: rated(size), None) for size in (60, 300, 600, 1500, 10_000, 30_000)},
    "100000": (lambda: rated(100_000), None),
    **{f"{size}-criteria": (lambda size=size: rated(60, criteria=size), None) for size in (12, 20, 40, 50)},
    "600-with-20-criteria": (lambda: rated(600, criteria=20), None),
    "10000-with-50-criteria": (lambda: rated(10_000, criteria=50), None),
    "goldin-10000": (lambda: rated(10_000, instructor_grades=500), "goldin"),
    "all-rank-all-500": (lambda: to_csv(simulate_rankings(500, seed=SEED).rows()), None),
    "bayesrank-30000": (lambda: ranked(30_000), None),
    "all-review-all": (lambda: rated(60, reviews=59), None),
    "uneven": (lambda: uneven(300), None),
    "half-filled": (lambda: rated(300, half_filled=0.6), None),
    **{
        f"{model}-{size}": (lambda size=size: rated(size, instructor_grades=size // 2), model)
        for model in ("goldin-5.1a", "goldin-5.1b", "goldin-5.2b", "goldin")
        for size in (60, 600)
    },
    **{
        f"{model}-{size}": (lambda size=size: ranked(size), model)
        for model in ("bayesrank", "bayerank")
        for size in (60, 600)
    },
    **{
        f"{reader}-{size}": (lambda size=size, write=write: write(simulate_reviews(size)), None)
        for reader, write in WRITERS.items()
        for size in (60, 600)
    },
}


def measure(export, model, outputs, runs):
    """The median of the runs, or the one watched run where that is long."""
    with tempfile.TemporaryDirectory() as folder:
        command = [PEERLENS, "report", export, "--output", folder, *(["--model", model] if model else [])]
        command += [word for output in outputs for word in (f"--{output}", Path(folder, OUTPUTS[output]))]
        megabytes, seconds, cpu_seconds = watched(*command)
        if seconds < _WORTH_REPEATING_SECONDS:
            seconds = float(np.median([seconds_of(*command) for _ in range(runs)]))
        fits = [json.loads(path.read_bytes())["fit"] for path in Path(folder).glob("*.json")]
    return {
        "seconds": round(seconds, 2),
        "cpu_seconds": round(cpu_seconds, 1),
        "megabytes": round(megabytes),
        "reports": len(fits),
        "converged": sum(fit["converged"] for fit in fits),
        "fit_seconds": round(sum(fit["seconds"] for fit in fits), 2),
        "attempts": max(fit["attempts"] for fit in fits),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", help=", ".join(CASES))
    parser.add_argument("--data", type=Path, nargs="+", default=[], help="real exports, timed instead")
    parser.add_argument("--also", nargs="+", choices=OUTPUTS, default=[], help="beside the JSON and the page")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--keep", type=Path, help="a folder for the simulated exports")
    arguments = parser.parse_args()
    print("--help", round(np.median([seconds_of(PEERLENS, "--help") for _ in range(5)]), 2), flush=True)
    for export in arguments.data:
        print(export.name, measure(export, None, arguments.also, arguments.runs), flush=True)
    with tempfile.TemporaryDirectory() as folder:
        for case in arguments.cases or ([] if arguments.data else CASES):
            make, model = CASES[case]
            export = Path(arguments.keep or folder, case)
            export.write_bytes(make())
            print(case, measure(export, model, arguments.also, arguments.runs), flush=True)


if __name__ == "__main__":
    main()

"""Does the report recover simulated truth, with honest intervals? `python -m benchmarks.recovery`"""

import argparse
from collections import defaultdict

import numpy as np

from schemas.options import load_options
from schemas.reading.exports import read_rows
from stan_models.runtime.fit_process import FitProcess
from tests.simulation.ratings import simulate_class
from worker.analysis.report import analyse


def estimates_and_truth(simulated, report):
    """Rows of (truth, mean, low, high) for each kind of estimate."""
    index = {student: place for place, student in enumerate(simulated.students)}
    totals = simulated.proficiency.sum(axis=1)
    ranks = (-totals).argsort().argsort() + 1
    pairs = defaultdict(list)
    for student in report["students"]:
        own = index[student["id"]]
        pairs["proficiency"].append((totals[own], student["proficiency"]))
        pairs["rank"].append((ranks[own], student["rank"]))
        by_criterion = [student["criteria"][name] for name in simulated.criteria]
        pairs["criteria"] += zip(simulated.proficiency[own], by_criterion, strict=True)
    for reviewer in report["reviewers"]:
        pairs["leniency"].append((simulated.leniency[index[reviewer["id"]]], reviewer["leniency"]))
        pairs["self_bias"].append((simulated.self_bias[index[reviewer["id"]]], reviewer["self_bias"]))
    pairs["class self_bias"].append((simulated.class_self_bias, report["self_bias"]))
    return {
        kind: np.array([(truth, each["mean"], each["low"], each["high"]) for truth, each in rows if each])
        for kind, rows in pairs.items()
    }


def recovery(sampler, classes, students, **settings):
    """By kind of estimate: the 90% intervals' coverage, the correlation with truth and the mean error."""
    pooled = defaultdict(list)
    for seed in range(classes):
        simulated = simulate_class(students, seed=seed, **settings)
        report = analyse(read_rows(simulated.rows, load_options({"scale": "1:7"})).review_sets[0], sampler)
        assert report["fit"]["converged"]
        for kind, rows in estimates_and_truth(simulated, report).items():
            pooled[kind].append(rows)
    summary = {}
    for kind, tables in pooled.items():
        truth, mean, low, high = np.vstack(tables).T
        summary[kind] = {
            "coverage": np.mean((low <= truth) & (truth <= high)),
            "correlation": np.corrcoef(truth, mean)[0, 1] if np.ptp(truth) else np.nan,
            "bias": np.mean(mean - truth),
        }
    return summary


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--classes", type=int, default=30)
    parser.add_argument("--students", type=int, nargs="+", default=[25, 60, 300])
    parser.add_argument("--criteria", type=int, default=5)
    arguments = parser.parse_args()
    with FitProcess() as process, process.job() as sampler:
        for students in arguments.students:
            summary = recovery(sampler, arguments.classes, students, criteria=arguments.criteria)
            for kind, figures in summary.items():
                print(students, kind, *(f"{name} {value:.3f}" for name, value in figures.items()), flush=True)


if __name__ == "__main__":
    main()

"""Time to an effective sample size of 400: `python -m benchmarks.speed.against_peers`."""

import argparse
import json
import os
import sys
import tempfile
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.speed.command import PEERLENS, seconds_of
from benchmarks.speed.peer_main import CHAINS, DRAWS, WARMUP
from schemas.reading.exports import read_export
from stan_models.ratings.free_covariances import FreeCovariances
from stan_models.ratings.sampling import sample_ratings
from stan_models.ratings.stan_input import StanInput
from stan_models.runtime.convergence import MIN_ESS
from stan_models.runtime.diagnostics import bulk_ess
from stan_models.runtime.fit_process import FitProcess
from tests.simulation.ratings import simulate_class
from worker.analysis.ratings.fit import ratings_to_fit

PEERS = {"jags": "JAGS", "nutpie": "nutpie", "numpyro": "NumPyro"}


def quantities(draws):
    """What all samplers share, [chain, draw, quantity]: class-level parameters, and students' totals."""
    columns = [draws["level"], np.atleast_3d(draws["leniency_sd"])]
    for covariance in (draws["proficiency_covariance"], draws["error_covariance"]):
        deviation = np.sqrt(np.diagonal(covariance, axis1=2, axis2=3))
        first, second = np.tril_indices(deviation.shape[2], -1)
        columns += [
            deviation,
            covariance[..., first, second] / deviation[..., first] / deviation[..., second],
        ]
    return np.concatenate(columns, axis=2), draws["total"]


def fit_peerlens(ratings):
    """The default fit, which runs on past the target to meet its rule for R-hat."""
    with FitProcess() as process, process.job() as sampler, threadpool_limits(1):
        sample_ratings(ratings, sampler, seed=0)  # loads the program, as the peers' compiling is left out
        return sample_ratings(ratings, sampler, seed=1)


def standardised(fit, stan_input):
    units = np.outer(stan_input.unit, stan_input.unit)
    draws = {
        "level": (fit.draws.level - stan_input.origin) / stan_input.unit,
        "proficiency_covariance": fit.draws.proficiency_covariance / units,
        "error_covariance": fit.draws.error_covariance / units,
        "leniency_sd": fit.draws.leniency_sd,
        "total": (fit.draws.proficiency - stan_input.origin).sum(axis=2),
    }
    return {name: values.reshape(CHAINS, -1, *values.shape[1:]) for name, values in draws.items()}


def save_for_peers(stan_input, path):
    covariances = FreeCovariances(stan_input)
    names = ("author", "reviewer", "observed", "authors", "reviewers")
    arrays = {name: getattr(stan_input.design, name) for name in names} | covariances.priors()
    extra = {"unit": stan_input.unit, "rotation": covariances.rotation, "error_floor": stan_input.rounding}
    np.savez(path, scores=stan_input.scores, **extra, **arrays)


def least_ess(draws):
    return float(min(bulk_ess(each).min() for each in quantities(draws)))


def agreement(ours, theirs):
    """Per group of quantities: the RMS gap between means in posterior sds, and the mean ratio of sds."""
    result = {}
    for name, own, other in zip(("class", "students"), quantities(ours), quantities(theirs), strict=True):
        gap = (own.mean(axis=(0, 1)) - other.mean(axis=(0, 1))) / other.std(axis=(0, 1))
        result[f"{name}_gap"] = float(np.sqrt(np.mean(gap**2)))
        result[f"{name}_sd_ratio"] = float(np.mean(own.std(axis=(0, 1)) / other.std(axis=(0, 1))))
    return result


def compare(students, arguments, folder):
    export = folder / "class.csv"
    export.write_bytes(simulate_class(students, seed=arguments.seed).csv())
    ratings = ratings_to_fit(read_export(export.read_bytes()).review_sets[0])
    stan_input = StanInput(ratings)
    fit = fit_peerlens(ratings)
    ours = standardised(fit, stan_input)
    whole = seconds_of(PEERLENS, "report", export, "--output", folder / "report.json")
    # Peerlens gets no credit for a sample size above the target.
    ess = least_ess(ours)
    yield {
        "sampler": "Peerlens",
        "ess": ess,
        "sampling": fit.seconds * max(1.0, MIN_ESS / ess),
        "whole": whole,
    }

    save_for_peers(stan_input, folder / "in.npz")
    for peer in arguments.peers:
        module = f"benchmarks.speed.peer_{peer}"
        whole = seconds_of(arguments.peer_python, "-m", module, folder / "in.npz", folder / "out.npz")
        theirs = dict(np.load(folder / "out.npz"))
        ran, ess = float(theirs["seconds"]), least_ess(theirs)
        sampling = ran * (WARMUP + DRAWS * MIN_ESS / ess) / (WARMUP + DRAWS)
        times = {"ran": ran, "sampling": sampling, "whole": whole - ran + sampling}
        yield {"sampler": PEERS[peer], "ess": ess, **times, **agreement(ours, theirs)}


def plot(rows, path):
    import matplotlib.pyplot as plt

    figure, axes = plt.subplots(1, 2, figsize=(9, 3.6), sharey=True, layout="constrained")
    for axis, key, title in zip(axes, ("sampling", "whole"), ("Sampling", "Whole process"), strict=True):
        for name, marker in zip(("Peerlens", *PEERS.values()), "os^D", strict=True):
            points = [(row["students"], row[key]) for row in rows if row["sampler"] == name]
            axis.loglog(*zip(*points, strict=True), marker=marker, label=name)
        sizes = sorted({row["students"] for row in rows})
        axis.set(title=title, xlabel="Students")
        axis.set_xticks(sizes, [f"{size:,}" for size in sizes])
        axis.set_xticks([], minor=True)
        axis.yaxis.set_major_formatter("{x:g}")
        axis.grid(alpha=0.3)
    axes[0].set_ylabel("Seconds to 400 effective draws")
    axes[0].legend()
    figure.savefig(path, dpi=110)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--students", type=int, nargs="+", default=[60, 300, 1500])
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=list(PEERS))
    parser.add_argument("--peer-python", default=sys.executable, help="one that has the `peers` extra")
    parser.add_argument("--seed", type=int, default=2027)
    parser.add_argument("--plot", type=Path)
    arguments = parser.parse_args()
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # for every peer: the chains already fill the cores
    rows = []
    for students in arguments.students:
        with tempfile.TemporaryDirectory() as folder:
            for row in compare(students, arguments, Path(folder)):
                rounded = {
                    key: round(value, 2) if isinstance(value, float) else value for key, value in row.items()
                }
                rows.append({"students": students} | rounded)
                print(json.dumps(rows[-1]), flush=True)
    if arguments.plot:
        plot(rows, arguments.plot)


if __name__ == "__main__":
    main()

"""Seconds to converged draws, for all three fits of a class: python -m benchmarks.rankings.speed"""

import numpy as np

from schemas.options import Options
from schemas.reading.exports import read_rows
from stan_models.runtime.fit_process import FitProcess
from tests.simulation.rankings import simulate_rankings
from worker.analysis.rankings.fits import fit_class

# Students, how many each ranks, classes, and the target in seconds.
SHAPES = ((15, 15, 21, 0.3), (60, 60, 5, 3), (2000, 5, 3, 20))

if __name__ == "__main__":
    print("| Students | Each ranks | Classes | Converged | Median s | Slowest s | Target s |")
    with FitProcess() as process, process.job(deadline_seconds=86400) as sampler:
        for students, ranked, classes, target in SHAPES:
            seconds, converged = [], 0
            for seed in range(classes):
                rows = simulate_rankings(students, seed=100 + seed, ranked=ranked).rows()
                fit = fit_class(read_rows(rows, Options()).review_sets[0], sampler)
                seconds.append(fit.seconds)
                converged += fit.diagnostics.converged
            times = f"{np.median(seconds):.2f} | {max(seconds):.2f} | {target}"
            print(f"| {students:,} | {ranked} | {classes} | {converged} | {times} |", flush=True)

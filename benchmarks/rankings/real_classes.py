"""Convergence, self-bias and agreement with teachers: python -m benchmarks.rankings.real_classes FILE..."""

import sys
from pathlib import Path

import numpy as np

from schemas.reading.exports import read_export
from stan_models.runtime.fit_process import FitProcess
from worker.analysis.rankings import analyse_rankings

if __name__ == "__main__":
    with FitProcess() as process, process.job(deadline_seconds=86400) as sampler:
        for path in map(Path, sys.argv[1:]):
            agreements = []
            for review_set in read_export(path.read_bytes()).review_sets:
                sections = analyse_rankings(review_set, sampler)[0].sections
                fit = {key: sections["fit"][key] for key in ("converged", "max_rhat", "min_ess", "attempts")}
                if teachers := sections["ranking"]["instructor"]:
                    agreements.append((teachers["spearman"], teachers["borda_spearman"]))
                print(review_set.assignment, fit, "self-bias", sections["self_bias"], teachers, flush=True)
            if agreements:
                ours, borda = np.mean(agreements, axis=0)
                print(f"{path.name}: mean Spearman with the teachers {ours:.3f}; Borda's {borda:.3f}")

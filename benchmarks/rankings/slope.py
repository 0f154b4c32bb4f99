"""How often a link between self-bias and competence is claimed: python -m benchmarks.rankings.slope"""

import numpy as np
from scipy.stats import pearsonr

from benchmarks.rankings.baselines import borda, ranks_of
from stan_models.bayesrank.design import BIAS_SLOPE
from stan_models.runtime.fit_process import FitProcess
from tests.simulation.rankings import quick_draws, simulate_rankings
from worker.analysis.rankings.ordinal import midranks
from worker.analysis.rankings.self_bias import shows_link


def links_claimed(sampler, classes: int, **setting) -> np.ndarray:
    """The share of classes, by the model's slope, and by correlating the place with the self rank's lead."""
    claims = []
    for seed in range(classes):
        simulated = simulate_rankings(seed=seed, **setting)
        slope = quick_draws(sampler, simulated.design(), seed=10**9 + seed).class_level[:, BIAS_SLOPE]
        by_peers = midranks(-borda(ranks_of(simulated.order, self_ranks=False)))
        by_self = ranks_of(simulated.order, self_ranks=True).diagonal()
        claims.append((shows_link(slope), pearsonr(by_peers - by_self, by_peers).pvalue < 0.05))
    return np.mean(claims, axis=0)


if __name__ == "__main__":
    with FitProcess() as process, process.job(deadline_seconds=86400) as running:
        for students, classes in ((15, 200), (40, 100)):
            for true_slope in (0.0, -0.8):
                model, plain = links_claimed(running, classes, students=students, slope=true_slope)
                print(f"| {students} | {true_slope} | {classes} | {model:.1%} | {plain:.1%} |", flush=True)

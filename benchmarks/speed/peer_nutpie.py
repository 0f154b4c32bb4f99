"""The rating model in PyMC, sampled by nutpie: non-centred, blanks as parameters."""

import time

import numpy as np
import nutpie
import pymc as pm
import pytensor.tensor as pt

from benchmarks.speed.peer_main import CHAINS, DRAWS, WARMUP, run


def fit(data):
    criteria, blank = len(data["spread"]), ~data["observed"]
    shape, rates = data["deviation_shape"], data["deviation_rate"]

    def scattered(values, where):
        """Flat indexing throughout: Numba falls back on object mode for any other kind."""
        return pt.zeros(where.size)[np.flatnonzero(where)].set(values).reshape(where.shape)

    def root(name, part):
        deviation = pm.Gamma.dist(shape, rates[part] / data["spread"])
        eta = float(data["correlation_shape"])
        packed = pm.LKJCholeskyCov(name, n=criteria, eta=eta, sd_dist=deviation, compute_corr=False)
        return pt.dot(data["rotation"].T, scattered(packed, np.tri(criteria)))

    with pm.Model() as model:
        proficiency_root, error_root = root("proficiency", 0), root("error", 1)
        pm.Deterministic("proficiency_covariance", proficiency_root @ proficiency_root.T)
        error = pm.Deterministic("error_covariance", error_root @ error_root.T + data["error_floor"])
        level = pm.Normal("level", 0, 10, shape=criteria)
        proficiency = (
            level + pm.Normal("authors", shape=(int(data["authors"]), criteria)) @ proficiency_root.T
        )
        pm.Deterministic("total", proficiency @ data["unit"])
        leniency = pm.Gamma("leniency_sd", shape, rates[2] / data["leniency_spread"])
        leniency *= pm.Normal("reviewers", shape=int(data["reviewers"]))
        scores = data["scores"] + scattered(pm.Flat("blanks", shape=int(blank.sum())), blank)
        expected = proficiency[data["author"]] + leniency[data["reviewer"]][:, None]
        # Written out, as MvNormal's triangular solves are slower.
        squares = ((scores - expected).T @ (scores - expected) * pt.linalg.inv(error)).sum()
        pm.Potential("scores", -(squares + len(blank) * pt.log(pt.linalg.det(error))) / 2)

    kept = ["level", "proficiency_covariance", "error_covariance", "leniency_sd", "total"]
    compiled = nutpie.compile_pymc_model(model, var_names=kept)
    started = time.perf_counter()
    trace = nutpie.sample(
        compiled, draws=DRAWS, tune=WARMUP, chains=CHAINS, seed=1, progress_bar=False, save_warmup=False
    )
    return time.perf_counter() - started, {name: trace.posterior[name].to_numpy() for name in kept}


if __name__ == "__main__":
    run(fit)

"""The rating model in PyMC, sampled by nutpie: non-centred, blanks as parameters."""

import time

import numpy as np
import nutpie
import pymc as pm
import pytensor.tensor as pt

from benchmarks.speed.peer_main import CHAINS, DRAWS, WARMUP, run


def fit(data):
    criteria, blank = len(data["spread"]), np.nonzero(~data["observed"])
    shape, rates = data["deviation_shape"], data["deviation_rate"]

    def root(name, part):
        deviation = pm.Gamma.dist(shape, rates[part] / data["spread"])
        return pt.dot(
            data["rotation"].T,
            pm.LKJCholeskyCov(name, n=criteria, eta=float(data["correlation_shape"]), sd_dist=deviation)[0],
        )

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
        scores = pt.as_tensor(data["scores"])[blank].set(pm.Flat("blanks", shape=len(blank[0])))
        expected = proficiency[data["author"]] + leniency[data["reviewer"], None]
        pm.Potential("scores", pm.logp(pm.MvNormal.dist(np.zeros(criteria), error), scores - expected))

    kept = ["level", "proficiency_covariance", "error_covariance", "leniency_sd", "total"]
    compiled = nutpie.compile_pymc_model(model, var_names=kept)
    started = time.perf_counter()
    trace = nutpie.sample(
        compiled, draws=DRAWS, tune=WARMUP, chains=CHAINS, seed=1, progress_bar=False, save_warmup=False
    )
    return time.perf_counter() - started, {name: trace.posterior[name].to_numpy() for name in kept}


if __name__ == "__main__":
    run(fit)

"""The rating model in NumPyro: non-centred, blanks as parameters, one device per chain."""

import time

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
from numpyro import distributions as dist
from numpyro.infer import MCMC, NUTS, init_to_median

from benchmarks.speed.peer_main import CHAINS, DRAWS, WARMUP, run

numpyro.set_host_device_count(CHAINS)


def fit(data):
    criteria, blank = len(data["spread"]), np.nonzero(~data["observed"])

    def gamma(name, part, spread):
        return numpyro.sample(
            name, dist.Gamma(data["deviation_shape"], data["deviation_rate"][part] / spread)
        )

    def root(name, part):
        factor = numpyro.sample(f"{name}_factor", dist.LKJCholesky(criteria, data["correlation_shape"]))
        return data["rotation"].T @ (gamma(f"{name}_sd", part, data["spread"])[:, None] * factor)

    def normal(name, *shape):
        return numpyro.sample(name, dist.Normal().expand(shape))

    def model():
        proficiency_root, error_root = root("proficiency", 0), root("error", 1)
        numpyro.deterministic("proficiency_covariance", proficiency_root @ proficiency_root.T)
        error = numpyro.deterministic("error_covariance", error_root @ error_root.T + data["error_floor"])
        level = numpyro.sample("level", dist.Normal(0, 10).expand([criteria]))
        proficiency = level + normal("authors", int(data["authors"]), criteria) @ proficiency_root.T
        numpyro.deterministic("total", proficiency @ data["unit"])
        leniency = gamma("leniency_sd", 2, data["leniency_spread"]) * normal(
            "reviewers", int(data["reviewers"])
        )
        blanks = numpyro.sample("blanks", dist.Normal().expand([len(blank[0])]).mask(False))
        residual = jnp.asarray(data["scores"]).at[blank].set(blanks) - proficiency[data["author"]]
        residual -= leniency[data["reviewer"], None]
        # Written out, as MultivariateNormal's triangular solves are slower on a CPU.
        squares = jnp.sum(residual @ jnp.linalg.inv(error) * residual)
        numpyro.factor("scores", -(squares + len(residual) * jnp.linalg.slogdet(error)[1]) / 2)

    kernel = NUTS(model, init_strategy=init_to_median)
    mcmc = MCMC(kernel, num_warmup=WARMUP, num_samples=DRAWS, num_chains=CHAINS, progress_bar=False)
    compiling = []
    jax.monitoring.register_event_duration_secs_listener(
        lambda event, seconds, **_: compiling.append(seconds * event.endswith("backend_compile_duration"))
    )
    started = time.perf_counter()
    mcmc.run(jax.random.PRNGKey(1))
    draws = jax.device_get(mcmc.get_samples(group_by_chain=True))
    seconds = time.perf_counter() - started - sum(compiling)
    kept = ("level", "proficiency_covariance", "error_covariance", "leniency_sd", "total")
    return seconds, {name: draws[name] for name in kept}


if __name__ == "__main__":
    run(fit)

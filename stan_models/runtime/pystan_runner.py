"""The one place that calls PyStan. For the fit process only."""

import asyncio
import os
import shlex
import shutil
import sysconfig
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import httpstan.cache
import httpstan.models
import numpy as np
import stan
from filelock import FileLock

from stan_models.runtime import pystan_setup
from stan_models.runtime.cache import cache_directory
from stan_models.runtime.effort import CHAINS, Effort
from stan_models.runtime.errors import CompileError, CrashError
from stan_models.runtime.sampler import Chains

pystan_setup.configure()


def _marker(code: str) -> Path:
    """Written last, so that a compile killed half-way is never taken for a model."""
    directory: Path = httpstan.cache.model_directory(httpstan.models.calculate_model_name(code))
    return directory / "complete"


def is_compiled(code: str) -> bool:
    return _marker(code).exists()


def compile_program(code: str) -> None:
    compiler = shlex.split(os.environ.get("CXX") or sysconfig.get_config_var("CXX"))[0]
    if shutil.which(compiler) is None:
        raise CompileError(
            f"Compiling the model needs a C++ compiler, and '{compiler}' was not found. Install one: "
            "`apt-get install g++` on Debian or Ubuntu, `dnf install gcc-c++` on Fedora, "
            "`xcode-select --install` on macOS."
        )
    try:
        cache_directory().mkdir(parents=True, exist_ok=True)
        # One lock for all programs: two builds of one destroy each other, and any two need twice the memory.
        with FileLock(cache_directory() / "compile.lock"):
            if not is_compiled(code):
                shutil.rmtree(_marker(code).parent, ignore_errors=True)
                asyncio.run(_build(code))
                _marker(code).touch()
    except OSError as error:
        raise CompileError(
            f"The compiled model cannot be saved in {cache_directory()} ({error.strerror}). "
            "Set PEERLENS_CACHE_DIR to a directory that can be written."
        ) from error


async def _build(code: str) -> None:
    """What `stan.build` does first; it cannot be called itself without the program's data."""
    async with pystan_setup.PrivateClient() as client:
        response = await client.post("/models", json={"program_code": code})
    if response.status != 201:
        raise CompileError(
            "The model did not compile. That needs about 3 GB of memory, a C++17 compiler "
            "and Python's headers (`apt-get install g++ python3-dev` on Debian or Ubuntu)."
        ) from RuntimeError(response.content.decode(errors="replace"))


def sample(
    code: str,
    data: Mapping[str, Any],
    inits: Sequence[Mapping[str, Any]] | None,
    effort: Effort,
    seed: int,
    tuning: Mapping[str, float],
) -> Chains:
    try:
        fit = stan.build(code, data=dict(data), random_seed=seed).sample(
            num_chains=CHAINS,
            num_warmup=effort.warmup,
            num_samples=effort.draws * effort.thin,
            num_thin=effort.thin,
            delta=effort.target_acceptance,
            init=list(inits or [{}] * CHAINS),
            refresh=0,
            **tuning,
        )
    except RuntimeError as error:
        if "BrokenProcessPool" in str(error):
            raise CrashError("A chain of the fit died, perhaps for lack of memory.") from error
        raise
    finally:
        pystan_setup.fits.clear()

    def by_chain(name: str, shape: Sequence[int]) -> Any:
        # PyStan interleaves chains: the first draw of each, then the second.
        return np.moveaxis(fit[name].reshape(*shape, effort.draws, CHAINS), (-1, -2), (0, 1)).copy()

    return Chains(
        values={name: by_chain(name, shape) for name, shape in zip(fit.param_names, fit.dims, strict=True)},
        divergences=int(fit["divergent__"].sum()),
        gradients=int(fit["n_leapfrog__"].sum()),
    )


def log_densities(code: str, data: Mapping[str, Any], points: Sequence[Mapping[str, Any]]) -> list[float]:
    """The program's log density at each point, up to a constant and without Jacobians."""
    model = stan.build(code, data=dict(data))
    plain = [{name: np.asarray(value).tolist() for name, value in point.items()} for point in points]
    return [model.log_prob(list(model.unconstrain_pars(point)), adjust_transform=False) for point in plain]

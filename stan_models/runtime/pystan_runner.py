"""Builds Stan programs with PyStan. For the fit process only."""

import asyncio
import os
import shlex
import shutil
import sysconfig
from collections.abc import Mapping, Sequence
from typing import Any

import httpstan.cache
import httpstan.models
import numpy as np
import stan
from filelock import FileLock

from stan_models.runtime import pystan_setup
from stan_models.runtime.cache import cache_directory
from stan_models.runtime.compiled_program import is_compiled, module_link
from stan_models.runtime.errors import CompileError

pystan_setup.configure()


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
                name = httpstan.models.calculate_model_name(code)
                shutil.rmtree(httpstan.cache.model_directory(name), ignore_errors=True)
                asyncio.run(_build(code))
                [module], link = httpstan.cache.model_directory(name).glob("*.so"), module_link(code)
                link.unlink(missing_ok=True)  # left dangling if the module was deleted
                link.symlink_to(module.relative_to(link.parent))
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


def log_densities(code: str, data: Mapping[str, Any], points: Sequence[Mapping[str, Any]]) -> list[float]:
    """The program's log density at each point, up to a constant and without Jacobians."""
    model = stan.build(code, data=dict(data))
    plain = [{name: np.asarray(value).tolist() for name, value in point.items()} for point in points]
    return [model.log_prob(list(model.unconstrain_pars(point)), adjust_transform=False) for point in plain]

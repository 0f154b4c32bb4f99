"""Runs Stan's NUTS in the module that PyStan built. For the fit process only.

PyStan's own `sample` calls the same function, through a web server that keeps every draw as text. That
takes longer than a small class's chains, and gigabytes for a large one. The tests hold the draws equal.
"""

import os
import socket
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
import orjson

from stan_models.runtime.compiled_program import load_module
from stan_models.runtime.effort import CHAINS, Effort
from stan_models.runtime.parallel import run_in_processes
from stan_models.runtime.sampler import Array, Chains

_STAN_DEFAULTS = {
    "init_radius": 2.0,
    "stepsize": 1.0,
    "stepsize_jitter": 0.0,
    "gamma": 0.05,
    "kappa": 0.75,
    "t0": 10.0,
    "init_buffer": 75,
    "term_buffer": 50,
    "window": 25,
}
_STREAMS = 4  # that a chain writes: its log, its starting point, its draws and its momenta
_DRAW_PREFIX = b'{"version":1,"topic":"sample","values":{'
# A draw opens with lp__, accept_stat__, stepsize__, treedepth__, n_leapfrog__, divergent__ and energy__.
_GRADIENTS, _DIVERGENT, _FIRST_PARAMETER = 4, 5, 7


def sample(
    code: str,
    data: Mapping[str, Any],
    inits: Sequence[Mapping[str, Any]] | None,
    effort: Effort,
    seed: int,
    tuning: Mapping[str, float],
) -> Chains:
    module = load_module(code)
    shapes = dict(zip(module.get_param_names(dict(data)), module.get_dims(dict(data)), strict=True))
    settings = {
        **_STAN_DEFAULTS,
        **tuning,
        "data": dict(data),
        "random_seed": seed,
        "num_warmup": effort.warmup,
        "num_samples": effort.draws * effort.thin,
        "num_thin": effort.thin,
        "delta": effort.target_acceptance,
        "max_depth": effort.max_depth,
        "save_warmup": False,
        "refresh": 0,
    }
    chains = [
        partial(_run_chain, code, chain=number, init=dict(init), **settings)
        for number, init in enumerate(inits or [{}] * CHAINS, start=1)
    ]
    draws = np.stack(run_in_processes(chains))
    values, start = {}, _FIRST_PARAMETER
    for name, shape in shapes.items():
        columns = draws[:, :, start : start + prod(shape)]
        values[name] = columns.reshape(CHAINS, effort.draws, *shape, order="F")  # as Stan flattens
        start += prod(shape)
    return Chains(values, int(draws[:, :, _DIVERGENT].sum()), int(draws[:, :, _GRADIENTS].sum()))


def _run_chain(code: str, **settings: Any) -> Array:
    """[draw, column]. Stan writes to a socket, which threads read while it runs."""
    # In the fit process's private folder; relative, as a socket's path has room for about 100 characters.
    address = Path(f"chain-{os.getpid()}.sock")
    with socket.socket(socket.AF_UNIX) as listener, ThreadPoolExecutor(_STREAMS) as readers:
        listener.bind(str(address))
        listener.listen(_STREAMS)
        streams = [readers.submit(_read_draws, listener) for _ in range(_STREAMS)]
        try:
            status = load_module(code).hmc_nuts_diag_e_adapt_wrapper(str(address), **settings)
        except Exception:
            for _ in streams:  # bad data fails before Stan connects, and the readers would wait for ever
                with socket.socket(socket.AF_UNIX) as empty_stream:
                    empty_stream.connect(str(address))
            raise
        finally:
            address.unlink()
        draws = [draw for stream in streams for draw in stream.result()]
    if status:
        raise RuntimeError(f"Stan stopped with status {status}.")
    return np.array(draws)


def _read_draws(listener: socket.socket) -> list[Array]:
    """The draws in the next stream to connect, if it holds any."""
    connection, _ = listener.accept()
    with connection, connection.makefile("rb") as lines:
        draws = (orjson.loads(line)["values"] for line in lines if line.startswith(_DRAW_PREFIX))
        return [np.fromiter(draw.values(), float, len(draw)) for draw in draws]

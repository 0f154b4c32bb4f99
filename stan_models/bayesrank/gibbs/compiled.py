"""Numba's settings."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

from stan_models.bayesrank.cache import sampler_directory

Function = TypeVar("Function", bound=Callable[..., object])

# Not all of fastmath: infinite bounds and densities must keep their meaning.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "fastmath": {"arcp", "contract", "nsz", "reassoc"}}


def compiled(function: Function) -> Function:
    return cast(Function, numba.njit(function, **_OPTIONS))


def inlined(function: Function) -> Function:
    """For the innermost loops, where a call would count references to its arrays and generator."""
    return cast(Function, numba.njit(function, inline="always", **_OPTIONS))


def compiled_entry(function: Function) -> Function:
    """Runs in parallel threads, and is kept on disk together with all that it calls."""
    numba.config.CACHE_DIR = str(sampler_directory())  # type: ignore[attr-defined]
    return cast(Function, numba.njit(function, nogil=True, cache=True, **_OPTIONS))

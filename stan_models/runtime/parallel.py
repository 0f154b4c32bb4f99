"""Runs chains side by side. For the fit process only."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from multiprocessing import get_context
from typing import TypeVar

from stan_models.runtime.errors import CrashError

Result = TypeVar("Result")


def run_in_processes(chains: Sequence[Callable[[], Result]]) -> list[Result]:
    """The results in order. The processes are forked, so they start with everything already loaded."""
    try:
        with ProcessPoolExecutor(min(len(chains), os.cpu_count() or 1), get_context("fork")) as pool:
            running = [pool.submit(chain) for chain in chains]
            return [each.result() for each in running]
    except BrokenProcessPool as error:
        raise CrashError("A chain of the fit died, perhaps for lack of memory.") from error

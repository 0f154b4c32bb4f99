"""The fit process: answers its parent's requests until either dies. Launched, never imported."""

import os
import shutil
import signal
import sys
import traceback
from importlib import import_module
from multiprocessing.connection import Connection
from pathlib import Path

from stan_models.runtime.errors import FitError


def fork_watchdog(connection: Connection) -> None:
    """Kill the group when the parent goes. A process, as a sampler can hold the GIL against a thread."""
    if os.fork() == 0:
        connection.close()
        sys.stdin.buffer.read()
        shutil.rmtree(Path.cwd(), ignore_errors=True)
        os.killpg(0, signal.SIGKILL)


def serve(connection: Connection) -> None:
    while True:
        target, arguments = connection.recv()
        module, _, function = target.partition(":")
        try:
            connection.send((True, getattr(import_module(module), function)(**arguments), None))
        except Exception as error:
            shown = FitError(f"The sampler failed ({type(error).__name__}).")
            connection.send((False, error if isinstance(error, FitError) else shown, traceback.format_exc()))


if __name__ == "__main__":
    parent = Connection(int(sys.argv[1]))
    fork_watchdog(parent)
    # Chains must not hold the connection open, or the parent would wait on it after this process died.
    os.register_at_fork(after_in_child=parent.close)
    import_module("stan_models.runtime.nuts")  # while the parent is still reading its input
    serve(parent)

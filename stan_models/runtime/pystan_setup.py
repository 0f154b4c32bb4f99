"""Makes PyStan's built-in server private and quick. For the fit process only."""

import os
import select
import subprocess
import tempfile
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from types import SimpleNamespace
from typing import Any, Self

import aiohttp
import aiohttp.web
import httpstan.app
import httpstan.cache
import httpstan.compile
import httpstan.services_stub
import stan.common

from stan_models.runtime.cache import cache_directory
from stan_models.runtime.effort import CHAINS

# httpstan would keep every seeded fit on disk for ever: https://github.com/stan-dev/httpstan/issues/434
fits: dict[str, bytes] = {}


class PrivateClient(stan.common.HttpstanClient):  # type: ignore[misc]
    """Serves httpstan on a socket in our own directory: its TCP port would run code for any local user."""

    async def __aenter__(self) -> Self:
        address = "httpstan.sock"  # relative, as a socket's path has room for about 100 characters
        self.runner = aiohttp.web.AppRunner(httpstan.app.make_app(), access_log=None)
        await self.runner.setup()
        await aiohttp.web.UnixSite(self.runner, address).start()
        self.session = aiohttp.ClientSession(
            connector=aiohttp.UnixConnector(address), timeout=aiohttp.ClientTimeout()
        )
        self.base_url = "http://httpstan/v1"
        return self


def _select_without_waiting(readers: Any, writers: Any, errors: Any, _timeout: float) -> Any:
    """httpstan waits here inside its event loop, so one busy chain would block all the others' output."""
    return select.select(readers, writers, errors, 0)


def _run_without_timeout(*arguments: Any, timeout: float, **options: Any) -> Any:
    """httpstan gives stanc one second, which a busy host exceeds."""
    return subprocess.run(*arguments, **options)


def _name_socket(**options: Any) -> tuple[int, str]:
    """A chain's socket, relative for the same reason as the server's."""
    descriptor, path = tempfile.mkstemp(**options)
    return descriptor, os.path.relpath(path)


def configure() -> None:
    stan.common.HttpstanClient = PrivateClient
    httpstan.cache.cache_directory = lambda: cache_directory() / "stan"
    httpstan.cache.dump_fit = lambda content, name: fits.__setitem__(name, content)
    httpstan.cache.load_fit = fits.__getitem__
    httpstan.cache.delete_fit = lambda name: fits.pop(name, None)
    httpstan.compile.subprocess = SimpleNamespace(run=_run_without_timeout)
    httpstan.services_stub.select = SimpleNamespace(select=_select_without_waiting)
    httpstan.services_stub.tempfile = SimpleNamespace(mkstemp=_name_socket)
    httpstan.services_stub.executor = ProcessPoolExecutor(
        min(CHAINS, os.cpu_count() or 1), get_context("fork")
    )
    # Python's own flags ask for debug symbols, which cost much of a compile's time and memory.
    os.environ["CPPFLAGS"] = f"{os.environ.get('CPPFLAGS', '')} -g0"

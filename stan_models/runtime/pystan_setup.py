"""Makes PyStan's built-in server private. For the fit process only."""

import os
import subprocess
from types import SimpleNamespace
from typing import Any, Self

import aiohttp
import aiohttp.web
import httpstan.app
import httpstan.cache
import httpstan.compile
import stan.common

from stan_models.runtime.cache import cache_directory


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


def _run_without_timeout(*arguments: Any, timeout: float, **options: Any) -> Any:
    """httpstan gives stanc one second, which a busy host exceeds."""
    return subprocess.run(*arguments, **options)


def configure() -> None:
    stan.common.HttpstanClient = PrivateClient
    httpstan.cache.cache_directory = lambda: cache_directory() / "stan"
    httpstan.compile.subprocess = SimpleNamespace(run=_run_without_timeout)
    # Python's own flags ask for debug symbols, which cost much of a compile's time and memory.
    os.environ["CPPFLAGS"] = f"{os.environ.get('CPPFLAGS', '')} -g0"

"""Finds the extension module that PyStan built from a Stan program, without PyStan's slow imports."""

import hashlib
import sys
from functools import cache
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType

import httpstan

from stan_models.runtime.cache import cache_directory


def module_link(code: str) -> Path:
    """A link to the module. It is made last, so that a compile killed half-way is never taken for a model."""
    built_from = "\n".join([code, httpstan.__version__, sys.version, sys.executable])
    return cache_directory() / "stan" / f"{hashlib.sha256(built_from.encode()).hexdigest()[:16]}.so"


def is_compiled(code: str) -> bool:
    return module_link(code).exists()


@cache
def load_module(code: str) -> ModuleType:
    spec = spec_from_file_location("stan_services", module_link(code).resolve())
    if spec is None or spec.loader is None:
        raise ImportError("The compiled model is not an extension module.")
    module = module_from_spec(spec)
    spec.loader.exec_module(module)
    # All programs' modules have this name. Loading one again would overwrite whichever is listed under it.
    sys.modules.pop(spec.name, None)
    return module

"""Where compiled models are kept. No student data goes there."""

import os
from pathlib import Path

from platformdirs import user_cache_path


def cache_directory() -> Path:
    return Path(os.environ.get("PEERLENS_CACHE_DIR") or user_cache_path("peerlens"))

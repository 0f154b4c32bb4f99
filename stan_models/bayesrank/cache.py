"""Where the compiled sampler is kept."""

import hashlib
from pathlib import Path

from stan_models.runtime.cache import cache_directory


def sampler_directory() -> Path:
    """Named after all its sources, as Numba would notice a change only in the entry point's own file."""
    package = Path(__file__).parent
    sources = [package / "design.py", *sorted((package / "gibbs").glob("*.py"))]
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in sources))
    return cache_directory() / "numba" / digest.hexdigest()[:16]

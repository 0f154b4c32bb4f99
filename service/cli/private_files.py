"""Files about students: safely named, private to their owner, and written whole or not at all."""

import json
import os
import re
import tempfile
from collections import Counter
from collections.abc import Sequence
from hashlib import sha256
from pathlib import Path

_PART_BYTES = 60  # three parts, a hash and an extension stay under the usual limit of 255


def file_stems(identities: Sequence[tuple[str | None, ...]]) -> list[str]:
    """A readable file name for each identity, with a hash wherever readable would be ambiguous."""
    readable = [[_readable(part) for part in identity if part] for identity in identities]
    stems = ["--".join(filter(None, parts)) or "report" for parts in readable]
    uses = Counter(stem.casefold() for stem in stems)  # macOS and Windows ignore case
    return [
        stem
        if uses[stem.casefold()] == 1 and parts == list(filter(None, identity))
        else f"{stem}.{sha256(json.dumps(identity).encode()).hexdigest()[:10]}"
        for identity, parts, stem in zip(identities, readable, stems, strict=True)
    ]


def _readable(text: str) -> str:
    words = "-".join(re.findall(r"\w+", text))
    return words.encode()[:_PART_BYTES].decode(errors="ignore")


def check_writable(path: Path) -> None:
    """Raise the OSError that writing the file `path` would, leaving nothing behind."""
    path = Path(os.path.realpath(path))
    if path.exists() and not path.is_file():
        raise OSError(0, "It is not a regular file")
    if path.exists() and not os.access(path, os.W_OK):
        raise OSError(0, "It is read-only")
    with tempfile.TemporaryFile(dir=next(parent for parent in path.parents if parent.exists())):
        pass


def write_private(path: Path, content: bytes) -> None:
    path = Path(os.path.realpath(path))  # or a link would be replaced instead of its target
    for parent in reversed([parent for parent in path.parents if not parent.exists()]):
        parent.mkdir(mode=0o700, exist_ok=True)
    descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=".peerlens-")  # mode 600
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(content)
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)

"""Secrets at rest: encrypted where they must be read again, hashed where they are only compared."""

import base64
import hashlib
import hmac
import os
import secrets
from collections.abc import Sequence
from pathlib import Path

from cryptography.fernet import Fernet, MultiFernet
from filelock import FileLock

from worker.settings import Settings

KEY_FILE = "secret.key"


def digest(token: str) -> str:
    """Tokens are long and random, so a fast hash is enough."""
    return hashlib.sha256(token.encode(errors="backslashreplace")).hexdigest()


class Vault:
    def __init__(self, keys: Sequence[str]) -> None:
        self._key = keys[0]
        self._fernet = MultiFernet([Fernet(base64.urlsafe_b64encode(_derive(key, "seal"))) for key in keys])

    def seal(self, secret: str) -> str:
        return self._fernet.encrypt(secret.encode()).decode()

    def unseal(self, sealed: str) -> str:
        return self._fernet.decrypt(sealed).decode()

    def signing_key(self, purpose: str) -> bytes:
        """The same in every process of the service, and different for each purpose."""
        return _derive(self._key, f"sign {purpose}")


def _derive(key: str, purpose: str) -> bytes:
    return hmac.digest(key.encode(), purpose.encode(), "sha256")


def open_vault(settings: Settings) -> Vault:
    return Vault(settings.secret_key or [_generated_key(settings.data_dir / KEY_FILE)])


def _generated_key(path: Path) -> str:
    with FileLock(path.with_suffix(".lock"), mode=0o600):
        if not path.exists() or not path.stat().st_size:
            path.touch(mode=0o600)
            with path.open("w") as file:
                file.write(secrets.token_urlsafe(32))
                file.flush()
                os.fsync(file.fileno())
        return path.read_text().strip()

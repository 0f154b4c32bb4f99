"""What the running app holds."""

import re
from urllib.parse import urlsplit

from flask import current_app, request

from worker.settings import Settings
from worker.store.database import Store


def store() -> Store:
    held: Store = current_app.extensions["store"]
    return held


def settings() -> Settings:
    return store().settings


def public_url() -> str:
    """Where people reach the service, without a trailing slash."""
    return settings().public_url or request.url_root.rstrip("/")


def is_reachable_by_others() -> bool:
    """False where a link would open on this computer alone."""
    return not re.fullmatch(r"localhost|127(\.\d+){3}|::1", urlsplit(public_url()).hostname or "")

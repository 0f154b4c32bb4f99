"""What the running app holds."""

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

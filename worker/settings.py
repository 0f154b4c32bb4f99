"""The service's settings, read from PEERLENS_* environment variables and checked before anything starts."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from marshmallow import Schema, ValidationError, fields, validate
from platformdirs import user_data_path
from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError

PREFIX = "PEERLENS_"


class SettingsError(Exception):
    """The service cannot start as configured. The text names the cause and holds no secret."""


@dataclass(frozen=True)
class Settings:
    data_dir: Path = field(default_factory=lambda: user_data_path("peerlens"))
    database_url: str | None = field(default=None, repr=False)
    redis_url: str | None = field(default=None, repr=False)
    secret_key: tuple[str, ...] = field(default=(), repr=False)  # the first encrypts; all decrypt
    public_url: str | None = None  # without a trailing slash
    allowed_hosts: tuple[str, ...] = ()
    ca_bundle: Path | None = None
    trusted_proxies: int = 0
    web_processes: int = 2
    requests_per_minute: int = 30_000
    metrics_token: str | None = field(default=None, repr=False)
    retention_days: int | None = None
    fit_deadline_seconds: float = 3600
    lease_seconds: float = 20
    shutdown_seconds: float = 20
    pull_interval_seconds: float = 1800
    pull_quiet_seconds: float = 60
    canvas_event_keys_url: str = "https://8axpcl50e4.execute-api.us-east-1.amazonaws.com/main/jwks"
    log_level: str = "INFO"

    @property
    def database(self) -> URL:
        if self.database_url is None:
            return URL.create("sqlite", database=str(self.data_dir / "peerlens.db"))
        url = make_url(self.database_url)
        return url if url.drivername == "sqlite" else url.set(drivername="postgresql+psycopg")


class _CommaSeparated(fields.List):
    def _deserialize(self, value: Any, attr: Any, data: Any, **kwargs: Any) -> Any:
        items = [item.strip() for item in value.split(",") if item.strip()]
        return tuple(super()._deserialize(items, attr, data, **kwargs))


def _check_database_url(text: str) -> None:
    advice = "Use postgresql://USER:PASSWORD@HOST/DATABASE or sqlite:////PATH."
    try:
        url = make_url(text)
    except (ArgumentError, ValueError):
        raise ValidationError(advice) from None
    is_file = url.drivername == "sqlite" and url.database not in (None, "", ":memory:")
    if not is_file and url.get_backend_name() not in ("postgres", "postgresql"):
        raise ValidationError(advice)


def _check_redis_url(text: str) -> None:
    try:
        url = urlsplit(text)
        valid = url.scheme in ("redis", "rediss") and url.hostname and url.port != 0
    except ValueError:
        valid = False
    if not valid:
        raise ValidationError("Use redis://HOST:PORT/0 or rediss://HOST:PORT/0.")


def _check_file(path: Path) -> None:
    if not path.is_file():
        raise ValidationError("No such file.")


def _path(text: str) -> Path:
    return Path(text).expanduser().absolute()


class _SettingsSchema(Schema):
    data_dir = fields.Function(deserialize=_path)
    database_url = fields.String(validate=_check_database_url)
    redis_url = fields.String(validate=_check_redis_url)
    secret_key = _CommaSeparated(fields.String(validate=validate.Length(min=32)))
    public_url = fields.Url(schemes={"http", "https"}, require_tld=False)
    allowed_hosts = _CommaSeparated(
        fields.String(
            validate=validate.Regexp(
                r"([\w.-]+|\[[0-9a-fA-F:.]+\])(:\d+)?\Z", error="Write each as HOST or HOST:PORT."
            )
        )
    )
    ca_bundle = fields.Function(deserialize=_path, validate=_check_file)
    trusted_proxies = fields.Integer(validate=validate.Range(min=0))
    web_processes = fields.Integer(validate=validate.Range(min=1))
    requests_per_minute = fields.Integer(validate=validate.Range(min=1))
    metrics_token = fields.String(validate=validate.Length(min=16))
    retention_days = fields.Integer(validate=validate.Range(min=1, max=36_500))
    fit_deadline_seconds = fields.Float(validate=validate.Range(min=0, min_inclusive=False))
    lease_seconds = fields.Float(validate=validate.Range(min=2, max=3600))
    shutdown_seconds = fields.Float(validate=validate.Range(min=0))
    pull_interval_seconds = fields.Float(validate=validate.Range(min=1))
    pull_quiet_seconds = fields.Float(validate=validate.Range(min=0))
    canvas_event_keys_url = fields.Url(schemes={"http", "https"}, require_tld=False)
    log_level = fields.Function(
        deserialize=lambda text: text.upper(), validate=validate.OneOf(["DEBUG", "INFO", "WARNING", "ERROR"])
    )


def load_settings(environment: Mapping[str, str] = os.environ) -> Settings:
    """An empty variable counts as unset."""
    schema = _SettingsSchema()
    given = {
        name.removeprefix(PREFIX).lower(): value.strip()
        for name, value in environment.items()
        if name.startswith(PREFIX) and value.strip()
    }
    # Other PEERLENS_ variables are not ours to refuse, but a misspelt one would silently fall back on SQLite.
    problems = [
        f"{PREFIX}{name.upper()}: Unknown. Did you mean {PREFIX}{meant.upper()}?"
        for name in given.keys() - schema.fields.keys()
        for meant in get_close_matches(name, schema.fields, n=1, cutoff=0.88)
    ]
    try:
        values = schema.load({name: given[name] for name in given.keys() & schema.fields.keys()})
    except ValidationError as error:
        problems += [
            f"{PREFIX}{name.upper()}: {_first_message(messages)}"
            for name, messages in error.messages_dict.items()
        ]
    if problems:
        raise SettingsError("\n".join(sorted(problems)))
    if "public_url" in values:
        values["public_url"] = values["public_url"].rstrip("/")
    return Settings(**values)


def _first_message(messages: Any) -> str:
    return _first_message(next(iter(messages.values()))) if isinstance(messages, dict) else str(messages[0])

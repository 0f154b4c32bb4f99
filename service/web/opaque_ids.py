"""Ids in URLs. They are opaque text, so an encoded `/` must not end a path segment."""

from collections.abc import Iterable
from urllib.parse import quote, unquote, urlsplit
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from werkzeug.routing import BaseConverter, ValidationError

from schemas.reading.cells import clean


class OpaqueConverter(BaseConverter):
    """`<opaque:name>`: one percent-encoded segment."""

    def to_python(self, value: str) -> str:
        text = clean(unquote(value))  # as the readers clean the ids that they store
        if not text:
            raise ValidationError
        return text

    def to_url(self, value: str) -> str:
        return quote(value, safe="")


class OpaquePathConverter(OpaqueConverter):
    """`<opaque_path:name>`: also takes bare slashes, which many clients and proxies leave or make."""

    regex = r"[\s\S]+?"
    part_isolating = False
    weight = 200


def keep_encoded_slashes(application: WSGIApplication) -> WSGIApplication:
    """WSGI decodes the path before routing; this leaves `%2F` and `%25` for the converters."""

    def with_raw_path(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        target = environ["RAW_URI"].partition("?")[0]
        path = target if target.startswith("/") else urlsplit(target).path
        segments = path.split("/")[1 + environ.get("SCRIPT_NAME", "").count("/") :]
        environ["PATH_INFO"] = "".join(
            "/" + unquote(segment, "latin-1").replace("%", "%25").replace("/", "%2F") for segment in segments
        )
        return application(environ, start_response)

    return with_raw_path

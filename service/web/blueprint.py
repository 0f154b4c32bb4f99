"""flask-smorest's blueprint, with types, and with strict reading of arguments."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar

import flask
import flask_smorest
from marshmallow import RAISE, Schema, ValidationError
from webargs.flaskparser import FlaskParser

from schemas.reading.json_text import parse_json
from service.web.bodies import read_body

View = TypeVar("View", bound=Callable[..., Any])

# For every JSON body but an export. A roster of 30,000 students takes about half of it.
MAX_JSON_BYTES = 8 << 20


def refuse_query() -> None:
    """Overlooking `?read_only=true` or `?student=` would grant more than was asked for."""
    if flask.request.args:
        raise ValidationError(dict.fromkeys(flask.request.args, "Belongs in the JSON body, not in the URL."))


class StrictParser(FlaskParser):
    def load_json(self, req: flask.Request, schema: Schema) -> Any:
        """Whatever the content type says, since `curl -d` labels JSON as a form."""
        refuse_query()
        req.max_content_length = MAX_JSON_BYTES
        try:
            body = parse_json(read_body().decode("utf-8-sig") or "{}")
        except UnicodeDecodeError as error:
            raise ValidationError("The body must be JSON in UTF-8.") from error
        if not isinstance(body, dict):
            raise ValidationError("The body must be a JSON object.")
        return body

    def handle_error(self, error: ValidationError, *_: Any, **__: Any) -> NoReturn:
        [messages] = error.messages_dict.values()  # webargs nests them under the location
        raise ValidationError(messages) from error


if TYPE_CHECKING:
    Dumping = Callable[[Callable[..., Any]], Callable[..., flask.Response]]

    class _Base(flask.Blueprint):
        def __init__(self, name: str, import_name: str, **options: Any) -> None: ...
        def arguments(self, schema: Any, **options: Any) -> Callable[[View], View]: ...
        def response(self, status: int, schema: Any = None, **options: Any) -> Dumping: ...
        def alt_response(self, status: int, **options: Any) -> Callable[[View], View]: ...
        @staticmethod
        def doc(**description: Any) -> Callable[[View], View]: ...

else:
    _Base = flask_smorest.Blueprint


class Blueprint(_Base):
    # A mistyped parameter is refused: ignoring it would answer another question than the one asked.
    ARGUMENTS_PARSER = StrictParser(unknown=RAISE)

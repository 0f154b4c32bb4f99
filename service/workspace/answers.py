"""From the fields of a question, as `questions.html` draws them, to options."""

import re
from collections.abc import Mapping
from typing import Any

from werkzeug.datastructures import MultiDict

from schemas.errors import InputError
from schemas.options import OPTION_NAMES, OptionsSchema, load_options
from schemas.reading.cells import clean, quoted
from schemas.reading.json_text import parse_json
from schemas.review_set import Scale

Answers = dict[str, Any]  # options, as JSON holds them

_FIELDS = OptionsSchema().fields
_SCALES = ("scale", "instructor_scale")
_GATHERED = ("joined_names", "score_words")  # a later answer adds to these


def typed_scale(text: str) -> Scale:
    """'1 to 5', '1-5', or a maximum alone."""
    ends = re.split(r" to |:|(?<=\d) ?[-\u2013] ?", clean(text), maxsplit=1)
    try:
        scale = load_options({"scale": ["0", *ends][-2:]}).scale
    except InputError:
        scale = None
    if scale is None:
        raise InputError(
            f"{quoted(text)} is not a scale.", fix="Type it as 20, or as 1 to 5.", code="invalid_value"
        )
    return scale


def answers_in(form: MultiDict[str, str], earlier: Mapping[str, Any]) -> Answers:
    """`earlier`, with the form's answers laid over it. Raises InputError."""
    answers = dict(earlier)

    def add(options: Any) -> None:
        if not isinstance(options, dict) or not options.keys() <= set(OPTION_NAMES):
            raise InputError("The form is damaged.", fix="Open the page again.", code="invalid_value")
        loaded = load_options(options)
        for name, given in options.items():
            value = None if given is None else _FIELDS[name].serialize(name, loaded)
            answers[name] = answers.get(name, {}) | value if name in _GATHERED and value else value

    # In this order, so that the answer to a question wins over a setting that was left as it was.
    for name, text in _named(form, "setting"):
        add({name: _typed(name, text) if text else None})
    for _, text in _named(form, "choice"):
        add(parse_json(text))
    for name, text in _named(form, "typed"):
        if text:
            add({name: _typed(name, text)})
    if joined := {name: text for name, text in _named(form, "name") if text}:
        add({"joined_names": joined})
    if any(text for _, text in _named(form, "word")):
        add({"score_words": dict(_named(form, "word"))})
    return {name: value for name, value in answers.items() if value not in (None, {})}


def _named(form: MultiDict[str, str], kind: str) -> list[tuple[str, str]]:
    fields = ((*name.partition(":"), text) for name, text in form.items(multi=True))
    return [(name, text.strip()) for prefix, _, name, text in fields if prefix == kind]


def _typed(option: str, text: str) -> Any:
    return vars(typed_scale(text)) if option in _SCALES else text

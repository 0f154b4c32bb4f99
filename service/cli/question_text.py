"""A question on the command line: each choice with the flags that choose it."""

import json
import shlex
from collections.abc import Iterator
from typing import Any

from schemas.questions import Question


def question_lines(question: Question) -> Iterator[str]:
    yield question.text
    for number, choice in enumerate(question.choices, 1):
        yield f"  {number}. {choice.label}"
        yield "     " + " ".join(_flag(name, value) for name, value in choice.options.items())
    if question.words:
        blanks = ",".join(f"{word}=?" for word in question.words)
        yield f"  {'Or give' if question.choices else 'Give'} each a number: {_flag('score_words', blanks)}"
    elif question.option:
        yield f"  {'Or answer' if question.choices else 'Answer'} with --{question.option.replace('_', '-')}."


def _flag(name: str, value: Any) -> str:
    flag = f"--{name.replace('_', '-')}"
    return flag if value is True else f"{flag} {shlex.quote(_as_typed(value))}"


def _as_typed(value: Any) -> str:
    """A mapping as a=1,b=x|y, unless its texts hold those marks."""
    if not isinstance(value, dict):
        return json.dumps(value, ensure_ascii=False) if isinstance(value, list) else str(value)
    parts = {
        key: list(map(str, held)) if isinstance(held, list) else [str(held)] for key, held in value.items()
    }
    if any(set(text) & set(",=|{\n") for key, texts in parts.items() for text in (key, *texts)):
        return json.dumps(value, ensure_ascii=False)
    return ",".join(f"{key}={'|'.join(texts)}" for key, texts in parts.items())

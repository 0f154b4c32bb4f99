"""Each made-up layout gives the scores that were written into it, or asks a question that leads to them."""

from collections import defaultdict
from contextlib import suppress

import pytest

from schemas.errors import InputError
from tests.schemas.reading_steps import export
from tests.simulation.layouts import is_right, layouts, write


def with_outcome(outcome):
    found = [layout for layout in layouts() if layout.outcome == outcome]
    return pytest.mark.parametrize("layout", found, ids=lambda layout: layout.name)


@with_outcome("read")
def test_is_read_with_no_options_and_alike_with_the_roles_that_it_was_given(layout):
    content, *truth = write(layout)
    read_in = export(content)
    assert is_right(*read_in.review_sets, layout, *truth)
    mapping = defaultdict(list)
    for column in read_in.columns:
        mapping[column.role or "ignore"].append(column.name)
    assert is_right(*export(content, columns=dict(mapping)).review_sets, layout, *truth)


@with_outcome("asks")
def test_asks_and_one_choice_is_right(layout):
    content, *truth = write(layout, delimiter=";")
    try:
        [question] = export(content).review_sets[0].questions
    except InputError as error:
        question = error.question
    answered = []
    for choice in question.choices:
        with suppress(InputError):
            answered += export(content, **choice.options).review_sets
    assert any(is_right(review_set, layout, *truth) and not review_set.questions for review_set in answered)

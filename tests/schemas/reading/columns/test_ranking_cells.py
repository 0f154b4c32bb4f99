"""Microsoft Forms' ranking questions."""

from itertools import islice, permutations

import pytest

from tests.schemas.reading.columns.test_doubts import table
from tests.schemas.reading_steps import ranks, read, refusal
from tests.simulation.layouts import NAMES

ORDERS = dict(zip(NAMES, islice(permutations(["Owls", "Foxes", "Bees", "Elks"]), 0, None, 2), strict=False))
PLACES = {(team, name): place for name, order in ORDERS.items() for place, team in enumerate(order, 1)}


def form(questions, responses):
    rows = [
        (n, f"3/2/2026 12:{n + 10}", name or "anonymous", *(";".join(order) + ";" for order in orders))
        for n, (name, *orders) in enumerate(responses, 1)
    ]
    return table(f"ID,Completion time,Name,{questions}", rows)


@pytest.mark.parametrize(("question", "step"), [("Rank the talks", 1), ("Order from worst to best", -1)])
def test_each_cell_is_a_ranking(question, step):
    assert ranks(read(form(question, [(name, order[::step]) for name, order in ORDERS.items()]))) == PLACES


def test_a_later_ranking_replaces_the_earlier():
    responses = [(NAMES[0], ORDERS[NAMES[0]][::-1]), *ORDERS.items()]
    review_set = read(form("Ranking", responses))
    assert (ranks(review_set), len(review_set.rankings.rank)) == (PLACES, len(PLACES))


@pytest.mark.parametrize("is_named", [True, False])
def test_each_question_of_each_response_is_its_own_ranking(is_named):
    responses = [(name * is_named, order, order[::-1]) for name, order in ORDERS.items()]
    review_set = read(form("Best idea,Best talk", responses))
    assert review_set.account["counts"]["rankings"] == 2 * len(ORDERS)


def test_ticked_boxes_are_no_ranking():
    responses = [(name, sorted(order[:3])) for name, order in ORDERS.items()]
    assert refusal(form("Which did you like?", responses)).code == "missing_column"

"""The head of an aggregate ranking."""

from collections.abc import Sequence
from functools import partial

from schemas.report.document import Report
from service.pages import wording
from service.pages.columns import Column, filled, interval_cells, number_cells, values_of
from service.pages.overview import is_ranking
from service.pages.people import Entry
from service.pages.plots import interval_plot
from service.pages.student_table import best_first

_LEADERS = 10
ANSWER_CODES = ("self_ranks_removed", "self_bias_and_competence", "self_bias_moved_places")


def leaders_of(report: Report) -> list[Entry]:
    """Empty unless peers ranked."""
    return (
        [student for student in best_first(report)[:_LEADERS] if student["rank"]]
        if is_ranking(report)
        else []
    )


def ranking_columns(leaders: Sequence[Entry]) -> list[Column]:
    ranks = values_of(leaders, "rank")
    place = partial(wording.number, decimals=1)
    return filled(
        Column(
            "Likely rank",
            "The places that the rankings leave open.",
            interval_cells(ranks),
            plot=interval_plot(ranks, [None] * len(ranks), least_step=1),
        ),
        Column(
            "First",
            "The chance of being the best.",
            number_cells(values_of(leaders, "chance_first"), wording.percent),
        ),
        Column(
            "Top three",
            "The chance of being among the best three.",
            number_cells(values_of(leaders, "chance_top_three"), wording.percent),
        ),
        Column(
            "Mean rank",
            "The average of the places that the rankings leave open.",
            number_cells([rank["mean"] for rank in ranks], place),
            minor=True,
        ),
        Column(
            "No self ranks",
            "The mean rank if nobody had ranked their own work.",
            number_cells(values_of(leaders, "rank_without_self"), place),
            minor=True,
        ),
        Column(
            "Uncorrected",
            "The mean rank if self ranks were taken at face value.",
            number_cells(values_of(leaders, "rank_uncorrected"), place),
            minor=True,
        ),
    )

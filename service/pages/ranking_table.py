"""The head of an aggregate ranking."""

from collections.abc import Sequence

from schemas.report.document import Report
from service.pages import wording
from service.pages.columns import Column, filled, values_of, written
from service.pages.overview import is_ranking
from service.pages.people import Entry
from service.pages.plots import interval_plot
from service.pages.student_table import peers_order

_LEADERS = 10
ANSWER_CODES = ("self_ranks_removed", "self_bias_and_competence", "self_bias_moved_places")


def leaders_of(report: Report) -> list[Entry]:
    """Empty unless peers ranked."""
    if not is_ranking(report):
        return []
    return [student for student in sorted(report["students"], key=peers_order)[:_LEADERS] if student["rank"]]


def ranking_columns(leaders: Sequence[Entry]) -> list[Column]:
    ranks = values_of(leaders, "rank")
    return filled(
        Column(
            "Likely rank",
            ranks,
            "The places that the rankings leave open.",
            decimals=0,
            ends_only=True,
            plot=interval_plot(ranks, [None] * len(ranks), least_step=1),
        ),
        Column(
            "First",
            written(values_of(leaders, "chance_first"), wording.percent),
            "The chance of being the best.",
        ),
        Column(
            "Top three",
            written(values_of(leaders, "chance_top_three"), wording.percent),
            "The chance of being among the best three.",
        ),
        Column(
            "Mean rank",
            values_of(ranks, "mean"),
            "The average of the places that the rankings leave open.",
            decimals=1,
            minor=True,
        ),
        Column(
            "No self ranks",
            values_of(leaders, "rank_without_self"),
            "The mean rank if nobody had ranked their own work.",
            decimals=1,
            minor=True,
        ),
        Column(
            "Uncorrected",
            values_of(leaders, "rank_uncorrected"),
            "The mean rank if self ranks were taken at face value.",
            decimals=1,
            minor=True,
        ),
    )

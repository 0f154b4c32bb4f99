"""The instructor's table of criteria."""

from schemas.report.document import Report
from service.pages.columns import Column, estimate_cells, filled, interval_cells, values_of
from service.pages.overview import scale_decimals
from service.pages.people import Entry
from service.pages.plots import Bar, histogram


def score_bars(criterion: Entry) -> list[tuple[Entry, Bar]]:
    """Each entry of the criterion's distribution with its bar."""
    distribution = criterion["distribution"]
    bars = histogram({level["score"]: level["count"] for level in distribution})
    return list(zip(distribution, bars, strict=True))


def correlated(report: Report) -> list[Entry]:
    """The criteria that have a correlation with another; a constant one has none."""
    return [entry for entry in report["criteria"] if any((entry["correlations"] or {}).values())]


def criteria_columns(report: Report) -> list[Column]:
    criteria = report["criteria"]
    decimals = max(map(scale_decimals, report["rubric"]), default=1)
    return filled(
        Column(
            "Average",
            "The score of the average submission.",
            estimate_cells(values_of(criteria, "class_mean"), decimals),
        ),
        Column(
            "Reliability",
            "From 0 to 1: how well the reviews received tell submissions apart.",
            estimate_cells(values_of(criteria, "reliability")),
        ),
        Column(
            "Agreement",
            "From 0 to 1: the correlation between two reviewers of the same work.",
            estimate_cells(values_of(criteria, "agreement")),
        ),
        Column(
            "Difficulty",
            "The points by which the average submission falls short of the top score.",
            estimate_cells(values_of(criteria, "difficulty"), decimals),
            minor=True,
        ),
        Column(
            "Reviews needed",
            "The reviews per submission that would give a reliability of 0.8; 100 means 100 or more.",
            interval_cells(values_of(criteria, "reviews_needed")),
            minor=True,
        ),
        Column(
            "Grade weight",
            "The points of your own grade that go with one more point on this criterion.",
            estimate_cells(values_of(criteria, "grade_weight"), signed=True),
            minor=True,
        ),
    )

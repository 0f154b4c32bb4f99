"""The instructor's table of criteria."""

from schemas.report.document import Report
from service.pages import wording
from service.pages.columns import Column, filled, values_of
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
            "Average", values_of(criteria, "class_mean"), "The score of the average submission.", decimals
        ),
        Column(
            "Reliability",
            values_of(criteria, "reliability"),
            "From 0 to 1: how well the reviews received tell submissions apart.",
        ),
        Column(
            "Agreement",
            values_of(criteria, "agreement"),
            "From 0 to 1: the correlation between two reviewers of the same work.",
        ),
        Column(
            "Difficulty",
            values_of(criteria, "difficulty"),
            "The points by which the average submission falls short of the top score.",
            decimals,
            minor=True,
        ),
        Column(
            "Grade weight",
            # Goldin and Ashley's slopes answer the same question, and a page gives one answer.
            () if report["goldin"] else values_of(criteria, "grade_weight"),
            "The points of your own grade that go with one more point on this criterion.",
            signed=True,
            minor=True,
        ),
    )


def with_more_reviews(report: Report) -> str:
    """What further reviews would buy; empty where that is unknown."""
    quality = report["rubric_quality"]
    more = (
        [wording.number(each["mean"]) for each in quality["reliability_with_more"] if each] if quality else []
    )
    if not (more and quality and quality["reliability"]):
        return ""
    return (
        "One, two or three more reviews of each submission would take the total's reliability from "
        f"{wording.number(quality['reliability']['mean'])} to {', '.join(more[:-1])} or {more[-1]}."
    )

"""The instructor's table of reviewers, and their self-assessments against the peers' view."""

from collections import defaultdict
from statistics import fmean

from schemas.report.document import Report
from service.pages import wording
from service.pages.columns import Cell, Column, estimate_cells, filled, number_cells, values_of
from service.pages.listing import Listing, Row
from service.pages.overview import is_ranking, point_decimals
from service.pages.people import Directory, Entry, name_of
from service.pages.plots import interval_plot

FLAG_LABELS = {
    "harsh": "Harsh",
    "lenient": "Lenient",
    "same_score": "Same score",
    "erratic": "Erratic",
    "inflated_self_assessment": "High self-rating",
    "mutual_favour": "Mutual favour",
}


def reviewer_listing(report: Report, directory: Directory) -> Listing:
    """Flagged reviewers come first."""
    reviewers = sorted(report["reviewers"], key=lambda reviewer: not reviewer["flags"])
    given = _reviews_given(report)
    rows = [
        Row(
            directory["reviewers"][reviewer["id"]].anchor,
            name_of(reviewer),
            reviewer["id"],
            [("warning", FLAG_LABELS[flag["code"]]) for flag in reviewer["flags"]],
            {"facts": _facts(report, reviewer, directory), "reviews": given[reviewer["id"]]},
        )
        for reviewer in reviewers
    ]
    return Listing(rows, _columns(report, reviewers))


def _columns(report: Report, reviewers: list[Entry]) -> list[Column]:
    decimals, zeros = point_decimals(report), [0.0] * len(reviewers)
    leniency, self_bias = values_of(reviewers, "leniency"), values_of(reviewers, "self_bias")
    unit = "Standard deviations of the class" if is_ranking(report) else "Points of the total"
    return filled(
        Column(
            "Leniency",
            "Points of the total that they give above or below an average reviewer.",
            estimate_cells(leniency, decimals, signed=True),
            plot=interval_plot(leniency, zeros),
        ),
        Column(
            "Self-bias",
            f"{unit} that they add for their own work, beyond how they treat others'.",
            estimate_cells(self_bias, decimals, signed=True),
            plot=None if any(leniency) or not any(self_bias) else interval_plot(self_bias, zeros),
        ),
        Column(
            "Noise",
            "How far their rankings stray from the class's, in standard deviations; lower is better.",
            estimate_cells(values_of(reviewers, "noise")),
        ),
        Column(
            "Quality",
            "From 0 to 1: how close their scores are to the work's worth.",
            estimate_cells(values_of(reviewers, "review_quality")),
            minor=True,
        ),
        Column(
            "Consistency",
            "From 0 to 1: how closely their scores follow the work, leniency aside.",
            estimate_cells(values_of(reviewers, "consistency")),
            minor=True,
        ),
        Column(
            "Helpfulness",
            "The authors' average rating of their reviews.",
            number_cells(values_of(reviewers, "helpfulness"), wording.number),
            minor=True,
        ),
        Column(
            "Done",
            "The reviews that they gave, of those that the export lists for them.",
            [Cell(reviewer["reviews_done"], _done(reviewer)) for reviewer in reviewers],
            minor=any(leniency) or any(self_bias),
        ),
    )


def _done(reviewer: Entry) -> str:
    done, assigned = reviewer["reviews_done"], reviewer["reviews_assigned"]
    return f"{done:,} of {assigned:,}" if done < assigned else f"{done:,}"


def _facts(report: Report, reviewer: Entry, directory: Directory) -> list[list[str]]:
    facts = []
    for flag in reviewer["flags"]:
        partner = directory["reviewers"].get(flag["partner"])
        facts.append(
            [FLAG_LABELS[flag["code"]] + (f" with {partner.name}" if partner else ""), flag["message"]]
        )
    facts += [["Id", reviewer["id"]], ["Reviews done", _done(reviewer)]]
    for label, field in (("Quality", "review_quality"), ("Consistency", "consistency")):
        facts += [[label, wording.estimate(reviewer[field])]] if reviewer[field] else []
    if samples := reviewer["calibration"]:
        offset = wording.number(samples["offset"], point_decimals(report), signed=True)
        error = wording.number(samples["error"], point_decimals(report))
        facts.append(
            [
                "Sample texts",
                f"{samples['ratings']} rated; {offset} against the staff, typically {error} off.",
            ]
        )
    return facts


def _reviews_given(report: Report) -> dict[str, list[list[str]]]:
    decimals = point_decimals(report)
    given = defaultdict(list)
    for student in report["students"]:
        proficiency = wording.estimate(student["proficiency"], decimals)
        for review in student["reviews"]:
            given[review["reviewer"]].append([name_of(student), wording.plain(review["total"]), proficiency])
    return given


def self_assessments(report: Report) -> list[tuple[float, float]]:
    """For each submission, what the peers gave it and what its authors did: totals, or places."""
    pairs = []
    for student in report["students"]:
        totals = [review["total"] for review in student["self_reviews"] if review["total"] is not None]
        own = student["self_rank"] if is_ranking(report) else fmean(totals) if totals else None
        if own is not None and student["peer_mean"] is not None:
            pairs.append((student["peer_mean"], own))
    return pairs

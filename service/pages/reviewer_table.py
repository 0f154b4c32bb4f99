"""The instructor's table of reviewers, and their self-assessments against the peers' view."""

from collections.abc import Mapping, Sequence
from statistics import fmean

from schemas.report.document import Report
from service.pages import wording
from service.pages.columns import Cell, Column, filled, values_of
from service.pages.listing import Listing, Part, Tag
from service.pages.overview import is_ranking, point_decimals
from service.pages.people import Directory, Entry, Mention, people_of, search_terms
from service.pages.plots import interval_plot
from service.pages.review_tables import given_part

FLAG_LABELS = {
    "harsh": "Harsh",
    "lenient": "Lenient",
    "same_score": "Same score",
    "erratic": "Erratic",
    "inflated_self_assessment": "High self-rating",
    "mutual_favour": "Mutual favour",
}


def flagged_first(reviewers: Sequence[Entry], field: str = "flags") -> list[Entry]:
    """The largest flag leads."""
    return sorted(reviewers, key=lambda each: -max((flag["size"] or 0 for flag in each[field]), default=-1))


def flag_tags(flags: Sequence[Entry]) -> list[Tag]:
    return [("warning", FLAG_LABELS[flag["code"]]) for flag in flags]


def flag_facts(
    flags_by_reviewer: Sequence[Sequence[Entry]], reviewers: Mapping[str, Mention]
) -> list[Column]:
    def told(flag: Entry) -> str:
        partner = reviewers.get(flag["partner"])
        return f"With {partner.name}: {flag['message']}" if partner else str(flag["message"])

    return [
        Column(
            label,
            [
                " ".join(told(flag) for flag in flags if flag["code"] == code) if flags else None
                for flags in flags_by_reviewer
            ],
        )
        for code, label in FLAG_LABELS.items()
    ]


def reviewer_listing(report: Report, directory: Directory) -> Listing:
    reviewers = flagged_first(report["reviewers"])
    people = {person["id"]: person for person, _ in people_of(report)}
    ids, flags = values_of(reviewers, "id"), values_of(reviewers, "flags")
    unit = "Standard deviations of the class" if is_ranking(report) else "Points of the total"
    columns = reviewer_columns(reviewers, unit, point_decimals(report))
    facts = filled(
        *flag_facts(flags, directory["reviewers"]),
        Column("Id", ids),
        *(column for column in columns if column.minor),
        Column("Sample texts", [_samples(each["calibration"], report) for each in reviewers]),
    )
    return Listing(
        "reviewer",
        ids,
        [directory["reviewers"][key] for key in ids],
        [search_terms(people.get(reviewer["id"], reviewer)) for reviewer in reviewers],
        [flag_tags(each) for each in flags],
        columns,
        [Part("facts", "", facts), given_part(report, reviewers, directory)],
    )


def reviewer_columns(
    reviewers: Sequence[Entry], unit: str, decimals: int, plotted: bool = True
) -> list[Column]:
    zeros = [0.0] * len(reviewers)
    leniency, self_bias = values_of(reviewers, "leniency"), values_of(reviewers, "self_bias")
    return filled(
        Column(
            "Leniency",
            leniency,
            f"{unit} that they give above or below an average reviewer.",
            decimals,
            signed=True,
            plot=interval_plot(leniency, zeros) if plotted else None,
        ),
        Column(
            "Self-bias",
            self_bias,
            f"{unit} that they add for their own work, beyond how they treat others'.",
            decimals,
            signed=True,
            plot=interval_plot(self_bias, zeros) if plotted and not any(leniency) else None,
        ),
        Column(
            "Noise",
            values_of(reviewers, "noise"),
            "How far their rankings stray from the class's, in standard deviations; lower is better.",
        ),
        Column(
            "Quality",
            values_of(reviewers, "review_quality"),
            "From 0 to 1: how close they came to the other reviewers of the same work, or to your mark.",
            minor=True,
        ),
        Column(
            "Consistency",
            values_of(reviewers, "consistency"),
            "From 0 to 1: how closely their scores follow the work, leniency aside.",
            minor=True,
        ),
        Column(
            "Helpfulness",
            values_of(reviewers, "helpfulness"),
            "The authors' average rating of their reviews.",
            minor=True,
        ),
        Column(
            "Done",
            [reviews_done(reviewer) for reviewer in reviewers],
            "The reviews that they gave, of those that the export lists for them.",
            as_given=True,
            minor=any(leniency) or any(self_bias),
        ),
    )


def reviews_done(reviewer: Entry) -> Cell | int:
    done: int = reviewer["reviews_done"]
    assigned = reviewer["reviews_assigned"]
    return Cell(done, f"{done:,} of {assigned:,}") if done < assigned else done


def _samples(samples: Entry | None, report: Report) -> str | None:
    if not samples:
        return None
    offset = wording.number(samples["offset"], point_decimals(report), signed=True)
    error = wording.number(samples["error"], point_decimals(report))
    return f"{samples['ratings']} rated; {offset} against the staff, typically {error} off."


def self_assessments(report: Report) -> list[tuple[float, float]]:
    """For each submission, what the peers gave it and what its authors did: totals, or places."""
    pairs, ranked = [], is_ranking(report)
    for student in report["students"]:
        totals = [review["total"] for review in student["self_reviews"] if review["total"] is not None]
        own = student["self_rank"] if ranked else fmean(totals) if totals else None
        if own is not None and student["peer_mean"] is not None:
            pairs.append((student["peer_mean"], own))
    return pairs

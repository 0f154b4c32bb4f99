"""The reviews behind each row: those that a student received, and those that a reviewer gave."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import islice
from typing import Any

from schemas.report.document import Report
from service.pages.arithmetic import step_decimals
from service.pages.columns import Column, filled, values_of
from service.pages.listing import Part, table_part
from service.pages.overview import is_ranking, itemised_criteria, point_decimals, scale_decimals
from service.pages.people import Directory, Entry

_CRITERIA_PER_TABLE = 7  # as many as fit across a printed page


def received_parts(report: Report, students: Sequence[Entry], directory: Directory) -> list[Part]:
    """The reviews as they count towards the grade, and then their scores."""
    ranked = is_ranking(report)
    by_student = values_of(students, "ranks_received" if ranked else "reviews")
    reviews = [review for received in by_student for review in received]
    fills = {name: values_of(reviews, name) for name in ("reviewer", "review")}
    who = Column("Reviewer", _reviewer_names(reviews, directory))
    if ranked:
        return [table_part("Ranks received", [who, *_place_columns(reviews)], by_student, fills)]

    def explained(name: str, otherwise: str = "") -> list[Any]:
        values: list[Any] = []
        for student in students:
            explanation = student["grade_explanation"]
            values += (explanation and explanation[name]) or values_of(student["reviews"], otherwise)
        return values

    decimals = step_decimals(report)
    counting = filled(
        Column("Total", explained("review_totals", "total"), as_given=True),
        Column("Correction", explained("review_corrections"), decimals=decimals, signed=True),
        Column("Share", explained("review_shares"), decimals=4),
        Column("Why", explained("review_reasons")),
    )
    received = table_part("Reviews received", [who, *counting], by_student, fills)
    return [received, *_score_parts(report, students, who.values, directory)]


def _reviewer_names(reviews: Sequence[Entry], directory: Directory) -> list[str]:
    names = {key: mention.name for key, mention in directory["reviewers"].items()}
    return [names.get(each["reviewer"]) or f"Review {each['review'] or ''}".strip() for each in reviews]


def _place_columns(ranks: Sequence[Entry]) -> list[Column]:
    return [
        Column("Place", values_of(ranks, "rank"), as_given=True),
        Column("Out of", values_of(ranks, "out_of"), as_given=True),
    ]


def _score_parts(
    report: Report, students: Sequence[Entry], peer_names: Sequence[str], directory: Directory
) -> list[Part]:
    """Self-ratings are listed here, as they count for nothing."""
    rubric = itemised_criteria(report)
    received = iter(peer_names)
    by_student: list[list[Entry]] = []
    names: list[str] = []
    for student in students:
        rows = [review["scores"] for review in student["reviews"]] if rubric else []
        names += islice(received, len(rows))
        for review in student["self_reviews"]:
            rows.append(review["scores"])
            names.append(_self_name(review, student, directory))
        if rubric and student["reviews"] and student["criteria"]:
            rows.append(student["criteria"])
            names.append("Estimate from all peers")
        by_student.append(rows)
    who = Column("Reviewer", names)
    scores = [row for rows in by_student for row in rows]
    columns = [
        Column(entry["label"], values_of(scores, entry["id"]), decimals=scale_decimals(entry), as_given=True)
        for entry in report["rubric"]
    ]
    caption = "Scores by criterion" if rubric else "Self-ratings"
    return [
        table_part(caption, [who, *columns[first : first + _CRITERIA_PER_TABLE]], by_student)
        for first in range(0, len(columns), _CRITERIA_PER_TABLE)
    ]


def _self_name(review: Entry, student: Entry, directory: Directory) -> str:
    member = directory["reviewers"].get(review["reviewer"]) if student["members"] else None
    return f"{member.name if member else 'The author'} (self, not counted)"


def given_part(report: Report, reviewers: Sequence[Entry], directory: Directory) -> Part:
    ranked = is_ranking(report)
    given = defaultdict(list)
    for student in report["students"]:
        for review in student["ranks_received" if ranked else "reviews"]:
            given[review["reviewer"]].append((student, review))
    by_reviewer = [given[reviewer["id"]] for reviewer in reviewers]
    authors = [student for pairs in by_reviewer for student, _ in pairs]
    reviews = [review for pairs in by_reviewer for _, review in pairs]
    names, peer_means = directory["students"], values_of(authors, "peer_mean")
    whose = Column("Submission", [names[author["id"]].name for author in authors])
    if ranked:
        mean = Column("Peers' mean place", peer_means, decimals=1)
        return table_part("Ranks given", [whose, *_place_columns(reviews), mean], by_reviewer)
    total = Column("Their total", values_of(reviews, "total"), as_given=True)
    mean = Column("Peer mean", peer_means, decimals=point_decimals(report))
    return table_part("Reviews given", [whose, total, mean], by_reviewer)

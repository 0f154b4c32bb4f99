"""What the report says without a model: who took part, and the reviews behind each result."""

from collections import defaultdict

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from schemas.findings import Finding, Severity, count_of
from schemas.report.document import ReceivedReviewJson
from schemas.report.grading import ReceivedRankJson
from schemas.review_set import HIDDEN, Floats, Indexes, Person, Rankings, Reviews, ReviewSet
from worker.analysis.estimates import numbers
from worker.analysis.parts import ReportPart

_IDENTITY = ("id", "name", "email", "lms_user_id", "sis_id", "login", "section")
_STATUS_FINDINGS: dict[str, tuple[Severity, str, str]] = {
    "not_submitted": ("info", "The class lacks {} that never came in.", "Apply your own policy."),
    "not_reviewed": ("action", "No peer reviewed {}, which leaves no estimate.", "Grade that work yourself."),
    "few_reviews": (
        "warning",
        "The estimate for {} rests on a single review, so it is uncertain.",
        "Read that work yourself, or ask for another review.",
    ),
}


def peer_judgements(review_set: ReviewSet) -> tuple[Indexes, Indexes, Indexes]:
    """The author, reviewer and review (or ranking) of each thing that a peer said."""
    if len(review_set.peer):
        return review_set.peer.author, review_set.peer.reviewer, np.arange(len(review_set.peer))
    rankings = review_set.rankings
    by_peer = ~rankings.is_self
    return rankings.author[by_peer], rankings.reviewer[by_peer], rankings.ranking[by_peer]


def reviews_received(review_set: ReviewSet) -> Indexes:
    return np.bincount(peer_judgements(review_set)[0], minlength=len(review_set.authors))


def peer_means(review_set: ReviewSet) -> Floats:
    """[author]: the total of each criterion's mean score, or the mean rank; NaN where there is none."""
    if len(review_set.peer):
        counted = review_set.weights > 0
        values, weights = review_set.peer.scores[:, counted], review_set.weights[counted]
    else:
        values, weights = review_set.rankings.rank[~review_set.rankings.is_self, None], np.ones(1)
    author = peer_judgements(review_set)[0]
    sums, counts = np.zeros((2, len(review_set.authors), len(weights)))
    np.add.at(sums, author, np.nan_to_num(values))
    np.add.at(counts, author, ~np.isnan(values))
    return np.asarray(sums / np.where(counts > 0, counts, np.nan) @ weights)


def places_in_rankings(rankings: Rankings) -> tuple[Floats, Indexes]:
    """[place]: its position from 1, where ties share the mean of theirs; and the length of its ranking."""
    first = np.searchsorted(rankings.ranking, rankings.ranking)
    starts_tie = (np.diff(rankings.rank, prepend=np.nan) != 0) | (first == np.arange(len(rankings)))
    tie = np.cumsum(starts_tie) - 1
    positions = np.bincount(tie, np.arange(len(rankings)) - first + 1) / np.bincount(tie)
    return positions[tie], np.bincount(rankings.ranking)[rankings.ranking]


def participation_part(review_set: ReviewSet) -> ReportPart:
    people = {person.id: person for person in review_set.roster}
    teams = defaultdict(list)
    for person in review_set.roster:
        teams[person.team].append(person)
    authors = [people.get(author) or Person(author) for author in review_set.authors]
    received = reviews_received(review_set).tolist()
    statuses = [
        _status(count, teams.get(author.id) or [author])
        for author, count in zip(authors, received, strict=True)
    ]
    identities = [_identity(author) for author in authors]
    _, reviewer, review = peer_judgements(review_set)
    of_each_review = reviewer[np.unique(review, return_index=True)[1]]
    done = np.bincount(of_each_review[of_each_review != HIDDEN], minlength=len(review_set.reviewers))
    return ReportPart(
        students={key: [identity[key] for identity in identities] for key in identities[0]}
        | {
            "members": [[_identity(member) for member in teams.get(author.id, [])] for author in authors],
            "status": statuses,
            "review_count": received,
            "peer_mean": numbers(peer_means(review_set)),
            "instructor_grade": numbers(review_set.instructor_grades),
            "lms_grade": [review_set.lms_grades.get(author) for author in review_set.authors],
            "reviews": _listed(review_set, review_set.peer),
            "self_reviews": _listed(review_set, review_set.own),
            "ranks_received": _ranks_received(review_set),
            "url": [review_set.urls.get(author) for author in review_set.authors],
        },
        criteria={
            "id": [criterion.id for criterion in review_set.rubric],
            "label": [criterion.label for criterion in review_set.rubric],
        },
        reviewers={
            "id": review_set.reviewers,
            "name": [people[each].name if each in people else None for each in review_set.reviewers],
            "reviews_done": done.tolist(),
            "reviews_assigned": np.maximum(done, review_set.reviews_assigned).tolist(),
            "reviews_excluded": [review_set.reviews_excluded.get(each, 0) for each in review_set.reviewers],
        },
        findings=[*_status_findings(review_set, statuses), *_separate_groups(review_set)],
    )


def _identity(person: Person) -> dict[str, str | None]:
    return {name: getattr(person, name) for name in _IDENTITY}


def _status(received: int, members: list[Person]) -> str:
    if received:
        return "reviewed" if received > 1 else "few_reviews"
    return "not_submitted" if all(member.submitted is False for member in members) else "not_reviewed"


def _listed(review_set: ReviewSet, reviews: Reviews) -> list[list[ReceivedReviewJson]]:
    ids = [criterion.id for criterion in review_set.rubric]
    listed: list[list[ReceivedReviewJson]] = [[] for _ in review_set.authors]
    totals = numbers(np.where(review_set.weights > 0, reviews.scores, 0) @ review_set.weights)
    for author, reviewer, label, total, scores in zip(
        reviews.author.tolist(),
        reviews.reviewer.tolist(),
        reviews.label,
        totals,
        reviews.scores.tolist(),
        strict=True,
    ):
        listed[author].append(
            {
                "reviewer": None if reviewer == HIDDEN else review_set.reviewers[reviewer],
                "review": label or None,
                "total": total,
                "scores": {
                    id_: score if score == score else None for id_, score in zip(ids, scores, strict=True)
                },
            }
        )
    return listed


def _ranks_received(review_set: ReviewSet) -> list[list[ReceivedRankJson]]:
    rankings = review_set.rankings
    listed: list[list[ReceivedRankJson]] = [[] for _ in review_set.authors]
    by_peer = np.flatnonzero(~rankings.is_self)
    columns = (rankings.author, rankings.reviewer, *places_in_rankings(rankings))
    for index, author, reviewer, place, size in zip(
        by_peer.tolist(), *(column[by_peer].tolist() for column in columns), strict=True
    ):
        name = None if reviewer == HIDDEN else review_set.reviewers[reviewer]
        listed[author].append(
            {"reviewer": name, "review": rankings.label[index] or None, "rank": place, "out_of": size}
        )
    return listed


def _status_findings(review_set: ReviewSet, statuses: list[str]) -> list[Finding]:
    findings = []
    for status, (severity, message, action) in _STATUS_FINDINGS.items():
        concerned = np.flatnonzero(np.array(statuses) == status)
        if not len(concerned):
            continue
        if not np.isnan(review_set.instructor_grades[concerned]).any():
            severity, action = "info", "Your own grade stands."
        ids = tuple(review_set.authors[author] for author in concerned)
        sentence = message.format(count_of(len(ids), "submission"))
        findings.append(Finding(status, severity, sentence, action, students=ids))
    return findings


def _separate_groups(review_set: ReviewSet) -> list[Finding]:
    """Ratings compare across groups only through a shared reviewer; ranks, through a shared ranking."""
    author, reviewer, review = peer_judgements(review_set)
    link = reviewer if len(review_set.peer) else review
    if (link == HIDDEN).any():
        return []
    count = len(review_set.authors)
    size = count + int(link.max()) + 1
    graph = coo_array((np.ones(len(author)), (author, count + link)), shape=(size, size))
    group_sizes = np.bincount(connected_components(graph, directed=False)[1][np.unique(author)])
    groups = np.count_nonzero(group_sizes)
    if groups == 1 or group_sizes.max() == 1:
        return []
    message = (
        f"The class falls into {groups:,} groups with no reviewer in common, so a strong group cannot be "
        "told from a generous one, and comparisons between groups are less certain than those within."
    )
    action = "Grade a few submissions in each group yourself, or assign reviews across groups."
    return [Finding("disconnected_groups", "warning", message, action)]

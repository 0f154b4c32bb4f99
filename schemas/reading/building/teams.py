"""Ratings inside teams: who is in which team."""

import hashlib
from collections import defaultdict
from dataclasses import replace

import numpy as np

from schemas.findings import count_of
from schemas.reading.building.entries import MOST_LISTED, Entries, named
from schemas.reading.building.reading_log import ReadingLog
from schemas.review_set import HIDDEN, ReviewSet

_LARGEST_TEAM = 12
_RATED_SHARE = 0.7  # of a group's pairs; the rest are members who did not answer


def with_teams(review_set: ReviewSet, rate_teammates: bool, staff: Entries, log: ReadingLog) -> ReviewSet:
    teams = _teams_of_authors(review_set, rate_teammates)
    known = {*teams, *teams.values(), *review_set.reviewers, *(person.id for person in review_set.roster)}
    if teams and (unknown := [id_ for id_ in named(staff.people, staff.author) if id_ not in known]):
        message = f"The instructor marked {count_of(len(unknown), 'id')} that no student or known team has."
        action = "If they are teams, add a roster that gives each student's team."
        log.note("unknown_teams", "action", message, action, students=tuple(unknown[:MOST_LISTED]))
    return replace(review_set, teams=teams)


def _teams_of_authors(review_set: ReviewSet, rate_teammates: bool) -> dict[str, str]:
    """By author. Without teams on the roster, a closed group in which everyone rates everyone is one."""
    authors = set(review_set.authors)
    listed = {person.id: person.team for person in review_set.roster if person.team}
    if not len(review_set.peer):
        return {}
    if listed:
        return {id_: team for id_, team in listed.items() if id_ in authors} if rate_teammates else {}
    groups = _closed_groups(review_set)
    return dict(sorted((member, _group_id(members)) for members in groups for member in members))


def _closed_groups(review_set: ReviewSet) -> list[list[str]]:
    place = {id_: index for index, id_ in enumerate(review_set.authors)}
    as_author = np.array([*(place.get(id_, HIDDEN) for id_ in review_set.reviewers), HIDDEN])
    author, rater = review_set.peer.author, as_author[review_set.peer.reviewer]
    if (rater == HIDDEN).any():
        return []
    # Each takes the lowest label among those it is linked to; in a team that settles within a few steps.
    label = np.arange(len(place))
    for _ in range(3):
        np.minimum.at(label, author, label[rater])
        np.minimum.at(label, rater, label[author])
    size = np.bincount(label)
    pairs = int((size * (size - 1)).sum())
    if (label[author] != label[rater]).any() or len(author) < _RATED_SHARE * pairs:
        return []
    if (size > 2).sum() < 2 or size.max() > _LARGEST_TEAM:
        return []
    groups = defaultdict(list)
    for id_, number in zip(review_set.authors, label.tolist(), strict=True):
        groups[number].append(id_)
    return [members for members in groups.values() if len(members) > 1]


def _group_id(members: list[str]) -> str:
    """From the members, so that a mark never passes to another group when a later export has more."""
    return "group-" + hashlib.sha256("\n".join(members).encode()).hexdigest()[:8]

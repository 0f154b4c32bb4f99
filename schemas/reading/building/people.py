"""Who is who: each row's role, and the class's authors and reviewers."""

import re
from dataclasses import dataclass, replace

import numpy as np

from schemas.findings import count_of
from schemas.reading.building.entries import (
    CALIBRATION,
    INSTRUCTOR,
    MOST_LISTED,
    PEER,
    SELF,
    STAFF_WORDS,
    UNSTATED,
    Entries,
    named,
)
from schemas.reading.building.reading_log import ReadingLog, listed_rows
from schemas.reading.cells import folded
from schemas.review_set import HIDDEN, Indexes, Mask, Person

_STAFF_NAME = re.compile(rf"(?:{'|'.join(word for word in STAFF_WORDS if word != 'ta')})[ _-]?\d*")


@dataclass(frozen=True)
class Cohort:
    authors: tuple[str, ...]
    reviewers: tuple[str, ...]
    roster: tuple[Person, ...]
    author_index: Indexes  # [person of Entries.people], into authors
    reviewer_index: Indexes  # the same into reviewers, or HIDDEN


def with_staff_roles(entries: Entries, log: ReadingLog) -> Entries:
    """The roles that need no roster."""
    author, reviewer, role = entries.author, entries.reviewer, entries.role.copy()
    is_staff_name = np.bincount(author, minlength=len(entries.people)) == 0
    for place in np.flatnonzero(is_staff_name).tolist():
        is_staff_name[place] = bool(_STAFF_NAME.fullmatch(folded(entries.people[place])))
    if (by_staff := (role == UNSTATED) & is_staff_name[reviewer]).any():
        role[by_staff] = INSTRUCTOR
        log.note(
            "instructor_by_name",
            "info",
            "Rows from a reviewer named like 'instructor' or 'tutor' were read as the instructor's.",
            "Add a role column to say otherwise.",
        )
    role[(role == UNSTATED) & ~np.isnan(entries.reference)] = CALIBRATION
    return replace(entries, role=role)


def assign_roles(
    entries: Entries, roster: list[Person], within_teams: bool, log: ReadingLog
) -> tuple[Entries, bool]:
    """With a role for every entry; and whether members rate their teammates, as `within_teams` may state."""
    author, reviewer, role = entries.author, entries.reviewer, entries.role.copy()
    own_work, teammates = _inside_team(entries, roster)
    # Where most reviews stay inside teams, members are judging one another and not a shared submission.
    within_teams = within_teams or bool(2 * teammates.sum() > ((role <= PEER) & ~own_work).sum())
    if within_teams:
        teammates[:] = False
    if (mislabelled := (role == PEER) & own_work & (entries.scored | entries.ranked)).any():
        log.note(
            "peer_is_author",
            "warning",
            f"Read {count_of(int(mislabelled.sum()), 'peer score')} for one's own work as self-ratings.",
            "Check the ids in these rows.",
            rows=listed_rows(entries.row[mislabelled]),
            **entries.take(mislabelled).concerned(),
        )
    role[((role == PEER) & own_work) | ((role == UNSTATED) & (own_work | teammates))] = SELF
    role[role == UNSTATED] = PEER
    # A sample text is no student, so staff's scores for it are its reference.
    is_sample = np.isin(author, author[role == CALIBRATION]) & ~np.isin(author, author[role <= SELF])
    marks_sample = is_sample & (role == INSTRUCTOR)
    role[marks_sample] = CALIBRATION
    unnamed_self = (role == SELF) & (reviewer == 0) & np.isin(author, reviewer[role == PEER])
    assigned = replace(
        entries,
        role=role,
        reviewer=np.where(unnamed_self, author, np.where(marks_sample, 0, reviewer)),
        score=np.where(marks_sample, np.nan, entries.score),
        reference=np.where(marks_sample, entries.score, entries.reference),
    )
    return assigned, within_teams


def _inside_team(entries: Entries, roster: list[Person]) -> tuple[Mask, Mask]:
    """[entry]: the work is the reviewer's or their team's; and, the author is a teammate."""
    place = {id_: index for index, id_ in enumerate(entries.people)}
    team = np.full(len(place), -1)
    for person in roster:
        if person.team and person.id in place:
            team[place[person.id]] = place.setdefault(person.team, len(place))
    theirs = team[entries.reviewer]
    own_work = (entries.reviewer != 0) & ((entries.reviewer == entries.author) | (theirs == entries.author))
    return own_work, (theirs >= 0) & (theirs == team[entries.author]) & ~own_work


def gather_cohort(
    entries: Entries,
    roster: list[Person],
    absent: tuple[str, ...],
    log: ReadingLog,
    *,
    is_given: bool,
    within_teams: bool,
) -> Cohort:
    """A roster that `is_given` by the caller should be complete, unlike the export's own."""
    authors = set(named(entries.people, entries.author[entries.role != CALIBRATION])) | set(absent)
    reviewers = named(entries.people, entries.reviewer[entries.role != INSTRUCTOR])
    teams = {person.team for person in roster if person.team}
    if within_teams:  # a team's id is then only where its mark goes
        authors -= teams - set(named(entries.people, entries.author[entries.role <= SELF]))
    by_team = not within_teams and bool(teams & authors)
    unit = {p.id: p.team if by_team and p.team and p.id not in authors else p.id for p in roster}
    # Those whom nobody reviewed belong in the report, provided that their ids are of the authors' kind.
    for ids in (reviewers, unit):
        candidates = {unit.get(id_, id_) for id_ in ids}
        candidates = candidates & teams if by_team else candidates
        if 2 * len(candidates & authors) > len(candidates):
            authors |= candidates
    authors |= {unit[person.id] for person in roster if person.submitted is not None}
    if within_teams:  # members who neither rated nor were rated still share their team's mark
        active = {person.team for person in roster if person.team and person.id in authors}
        authors |= {person.id for person in roster if person.team in active}
    involved = authors | set(reviewers)
    strangers = sorted(involved - unit.keys() - teams) if is_given else []
    if strangers and len(strangers) == len(involved):
        message = "Nobody on the roster is in the reviews, by any id, email or name."
        log.note("roster_unmatched", "action", message, "Check that it is this class's roster.")
    elif strangers:
        log.note(
            "not_in_roster",
            "warning",
            f"The roster lacks {count_of(len(strangers), 'id')} that the reviews have.",
            "Add them, spelled as in the export; a spreadsheet may have dropped leading zeros.",
            students=tuple([id_ for id_ in strangers if id_ in authors][:MOST_LISTED]),
            reviewers=tuple([id_ for id_ in strangers if id_ not in authors][:MOST_LISTED]),
        )
    in_order = tuple(sorted(authors))
    return Cohort(
        in_order,
        reviewers,
        tuple(person for person in roster if person.id in involved or person.team in authors),
        _places(entries.people, in_order),
        _places(entries.people, reviewers),
    )


def _places(people: list[str], among: tuple[str, ...]) -> Indexes:
    place = {id_: index for index, id_ in enumerate(among)}
    return np.array([place.get(id_, HIDDEN) for id_ in people], np.intp)

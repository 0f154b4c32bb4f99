"""Two numberings that both count from 1, such as teams and students: reviewer 1 need not be author 1."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

import numpy as np

from schemas.errors import UnfittableError
from schemas.questions import Choice, Question
from schemas.reading.building.entries import PEER, SELF, Entries, group, named, renamed
from schemas.reading.building.reading_log import ReadingLog
from schemas.reading.cells import words
from schemas.review_set import Person

TEAM, WORK, REVIEWER = "Team", "Work", "Reviewer"
_TEAM_WORDS = {"team", "group"}
_WORK_WORDS = {"paper", "essay", "submission", "work", "project", "poster", "document", "script", "text"}


@dataclass(frozen=True)
class Numbered:
    entries: Entries
    teams: Mapping[str, str]  # a team's number -> its name, where a student could have that number

    def roster(self, people: tuple[Person, ...]) -> tuple[Person, ...]:
        return tuple(replace(p, team=name) if (name := self.teams.get(p.team or "")) else p for p in people)


def tell_numberings_apart(
    entries: Entries,
    roster: tuple[Person, ...],
    headers: Mapping[str, tuple[str, ...]],
    stated: str | None,
    log: ReadingLog,
) -> Numbered:
    """Where the numberings are separate, one side's numbers get a word: 'Team 1', 'Reviewer 1'."""
    is_student = entries.role <= SELF
    authors = set(named(entries.people, entries.author[is_student]))
    reviewers = {id_ for id_ in named(entries.people, entries.reviewer[is_student]) if id_.isdecimal()}
    students = {person.id for person in roster}
    teams = {person.team for person in roster if person.team and person.team.isdecimal()}
    if not (teams & (students | reviewers) and _are_counted(teams)):
        teams = set()
    team_names = _prefixed(TEAM, teams)
    if stated != "shared" and teams and authors <= teams and len(students) > len(teams):
        by_teams = stated is None and reviewers <= teams
        _note(TEAM, log)
        return Numbered(renamed(entries, team_names, team_names if by_teams else {}), team_names)
    if stated and not authors & reviewers:
        message = "The choice of numbering changed nothing: no author and reviewer have the same number."
        log.note("option_unused", "info", message, "It can be left out.")
        return Numbered(entries, team_names)
    about = [set(words(" ".join(headers.get(side, ()))).split()) for side in ("author", "reviewer")]
    kinds = about[0] - about[1]
    if stated == "shared" or not (stated or _may_be_separate(entries, authors, reviewers)):
        return Numbered(entries, team_names)
    if not stated and not _is_plainly_separate(entries, authors, reviewers, kinds):
        raise _ask(authors, reviewers)
    # Students keep their numbers, which a roster or a gradebook may use.
    if kinds & _TEAM_WORDS or (len(reviewers) > len(authors) and reviewers <= students):
        word = TEAM if kinds & _TEAM_WORDS else WORK
        _note(word, log)
        return Numbered(renamed(entries, _prefixed(word, entries.people), {}), team_names)
    _note(REVIEWER, log)
    return Numbered(renamed(entries, {}, _prefixed(REVIEWER, reviewers)), team_names)


def _prefixed(word: str, ids: Collection[str]) -> dict[str, str]:
    return {id_: f"{word} {id_}" for id_ in ids if id_.isdecimal()}


def _are_counted(ids: Collection[str]) -> bool:
    """Whether they look like 1, 2, 3 with a few gaps, and not like student numbers."""
    return bool(ids) and all(id_.isdecimal() and int(id_) <= 2 * len(ids) + 1 for id_ in ids)


def _are_about_the_same(authors: set[str], reviewers: set[str]) -> bool:
    return len(authors & reviewers) >= 0.7 * max(len(authors), len(reviewers))


def _may_be_separate(entries: Entries, authors: set[str], reviewers: set[str]) -> bool:
    """Whether the reviews of 'one's own work' could be coincidences."""
    is_same = (entries.author == entries.reviewer) & (entries.author != 0)
    if not (_are_counted(authors) and _are_counted(reviewers)) or (entries.role == SELF).any():
        return False
    is_student = entries.role <= PEER
    own = len(np.unique(entries.author[is_same & is_student]))
    if not own:
        return False
    if not _are_about_the_same(authors, reviewers):
        return True
    by_chance = len(group(entries.author[is_student], entries.reviewer[is_student])[1]) / len(authors)
    return 2 * own < len(authors & reviewers) and own <= 3 * by_chance


def _is_plainly_separate(entries: Entries, authors: set[str], reviewers: set[str], kinds: set[str]) -> bool:
    are_called_peers = bool((entries.role[entries.author == entries.reviewer] == PEER).all())
    is_said = are_called_peers or bool(kinds & (_TEAM_WORDS | _WORK_WORDS))
    return is_said and not _are_about_the_same(authors, reviewers)


def _ask(authors: set[str], reviewers: set[str]) -> UnfittableError:
    number = min(authors & reviewers, key=int)
    return UnfittableError(
        f"The {len(authors):,} authors and the {len(reviewers):,} reviewers are both numbered, "
        "so some reviews may or may not be self-ratings.",
        fix="Say whether the two share one numbering.",
        code="numbering",
        question=Question(
            "numbering",
            f"Is reviewer {number} the same as author {number}?",
            (
                Choice("No: reviewers have numbers of their own", {"numbering": "separate"}),
                Choice("Yes: such a review is a self-rating", {"numbering": "shared"}),
            ),
        ),
    )


def _note(word: str, log: ReadingLog) -> None:
    message = f"{word}s have numbers of their own, so they are called '{word} 1' and so on."
    log.note("separate_numbering", "info", message, "If that is wrong, say that the numbering is shared.")

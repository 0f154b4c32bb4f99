"""Which learner of the LMS is which student of a report. A wrong guess shows one student another's marks."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from schemas.api.lti import Learner
from schemas.review_set import Person

# Shorter numbers are as likely to be an export's own row numbers.
STUDENT_NUMBER_DIGITS = 5

Key = tuple[str, str]  # a kind of identifier, and its value

NOT_FOUND = "No student of the course has this id or email address."
AMBIGUOUS = "The id or email address fits more than one student."
CONTRADICTED = "The id fits a student of the course who has another email address."


@dataclass(frozen=True)
class Matching:
    pairs: tuple[tuple[Person, Learner], ...]
    unmatched: tuple[tuple[Person, str], ...]  # each with the reason
    absent: tuple[Learner, ...]  # learners who were paired with nobody


def match(people: Sequence[Person], learners: Sequence[Learner]) -> Matching:
    """Pair those who share an identifier with each other and with nobody else. Names never count."""
    holders: dict[Key, set[Learner]] = defaultdict(set)
    for learner in learners:
        for key in _learner_keys(learner):
            holders[key].add(learner)
    # A few numbers can agree by chance; most of a class cannot.
    numbered = 2 * sum(("student number", person.id) in holders for person in people) > len(people)
    candidates = [
        {learner for key in _person_keys(person, numbered) for learner in holders.get(key, ())}
        for person in people
    ]
    claims = Counter(learner for found in candidates for learner in found)

    pairs, unmatched = [], []
    for person, found in zip(people, candidates, strict=True):
        if not found:
            unmatched.append((person, NOT_FOUND))
            continue
        learner, *others = found
        if others or claims[learner] > 1:
            unmatched.append((person, AMBIGUOUS))
        elif person.email and learner.email and _email(person.email) != _email(learner.email):
            unmatched.append((person, CONTRADICTED))
        else:
            pairs.append((person, learner))
    paired = {learner for _, learner in pairs}
    return Matching(tuple(pairs), tuple(unmatched), tuple(each for each in learners if each not in paired))


def _learner_keys(learner: Learner) -> list[Key]:
    keys = [
        ("lms", learner.user_id),
        ("lms", learner.canvas_user_id),
        ("student number", learner.student_number),
        ("email", learner.email and _email(learner.email)),
    ]
    return [(kind, value) for kind, value in keys if value]


def _person_keys(person: Person, numbered: bool) -> list[Key]:
    if person.lms_user_id:
        return [("lms", person.lms_user_id)]
    keys = [("email", _email(address)) for address in (person.email, person.id) if address]
    if not person.id.isdigit():
        # A bare number is never taken for the LMS's user id: Moodle counts its users from 1 as well.
        keys += [("lms", person.id), ("student number", person.id)]
    elif numbered and len(person.id) >= STUDENT_NUMBER_DIGITS:
        keys.append(("student number", person.id))
    return keys


def _email(address: str) -> str:
    # Not casefold(), which makes distinct addresses such as strauß@ and strauss@ equal.
    return address.strip().lower()

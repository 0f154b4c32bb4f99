"""Typed names that may be one student, such as 'Ada' and 'Ada Ash'. They are never joined unasked."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import islice

import numpy as np

from schemas.findings import Finding, count_of
from schemas.questions import Choice, Question
from schemas.reading.building.entries import MOST_LISTED
from schemas.reading.cells import folded, quoted, spelling_key
from schemas.review_set import HIDDEN, Rankings, Reviews, ReviewSet

CODE = "similar_names"
_MOST_CANDIDATES = 5
_SHORTEST_MISTYPED = 4  # letters: 'Bo' and 'Jo' are two names
_LONGEST_NAME = 60
_DIGIT, _WORD = re.compile(r"\d"), re.compile(r"[^\W_]+")

Words = tuple[str, ...]


def names_in_doubt(review_set: ReviewSet) -> set[str]:
    asked = (finding for finding in review_set.findings if finding.code == CODE)
    return {id_ for finding in asked for id_ in (*finding.students, *finding.reviewers)}


def with_name_questions(
    review_set: ReviewSet, settled: Mapping[str, str], only: set[str] | None = None
) -> ReviewSet:
    """With a question for each name that is in doubt. `settled` are the answers so far."""
    answered = set(map(spelling_key, settled))
    doubts = {
        typed: meant
        for typed, meant in _doubts(review_set).items()
        if spelling_key(typed) not in answered and (only is None or typed in only)
    }
    findings = [finding for finding in review_set.findings if finding.code != CODE]
    questions = [question for question in review_set.questions if question.code != CODE]
    if doubts:
        message = f"{count_of(len(doubts), 'name')} may be another spelling of someone else's."
        action = "Say who is who. Until then they count as further students, and there is no gradebook."
        authors = set(review_set.authors)
        students = tuple(id_ for id_ in doubts if id_ in authors)
        reviewers = tuple(id_ for id_ in doubts if id_ not in authors)
        findings.append(Finding(CODE, "action", message, action, students, reviewers))
        questions += _questions(dict(islice(doubts.items(), MOST_LISTED)), settled, review_set)
    return replace(review_set, findings=tuple(findings), questions=tuple(questions))


def _questions(
    doubts: dict[str, list[str]], settled: Mapping[str, str], review_set: ReviewSet
) -> Iterator[Question]:
    names = {person.id: person.name or person.id for person in review_set.roster}

    def choice(label: str, joins: Mapping[str, str]) -> Choice:
        return Choice(label, {"joined_names": {**settled, **joins}})

    plain = {typed: meant[0] for typed, meant in doubts.items() if len(meant) == 1}
    for position, (typed, candidates) in enumerate(doubts.items()):
        choices = [choice(names.get(meant, meant), {typed: meant}) for meant in candidates]
        choices.append(choice("Someone else", {typed: typed}))
        if position == 0 and len(plain) > 1:
            choices.append(choice(f"Join all {len(plain)} names that have only one near match", plain))
        yield Question(CODE, f"Who is {quoted(typed)}?", tuple(choices), option="joined_names")


def _doubts(review_set: ReviewSet) -> dict[str, list[str]]:
    """Each doubtful id, with those it may mean."""
    names = {person.id: person.name or person.id for person in review_set.roster}
    suspects = {id_: found for id_ in _seldom_used(review_set, names) if (found := _words(id_))}
    if not suspects:
        return {}
    # Only names that share a word with a suspect can be near it; a lone word may be two run together.
    lone = [name[0] for name in suspects.values() if len(name) == 1]
    shared = {word for name in suspects.values() for word in name}
    shared.update(word[:end] for word in lone for end in range(1, len(word)))
    every = (
        (id_, _words(names.get(id_, id_))) for id_ in sorted({*review_set.authors, *review_set.reviewers})
    )
    spelled = {id_: name for id_, name in every if not shared.isdisjoint(name) or (lone and len(name) == 1)}
    pairs = list(_near_pairs(spelled))
    received, given = _links(review_set, {id_ for pair in pairs for id_ in pair})
    doubts = defaultdict(list)
    for one, other in pairs:
        # Whoever reviewed both, or each other, knew them as two.
        if received[one] & received[other] or given[one] & given[other]:
            continue
        if other in received[one] or one in received[other]:
            continue
        uses = {id_: len(received[id_]) + len(given[id_]) for id_ in (one, other)}
        typed, meant = sorted(uses, key=lambda id_: (id_ in names, uses[id_], len(spelled[id_]), id_))
        share_a_side = (received[typed] and received[meant]) or (given[typed] and given[meant])
        is_rare = 2 * uses[typed] <= uses[meant] or not share_a_side
        if typed in suspects and (is_rare or meant in names or spelled[typed] == spelled[meant]):
            doubts[typed].append(meant)
    return {
        typed: sorted(usual)[:_MOST_CANDIDATES]
        for typed in sorted(doubts)
        if (usual := [meant for meant in doubts[typed] if meant not in doubts])
    }


def _seldom_used(review_set: ReviewSet, listed: Mapping[str, str]) -> list[str]:
    """Ids that a roster lacks; without one, those that only review, are only reviewed, or are rare."""
    uses = Counter[str]()
    for ids, side in ((review_set.authors, "author"), (review_set.reviewers, "reviewer")):
        index = np.concatenate([getattr(part, side) for part in (review_set.peer, review_set.rankings)])
        counts = np.bincount(index[index != HIDDEN], minlength=len(ids)).tolist()
        uses.update(dict(zip(ids, counts, strict=True)))
    both = set(review_set.authors) & set(review_set.reviewers)
    few = np.quantile(list(uses.values()) or [0], 0.9) / 2
    return [
        id_
        for id_, count in uses.items()
        if id_ not in listed and (listed or count <= few or id_ not in both)
    ]


def _words(name: str) -> Words:
    """Sorted, and without accents. Empty for an id with digits, where one character tells people apart."""
    if len(name) > _LONGEST_NAME or _DIGIT.search(name):
        return ()
    letters = folded(name)
    if not letters.isascii():
        letters = "".join(c for c in unicodedata.normalize("NFKD", letters) if not unicodedata.combining(c))
    if "@" in letters:
        return (letters,)
    return tuple(sorted(_WORD.findall(letters.replace("'", ""))))


def _near_pairs(spelled: dict[str, Words]) -> Iterator[tuple[str, str]]:
    """Ids with the same words, with one word left out or cut to its initial, or with one letter mistyped."""
    whole, mistyped = defaultdict(list), defaultdict(list)
    for id_, name in spelled.items():
        whole[name].append(id_)
        for variant in _with_a_letter_less(name):
            mistyped[variant].append(id_)
    pairs = {(a, b) for ids in mistyped.values() if len(ids) <= _MOST_CANDIDATES for a in ids for b in ids}
    for id_, name in spelled.items():
        shorter = (name, *_shortened(name))
        pairs.update((id_, other) for variant in shorter for other in whole.get(variant, ()))
    yield from sorted({(min(pair), max(pair)) for pair in pairs if pair[0] != pair[1]})


def _shortened(name: Words) -> Iterator[Words]:
    for place, word in enumerate(name if len(name) > 1 else ()):
        rest = name[:place] + name[place + 1 :]
        yield from ((word,), rest, tuple(sorted((*rest, word[0]))), ("".join((word, *rest)),))


def _with_a_letter_less(name: Words) -> set[Words]:
    """Two names that share one of these differ by a letter that is missing, wrong or swapped."""
    variants = {name}
    for place, word in enumerate(name):
        # The last letter of a lone word is what tells 'TeamA' from 'TeamB'.
        cuts = range(len(word) - (len(name) == 1)) if len(word) >= _SHORTEST_MISTYPED else ()
        rest = name[:place] + name[place + 1 :]
        variants.update(tuple(sorted((*rest, word[:cut] + word[cut + 1 :]))) for cut in cuts)
    return variants


def _links(review_set: ReviewSet, ids: set[str]) -> tuple[defaultdict[str, set[str]], ...]:
    """For each of `ids`: who reviewed them, and whom they reviewed. Each hidden reviewer is another."""
    received, given = defaultdict[str, set[str]](set), defaultdict[str, set[str]](set)
    is_author = np.array([id_ in ids for id_ in review_set.authors])
    is_reviewer = np.array([*(id_ in ids for id_ in review_set.reviewers), False])
    hidden = Counter[str]()
    parts: tuple[Reviews | Rankings, ...] = (review_set.peer, review_set.rankings)
    for part in parts:
        wanted = is_author[part.author] | is_reviewer[part.reviewer]
        for author, reviewer in zip(
            part.author[wanted].tolist(), part.reviewer[wanted].tolist(), strict=True
        ):
            id_ = review_set.authors[author]
            hidden[id_] += 1
            by = f"{id_}\n{hidden[id_]}" if reviewer == HIDDEN else review_set.reviewers[reviewer]
            received[id_].add(by)
            given[by].add(id_)
    return received, given

"""Readings that would give a report, but the wrong one."""

from collections import Counter
from dataclasses import asdict

import numpy as np

from schemas.errors import UnfittableError
from schemas.options import Options
from schemas.questions import Choice, Question
from schemas.reading.building.entries import Entries, group
from schemas.reading.building.reading_log import ReadingLog
from schemas.reading.cells import listing, quoted, spelling_key
from schemas.reading.table import Table
from schemas.review_set import ReviewSet

_CONTRADICTIONS = "conflicting_duplicates"
_NO_LOSS = ("repeated_rows", "replaced_responses", "calibration_unusable")
_TELLS_APART = {"criterion": "criteria", "round": "drafts", "assignment": "assignments"}


def require_most_scores_used(review_set: ReviewSet, table: Table, options: Options, log: ReadingLog) -> None:
    lost = Counter[str]()
    for item in log.set_aside:
        lost[item["code"]] += item["count"] * (item["code"] not in _NO_LOSS)
    used = len(review_set.rankings) + sum(
        int((~np.isnan(part.scores)).sum()) for part in (review_set.peer, review_set.own)
    )
    read = used + lost.total()
    # Where a column is overlooked, only the scores that happen to differ contradict each other.
    if 2 * lost.total() <= read and lost[_CONTRADICTIONS] <= max(6, read / 4):
        return
    [(code, _)] = lost.most_common(1)
    finding = next((finding for finding in log.findings if finding.code == code), None)
    reason = next(item["reason"] for item in log.set_aside if item["code"] == code)
    question = None
    if code == _CONTRADICTIONS:
        question = _what_tells_apart(table, options)
    elif code == "off_scale":
        question = Question("scale", "What is the range of each peer score?", option="scale")
    raise UnfittableError(
        f"Of {read:,} scores, {lost.total():,} would be set aside, mostly scores {reason}.",
        fix=finding.action if finding else "Check how the columns are read.",
        code="mostly_set_aside",
        question=question,
    )


def _what_tells_apart(table: Table, options: Options) -> Question:
    def reading(name: str, header: str) -> dict[str, list[str]]:
        others = {key: [text for text in texts if text != header] for key, texts in options.columns.items()}
        return {key: texts for key, texts in others.items() if texts} | {name: [header]}

    return Question(
        "mostly_set_aside",
        "The same reviewer scored the same work several times. Which column tells those scores apart?",
        tuple(
            Choice(f"{quoted(header)} names different {things}", {"columns": reading(name, header)})
            for header in table.ignored[:4]
            for name, things in _TELLS_APART.items()
            if not table[name].any()
        ),
        option="columns",
    )


def require_one_rubric(peers: Entries, review_set: ReviewSet, table: Table, options: Options) -> None:
    """Criteria that no work has together are no one rubric, and adding them up would invent scores."""
    scored = ~np.isnan(review_set.peer.scores) & (review_set.weights > 0)
    listed = {spelling_key(entry.id) for entry in options.rubric}
    if len(review_set.rubric) < 2 or all(spelling_key(each.id) in listed for each in review_set.rubric):
        return
    together = (scored.T.astype(np.float32) @ scored.astype(np.float32)) > 0
    for _ in range(6):  # enough to link the most criteria that a rubric may have
        together = together @ together
    sets = np.unique(together[together.any(axis=1)], axis=0)
    if len(sets) < 2:
        return
    # Reviewers may share out one rubric's criteria, and then nearly every work has them all.
    has = np.zeros((len(review_set.authors), len(sets)), bool)
    np.logical_or.at(has, review_set.peer.author, scored @ sets.T)
    if has.all(axis=1).sum() >= 0.8 * has.any(axis=1).sum():
        return
    first = group(peers.criterion)[1]
    row = {peers.criteria[peers.criterion[entry]]: int(entry) for entry in first}
    ids = [each.id for each in review_set.rubric]
    rubrics = [
        sorted((ids[at] for at in np.flatnonzero(one)), key=lambda id_: row.get(id_, 0)) for one in sets
    ]
    rubrics.sort(key=lambda names: row.get(names[0], 0))
    raise UnfittableError(
        f"Some work was scored on {listing(rubrics[0])} and other work on {listing(rubrics[1])}, "
        "and no review has both.",
        fix="Say how they belong together.",
        code="several_rubrics",
        question=Question(
            "several_rubrics",
            "How do these criteria belong together?",
            _rubric_choices(rubrics, review_set, table, options),
        ),
    )


def _rubric_choices(
    rubrics: list[list[str]], review_set: ReviewSet, table: Table, options: Options
) -> tuple[Choice, ...]:
    def counting(names: list[str]) -> list[dict[str, object]]:
        stated = {entry.id: asdict(entry) for entry in options.rubric}
        return [
            {key: held for key, held in stated.get(each.id, {"id": each.id}).items() if held is not None}
            | ({} if each.id in names else {"weight": 0})
            for each in review_set.rubric
        ]

    choices = []
    if len({len(names) for names in rubrics}) == 1:
        joins = {new: old for names in rubrics[1:] for new, old in zip(names, rubrics[0], strict=True)}
        label = f"They are one rubric renamed: {listing(rubrics[1])} stand for {listing(rubrics[0])}"
        choices.append(Choice(label, {"joined_names": {**options.joined_names, **joins}}))
    if all(len(names) == 1 for names in rubrics) and not table["assignment"].any():
        mapping = {name: list(headers) for name, headers in options.columns.items() if name != "criterion"}
        if headers := table.headers.get("criterion"):
            choices.append(Choice("Each is an assignment", {"columns": mapping | {"assignment": [*headers]}}))
    choices += [Choice(f"Grade only {listing(names)}", {"rubric": counting(names)}) for names in rubrics[:4]]
    every = [name for names in rubrics for name in names]
    return (*choices, Choice("Add them all up, estimating what a work lacks", {"rubric": counting(every)}))

"""A Moodle Workshop, from a bundle of web-service replies."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import count, takewhile
from typing import Any

from schemas.findings import Finding, count_of
from schemas.option_fields import RubricEntry
from schemas.reading.formats.moodle_grading import Grading, Scores
from schemas.reading.formats.moodle_workshop import Assessment, Workshop, WorkshopSubmission, as_table
from schemas.reading.formats.replies import expecting, label_of, number_of, text_of
from schemas.reading.table import Table
from schemas.review_set import Person

Reply = dict[str, Any]

EVALUATION_PHASE = 40

_OVERRIDES_HIDDEN = Finding(
    "overrides_hidden",
    "warning",
    "Until its grading evaluation phase, Moodle's web services hide a workshop's grades and overrides.",
    "If you overrode a grade and then reopened the workshop, pull it again in that phase, or send a backup.",
)


def recognises(body: Reply) -> bool:
    return isinstance(body.get("workshop"), dict)


def read(bundle: Reply) -> Table:
    with expecting("Moodle"):
        return _read(bundle)


def _read(bundle: Reply) -> Table:
    about, forms = bundle["workshop"], bundle.get("forms") or {}
    strategy = about["strategy"]
    received = defaultdict(list)
    for item in bundle["assessments"]:
        form, percent = forms.get(text_of(item["id"])), number_of(item.get("grade"))
        scores = _scores(form, strategy) if form and percent is not None else {}
        weight = number_of(item.get("weight", 1)) or 0.0
        assessment = Assessment(text_of(item["id"]), text_of(item["reviewerid"]), weight, percent, scores)
        received[text_of(item["submissionid"])].append(assessment)
    first_form: Reply = next(iter(forms.values()), {"fields": []})
    workshop = Workshop(
        course=text_of(about.get("course")),
        id=text_of(about["id"]),
        strategy=strategy,
        title=label_of(about.get("name")) or "",
        site=str(bundle.get("site") or ""),
        module_id=text_of(about.get("coursemodule")),
        top_grade=number_of(about.get("grade")) or 100.0,
        dimensions=list(_dimensions(first_form, strategy)),
        error_map={
            int(name.removeprefix("map__idx_")): float(value)
            for name, value in _values(first_form["fields"]).items()
            if name.startswith("map__idx_")
        },
        submissions=[
            WorkshopSubmission(
                text_of(item["id"]),
                text_of(item["authorid"]),
                number_of(item.get("grade")),
                number_of(item.get("gradeover")),
                received[text_of(item["id"])],
            )
            for item in bundle["submissions"]
            if not item.get("example")
        ],
    )
    if int(about.get("phase", EVALUATION_PHASE)) < EVALUATION_PHASE:
        workshop.findings.append(_OVERRIDES_HIDDEN)
    if strategy == "rubric":
        _restore_lost_levels(workshop)
    users, roles = {}, {}
    for user in bundle.get("users") or ():
        id_ = text_of(user["id"])
        users[id_] = Person(id_, text_of(user.get("fullname")) or None, text_of(user.get("email")) or None)
        roles[id_] = {text_of(role.get("shortname")) for role in user.get("roles") or ()}
    return as_table(workshop, users, roles)


def _restore_lost_levels(workshop: Workshop) -> None:
    """Once a level's points are edited, the replies name no level for the assessments that chose it."""
    grading = workshop.grading()
    has_same_range = not any(grading.disagrees(item.scores, item.percent) for item in workshop.assessments())
    restored, lost = 0, []
    for submission in workshop.submissions:
        for place, item in enumerate(submission.assessments):
            if None in item.scores.values():
                scores = _with_lost_score(item, grading) if has_same_range else None
                submission.assessments[place] = replace(item, scores=scores or item.scores)
                restored += bool(scores)
                lost += [] if scores else [submission.author]
    edited = "A rubric level's points were edited after peers chose it."
    if restored:
        message = f"{edited} {count_of(restored, 'score')} kept the earlier points, as in Moodle."
        workshop.findings.append(Finding("level_edited", "info", message, "Nothing."))
    if lost:
        message = (
            f"{edited} Moodle's web services withhold that score in {count_of(len(lost), 'assessment')}."
        )
        action = "Send a backup, which has the scores, or give the level its earlier points again."
        students = tuple(sorted(set(lost)))
        workshop.findings.append(Finding("scores_lost", "action", message, action, students=students))


def _with_lost_score(item: Assessment, grading: Grading) -> Scores | None:
    """One lost score follows from the assessment's percentage. Levels are worth whole points."""
    lost = next(id_ for id_, score in item.scores.items() if score is None)
    criterion = next((each for each in grading.rubric if each.id == lost), None)
    if not criterion or criterion.low is None or criterion.high is None or item.percent is None:
        return None
    lowest, highest = (grading.percent({**item.scores, lost: end}) for end in (criterion.low, criterion.high))
    if lowest is None or highest is None:
        return None
    points = criterion.low + (criterion.high - criterion.low) * (item.percent - lowest) / (highest - lowest)
    scores = {**item.scores, lost: float(round(points))}
    fits = criterion.low <= round(points) <= criterion.high and not grading.disagrees(scores, item.percent)
    return scores if fits else None


def _values(pairs: list[Reply]) -> Reply:
    return {pair["name"]: pair["value"] for pair in pairs}


def _dimension_ids(fields: Reply) -> list[str]:
    return list(takewhile(bool, (text_of(fields.get(f"dimensionid__idx_{index}")) for index in count())))


def _levels(fields: Reply, index: int) -> dict[str, float]:
    """A rubric criterion's points by level id."""
    places = (f"__idx_{index}__idy_{level}" for level in count())
    return {
        text_of(fields[f"levelid{place}"]): number_of(fields[f"grade{place}"]) or 0.0
        for place in takewhile(lambda place: fields.get(f"levelid{place}"), places)
    }


def _dimensions(form: Reply, strategy: str) -> Iterator[RubricEntry]:
    fields = _values(form["fields"])
    ranges = {text_of(info["id"]): info for info in form.get("dimensionsinfo") or ()}
    for index, id_ in enumerate(_dimension_ids(fields)):
        label, weight = (
            label_of(fields.get(f"description__idx_{index}")),
            number_of(fields.get(f"weight__idx_{index}", 1)),
        )
        top = number_of(fields.get(f"grade__idx_{index}"))
        if strategy == "rubric":
            points = _levels(fields, index).values()
            yield RubricEntry(id_, label, min(points), max(points), 1.0)
        elif strategy == "numerrors":
            yield RubricEntry(id_, label, 0.0, 1.0, weight)
        elif top is not None and top < 0:  # minus the id of a scale, whose items count from 1
            yield RubricEntry(id_, label, 1.0, number_of(ranges.get(id_, {}).get("max")), weight)
        else:
            yield RubricEntry(id_, label, 0.0, top, weight)


def _scores(form: Reply, strategy: str) -> Scores:
    fields, current = _values(form["fields"]), _values(form.get("current") or [])
    scores: dict[str, float | None] = {}
    for index, id_ in enumerate(_dimension_ids(fields) if current else ()):
        score, level = number_of(current.get(f"grade__idx_{index}")), f"chosenlevelid__idx_{index}"
        if strategy == "rubric" and (level in current or f"gradeid__idx_{index}" in current):
            scores[id_] = _levels(fields, index).get(text_of(current.get(level)))
        elif score is not None:
            scores[id_] = max(score, 0.0) if strategy == "numerrors" else score  # a fail is -1
    return scores

"""A Moodle Workshop, from a bundle of web-service replies."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import count, takewhile
from typing import Any

from schemas.option_fields import RubricEntry
from schemas.reading.formats.moodle_workshop import (
    STAFF_ROLES,
    Assessment,
    Scores,
    Workshop,
    WorkshopSubmission,
    as_table,
)
from schemas.reading.formats.replies import expecting, label_of, number_of, text_of
from schemas.reading.table import Table
from schemas.review_set import Person

Reply = dict[str, Any]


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
        form = forms.get(text_of(item["id"]))
        scores = _scores(form, strategy) if form and item.get("grade") is not None else {}
        assessment = Assessment(
            text_of(item["id"]), text_of(item["reviewerid"]), number_of(item.get("weight")), scores
        )
        received[text_of(item["submissionid"])].append(assessment)
    workshop = Workshop(
        course=text_of(about.get("course")),
        id=text_of(about["id"]),
        strategy=strategy,
        top_grade=number_of(about.get("grade")) or 100.0,
        dimensions=list(_dimensions(next(iter(forms.values())), strategy)) if forms else [],
        submissions=[
            WorkshopSubmission(
                text_of(item["authorid"]),
                number_of(item.get("grade")),
                number_of(item.get("gradeover")),
                received[text_of(item["id"])],
            )
            for item in bundle["submissions"]
            if not item.get("example")
        ],
    )
    users, staff = {}, set()
    for user in bundle.get("users") or ():
        id_ = text_of(user["id"])
        users[id_] = Person(id_, text_of(user.get("fullname")) or None, text_of(user.get("email")) or None)
        if any(role.get("shortname") in STAFF_ROLES for role in user.get("roles") or ()):
            staff.add(id_)
    has_roles = any("roles" in user for user in bundle.get("users") or ())
    return as_table(workshop, users, staff if has_roles else None)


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
    scores = {}
    for index, id_ in enumerate(_dimension_ids(fields) if current else ()):
        score = number_of(current.get(f"grade__idx_{index}"))
        if strategy == "rubric":
            score = _levels(fields, index).get(text_of(current.get(f"chosenlevelid__idx_{index}")))
        elif strategy == "numerrors" and score is not None:
            score = max(score, 0.0)  # a fail is -1
        scores[id_] = score
    return scores

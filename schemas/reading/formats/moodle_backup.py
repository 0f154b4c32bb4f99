"""The workshops in a Moodle backup (.mbz)."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from xml.etree.ElementTree import Element

from schemas import limits
from schemas.errors import InputError
from schemas.option_fields import RubricEntry
from schemas.reading.formats.archive import xml_elements
from schemas.reading.formats.moodle_grading import Scores
from schemas.reading.formats.moodle_workshop import Assessment, Workshop, WorkshopSubmission, as_table
from schemas.reading.formats.replies import expecting, label_of, number_of, text_of
from schemas.reading.table import Table
from schemas.review_set import Person

MANIFEST = "moodle_backup.xml"
_WORKSHOP = re.compile(r"activities/workshop_\d+/workshop\.xml")
MEMBERS = re.compile(rf"(moodle_backup|users|roles|scales|course/roles)\.xml|{_WORKSHOP.pattern}")
_STRATEGIES = ("accumulative", "rubric", "numerrors")


def read(members: Mapping[str, bytes]) -> Table:
    with expecting("Moodle"):
        return _read(members)


def _read(members: Mapping[str, bytes]) -> Table:
    def elements(member: str, *tags: str) -> Iterator[Element]:
        return xml_elements(members.get(member, b"<none/>"), *tags)

    names = sorted(filter(_WORKSHOP.fullmatch, members))
    limits.enforce(len(names), limits.MAX_ASSIGNMENTS, "workshops", "Back up fewer at a time.")
    if not names:
        fix = "Back up the Workshop activity, or its course, with user data."
        raise InputError("This Moodle backup has no workshop.", fix=fix, code="no_workshop")
    if any(
        (_text(item, "name"), _text(item, "value")) == ("users", "0")
        for item in elements(MANIFEST, "setting")
    ):
        raise InputError(
            "This Moodle backup was made without user data, so it has no submissions or assessments.",
            fix="Tick 'Include enrolled users'. By default only a manager can; otherwise use peerlens pull.",
            code="no_user_data",
        )
    origin = {
        item.tag: _text(item, ".") for item in elements(MANIFEST, "original_course_id", "original_wwwroot")
    }
    scales = {item.get("id"): _text(item, "scale") for item in elements("scales.xml", "scale")}
    users = {person.id: person for person in map(_person, elements("users.xml", "user"))}
    role_names = {
        role.get("id"): {_text(role, "archetype"), _text(role, "shortname")} - {""}
        for role in elements("roles.xml", "role")
    }
    roles = defaultdict[str, set[str]](set)
    for item in elements("course/roles.xml", "assignment"):
        roles[_text(item, "userid")] |= role_names.get(_text(item, "roleid"), set())
    return Table.joined([as_table(_workshop(members, name, origin, scales), users, roles) for name in names])


def _text(element: Element, path: str) -> str:
    text = (element.findtext(path) or "").strip()
    return "" if text == "$@NULL@$" else text


def _person(user: Element) -> Person:
    name = text_of(f"{_text(user, 'firstname')} {_text(user, 'lastname')}")
    email, sis_id, login = (text_of(_text(user, tag)) or None for tag in ("email", "idnumber", "username"))
    return Person(text_of(user.get("id")), name or None, email, sis_id=sis_id, login=login)


def _workshop(
    members: Mapping[str, bytes], member: str, origin: Mapping[str, str], scales: Mapping[str | None, str]
) -> Workshop:
    content = members[member]
    # Read ahead, as a whole `workshop` element would hold every essay at once.
    [id_], [strategy] = (
        re.findall(pattern, content[: content.find(b"<submissions")])[:1]
        for pattern in (rb'<workshop\s+id="(\d{1,18})"', rb"<strategy>(\w+)</strategy>")
    )
    workshop = Workshop(text_of(origin.get("original_course_id")), id_.decode(), strategy.decode())
    workshop.site, workshop.module_id = origin.get("original_wwwroot", ""), re.findall(r"\d+", member)[0]
    # Every strategy's block is written, and those not in use can hold leftovers.
    form = f"workshopform_{workshop.strategy}"
    tags = [f"subplugin_workshopform_{name}_workshop" for name in _STRATEGIES]
    for element in xml_elements(content, "name", "grade", "submission", "examplesubmission", *tags):
        if element.tag == "name":
            workshop.title = workshop.title or label_of(_text(element, ".")) or ""
        elif element.tag == "grade":
            workshop.top_grade = number_of(_text(element, ".")) or 100.0
        elif element.tag == "submission":
            percent, override = (number_of(_text(element, name)) for name in ("grade", "gradeover"))
            assessments = [_assessment(item, f"{form}_grade") for item in element.iter("assessment")]
            submission_id, author = text_of(element.get("id")), text_of(_text(element, "authorid"))
            workshop.submissions.append(
                WorkshopSubmission(submission_id, author, percent, override, assessments)
            )
        elif element.tag == "examplesubmission":
            attempts = [
                _assessment(item, f"{form}_examplegrade") for item in element.iter("exampleassessment")
            ]
            workshop.examples.append((_scores(element, f"{form}_referencegrade"), attempts))
        else:
            dimensions = element.iter(f"{form}_dimension")
            workshop.dimensions += [_dimension(item, workshop.strategy, scales) for item in dimensions]
            for item in element.iter(f"{form}_map"):
                workshop.error_map[int(_text(item, "nonegative"))] = float(_text(item, "grade"))
    return workshop


def _dimension(element: Element, strategy: str, scales: Mapping[str | None, str]) -> RubricEntry:
    id_, label = text_of(element.get("id")), label_of(_text(element, "description"))
    weight, top = number_of(_text(element, "weight")), number_of(_text(element, "grade"))
    if strategy == "rubric":
        points = [
            number_of(_text(level, "grade")) or 0.0 for level in element.iter("workshopform_rubric_level")
        ]
        return RubricEntry(id_, label, min(points), max(points), 1.0)
    if strategy == "numerrors":
        return RubricEntry(id_, label, 0.0, 1.0, weight)
    if top is not None and top < 0:  # minus the id of a scale, whose items count from 1
        items = scales.get(text_of(-top))
        return RubricEntry(id_, label, 1.0, items.count(",") + 1.0 if items else None, weight)
    return RubricEntry(id_, label, 0.0, top, weight)


def _scores(element: Element, tag: str) -> Scores:
    return {_text(grade, "dimensionid"): number_of(_text(grade, "grade")) for grade in element.iter(tag)}


def _assessment(element: Element, tag: str) -> Assessment:
    percent, weight = number_of(_text(element, "grade")), number_of(_text(element, "weight"))
    return Assessment(
        text_of(element.get("id")),
        text_of(_text(element, "reviewerid")),
        1.0 if weight is None else weight,
        percent,
        {} if percent is None else _scores(element, tag),
    )

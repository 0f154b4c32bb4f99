"""Canvas rubric assessments, from a bundle of its API's replies for one assignment."""

from collections import defaultdict
from dataclasses import replace
from typing import Any

from schemas.errors import InputError
from schemas.findings import Finding, count_of
from schemas.option_fields import RubricEntry
from schemas.reading.cells import as_text
from schemas.reading.formats.replies import expecting, label_of, number_of, text_of
from schemas.reading.table import Context, Table
from schemas.review_set import Person

Reply = dict[str, Any]

_ROLES = {"peer_review": "peer", "self_assessment": "self", "grading": "instructor"}


def recognises(body: Reply) -> bool:
    return isinstance(body.get("assignment"), dict) and "submissions" in body


def read(bundle: Reply) -> Table:
    with expecting("Canvas"):
        return _read(bundle)


def _read(bundle: Reply) -> Table:
    assignment, submissions = bundle["assignment"], bundle["submissions"]
    assessments = _assessments(assignment, bundle.get("rubric"))
    criteria = assignment.get("rubric") or bundle["rubric"].get("criteria") or bundle["rubric"]["data"]
    hides_points = (assignment.get("rubric_settings") or {}).get("hide_points")
    levels = {
        (criterion["id"], level["id"]): level.get("points")
        for criterion in (criteria if hides_points else ())
        for level in criterion.get("ratings") or ()
    }
    author_of = {text_of(submission["id"]): _author(submission, assignment) for submission in submissions}

    # A dict, because a group's review is stored once for each member.
    entries: dict[tuple[str, ...], None] = {}
    attempts = defaultdict(set)
    orphans = 0
    for assessment in assessments:
        role = _ROLES[assessment["assessment_type"]]
        if not (author := author_of.get(text_of(assessment["artifact_id"]))):
            orphans += 1
            continue
        reviewer = text_of(assessment.get("assessor_id"))
        review = "" if reviewer else text_of(assessment["id"])
        for rating in assessment["data"] or ():
            points = rating.get("points")
            if points is None:
                # A blank is stored with the id of the 0-point level, so that level proves nothing.
                points = levels.get((rating["criterion_id"], rating.get("id"))) or None
            entries[author, reviewer, review, role, text_of(rating["criterion_id"]), as_text(points)] = None
        if role == "peer":
            attempts[author].add(assessment.get("artifact_attempt"))
    if not attempts:
        raise _no_reviews(orphans)
    done = {entry[:2] for entry in entries if entry[3] == "peer"}
    for request in bundle.get("peer_reviews") or ():
        pair = (author_of.get(text_of(request.get("asset_id")), ""), text_of(request.get("assessor_id")))
        if all(pair) and pair not in done:
            entries[*pair, "", "peer", "", ""] = None

    context = Context(
        rubric=tuple(map(_criterion, criteria)),
        roster=_roster(bundle, set(attempts)),
        findings=_findings(
            orphans, sorted(author for author, seen in attempts.items() if len(seen - {None}) > 1)
        ),
        lms_grades={
            author_of[text_of(submission["id"])]: score
            for submission in submissions
            if (score := number_of(submission.get("score"))) is not None
        },
    )
    table = Table.of(
        ("author", "reviewer", "review", "role", "criterion", "score"), ((0, e) for e in entries)
    )
    named = table.filled(course=text_of(assignment.get("course_id")), assignment=text_of(assignment["id"]))
    return replace(named, context=context)


def _assessments(assignment: Reply, rubric: Reply | None) -> list[Reply]:
    if not rubric:
        raise InputError(
            "This Canvas assignment has no rubric, so its peer reviews have no scores.",
            fix="Attach a rubric before peers review.",
            code="no_rubric",
        )
    if "assessments" not in rubric or any("data" not in item for item in rubric["assessments"]):
        raise InputError(
            "Canvas returned the rubric without its assessments' scores.",
            fix="Use a teacher's token that may use include parameters, and ask for "
            "include[]=assessments&include[]=assignment_associations&style=full.",
            code="malformed_export",
        )
    # A rubric that several assignments share comes with the assessments of them all.
    ours = {
        text_of(association["id"])
        for association in rubric.get("associations") or ()
        if association["association_type"] == "Assignment"
        and text_of(association["association_id"]) == text_of(assignment["id"])
    }
    return [
        assessment
        for assessment in rubric["assessments"]
        if assessment.get("artifact_type", "Submission") == "Submission"
        and assessment["assessment_type"] in _ROLES
        and ("associations" not in rubric or text_of(assessment.get("rubric_association_id")) in ours)
    ]


def _no_reviews(orphans: int) -> InputError:
    cause = (
        "its assessments are of submissions that Canvas did not list"
        if orphans
        else "peers have not reviewed yet, left only comments, or used a rubric that was since replaced"
    )
    return InputError(
        f"Canvas has no peer's rubric scores for this assignment: {cause}.",
        fix="Try again once peers have filled in the rubric.",
        code="no_peer_reviews",
    )


def _author(submission: Reply, assignment: Reply) -> str:
    group = (submission.get("group") or {}).get("id")
    is_shared = group is not None and not assignment.get("grade_group_students_individually")
    return text_of(f"group-{text_of(group)}" if is_shared else submission["user_id"])


def _criterion(criterion: Reply) -> RubricEntry:
    high = number_of(criterion.get("points"))
    low = min([0.0, *(number_of(level.get("points")) or 0.0 for level in criterion.get("ratings") or ())])
    counts = high != 0 and not criterion.get("ignore_for_scoring")
    return RubricEntry(
        text_of(criterion["id"]), label_of(criterion.get("description")), low, high or None, float(counts)
    )


def _roster(bundle: Reply, reviewed: set[str]) -> tuple[Person, ...]:
    users = {text_of(user["id"]): user for user in bundle.get("users") or ()}
    # Nobody submits to an assignment that is handed in on paper.
    takes_submissions = any(submission.get("submitted_at") for submission in bundle["submissions"])
    roster = {}
    for submission in bundle["submissions"]:
        id_, author = text_of(submission["user_id"]), _author(submission, bundle["assignment"])
        user = (submission.get("user") or {}) | users.get(id_, {})
        submitted = author in reviewed or bool(submission.get("submitted_at")) or not takes_submissions
        name, email = text_of(user.get("name")) or None, text_of(user.get("email")) or None
        roster[id_] = Person(id_, name, email, id_, author if author != id_ else None, submitted)
        if author != id_:
            roster[author] = Person(
                author, text_of(submission["group"].get("name")) or None, submitted=submitted
            )
    return tuple(roster.values())


def _findings(orphans: int, redrafted: list[str]) -> tuple[Finding, ...]:
    unknown = Finding(
        "unknown_submission",
        "warning",
        f"Set aside {count_of(orphans, 'assessment')} of submissions that Canvas no longer lists.",
        "Nothing, if those students left the course.",
    )
    attempts = Finding(
        "different_attempts",
        "warning",
        f"Peers read different attempts of the work of {count_of(len(redrafted), 'student')}.",
        "Exclude the reviews of earlier attempts if the work changed much.",
        students=tuple(redrafted),
    )
    return tuple(finding for finding, applies in ((unknown, orphans), (attempts, redrafted)) if applies)

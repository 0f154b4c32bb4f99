"""Canvas rubric assessments, from a bundle of its API's replies for one assignment."""

from collections import defaultdict
from dataclasses import replace
from typing import Any

from schemas.errors import InputError
from schemas.findings import Finding, count_of
from schemas.option_fields import RubricEntry
from schemas.reading.cells import as_text
from schemas.reading.formats.canvas_groups import Group, groups_of
from schemas.reading.formats.replies import expecting, label_of, number_of, text_of
from schemas.reading.table import Context, Table
from schemas.review_set import Person

Reply = dict[str, Any]

_OTHER_ARTIFACTS = ("Assignment", "ModeratedGrading::ProvisionalGrade")  # their ids are no submission's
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
    groups = groups_of(bundle, assessments)
    author_of = {text_of(submission["id"]): _author(submission, groups) for submission in submissions}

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
    if not any(entry[3] == "peer" and entry[5] for entry in entries):
        raise _no_reviews(orphans, len({entry[:3] for entry in entries if entry[3] == "peer"}))
    done = {(entry[0], entry[1]) for entry in entries if entry[3] == "peer" and entry[1]}
    assigned = {
        (author_of.get(text_of(request.get("asset_id")), ""), text_of(request.get("assessor_id")))
        for request in bundle.get("peer_reviews") or ()
    }
    assigned = set(filter(all, assigned))
    entries |= {(*pair, "", "peer", "", ""): None for pair in sorted(assigned - done)}
    redrafted = sorted(author for author, seen in attempts.items() if len(seen - {None}) > 1)

    context = Context(
        rubric=tuple(map(_criterion, criteria)),
        roster=_roster(bundle, groups, set(attempts), {id_ for entry in entries for id_ in entry[:2]}),
        findings=(
            *_findings(orphans, redrafted),
            *_unassigned(done - assigned if assigned else set()),
            *_excused({_author(each, groups) for each in submissions if each.get("excused")} & set(attempts)),
        ),
        title=text_of(assignment.get("name")) or None,
        extra_credit=True,
        lms_grades={
            author_of[text_of(submission["id"])]: score
            for submission in submissions
            if (score := number_of(submission.get("score"))) is not None
        },
    )
    page = assignment.get("html_url")
    # Of a group's submissions, the first.
    urls = {
        _author(s, groups): f"{page}/submissions/{text_of(s['user_id'])}" for s in submissions[::-1] if page
    }
    table = Table.of(
        ("author", "reviewer", "review", "role", "criterion", "score", "url"),
        ((0, (*entry, urls.get(entry[0], ""))) for entry in entries),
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
        if assessment.get("artifact_type") not in _OTHER_ARTIFACTS
        and assessment["assessment_type"] in _ROLES
        and ("associations" not in rubric or text_of(assessment.get("rubric_association_id")) in ours)
    ]


def _no_reviews(orphans: int, reviews: int) -> InputError:
    if reviews:
        return InputError(
            f"This Canvas assignment has {count_of(reviews, 'peer review')}, with comments but no points.",
            fix="Let the rubric show points, and ask peers to give them.",
            code="no_peer_reviews",
        )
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


def _author(submission: Reply, groups: dict[str, Group]) -> str:
    user = text_of(submission["user_id"])
    return groups[user].id if user in groups else user


def _criterion(criterion: Reply) -> RubricEntry:
    high = number_of(criterion.get("points"))
    low = min([0.0, *(number_of(level.get("points")) or 0.0 for level in criterion.get("ratings") or ())])
    counts = high != 0 and not criterion.get("ignore_for_scoring")
    return RubricEntry(
        text_of(criterion["id"]), label_of(criterion.get("description")), low, high or None, float(counts)
    )


def _roster(
    bundle: Reply, groups: dict[str, Group], reviewed: set[str], involved: set[str]
) -> tuple[Person, ...]:
    users = {text_of(user["id"]): user for user in bundle.get("users") or ()}
    # Nobody submits to an assignment that is handed in on paper.
    takes_submissions = any(submission.get("submitted_at") for submission in bundle["submissions"])
    roster = {}
    for submission in bundle["submissions"]:
        id_, author = text_of(submission["user_id"]), _author(submission, groups)
        if users and id_ not in users and id_ not in involved and not submission.get("submitted_at"):
            continue  # the Test Student and inactive students have a submission, but are not listed
        user = (submission.get("user") or {}) | users.get(id_, {})
        submitted = author in reviewed or bool(submission.get("submitted_at")) or not takes_submissions
        name, email, sis_id, login = (
            text_of(user.get(key)) or None for key in ("name", "email", "sis_user_id", "login_id")
        )
        team = author if id_ in groups else None
        roster[id_] = Person(id_, name, email, id_, team, submitted, sis_id=sis_id, login=login)
        if team:
            roster[team] = Person(team, groups[id_].name or None, submitted=submitted)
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


def _excused(authors: set[str]) -> list[Finding]:
    finding = Finding(
        "excused_in_lms",
        "action",
        f"Canvas excuses {count_of(len(authors), 'submission')} that peers reviewed and Peerlens grades.",
        "Excuse them in Peerlens's column of the gradebook too.",
        students=tuple(sorted(authors)),
    )
    return [finding] if authors else []


def _unassigned(reviews: set[tuple[str, str]]) -> list[Finding]:
    """Canvas keeps a review's scores when the teacher takes the review back."""
    finding = Finding(
        "review_unassigned",
        "warning",
        f"Counted {count_of(len(reviews), 'review')} that Canvas holds scores for but no longer assigns.",
        "If you unassigned one to discard it, exclude it here too.",
        students=tuple(sorted({author for author, _ in reviews})),
        reviewers=tuple(sorted({reviewer for _, reviewer in reviews})),
    )
    return [finding] if reviews else []

"""Which students share a Canvas submission. A review of it is stored once for each of them."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from schemas.errors import InputError
from schemas.reading.formats.replies import text_of

Reply = dict[str, Any]


class Group(NamedTuple):
    id: str  # as an author
    name: str


def is_group_work(assignment: Reply) -> bool:
    is_individual = assignment.get("grade_group_students_individually")
    return assignment.get("group_category_id") is not None and not is_individual


def stated_group(submission: Reply) -> Reply | None:
    """Canvas records it when work is handed in online, so work on paper has none."""
    group: Reply = submission.get("group") or {}
    return None if group.get("id") is None else group


def groups_of(bundle: Reply, assessments: list[Reply]) -> dict[str, Group]:
    """By user id."""
    if bundle["assignment"].get("grade_group_students_individually"):
        return {}
    stated = {user["id"]: group for group in bundle.get("groups") or () for user in group["users"]}
    stated |= {each["user_id"]: own for each in bundle["submissions"] if (own := stated_group(each))}
    groups = {
        text_of(user): Group(text_of(f"group-{text_of(group['id'])}"), text_of(group.get("name")))
        for user, group in stated.items()
    }
    if is_group_work(bundle["assignment"]):
        others = [each for each in bundle["submissions"] if text_of(each["user_id"]) not in groups]
        for members in _sharing_reviews(others, assessments, bundle.get("peer_reviews") or []):
            first = min(members, key=lambda member: text_of(member["user_id"]).zfill(20))
            id_ = text_of(first["user_id"])
            group = Group(
                f"group-of-{id_}", f"Group of {text_of((first.get('user') or {}).get('name')) or id_}"
            )
            groups |= {text_of(member["user_id"]): group for member in members}
    return groups


def _sharing_reviews(
    submissions: list[Reply], assessments: list[Reply], requests: list[Reply]
) -> Iterator[list[Reply]]:
    """Submissions with the very same reviews, of which each reviewer was asked for only one."""
    received = defaultdict(set)
    for each in assessments:
        if each["assessment_type"] == "peer_review":
            ratings = (
                (item["criterion_id"], item.get("points"), item.get("comments"))
                for item in each["data"] or ()
            )
            received[text_of(each["artifact_id"])].add((text_of(each.get("assessor_id")), frozenset(ratings)))
    asked = defaultdict(list)
    for request in requests:
        asked[text_of(request.get("asset_id"))].append(text_of(request.get("assessor_id")))
    alike = defaultdict(list)
    for submission in submissions:
        if reviews := received.get(text_of(submission["id"])):
            alike[frozenset(reviews)].append(submission)
    for same_reviews, members in alike.items():
        if len(members) == 1:
            continue
        times = Counter(reviewer for member in members for reviewer in asked[text_of(member["id"])])
        if max(times[reviewer] for reviewer, _ in same_reviews) != 1:
            raise InputError(
                "This is group work, but Canvas's replies do not say who is in which group.",
                fix="Use peerlens pull with a token that may list the groups, or add them under 'groups'.",
                code="groups_unknown",
            )
        yield members

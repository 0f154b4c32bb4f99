"""Which of a workshop's reviewers are staff. Moodle stores a teacher's assessment as it does a peer's."""

from collections.abc import Mapping, Set

from schemas.findings import Finding, count_of

Roles = Mapping[str, Set[str]]  # by user id: short names and archetypes of their roles in the course

STAFF_ROLES = frozenset({"editingteacher", "teacher", "manager", "coursecreator"})


def find_staff(
    roles: Roles, authors: Set[str], weights: Mapping[str, float]
) -> tuple[set[str], list[Finding]]:
    """`weights` holds each reviewer's greatest assessment weight."""
    staff = {user for user, held in roles.items() if held & STAFF_ROLES}
    # Sites name roles as they like, so a student's role is also any that a student who submitted holds.
    student_roles = {"student"}.union(*(roles.get(author, ()) for author in authors - staff))
    others = weights.keys() - authors - staff
    staff |= {user for user in others if roles.get(user) and not roles[user] & student_roles}
    # A category's teacher and the administrator have no role here, but nor has a student who left.
    roleless = {user for user in others if not roles.get(user)}
    weighted = {user for user in roleless if weights[user] > 1}
    findings = [_taken_for_staff(sorted(weighted))] if weighted else []
    findings += [_taken_for_peers(sorted(roleless - weighted))] if roleless - weighted else []
    return staff | weighted, findings


def _taken_for_staff(users: list[str]) -> Finding:
    return Finding(
        "staff_by_weight",
        "info",
        f"Counted as staff {count_of(len(users), 'reviewer')} with no submission, no known role in the "
        "course and an assessment weight above 1.",
        "If one is a student, set their assessments' weight to 1 in Moodle.",
    )


def _taken_for_peers(users: list[str]) -> Finding:
    return Finding(
        "roles_unknown",
        "warning",
        f"Counted as peers {count_of(len(users), 'reviewer')} with no submission and no known role in the "
        "course.",
        "If one is a teacher, give their assessment a weight above 1 in Moodle, or exclude their reviews. "
        "A backup of the whole course has the roles.",
        reviewers=tuple(users),
    )

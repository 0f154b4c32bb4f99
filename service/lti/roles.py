"""Who teaches a launched course, and which of its learners they may see."""

from typing import Any, Literal

from schemas.api.lti import STAFF_ROLES, course_roles
from worker.lms.moodle import MoodleCourse
from worker.lms.site import Site, SiteError
from worker.lti.services import CourseServices, canvas_course_id, is_moodle
from worker.store.database import Store
from worker.store.lms_courses import connection_of
from worker.store.lti import LtiCourse


def launch_role(claims: dict[str, Any]) -> Literal["staff", "learner"] | None:
    roles = course_roles(claims["roles"])
    if roles & STAFF_ROLES:
        return "staff"
    return "learner" if "Learner" in roles else None


def visible_learners(store: Store, course: LtiCourse, claims: dict[str, Any]) -> frozenset[str] | None:
    """For a member of staff: None for the whole class, or else the LTI user ids of all whom they may see.

    It asks the LMS, and raises SiteError where a limit is possible and cannot be learned.
    """
    services = CourseServices(store, course)
    if str(claims["custom"]["canvas_section_restricted"]).lower() == "true":
        sections = claims["custom"]["canvas_section_ids"] or frozenset()
        return frozenset(each.user_id for each in services.learners() if each.canvas_sections & sections)
    if not course.members_url or canvas_course_id(course.members_url):
        return None
    try:
        learners = {each.user_id: each for each in services.learners()}
    except SiteError:
        if is_moodle(services.platform) or claims["platform"]["product_family_code"] == "moodle":
            raise
        return None
    # Moodle launches a non-editing teacher as an instructor, and lists them as a learner.
    listed = learners.pop(claims["sub"], None)
    if listed is None or listed.also_teaches:
        return None
    groups = _moodle_groups(store, course)
    own_groups = groups.get(claims["sub"], set())
    is_ungrouped = bool(groups) and not any(groups.values())
    return frozenset(id for id in learners if is_ungrouped or own_groups & groups.get(id, set()))


def _moodle_groups(store: Store, course: LtiCourse) -> dict[str, set[str]]:
    """By user. LTI does not carry them, so they are known only where the course is watched."""
    with store.reading() as session:
        connection = connection_of(session, course)
    if connection is None or connection.system != "moodle":
        return {}
    site = Site(connection.site, store.settings, deadline_seconds=20, outage_waits_seconds=())
    return MoodleCourse(site, store.vault.unseal(connection.token), course.lms_course).groups_by_user()

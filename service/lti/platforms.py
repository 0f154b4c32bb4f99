"""The API that installs Peerlens in a platform."""

from dataclasses import asdict
from typing import Any

from schemas.api.lti import (
    CourseLinkListSchema,
    CourseLinkSchema,
    InvitationSchema,
    PlatformChangeSchema,
    PlatformListSchema,
    PlatformSchema,
    ToolSchema,
)
from service.lti.tool import CANVAS_CUSTOM_FIELDS, SCOPES, tool_urls
from service.web.access import caller, requires_key
from service.web.blueprint import Blueprint
from service.web.context import settings, store
from worker.lms.site import check_secure_url
from worker.store.errors import NotFoundError
from worker.store.lms_courses import relink_course
from worker.store.lti import (
    LtiCourse,
    Platform,
    add_platform,
    find_courses,
    find_platforms,
    get_platform,
    issue_invitation,
)

blueprint = Blueprint("LTI", __name__, url_prefix="/v1/lti")


@blueprint.get("/tool")
@requires_key(admin=True)
@blueprint.response(200, ToolSchema)
def show_tool() -> dict[str, Any]:
    """What to enter in a platform to install Peerlens by hand."""
    urls = asdict(tool_urls(caller().tenant.id))
    return urls | {"scopes": SCOPES, "canvas_custom_fields": CANVAS_CUSTOM_FIELDS}


@blueprint.post("/invitations")
@requires_key(admin=True)
@blueprint.response(201, InvitationSchema)
def invite_platform() -> dict[str, Any]:
    """Make an address with which one platform can register itself."""
    with store().writing() as session:
        invitation, token = issue_invitation(session, caller().tenant.id)
    url = tool_urls(invitation.tenant_id).registration_url
    return {"registration_url": f"{url}?invitation={token}", "expires_at": invitation.expires_at}


@blueprint.post("/platforms")
@requires_key(admin=True)
@blueprint.arguments(PlatformSchema)
@blueprint.response(201, PlatformSchema)
def create_platform(given: dict[str, Any]) -> Platform:
    """Register a platform by hand."""
    for name in ("auth_url", "token_url", "keys_url"):
        check_secure_url(given[name], settings())
    with store().writing() as session:
        return add_platform(session, caller().tenant.id, **given)


@blueprint.get("/platforms")
@requires_key(admin=True)
@blueprint.response(200, PlatformListSchema)
def show_platforms() -> dict[str, Any]:
    """List the registered platforms."""
    with store().reading() as session:
        return {"platforms": find_platforms(session, caller().tenant.id)}


@blueprint.patch("/platforms/<opaque:platform_id>")
@requires_key(admin=True)
@blueprint.arguments(PlatformChangeSchema)
@blueprint.response(200, PlatformSchema)
def change_platform(given: dict[str, Any], platform_id: str) -> Platform:
    """Replace the deployments that may launch."""
    with store().writing() as session:
        platform = get_platform(session, caller().tenant.id, platform_id)
        platform.deployment_ids = given["deployment_ids"]
        return platform


@blueprint.delete("/platforms/<opaque:platform_id>")
@requires_key(admin=True)
@blueprint.response(204)
def delete_platform(platform_id: str) -> None:
    """Forget a platform, and end its sessions and releases. Reports stay."""
    with store().writing() as session:
        session.delete(get_platform(session, caller().tenant.id, platform_id))


@blueprint.get("/courses")
@requires_key(admin=True)
@blueprint.response(200, CourseLinkListSchema)
def show_lti_courses() -> dict[str, Any]:
    """List the launched courses, each with the Peerlens course that it opens."""
    with store().reading() as session:
        return {"courses": find_courses(session, caller().tenant.id)}


@blueprint.patch("/courses/<opaque:link_id>")
@requires_key(admin=True)
@blueprint.arguments(CourseLinkSchema)
@blueprint.response(200, CourseLinkSchema)
def relink_lti_course(given: dict[str, Any], link_id: str) -> LtiCourse:
    """Make a launched course open another Peerlens course. It gets a new id, and its releases end."""
    with store().writing() as session:
        for launched in find_courses(session, caller().tenant.id, id=link_id):
            return relink_course(session, launched, given["course"])
    raise NotFoundError("launched course")

"""How a platform must know Peerlens. Each tenant is a tool of its own."""

from dataclasses import dataclass

from schemas.api.lti import LINE_ITEM_SCOPE, MEMBERS_SCOPE, RESULT_SCOPE, SCORE_SCOPE
from service.web.context import public_url

SCOPES = (MEMBERS_SCOPE, LINE_ITEM_SCOPE, SCORE_SCOPE, RESULT_SCOPE)
CANVAS_CUSTOM_FIELDS = {
    "canvas_user_id": "$Canvas.user.id",  # the id in its REST API, which pulled reviews carry
    "canvas_section_ids": "$Canvas.course.sectionIds",
    "canvas_section_restricted": "$Canvas.course.sectionRestricted",
}


@dataclass(frozen=True)
class ToolUrls:
    login_url: str
    launch_url: str
    keys_url: str
    registration_url: str


def tool_urls(tenant_id: str) -> ToolUrls:
    return ToolUrls(
        *(f"{public_url()}/lti/{tenant_id}/{name}" for name in ("login", "launch", "keys", "register"))
    )

"""How a platform must know Peerlens. Each tenant is a tool of its own."""

from dataclasses import dataclass

from schemas.api.lti import LINE_ITEM_SCOPE, MEMBERS_SCOPE, SCORE_SCOPE
from service.web.context import public_url

SCOPES = (MEMBERS_SCOPE, LINE_ITEM_SCOPE, SCORE_SCOPE)
# Canvas's LTI user id is not the one in its REST API, which pulled reviews carry.
CANVAS_CUSTOM_FIELDS = {"canvas_user_id": "$Canvas.user.id"}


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

"""Dynamic registration, and the key set that a platform checks Peerlens against."""

import secrets
from typing import Any
from urllib.parse import urlsplit

from flask import Response, jsonify, request

from schemas.api.lti import TOOL_CONFIGURATION, OpenIdConfigurationSchema, RegisteredSchema
from service.lti.tool import CANVAS_CUSTOM_FIELDS, SCOPES, tool_urls
from service.web.access import open_route
from service.web.context import settings, store
from service.web.problems import Problem
from service.workspace.pages import fragment, page_blueprint
from worker.lms.site import check_secure_url
from worker.lti.services import ask_once, load_reply
from worker.lti.tool_key import public_key_set
from worker.store.database import Session
from worker.store.lti import Invitation, add_platform, find_invitation
from worker.store.tenants import lock_tenant

blueprint = page_blueprint("registration", "/lti/<opaque:tenant>")


@blueprint.get("/keys")
@open_route
def keys(tenant: str) -> Response:
    return jsonify(public_key_set(store(), tenant))


@blueprint.get("/register")
@open_route
def register(tenant: str) -> Response:
    """Checks the invitation first: the caller chooses the address that this fetches."""
    with store().reading() as session:
        _invitation(session, tenant)
    if "openid_configuration" not in request.args:
        raise Problem(
            400,
            "not_from_a_platform",
            "This address is for an LMS to open.",
            fix="Paste it where the LMS asks for a dynamic registration URL.",
        )
    platform = _register_with(request.args["openid_configuration"], tenant)
    with store().writing() as session:
        lock_tenant(session, tenant)
        session.delete(_invitation(session, tenant))
        add_platform(session, tenant, **platform)
    nonce = secrets.token_urlsafe(16)  # for the script that tells the LMS to close this page
    policy = {"Content-Security-Policy": f"default-src 'none'; script-src 'nonce-{nonce}'"}
    return Response(fragment("registered", nonce=nonce), headers=policy, mimetype="text/html")


def _invitation(session: Session, tenant: str) -> Invitation:
    invitation = find_invitation(session, tenant, request.args.get("invitation", ""))
    if invitation is None:
        raise Problem(
            403,
            "no_invitation",
            "This registration address is wrong, used or expired.",
            fix="Ask whoever runs Peerlens for a new one.",
        )
    return invitation


def _register_with(configuration_url: str, tenant: str) -> dict[str, Any]:
    headers = {"Accept": "application/json"}
    if token := request.args.get("registration_token"):
        headers["Authorization"] = f"Bearer {token}"
    reply = ask_once(settings(), "GET", configuration_url, headers=headers)
    platform: dict[str, Any] = load_reply(OpenIdConfigurationSchema(), reply)
    for name in ("auth_url", "token_url", "keys_url"):
        check_secure_url(platform[name], settings())
    endpoint = platform.pop("registration_endpoint")
    reply = ask_once(settings(), "POST", endpoint, json=_tool_description(tenant), headers=headers)
    registered = load_reply(RegisteredSchema(), reply)
    deployment_id = registered["deployment_id"] or registered["tool"]["deployment_id"]
    return platform | {
        "client_id": registered["client_id"],
        "deployment_ids": [deployment_id] if deployment_id else [],
    }


def _tool_description(tenant: str) -> dict[str, Any]:
    urls = tool_urls(tenant)
    link = {"type": "LtiResourceLinkRequest", "label": "Peerlens", "target_link_uri": urls.launch_url}
    return {
        "application_type": "web",
        "grant_types": ["client_credentials", "implicit"],
        "response_types": ["id_token"],
        "token_endpoint_auth_method": "private_key_jwt",
        "client_name": "Peerlens",
        "initiate_login_uri": urls.login_url,
        "redirect_uris": [urls.launch_url],
        "jwks_uri": urls.keys_url,
        "scope": " ".join(SCOPES),
        TOOL_CONFIGURATION: {
            "domain": urlsplit(urls.launch_url).netloc,
            "target_link_uri": urls.launch_url,
            "description": "Reports on peer review.",
            "claims": ["iss", "sub", "name", "email"],
            "custom_parameters": CANVAS_CUSTOM_FIELDS,
            "messages": [link | {"placements": ["course_navigation"]}],
            "https://canvas.instructure.com/lti/privacy_level": "public",  # by default it sends no emails
        },
    }

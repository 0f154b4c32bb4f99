"""LTI 1.3: what a platform sends, and the API that registers one."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from marshmallow import EXCLUDE, Schema, fields, post_load, validate

from schemas.api.described_fields import many, text
from schemas.api.lms import about
from schemas.option_fields import IdField

SPEC = "https://purl.imsglobal.org/spec"
CLAIM = f"{SPEC}/lti/claim"
TOOL_CONFIGURATION = f"{SPEC}/lti-tool-configuration"
LINE_ITEM_SCOPE = f"{SPEC}/lti-ags/scope/lineitem"
SCORE_SCOPE = f"{SPEC}/lti-ags/scope/score"
RESULT_SCOPE = f"{SPEC}/lti-ags/scope/result.readonly"
MEMBERS_SCOPE = f"{SPEC}/lti-nrps/scope/contextmembership.readonly"

STAFF_ROLES = frozenset({"Instructor", "TeachingAssistant"})

# A role in the course, in full, as a URN or by its short name, with any sub-role after it.
_COURSE_ROLE = re.compile(
    r"(?:http://purl\.imsglobal\.org/vocab/lis/v2/membership[#/]|urn:lti:role:ims/lis/)?(\w+)(?:[#/](\w+))?"
)
_URL_LENGTH = validate.Length(min=1, max=2000)


def course_roles(roles: Iterable[str]) -> set[str]:
    """Institution and system roles say nothing about this course. Older Sakai joins roles by commas."""
    found = (_COURSE_ROLE.fullmatch(role.strip()) for joined in roles for role in joined.split(","))
    # A sub-role alone counts only for an assistant: an instructor's others include guests.
    return {role[2] or role[1] for role in found if role and role[2] in (None, "TeachingAssistant")}


@dataclass(frozen=True)
class Learner:
    user_id: str
    name: str | None = None
    email: str | None = None
    student_number: str | None = None
    canvas_user_id: str | None = None
    canvas_sections: frozenset[str] = frozenset()
    also_teaches: bool = False


class _Remote(Schema):
    class Meta:
        unknown = EXCLUDE


class _Object(fields.Nested):
    def deserialize(self, value: Any, *arguments: Any, **options: Any) -> Any:
        return super().deserialize(value or {}, *arguments, **options)


def _nested(data_key: str, **inner: fields.Field) -> fields.Nested:
    """An object that may be missing or empty (PHP writes that as a list), as may any of its values."""
    schema = _Remote.from_dict(dict(inner))
    return _Object(schema, data_key=data_key, load_default=lambda: schema().load({}))


def _optional_text(**options: Any) -> fields.String:
    return fields.String(load_default=None, **options)


class _Ids(fields.Field):
    """A custom field's numbers. A platform that does not know the variable sends its name, which has none."""

    def __init__(self) -> None:
        super().__init__(load_default=frozenset, allow_none=True)

    def _deserialize(self, value: Any, *_: Any, **__: Any) -> frozenset[str]:
        return frozenset(re.findall("[0-9]+", str(value)))


class _Roles(fields.List):
    def _deserialize(self, value: Any, attr: Any, data: Any, **kwargs: Any) -> Any:
        return super()._deserialize([value] if isinstance(value, str) else value, attr, data, **kwargs)


class ContextSchema(_Remote):
    id = IdField(required=True)
    title = _optional_text()


class LaunchSchema(_Remote):
    """The claims of a launch whose signature has been checked."""

    sub = IdField(required=True)
    nonce = fields.String(required=True)
    version = fields.String(data_key=f"{CLAIM}/version", required=True, validate=validate.Equal("1.3.0"))
    message_type = fields.String(
        data_key=f"{CLAIM}/message_type", required=True, validate=validate.Equal("LtiResourceLinkRequest")
    )
    deployment_id = IdField(data_key=f"{CLAIM}/deployment_id", required=True)
    target_link_uri = fields.String(data_key=f"{CLAIM}/target_link_uri", required=True)
    roles = _Roles(fields.String(), data_key=f"{CLAIM}/roles", required=True)
    course = fields.Nested(ContextSchema, data_key=f"{CLAIM}/context", required=True)
    presentation = _nested(f"{CLAIM}/launch_presentation", return_url=_optional_text())
    platform = _nested(f"{CLAIM}/tool_platform", product_family_code=_optional_text())
    custom = _nested(
        f"{CLAIM}/custom",
        canvas_section_ids=_Ids(),
        canvas_section_restricted=fields.Raw(load_default=None),
    )
    grades = _nested(f"{SPEC}/lti-ags/claim/endpoint", lineitems=_optional_text())
    roster = _nested(f"{SPEC}/lti-nrps/claim/namesroleservice", context_memberships_url=_optional_text())


class MemberSchema(_Remote):
    """Loads to a Learner, or to None for anyone but an active learner."""

    user_id = IdField(required=True)
    roles = _Roles(fields.String(), required=True)
    status = _optional_text()
    name = _optional_text()
    email = _optional_text()
    student_number = IdField(data_key="lis_person_sourcedid", load_default=None)
    message = fields.List(
        _nested(
            "message",
            custom=_nested(
                f"{CLAIM}/custom", canvas_user_id=IdField(load_default=None), canvas_section_ids=_Ids()
            ),
        ),
        load_default=None,
    )

    @post_load
    def _to_learner(self, member: dict[str, Any], **_: Any) -> Learner | None:
        roles, messages = course_roles(member.pop("roles")), member.pop("message")
        if member.pop("status") not in (None, "Active") or "Learner" not in roles:
            return None
        custom = messages[0]["custom"] if messages else {}
        return Learner(
            **member,
            canvas_user_id=custom.get("canvas_user_id"),
            canvas_sections=custom.get("canvas_section_ids") or frozenset(),
            also_teaches=bool(roles & STAFF_ROLES),
        )


class LineItemSchema(_Remote):
    id = fields.String(required=True)
    out_of = fields.Float(data_key="scoreMaximum", load_default=None)


class ResultSchema(_Remote):
    user_id = IdField(data_key="userId", required=True)
    points = fields.Float(data_key="resultScore", load_default=None)
    out_of = fields.Float(data_key="resultMaximum", load_default=None)


class MembersSchema(_Remote):
    members = fields.List(fields.Nested(MemberSchema), required=True)


class OpenIdConfigurationSchema(_Remote):
    issuer = fields.String(required=True, validate=_URL_LENGTH)
    auth_url = fields.String(data_key="authorization_endpoint", required=True, validate=_URL_LENGTH)
    token_url = fields.String(data_key="token_endpoint", required=True, validate=_URL_LENGTH)
    keys_url = fields.String(data_key="jwks_uri", required=True, validate=_URL_LENGTH)
    token_audience = _optional_text(data_key="authorization_server", validate=validate.Length(max=2000))
    registration_endpoint = fields.String(required=True, validate=_URL_LENGTH)


class RegisteredSchema(_Remote):
    """Canvas names the deployment at the top, if at all, and Moodle in the tool's configuration."""

    client_id = IdField(required=True)
    deployment_id = IdField(load_default=None)
    tool = _nested(TOOL_CONFIGURATION, deployment_id=IdField(load_default=None))


class PlatformChangeSchema(Schema):
    deployment_ids = fields.List(
        IdField(required=True),
        required=True,
        validate=validate.Length(min=1, max=1000),
        **about("The installations that may launch."),
    )


class PlatformSchema(PlatformChangeSchema):
    id = fields.String(dump_only=True)
    issuer = fields.String(required=True, validate=_URL_LENGTH, **about("The `iss` of its launches."))
    client_id = IdField(required=True, **about("The id that the platform gave Peerlens."))
    auth_url = fields.String(required=True, validate=_URL_LENGTH, **about("Its authentication endpoint."))
    token_url = fields.String(required=True, validate=_URL_LENGTH, **about("Its access token endpoint."))
    keys_url = fields.String(required=True, validate=_URL_LENGTH, **about("Its public key set."))
    token_audience = fields.String(
        allow_none=True,
        validate=_URL_LENGTH,
        **about("The `aud` of token requests, where it is not `token_url`, as in Brightspace."),
    )
    created_at = fields.DateTime(dump_only=True)


class PlatformListSchema(Schema):
    platforms = many(PlatformSchema, "Oldest first.")


class ToolSchema(Schema):
    login_url = text("Where the platform initiates a login.")
    launch_url = text("The tool's URL, and its only redirect URI.")
    keys_url = text("Peerlens's public key set.")
    scopes = fields.List(fields.String(), **about("The services to allow."))
    canvas_custom_fields = fields.Dict(fields.String(), fields.String(), **about("To set in Canvas."))


class InvitationSchema(Schema):
    registration_url = text("To paste into the platform. It registers once.")
    expires_at = fields.DateTime()


class CourseLinkSchema(Schema):
    id = fields.String(dump_only=True)
    platform_id = fields.String(dump_only=True)
    context_id = fields.String(dump_only=True, **about("The platform's LTI id for the course."))
    title = fields.String(dump_only=True, allow_none=True)
    course = IdField(required=True, **about("The Peerlens course that its launches open."))


class CourseLinkListSchema(Schema):
    courses = many(CourseLinkSchema, "Every course that Peerlens has been launched from.")

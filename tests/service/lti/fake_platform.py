"""An LMS built on the independent `lti1p3platform`, made strict where that library is lenient."""

import warnings
from datetime import datetime
from functools import cache
from urllib.parse import urlencode

import jwt
from flask import abort, jsonify, make_response, render_template_string, request
from jwcrypto.jwk import JWK
from lti1p3platform.ltiplatform import LTI1P3PlatformConfAbstract
from lti1p3platform.membership import Context
from lti1p3platform.message_launch import LTIAdvantageMessageLaunchAbstract
from lti1p3platform.oidc_login import OIDCLoginAbstract
from lti1p3platform.registration import Registration
from lti1p3platform.request import Request
from lti1p3platform.score import UpdateScoreStatus
from lti1p3platform.service_connector import AssignmentsGradesService, NamesRoleProvisioningService

from tests.worker.lms.local_site import LocalSite

CLAIM = "https://purl.imsglobal.org/spec/lti/claim"
TOOL = "https://purl.imsglobal.org/spec/lti-tool-configuration"
CANVAS_SUBMISSION = "https://canvas.instructure.com/lti/submission"
VOCABULARY = "http://purl.imsglobal.org/vocab/lis/v2"
INSTRUCTOR, LEARNER = f"{VOCABULARY}/membership#Instructor", f"{VOCABULARY}/membership#Learner"
CLIENT_ID, DEPLOYMENT_ID, REGISTRATION_TOKEN = "client-1", "deployment-1", "the-registration-token"
TEACHER = "teacher"
PAGE_SIZE = 5

AUTO_POST = """<form method="post" action="{{ launch_url }}">
<input type="hidden" name="id_token" value="{{ id_token }}">
<input type="hidden" name="state" value="{{ state }}">
</form><script>document.forms[0].submit()</script>"""
FRAME = """<iframe src="{{ url }}" width="1200" height="900"></iframe>
<script>addEventListener("message", (event) => document.title = event.data.subject)</script>"""


@cache
def key_pair(name):
    key = JWK.generate(kty="RSA", size=2048)
    return key.export_to_pem(private_key=True, password=None).decode(), key.export_to_pem().decode()


def sign(claims, name="platform", key_id=None):
    private, public = key_pair(name)
    return jwt.encode(
        claims, _parsed(private), "RS256", {"kid": key_id or Registration.get_jwk(public)["kid"]}
    )


@cache
def _parsed(pem):
    return jwt.PyJWK(JWK.from_pem(pem.encode()).export(as_dict=True), "RS256")


class QuickRegistration(Registration):
    """The library parses its key for every signature, which takes 50 ms."""

    @staticmethod
    def encode_and_sign(payload, private_key, headers=None, expiration=None):
        return Registration.encode_and_sign(payload, _parsed(private_key), headers, expiration)

    def get_kid(self):
        return self.get_jwks()[0]["kid"]

    def platform_encode_and_sign(self, payload, expiration=None):
        return self.encode_and_sign(
            payload, self.get_platform_private_key(), {"kid": self.get_kid()}, expiration
        )


class Configuration(LTI1P3PlatformConfAbstract):
    def init_platform_config(self, registration):
        self._registration = registration

    def get_registration_by_params(self):
        return self._registration


class FlaskRequest(Request):
    def build_metadata(self, request):
        query = {name: int(value) if name == "page" else value for name, value in request.args.items()}
        return {
            "method": request.method,
            "form_data": request.form.to_dict(),
            "get_data": {name: value for name, value in query.items() if name not in ("type_id", "rlid")},
            "headers": request.headers,
            "json": request.get_json(force=True, silent=True),
        }


class Login(OIDCLoginAbstract):
    def set_lti_message_hint(self, hint):
        self._lti_message_hint = hint

    def get_redirect(self, url):
        return url


class Launch(LTIAdvantageMessageLaunchAbstract):
    def render_launch_form(self, launch_data):
        return launch_data


class Gradebook(AssignmentsGradesService):
    find_lineitem = update_lineitem = delete_lineitem = get_results = None

    def __init__(self, platform):
        super().__init__(FlaskRequest(request), platform.configuration, request.base_url)
        self.platform = platform

    def find_lineitems(self, **filters):  # as some platforms do, it ignores them
        return {"content": self.platform.columns, "has_next": False}

    def create_lineitem(self, item):
        self.platform.columns.append(
            item | {"id": f"{request.base_url}/{len(self.platform.columns)}?type_id=1"}
        )
        return self.platform.columns[-1]

    def update_score(self, line_item_id, score):
        assert request.content_type == "application/vnd.ims.lis.v1.score+json"
        assert (score["activityProgress"], score["gradingProgress"]) == ("Completed", "FullyGraded")
        if score["userId"] not in self.platform.members:
            abort(422 if self.platform.canvas else 400)
        if self.platform.unpublished:
            abort(make_response({"errors": {"message": "This assignment is still unpublished"}}, 422))
        if score["userId"] in self.platform.locked:
            abort(500)
        earlier = self.platform.scores.get((line_item_id, score["userId"]))
        if earlier and not self.platform.canvas and _whole_second(earlier) >= _whole_second(score):
            return UpdateScoreStatus.OLD_TIMESTAMP
        self.platform.scores[line_item_id, score["userId"]] = score
        self.platform.take(line_item_id, score)
        return UpdateScoreStatus.SUCCESS


def _whole_second(score):
    moment = datetime.fromisoformat(score["timestamp"])
    assert moment.tzinfo
    return int(moment.timestamp())


class Roster(NamesRoleProvisioningService):
    def __init__(self, platform):
        super().__init__(FlaskRequest(request), platform.configuration, request.base_url)
        self.platform = platform

    def get_context_by_id(self):
        return Context(id=request.view_args["course"], label="", title="")

    def get_member_data_page(self, page=1):
        shown = list(self.platform.members.values())[(page - 1) * PAGE_SIZE : page * PAGE_SIZE]
        hidden = () if "rlid" in request.args else ("message",)
        return {"content": [{key: each[key] for key in each if key not in hidden} for each in shown]}


class Platform(LocalSite):
    """As Moodle, or as Canvas: opaque ids, service addresses that name the course, and other grade rules."""

    def __init__(self, canvas=False):
        super().__init__()
        # For the library alone, and pytest undoes it after each test.
        warnings.filterwarnings("ignore", "Passing a key that is not", module="lti1p3platform")
        self.canvas, self.offers_services = canvas, True
        self.services = "/api/lti/courses" if canvas else "/services"
        self.members, self.columns, self.scores, self.registered = {}, [], {}, None
        self.cells, self.results = {}, {}  # by column and user: what a teacher sees, and what a tool reads
        self.locked, self.unpublished, self.refused_scopes, self.audience = set(), False, (), None
        self.launch_roles = {}
        self.token_path = "/token" if canvas else "/mod/lti/token.php"
        self.enrol(TEACHER, roles=[INSTRUCTOR])
        private, public = key_pair("platform")
        self.registration = QuickRegistration().set_iss(self.url).set_client_id(CLIENT_ID)
        self.registration.set_deployment_id(DEPLOYMENT_ID).set_platform_private_key(private)
        self.registration.set_platform_public_key(public)
        self.configuration = Configuration(registration=self.registration)
        course = f"{self.services}/<course>"
        for path, view in {
            "/frame": lambda: render_template_string(FRAME, url=request.args["url"]),
            "/keys": self.configuration.get_jwks,
            "/auth": self._authorise,
            self.token_path: self._issue_token,
            "/openid-configuration": self._describe,
            "/registrations": self._register,
            f"{course}/members": self._list_members,
            f"{course}/line_items": self._columns,
            f"{course}/line_items/<int:column>": self._change_column,
            f"{course}/line_items/<int:column>/results": self._list_results,
            f"{course}/line_items/<int:column>/scores": self._score,
        }.items():
            self.app.add_url_rule(path, path, view, methods=["GET", "POST", "PUT"])

    def enrol(self, user_id, roles=("Learner",), launch_roles=None, **details):
        custom = {name: details.pop(name) for name in list(details) if name.startswith("canvas_")}
        message = {"message": [{f"{CLAIM}/custom": custom}]} if custom else {}
        self.members[user_id] = {"user_id": user_id, "roles": list(roles), **message, **details}
        self.launch_roles[user_id] = launch_roles

    def install(self, tenant):
        """By hand, as an administrator would."""
        tool = tenant.get("/v1/lti/tool")
        self.know_tool(tool["login_url"], tool["launch_url"], tool["keys_url"])
        self.configuration.fetch_public_key = lambda url: tenant.client.get(url).json
        urls = {f"{name}_url": f"{self.url}/{name}" for name in ("auth", "keys")}
        urls["token_url"] = self.url + self.token_path
        known = {"issuer": self.url, "client_id": CLIENT_ID, "deployment_ids": [DEPLOYMENT_ID]}
        return tenant.call("POST", "/v1/lti/platforms", 201, json=known | urls).json

    def know_tool(self, login_url, launch_url, keys_url):
        self.registration.set_oidc_login_url(login_url).set_launch_url(launch_url)
        self.registration.set_tool_key_set_url(keys_url)

    def login_url(self, user, course):
        login = Login(None, self.configuration)
        login.set_lti_message_hint(course)
        return login.initiate_login(user)

    def framing(self, url):
        return f"{self.url}/frame?{urlencode({'url': url})}"

    def grades(self, column=0):
        return {user: points for (item, user), points in self.cells.items() if item == column}

    def type_mark(self, user, points, column=0):
        self.cells[column, user] = points
        self.results[column, user] = (points, self.columns[column]["scoreMaximum"])

    def clear_mark(self, user, column=0):
        del self.cells[column, user]
        self.results[column, user] = (None, None)

    def take(self, column, score):
        """Canvas records the result that it is sent even where it keeps the cell."""
        key, out_of = (column, score["userId"]), self.columns[column]["scoreMaximum"]
        points = round(score["scoreGiven"] * out_of / score["scoreMaximum"], 5)
        points = points if self.canvas else min(points, out_of)
        if not (score.get(CANVAS_SUBMISSION, {}).get("prioritize_non_tool_grade") and key in self.cells):
            self.cells[key] = points
        self.results[key] = (score["scoreGiven"], score["scoreMaximum"]) if self.canvas else (points, out_of)

    def launch_form(self):
        query, launch = request.args, Launch(FlaskRequest(request), self.configuration)
        expected = {
            "scope": "openid",
            "response_type": "id_token",
            "response_mode": "form_post",
            "prompt": "none",
        }
        assert (
            expected | {"redirect_uri": self.registration.get_launch_url()}
        ).items() <= query.to_dict().items()
        member, course = self.members[query["login_hint"]], query["lti_message_hint"]
        listed = self.launch_roles.get(member["user_id"]) or member["roles"]
        roles = [LEARNER if role == "Learner" else role for role in listed]
        launch.set_user_data(member["user_id"], roles, member.get("name"), member.get("email"))
        launch.set_resource_link_claim("link-1")
        launch.set_launch_context_claim(
            f"opaque-{course}" if self.canvas else course, context_title="Biology"
        )
        if self.offers_services:
            services = f"{self.url}{self.services}/{course.replace('/', '-')}"
            launch.set_ags(f"{services}/line_items?type_id=1").set_nrps(f"{services}/members")
        return launch.set_id_token_expiration(60).lti_launch()

    def _authorise(self):
        return render_template_string(AUTO_POST, **self.launch_form())

    def _issue_token(self):
        claims = jwt.decode(request.form["client_assertion"], options={"verify_signature": False})
        assert (claims["iss"], claims["sub"]) == (CLIENT_ID, CLIENT_ID)
        if claims["aud"] != (self.audience or request.base_url):
            return {"error": "invalid_client"}, 400
        if request.form["scope"] in self.refused_scopes:
            return {"error": "invalid_scope"}, 400
        return self.configuration.get_access_token(request.form.to_dict())

    def _describe(self):
        paths = {"authorization_endpoint": "auth", "jwks_uri": "keys"}
        paths["token_endpoint"] = self.token_path[1:]
        paths["registration_endpoint"] = "registrations"
        named = {"issuer": self.url} | ({"authorization_server": self.audience} if self.audience else {})
        return named | {name: f"{self.url}/{path}" for name, path in paths.items()}

    def _register(self):
        if request.headers.get("Authorization") != f"Bearer {REGISTRATION_TOKEN}":
            abort(401)
        tool = self.registered = request.json
        self.know_tool(tool["initiate_login_uri"], tool["redirect_uris"][0], tool["jwks_uri"])
        deployment = {} if self.canvas else {"deployment_id": DEPLOYMENT_ID}
        return tool | {"client_id": CLIENT_ID, TOOL: tool[TOOL] | deployment}

    def _list_members(self, course):
        roster, page = Roster(self), int(request.args.get("page", 1))
        reply = _reply(roster.handle_resp(roster.handle_get_members))
        if page * PAGE_SIZE < len(self.members):
            query = urlencode(request.args.to_dict() | {"page": page + 1})
            reply.headers["Link"] = f'<{request.base_url}?{query}>; rel="next"'
        return reply

    def _columns(self, course):
        gradebook = Gradebook(self)
        if request.method == "POST":
            return _reply(gradebook.handle_resp(gradebook.handle_create_lineitem))
        listed = gradebook.handle_resp(gradebook.handle_get_lineitems)
        listed.result = listed.result and listed.result["content"]
        return _reply(listed)

    def _change_column(self, course, column):
        """Moodle keeps each percentage, and Canvas the points."""
        self._require_scope("lineitem")
        before, self.columns[column] = self.columns[column], request.json | {"id": self.columns[column]["id"]}
        for user, points in {} if self.canvas else self.grades(column).items():
            self.type_mark(user, points * request.json["scoreMaximum"] / before["scoreMaximum"], column)
        return self.columns[column]

    def _list_results(self, course, column):
        self._require_scope("result.readonly")
        assert request.headers["Accept"] == "application/vnd.ims.lis.v2.resultcontainer+json"
        results = [
            {"userId": user, "resultScore": points, "resultMaximum": out_of}
            for (item, user), (points, out_of) in self.results.items()
            if item == column
        ]
        page = int(request.args.get("page", 1))
        more = {"Link": f'<{request.base_url}?type_id=1&page={page + 1}>; rel="next"'}
        shown = results[(page - 1) * PAGE_SIZE : page * PAGE_SIZE]
        return shown, more if page * PAGE_SIZE < len(results) else {}

    def _require_scope(self, name):
        token = request.headers["Authorization"].removeprefix("Bearer ")
        if not jwt.decode(token, options={"verify_signature": False})["scopes"].endswith(f"/scope/{name}"):
            abort(401)

    def _score(self, course, column):
        assert request.args["type_id"]
        gradebook = Gradebook(self)
        return _reply(gradebook.handle_resp(gradebook.handle_update_score, line_item_id=column))


def _reply(response):
    reply = jsonify(response.result)
    reply.status_code = response.code
    return reply

"""Live Events as Canvas signs them, and a site that publishes the key."""

from uuid import uuid4

from lti1p3platform.registration import Registration

from tests.service.lti.fake_platform import key_pair, sign
from tests.worker.lms.local_site import LocalSite

ACCOUNT = "the-root-account"


class EventKeys(LocalSite):
    def __init__(self):
        super().__init__()
        self.names = ["platform"]
        path = f"/jwks/{uuid4()}"  # keys are cached by address, and ports are reused
        self.app.get(path)(lambda: {"keys": [Registration.get_jwk(key_pair(name)[1]) for name in self.names]})
        self.url += path


def event(key="platform", **metadata):
    usual = {"event_name": "rubric_assessed", "root_account_uuid": ACCOUNT, "context_type": "Course"}
    # A global id whose last digit a float would lose.
    usual["context_id"] = "210700000000000002"
    return sign({"metadata": usual | metadata, "body": {"id": "20", "artifact_id": "77"}}, key)

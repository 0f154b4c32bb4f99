"""What a running Moodle 4.4 answered and backed up, and what its database held."""

import json
from functools import cache
from pathlib import Path

import pytest

from tests.worker.lms.fake_moodle import error
from tests.worker.lms.pulls import SETTINGS
from worker.lms.site import Site
from worker.outbound.http_client import Reply

FOLDER = Path(__file__).parents[4] / "shared" / "formats" / "samples" / "moodle" / "real"
SITE = "https://127.0.0.1:28443/moodle"  # as in its backups; nothing is sent there

needs_recordings = pytest.mark.skipif(not FOLDER.is_dir(), reason="The recordings of Moodle are absent.")


@cache
def recorded(name):
    return json.loads((FOLDER / f"{name}.json").read_text())


def true_workshop(id):
    workshops = recorded("truth")["workshops"] + recorded("truth-edge")["workshops"]
    workshop = next(each for each in workshops if each["id"] == id)
    return workshop | {"submissions": [each for each in workshop["submissions"] if not each["example"]]}


def replaying(*names):
    """A site whose service has only the recorded calls. Later recordings win."""
    replies = {
        _key(call["function"], call["arguments"]): call["reply"]
        for name in names
        for call in recorded(f"replies-{name}")
    }

    class RecordedSite(Site):
        def send(self, method, url, data):
            arguments = {
                name: value for name, value in data.items() if not name.startswith(("ws", "moodlews"))
            }
            reply = replies.get(_key(data["wsfunction"], arguments), error("accessexception"))
            return Reply(200, {}, json.dumps(reply).encode(), {})

    return RecordedSite(SITE, SETTINGS)


def _key(function, arguments):
    return function, frozenset((name, str(value)) for name, value in arguments.items())

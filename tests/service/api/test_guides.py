"""Runs every command of the guides to integrating and to events, as a reader would."""

import csv
import json
import os
import re
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from tests.servers import free_port
from tests.service.tenants import NEVER_REQUESTED

DOCS = Path(__file__).parents[3] / "docs"


def commands(page):
    return re.findall(r"^```sh\n(.*?)^```$", (DOCS / page).read_text(), re.MULTILINE | re.DOTALL)


def test_the_guides_lead_from_the_first_key_to_a_callback_and_a_gradebook(tmp_path):
    *steps, stopping = commands("integrating.md")
    script = "".join([*steps, *commands("events.md"), stopping])
    for port in ("8000", "9000"):
        script = script.replace(port, str(free_port()))
    environment = os.environ | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "PEERLENS_CANVAS_EVENT_KEYS_URL": NEVER_REQUESTED,
    }
    with (tmp_path / "shown").open("w") as shown:
        options = {"cwd": tmp_path, "env": environment, "stdout": shown, "start_new_session": True}
        with subprocess.Popen(["bash", "-ec", script], **options) as shell:
            try:
                assert shell.wait(600) == 0
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(shell.pid, signal.SIGTERM)

    assert json.loads((tmp_path / "callback.json").read_text())["type"] == "report.ready"
    gradebook = csv.DictReader((tmp_path / "gradebook.csv").read_text("utf-8-sig").splitlines())
    grades = {row["id"]: float(row["grade"]) for row in gradebook}
    assert (max(grades, key=grades.get), min(grades, key=grades.get)) == ("ana", "dee")
    output = (tmp_path / "shown").read_text()
    assert re.search(r"^ana,.*,20(\.0)?\b", output, re.MULTILINE)  # the generated client's
    [closed] = json.loads(output.splitlines()[-1])["analyses"]
    assert (closed["assignment"], closed["review_count"]) == ("lab-2", 8)

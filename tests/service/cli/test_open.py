import json
import os
import shlex
import subprocess
import sys

import requests

from tests.servers import peerlens_command
from tests.waiting import wait_until


def test_open_signs_the_browser_in_and_stopping_it_revokes_the_link(tmp_path):
    opened = tmp_path / "opened"
    note_the_link = "import pathlib, sys; pathlib.Path(sys.argv[1]).write_text(sys.argv[2])"
    environment = os.environ | {
        "PEERLENS_DATA_DIR": str(tmp_path / "data"),
        "BROWSER": f"{shlex.join([sys.executable, '-c', note_the_link, str(opened)])} %s",
    }
    with subprocess.Popen(
        [*peerlens_command(), "open"], env=environment, stdout=subprocess.PIPE, text=True
    ) as service:
        try:
            link = service.stdout.readline().split()[-1]
            wait_until(lambda: opened.exists() and opened.read_text() == link)
            assert link.startswith("http://127.0.0.1:")
            assert "Begin with a course" in requests.get(link, timeout=60).text
        finally:
            service.terminate()
    assert service.returncode == 0
    listed = subprocess.check_output([*peerlens_command(), "tenant", "invitations", "local"], env=environment)
    assert json.loads(listed) == []

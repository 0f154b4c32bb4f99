import os
import re
import subprocess

import psutil
import requests

from tests.servers import is_alive, peerlens_command


def test_the_demo_reports_serves_its_page_and_leaves_nothing_behind(tmp_path):
    # The shell's own settings must stay untouched and unused.
    environment = os.environ | {"TMPDIR": str(tmp_path), "PEERLENS_DATA_DIR": str(tmp_path / "real")}
    command = [*peerlens_command(), "demo", "--keep-running"]
    with subprocess.Popen(command, env=environment, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as demo:
        try:
            shown = ""
            while "Ctrl-C" not in shown and (line := demo.stdout.readline()):
                shown += line
            page = requests.get(re.search(r"http\S+/pages/\S+", shown)[0], timeout=60)
            courses = requests.get(re.search(r"http\S+/invitations/\S+", shown)[0], timeout=60)
            started = psutil.Process(demo.pid).children(recursive=True)
        finally:
            demo.terminate()
    assert all(word in text for word in ("simulated-writing-101", "Argument") for text in (shown, page.text))
    assert "simulated-writing-101" in courses.text
    assert demo.returncode == 0
    assert started
    assert not [process for process in started if is_alive(process)]
    assert not list(tmp_path.iterdir())

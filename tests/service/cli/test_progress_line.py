import sys

from service.cli.progress_line import ProgressLine
from stan_models.runtime.sampler import COMPILING


def show_stages():
    with ProgressLine("hw\x1b[2J") as progress:
        for stage in (COMPILING, COMPILING, "sampling"):
            progress(stage)


def test_a_log_gets_each_stage_once(capsys):
    show_stages()
    assert capsys.readouterr() == ("", f"hw\\x1b[2J: {COMPILING}\nhw\\x1b[2J: sampling\n")


def test_a_terminal_gets_one_line_that_is_rewritten_and_then_cleared(capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    show_stages()
    shown = capsys.readouterr().err
    assert (shown.count("\r"), shown.count("\n"), shown.count("compiling")) == (4, 0, 2)
    assert shown.endswith("sampling\r\x1b[K")

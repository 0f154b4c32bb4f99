"""Times a command, and the memory of all its processes together."""

import contextlib
import os
import subprocess
import sys
import threading
import time
from pathlib import Path

import psutil

PEERLENS = str(Path(sys.executable).with_name("peerlens"))


def seconds_of(*command):
    started = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - started


def watched(*command):
    """Peak megabytes, seconds and CPU seconds. Watching slows the run.

    Memory is the proportional set size, so that pages shared by forked chains count once.
    """
    peak, done, cpu_before = 0, threading.Event(), sum(os.times()[2:4])

    def watch():
        nonlocal peak
        while not done.wait(0.05):
            with contextlib.suppress(psutil.Error):
                children = psutil.Process().children(recursive=True)
                peak = max(peak, sum(child.memory_full_info().pss for child in children))

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        seconds = seconds_of(*command)
    finally:
        done.set()
        watcher.join()
    return peak / 1e6, seconds, sum(os.times()[2:4]) - cpu_before

"""Input past a limit is refused by a process whose memory and processor time are capped."""

import gzip
import io
import os
import subprocess
import sys
import tarfile
import zipfile

import pytest

from schemas import limits
from schemas.errors import LimitError
from schemas.options import load_options
from schemas.reading.exports import read_rows
from tests.simulation.export_writers import backup, workbook, workshop_xml
from tests.simulation.ratings import simulate_class

CAPPED_READER = """
import resource, sys
from schemas.errors import LimitError
from schemas.reading.exports import read_export
resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))
resource.setrlimit(resource.RLIMIT_CPU, (5, 5))
try:
    read_export(sys.stdin.buffer.read())
except LimitError as error:
    print(error)
"""


def far_corner():
    original, content = zipfile.ZipFile(io.BytesIO(workbook({"s": [["a"], ["b"]]}))), io.BytesIO()
    with original, zipfile.ZipFile(content, "w") as changed:
        for name in original.namelist():
            changed.writestr(name, original.read(name).replace(b'r="A2"', b'r="XFD1048576"'))
    return content.getvalue()


def zip_bomb():
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr("xl/sharedStrings.xml", b"")
        archive.infolist()[0].file_size = limits.MAX_UNPACKED_BYTES + 1
    return content.getvalue()


def tar_bomb(kind):
    member = tarfile.TarInfo("moodle_backup.xml")
    member.size, member.type = 2**31, kind
    return gzip.compress(member.tobuf()) + gzip.compress(bytes(2**24)) * 128


def rows(header, count):
    return (f"{header},author,score\n" + "".join(f"x{n},a,1\n" for n in range(count + 1))).encode()


PAST_THE_LIMIT = {
    "bytes": lambda: b"x" * (limits.MAX_BODY_BYTES + 1),
    "lines": lambda: b"author,score\n" + b"a,1\n" * limits.MAX_RATINGS,
    "cells": lambda: b"author,score" + b"," * limits.MAX_CELLS,
    "columns": lambda: b"author,score" + b"," * limits.MAX_COLUMNS,
    "criteria": lambda: rows("criterion", limits.MAX_CRITERIA),
    "assignments": lambda: rows("assignment", limits.MAX_ASSIGNMENTS),
    "JSON objects": lambda: b"[" + b"{}," * limits.MAX_RATINGS + b"{}]",
    "nesting": lambda: b'{"a": "]]\\"]", "reviews": ' + b"[" * 100_000,
    "levels": lambda: backup(
        {
            "activities/workshop_1/workshop.xml": workshop_xml([]).replace(
                "<submissions>", "<submissions>" + "<a>" * 99
            )
        }
    ),
    "empty ones included": far_corner,
    "unpacked": zip_bomb,
    "once unpacked": lambda: tar_bomb(tarfile.REGTYPE),
    "bytes once unpacked": lambda: tar_bomb(tarfile.XHDTYPE),
}


@pytest.mark.parametrize("things", PAST_THE_LIMIT)
def test_is_refused_cheaply(things):
    command, environment = [sys.executable, "-c", CAPPED_READER], os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    done = subprocess.run(command, input=PAST_THE_LIMIT[things](), capture_output=True, env=environment)
    assert things in done.stdout.decode(), done.stderr.decode()


def test_the_models_with_a_variance_for_each_student_refuse_a_large_class():
    rows = simulate_class(10_100, criteria=1, instructor_grades=5).rows
    with pytest.raises(LimitError, match="10,000 students"):
        read_rows(rows, load_options({"model": "goldin"}))
    assert len(read_rows(rows, load_options({"model": "goldin-5.2b"})).review_sets) == 1

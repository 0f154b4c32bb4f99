import os
import stat

import pytest
from hypothesis import given
from hypothesis import strategies as st

from service.cli.private_files import check_writable, file_stems, write_private

parts = st.none() | st.text("aA-_./\\ é\x00😀", max_size=3) | st.text("文", min_size=100, max_size=102)


@given(st.lists(st.tuples(parts, parts, parts), unique=True, max_size=12))
def test_names_are_safe_and_differ_even_where_case_is_ignored(identities):
    stems = file_stems(identities)
    assert len({stem.casefold() for stem in stems}) == len(identities)
    for stem in stems:
        assert not set(stem) & set("/\\\x00 ")
        assert stem[0] not in ".-"
        assert len(f"{stem}.gradebook.csv".encode()) <= 255


def test_plain_ids_keep_plain_names_and_lossy_ones_differ_between_runs():
    assert file_stems([("bio-101", "hw_1"), (None, None)]) == ["bio-101--hw_1", "report"]
    assert file_stems([("a/b",)]) != file_stems([("a:b",)])


def test_new_files_and_directories_are_the_owners_alone(tmp_path):
    path = tmp_path / "new" / "deeper" / "report.json"
    write_private(path, b"{}")
    assert [stat.S_IMODE(each.stat().st_mode) for each in (path, *path.parents[:2])] == [0o600, 0o700, 0o700]


def test_a_failed_write_keeps_the_old_file_and_leaves_no_draft(tmp_path):
    path = tmp_path / "report.json"
    path.write_text("old")
    with pytest.raises(TypeError):
        write_private(path, None)
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [("report.json", "old")]


def test_a_link_is_written_through(tmp_path):
    (tmp_path / "link.json").symlink_to("real.json")
    write_private(tmp_path / "link.json", b"{}")
    assert (tmp_path / "real.json").read_text() == "{}"


def test_a_pipe_is_never_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe.json")
    with pytest.raises(OSError, match="not a regular file"):
        check_writable(tmp_path / "pipe.json")
